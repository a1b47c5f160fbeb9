"""Alpha: telling it from data, making it straight, and joining it to the colours."""

import numpy as np

from imgsvd.base.arrays import Array, as_planes, full_scale, store_rounded
from imgsvd.base.parallel import in_strips
from imgsvd.data.picture import Picture, opaque_value


def can_be_alpha(samples: Array, *, is_declared: bool = False) -> bool:
    """Whether the last channel is opacity. If not, it is a band of data like the others."""
    last = samples[..., -1]
    if samples.dtype in (bool, np.uint8) or (is_declared and samples.dtype.kind == "u"):
        return True
    low, high = last.min(), last.max()
    if samples.dtype.kind == "f" and is_declared and low >= -0.1 and high <= 1.1:
        return True
    # Alpha is opaque somewhere, and no colour is brighter than that.
    tops = [full_scale(samples.dtype), *([] if samples.dtype == np.uint16 else [255, 65535])]
    fitting = [top for top in tops if 0.99 * top <= high <= top]
    return bool(low >= 0 and fitting and (is_declared or samples.max() <= 1.1 * min(fitting)))


def with_alpha(picture: Picture) -> Array:
    """Contiguous pixels, with any alpha as one more channel, as the encoders take them."""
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


def unpremultiply(pixels: Array, alpha: Array) -> None:
    opaque = opaque_value(alpha)

    def divide(rows: slice) -> None:
        opacity = alpha[rows] / opaque
        opacity[opacity == 0] = 1
        for plane in as_planes(pixels[rows]):
            store_rounded(plane / opacity, plane)

    in_strips(divide, pixels)


def opacity(picture: Picture) -> Array | None:
    """The first frame's alpha, in which missing values are transparent too."""
    if picture.missing is None:
        return picture.alpha
    alpha = np.uint8(255) if picture.alpha is None else picture.alpha
    return np.asarray(alpha * ~picture.missing[0])


def arranged(picture: Picture) -> tuple[Array, str]:
    """Every frame with its alpha, in the source's own shape, and the letters of the axes."""
    samples = with_alpha(picture.tall)
    if not picture.stack:
        return samples, "YXS"[: samples.ndim]
    return picture.stack.arrangement.to_array(
        samples.reshape(-1, picture.height, *samples.shape[1:])
    )
