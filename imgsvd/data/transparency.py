"""Alpha: telling it from data, making it straight, and joining it to the colours."""

import numpy as np

from imgsvd.base.arrays import Array, as_planes, full_scale, store_rounded
from imgsvd.base.parallel import in_strips
from imgsvd.data.picture import Picture

_FAINTEST = 64
"""An 8-bit channel that stays below this would hide the whole picture, and so is data."""


def can_be_alpha(samples: Array, *, is_declared: bool = False) -> bool:
    """Whether the last channel is opacity. If not, it is a band of data like the others."""
    last = samples[..., -1]
    if samples.dtype == np.bool or (is_declared and samples.dtype.kind == "u"):
        return True
    low, high = last.min(), last.max()
    if samples.dtype == np.uint8:
        return not 0 < high < _FAINTEST
    if samples.dtype.kind == "f" and is_declared and low >= -0.1 and high <= 1.1:
        return True
    # Alpha is opaque somewhere, and no colour is brighter than that.
    tops = [full_scale(samples.dtype), *([] if samples.dtype == np.uint16 else [255, 65535])]
    fitting = [top for top in tops if 0.99 * top <= float(high) <= top]
    return bool(low >= 0 and fitting and (is_declared or samples.max() <= 1.1 * min(fitting)))


def opaque_value(alpha: Array) -> float:
    """What means opaque in this alpha. Arrays often hold 0 to 255 in a float or a wide integer."""
    if alpha.dtype in (np.uint8, np.uint16):
        return full_scale(alpha.dtype)
    highest = float(alpha.max())
    if alpha.dtype.kind == "f":
        return next((top for top in (1, 255, 65535) if highest < top + 1), highest)
    scale = full_scale(alpha.dtype)
    return next(top for top in (min(255, scale), min(65535, scale), scale) if highest <= top)


def is_opaque(picture: Picture) -> bool:
    return picture.alphas is None or bool(picture.alphas.min() >= opaque_value(picture.alphas))


def interleaved(picture: Picture) -> Array:
    """The first frame, with any alpha as one more channel, as the encoders take it."""
    if picture.alpha is None:
        return np.ascontiguousarray(picture.pixels)
    shape = (picture.height, picture.width, picture.channels + 1)
    samples = np.empty(shape, picture.pixels.dtype)
    planes = [*as_planes(picture.pixels), picture.alpha]

    def interleave(rows: slice) -> None:
        for channel, plane in enumerate(planes):
            samples[rows, :, channel] = plane[rows]

    in_strips(interleave, samples)
    return samples


def unpremultiplied(pixels: Array, alpha: Array) -> Array:
    opaque, result = opaque_value(alpha), np.empty_like(pixels)

    def divide(rows: slice) -> None:
        opacity = alpha[rows] / opaque
        opacity[opacity == 0] = 1
        for plane, out in zip(as_planes(pixels[rows]), as_planes(result[rows]), strict=True):
            store_rounded(plane / opacity, out)

    in_strips(divide, pixels)
    return result


def shown_alphas(picture: Picture) -> Array | None:
    """Each frame's alpha, in which missing pixels are transparent too."""
    if picture.missing is None:
        return picture.alphas
    alphas = np.uint8(255) if picture.alphas is None else picture.alphas
    return np.asarray(alphas * ~picture.missing)
