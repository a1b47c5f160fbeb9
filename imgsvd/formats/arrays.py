"""Bare arrays, which say nothing about their axes: in memory, or h5py's, Zarr's and the like."""

import math
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.data import parts
from imgsvd.data.axes import BY_FRAME_AXIS, length_of
from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import Meaning
from imgsvd.data.parts import Region, Shape, Values
from imgsvd.data.selecting import GUESSED_AXIS
from imgsvd.data.transparency import can_be_alpha
from imgsvd.errors import ArgumentError, ReadError
from imgsvd.formats import attributes
from imgsvd.formats.building import check_frame, dataset_of

_PROBED_BYTES = 1 << 26
_FRAME_DIMENSIONS = {"time", "t", "z", "level", "depth", "band", "wavelength", "channel", "frame"}


def is_array_like(source: object) -> bool:
    return hasattr(source, "__array__") or all(
        hasattr(source, name) for name in ("shape", "dtype", "__getitem__")
    )


def open_array(array: Any) -> Dataset:
    """The array is never written to."""
    if hasattr(array, "data_vars"):
        raise ArgumentError("It is a set of variables. Give one of them.")
    if not isinstance(getattr(array, "dtype", None), np.dtype) or not hasattr(array, "__getitem__"):
        array = np.asarray(array)
    shape = tuple(map(int, array.shape))
    check_array(shape, array.dtype)
    meaning, metadata = attributes.said_of(array)
    if hasattr(array, "mask") and np.ma.is_masked(array):
        array, meaning = _unmasked(np.ma.asarray(array))
    # netCDF4 and nibabel name the stored type, and hand out values that are scaled or masked.
    first = np.asanyarray(array[(slice(0, 1),) * len(shape)])
    dtype = _nearest_type(first.dtype)
    if np.ma.isMaskedArray(first) and dtype.kind in "iu" and hasattr(array, "_FillValue"):
        meaning = Meaning(no_data=int(array._FillValue))

    def read(region: Region) -> Array:
        part = array[region]
        if np.ma.isMaskedArray(part):
            part = part.filled(np.nan if dtype.kind == "f" else meaning.no_data)
        view = np.asarray(part, dtype).view()
        view.flags.writeable = False
        return view

    chunks = getattr(array, "chunksize", None) or getattr(array, "chunks", None)
    is_grid = isinstance(chunks, tuple) and all(isinstance(each, int) for each in chunks)
    values = parts.Computed(shape, dtype, read, chunks if is_grid and chunks else None)
    names = [str(name).lower() for name in getattr(array, "dims", ())]
    named = [axis for axis, name in enumerate(names) if name in _FRAME_DIMENSIONS]
    if len(shape) == 3 and len(named) == 1:
        return dataset_of(values, meaning, metadata, axes=BY_FRAME_AXIS[named[0]])
    return with_guessed_axes(values, meaning).changed(metadata=metadata)


def with_guessed_axes(values: Values, meaning: Meaning) -> Dataset:
    shape, notes = values.shape, tuple[str, ...]()
    if len(shape) == 2:
        axes = "YX"
    elif _ends_in_colors(values):
        axes = _frame_letters(len(shape) - 3) + "YXS"
    elif len(shape) == 3:
        axis = _likely_frame_axis(shape)
        axes, notes = BY_FRAME_AXIS[axis], (f"{GUESSED_AXIS} {axis}, of the shape {shape}",)
    elif shape[-1] <= 4:
        axes = _frame_letters(len(shape) - 3) + "YXC"
    else:
        axes = _frame_letters(len(shape) - 2) + "YX"
    width, height, samples = (length_of(letter, axes, shape) for letter in "XYS")
    check_frame(width, height, samples * values.dtype.itemsize)
    return dataset_of(values, meaning, axes=axes).changed(notes=notes)


def _frame_letters(count: int) -> str:
    """As microscopes order them."""
    return "Q" if count == 1 else "TZC"[:count].rjust(count, "Q")


def _ends_in_colors(values: Values) -> bool:
    shape = values.shape
    is_still = len(shape) == 3
    if shape[-1] == 3 or (shape[-1] == 1 and is_still):
        return True
    if shape[-1] == 4 or (shape[-1] == 2 and is_still):
        return can_be_alpha(values[next(parts.slabs(values, _PROBED_BYTES, inner_axes=2))])
    return False


def _likely_frame_axis(shape: Shape) -> int:
    """Frames are often square, and seldom a sliver."""
    if shape[0] == shape[1] != shape[2] or shape[2] <= max(4, min(shape[:2]) / 3):
        return 2
    return 1 if shape[0] == shape[2] != shape[1] else 0


def check_array(shape: Shape, dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "buif":
        raise ReadError(f"It holds {dtype} values. Give an array of integers, floats or booleans.")
    if len(shape) < 2 or not math.prod(shape):
        raise ReadError(
            f"Its shape is {shape}. An image is (height, width) or (height, width, channels), "
            "a stack has more axes, and none may be empty."
        )


def _nearest_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(np.float64) if dtype.itemsize > 8 else dtype.newbyteorder("=")


def _unmasked(array: "np.ma.MaskedArray[Any, Any]") -> tuple[Array, Meaning]:
    """Floats get NaN, and integers a no-data value that they do not use."""
    if array.dtype.kind == "f":
        return array.filled(np.nan), Meaning()
    if array.dtype == np.bool:
        return _unmasked(np.ma.asarray(array * np.uint8(255)))
    used, limits = np.unique(array.compressed()), np.iinfo(array.dtype)
    # 64-bit limits would not survive as the text of a TIFF tag.
    ends = [min(limits.max, 2**53), max(limits.min, -(2**53))]
    first_gap = (used[:-1][np.diff(used) > 1][:1] + 1).tolist()
    marker = next((each for each in ends + first_gap if each not in used), None)
    if marker is None:
        raise ReadError(
            "It uses every value of its type, so none can mark what is masked. Give a wider type."
        )
    return array.filled(marker), Meaning(no_data=marker)
