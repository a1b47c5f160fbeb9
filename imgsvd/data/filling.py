"""Replacing the values that are hidden or missing, so that they cost neither rank nor bytes."""

import math
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from imgsvd.base.arrays import Array, as_planes, store_rounded
from imgsvd.base.parallel import in_strips, in_threads
from imgsvd.data.calibration import Calibration
from imgsvd.data.picture import Picture

_COARSE_PIXELS = 250_000
# An outlier this many peaks away would drown the rest of a decomposition in rounding errors.
_RUINOUS = 1e5
_filled: WeakKeyDictionary[Picture, Array] = WeakKeyDictionary()


def filled(picture: Picture) -> Picture:
    """The picture with finite numbers where its values are missing. They still count as missing."""
    if (frames := _filled.get(picture)) is None:
        if (holes := holes_of(picture)) is None:
            return picture
        frames = _filled[picture] = without(picture.frames, holes)
    return picture.with_frames(frames, picture.alphas, given_range=picture.extremes)


def holes_of(picture: Picture, beyond: float = _RUINOUS) -> Array | None:
    """The missing values, and the outliers more than `beyond` peaks outside the usual range."""
    if not picture.is_measurement:
        return picture.missing
    low, high = (
        picture.extremes[0] - beyond * picture.peak,
        picture.extremes[1] + beyond * picture.peak,
    )
    if low <= picture.limits[0] and picture.limits[1] <= high:
        return picture.missing
    frames = picture.frames
    outlying = (frames < np.float64(low)) | (frames > np.float64(high))
    found = np.asarray(outlying.reshape(*frames.shape[:3], -1).any(axis=3))
    return found if picture.missing is None else found | picture.missing


def without(frames: Array, holes: Array) -> Array:
    frames = frames.copy()
    in_threads(lambda index: fill_hidden(frames[index], ~holes[index]), range(len(frames)))
    return frames


def restore_missing(picture: Picture, values: Array) -> Array:
    """Put the picture's missing values back into an approximation of it, in place."""
    frames = values.reshape(picture.frames.shape)
    avoid_marker(frames, picture.calibration)
    if (holes := holes_of(picture)) is not None:
        frames[holes] = picture.frames[holes]
    return frames.reshape(values.shape)


def avoid_marker(values: Array, calibration: Calibration | None) -> None:
    """Rounding or clipping must not make a value pass for missing."""
    marker = calibration.no_data if calibration else None
    if marker is not None and values.dtype.kind != "f" and (hits := values == marker).any():
        values[hits] = int(marker) + (1 if marker < np.iinfo(values.dtype).max else -1)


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
