"""Replacing the values that are hidden or missing, so that they cost neither rank nor bytes.

It is a step of lossy work, and is always done on a copy.
"""

import math
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from imgsvd.base.arrays import Array, as_planes, store_rounded
from imgsvd.base.parallel import in_strips, in_threads
from imgsvd.data.dataset import Dataset
from imgsvd.data.parts import Computed, Region, grain_of
from imgsvd.data.picture import Picture

_COARSE_PIXELS = 250_000
# An outlier this many peaks away would drown the rest of a decomposition in rounding errors.
_RUINOUS = 1e5
_filled: WeakKeyDictionary[Picture, Array] = WeakKeyDictionary()


def filled(picture: Picture) -> Picture:
    """The picture with smooth values where its own are missing, ruinous or fully transparent."""
    frames = _filled.get(picture)
    if frames is None:
        gaps = set_apart(picture) if picture.is_measurement else hidden_pixels(picture)
        if gaps is None:
            return picture
        frames = without(picture.frames, gaps)
        if not picture.is_editable:
            _filled[picture] = frames
    elif frames is picture.frames:
        return picture
    meaning = replace(picture.meaning, no_data=None)
    result = picture.on_its_scale(picture.with_frames(frames, masks=None, meaning=meaning))
    _filled[result] = result.frames
    return result


def hidden_pixels(picture: Picture) -> Array | None:
    """Booleans (N, H, W): where a picture is fully transparent. A measurement hides nothing."""
    if picture.is_measurement or picture.alphas is None or picture.alphas.all():
        return None
    return np.asarray(picture.alphas == 0)


def hides_something(picture: Picture) -> bool:
    """Whether there is more than one colour under full transparency."""
    hidden = hidden_pixels(picture)
    if hidden is None:
        return False
    first = picture.frames[np.unravel_index(hidden.argmax(), hidden.shape)]
    planes = np.moveaxis(picture.frames.reshape(*hidden.shape, -1), 3, 0)
    pairs = zip(planes, np.atleast_1d(first), strict=True)
    return any((hidden & (plane != value)).any() for plane, value in pairs)


def blanked(picture: Picture) -> Picture:
    """With black under full transparency, which a lossless coder packs best."""
    hidden = hidden_pixels(picture)
    if hidden is None:
        return picture
    return picture.with_frames((picture.frames.T * ~hidden.T).T.copy())


def blanked_in_parts(dataset: Dataset) -> Dataset:
    """Like `blanked`, for a stack that is not held whole."""
    values, opacity = dataset.values, dataset.opacity
    if opacity is None or dataset.is_measurement:
        return dataset

    def read(region: Region) -> Array:
        pairs = zip(dataset.axes, region, strict=True)
        is_shown = opacity[tuple(slice(None) if axis == "S" else run for axis, run in pairs)] != 0
        return np.asarray(values[region] * is_shown)

    cleared = Computed(values.shape, values.dtype, read, grain_of(values))
    return dataset.converted("any colours under full transparency cleared", values=cleared)


def set_apart(picture: Picture, beyond: float = _RUINOUS) -> Array | None:
    """Which values are missing, or more than `beyond` peaks outside the usual range."""
    if not (picture.is_measurement and picture.is_deep):
        return picture.holes
    low, high = picture.usual_range
    low, high = low - beyond * picture.peak, high + beyond * picture.peak
    if low <= picture.limits[0] and picture.limits[1] <= high:
        return picture.holes
    frames = picture.frames
    outlying: Array = (frames < np.float64(low)) | (frames > np.float64(high))
    return outlying if picture.holes is None else outlying | picture.holes


def without(frames: Array, gaps: Array) -> Array:
    """A copy with its gaps filled. They are marked for each value, or for each pixel."""
    frames = frames.copy()

    def fill(index: int) -> None:
        if gaps.ndim == 3:
            _continue_into(frames[index], gaps[index])
            return
        for plane, hidden in zip(as_planes(frames[index]), as_planes(gaps[index]), strict=True):
            _continue_into(plane, hidden)

    in_threads(fill, range(len(frames)))
    return frames


def restore_missing(picture: Picture, values: Array) -> Array:
    """Put the picture's missing values back into an approximation of it, in place."""
    frames = values.reshape(picture.frames.shape)
    avoid_marker(frames, picture.meaning.no_data)
    if (apart := set_apart(picture)) is not None:
        frames[apart] = picture.frames[apart]
    return frames.reshape(values.shape)


def avoid_marker(values: Array, marker: float | None) -> None:
    """Rounding or clipping must not make a value pass for missing. It changes `values`."""
    if marker is None:
        return
    with np.errstate(over="ignore"):
        hits = values == marker
    if not hits.any():
        return
    if values.dtype.kind == "f":
        values[hits] = np.nextafter(values[hits], values.dtype.type(0 if marker else 1))
    else:
        values[hits] = int(marker) + (1 if marker < np.iinfo(values.dtype).max else -1)


def _continue_into(pixels: Array, hidden: Array) -> None:
    """Overwrite the hidden pixels with a smooth continuation of the others."""
    if not hidden.any():
        return
    if hidden.all():
        pixels[...] = 0
        return
    # The fill has no fine detail, so a large picture's is worked out on a coarser grid.
    step = math.ceil(math.sqrt(hidden.size / _COARSE_PIXELS))
    real = np.dtype("f4" if pixels.itemsize <= 2 else "f8")
    counts = _block_sums(~hidden, step, real)

    def fill(plane: Array) -> None:
        np.copyto(plane, 0, where=hidden)
        # Sums of the largest floats would overflow.
        unit = 2.0**40 if plane.dtype == np.float64 and np.abs(plane).max() > 1e290 else 1
        sums = _block_sums(plane if unit == 1 else plane / unit, step, real)
        coarse = _spread(sums, counts)
        wide = _enlarge(coarse, step, slice(0, plane.shape[1]), axis=1)

        def fill_strip(rows: slice) -> None:
            if hidden[rows].any():
                smooth = np.empty_like(plane[rows])
                store_rounded(_enlarge(wide, step, rows, axis=0) * unit, smooth)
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
