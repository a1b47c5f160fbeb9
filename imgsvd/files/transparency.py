"""Alpha: making it straight, and replacing the colours that it hides."""

import math
from typing import Any

import numpy as np

from imgsvd.core.parallel import in_strips, in_threads
from imgsvd.errors import ReadError
from imgsvd.picture import Array, Picture, as_planes, opaque_value, store_rounded

_COARSE_PIXELS = 250_000


def refuse_negative(alpha: Array) -> None:
    """Lossy coding may undershoot a little. More than that is a fourth channel of data."""
    if alpha.dtype.kind != "u" and (lowest := alpha.min()) < -0.1 * (alpha.dtype.kind == "f"):
        raise ReadError(
            f"Its last channel counts as alpha, but goes down to {lowest:g}. "
            "Give one or three channels of data at a time."
        )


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


def fill_hidden(pixels: Array, alpha: Array) -> None:
    """Continue the visible colours smoothly under alpha 0, where detail would only cost rank."""
    if alpha.all():
        return
    hidden = alpha == 0
    if hidden.all():
        pixels[...] = 0
        return
    # The fill has no fine detail, so a large picture's is worked out on a coarser grid.
    step = math.ceil(math.sqrt(hidden.size / _COARSE_PIXELS))
    real = np.dtype("f4" if pixels.itemsize <= 2 else "f8")
    counts = _block_sums(~hidden, step, real)

    def fill(plane: Array) -> None:
        np.copyto(plane, 0, where=hidden)
        coarse = _spread(_block_sums(plane, step, real), counts)
        wide = _enlarge(coarse, step, slice(0, plane.shape[1]), axis=1)

        def fill_strip(rows: slice) -> None:
            if hidden[rows].any():
                smooth = np.empty_like(plane[rows])
                store_rounded(_enlarge(wide, step, rows, axis=0), smooth)
                np.copyto(plane[rows], smooth, where=hidden[rows])

        in_strips(fill_strip, plane)

    in_threads(fill, as_planes(pixels), threads=1 if step == 1 else 3)


def _spread(sums: Array, counts: Array) -> Array:
    """Each cell's mean or, for an empty cell, what a grid half as fine has there."""
    means: Array = sums / np.maximum(counts, 1)
    if counts.all():
        return means
    guess = _spread(_block_sums(sums, 2, sums.dtype), _block_sums(counts, 2, sums.dtype))
    for axis, length in enumerate(sums.shape):
        guess = _enlarge(guess, 2, slice(0, length), axis)
    return np.where(counts > 0, means, guess)


def _block_sums(plane: Array, step: int, real: np.dtype[Any]) -> Array:
    for _ in range(2):
        sums = plane[::step].astype(real)
        for offset in range(1, step):
            part = plane[offset::step]
            sums[: len(part)] += part
        plane = sums.T
    return plane


def _enlarge(coarse: Array, step: int, span: slice, axis: int) -> Array:
    """Interpolate linearly along one axis, for the fine positions in `span`."""
    last = coarse.shape[axis] - 1
    positions = np.clip((np.arange(span.start, span.stop) + 0.5) / step - 0.5, 0, last)
    below = positions.astype(np.intp)
    share = np.expand_dims((positions - below).astype(coarse.dtype), 1 - axis)
    start = coarse.take(below, axis)
    result: Array = start + share * (coarse.take(np.minimum(below + 1, last), axis) - start)
    return result
