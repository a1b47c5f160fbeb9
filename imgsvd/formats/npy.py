"""numpy arrays, in memory and in .npy files. Nothing is ever unpickled."""

import io
import math
from dataclasses import replace
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.data.calibration import Calibration
from imgsvd.data.picture import Picture
from imgsvd.data.stack import AXES, AXIS_NOTE
from imgsvd.data.transparency import arranged, can_be_alpha
from imgsvd.errors import ReadError
from imgsvd.formats.content import Content, CutShortError, check_size, check_stack, stream
from imgsvd.formats.raster import Raster
from imgsvd.formats.record import Format, Mode


def from_array(array: Array) -> Raster:
    _check(array.shape, array.dtype)
    if hasattr(array, "mask") and np.ma.is_masked(array):
        plain, calibration = _unmasked(np.ma.asarray(array))
        return replace(from_array(plain), calibration=calibration)
    raster = Raster(np.asarray(array), is_shared=True)
    shape = array.shape
    has_colors = shape[-1] in (1, 3) or (
        shape[-1] in (2, 4) and array.ndim > 2 and can_be_alpha(array)
    )
    if array.ndim == 4:
        raster.axes = (
            "QYXS" if has_colors and shape[-1] > 2 else "QYXC" if shape[-1] <= 4 else "TZYX"
        )
    elif array.ndim == 3 and not has_colors:
        axis = (
            2
            if shape[2] <= 4 or shape[0] == shape[1] != shape[2]
            else int(shape[0] == shape[2] != shape[1])
        )
        raster.axes = AXES[axis]
        raster.notes.append(f"{AXIS_NOTE} {axis}, of the shape {shape}")
    if raster.axes:
        count = math.prod(
            n for n, name in zip(shape, raster.axes, strict=True) if name not in "YXS"
        )
        check_stack(count, array.size // count, array.itemsize)
    return raster


def _unmasked(array: "np.ma.MaskedArray[Any, Any]") -> tuple[Array, Calibration | None]:
    """Floats get NaN, and integers a no-data value that they do not use."""
    if array.dtype.kind == "f":
        return array.filled(np.nan), None
    if array.dtype == bool:
        return _unmasked(np.ma.asarray(array * np.uint8(255)))
    used, limits = np.unique(array.compressed()), np.iinfo(array.dtype)
    # 64-bit limits would not survive as the text of a TIFF tag.
    ends = [
        min(limits.max, 2**53),
        max(limits.min, -(2**53)),
        *(used[:-1][np.diff(used) > 1][:1] + 1).tolist(),
    ]
    marker = next((end for end in ends if end not in used), None)
    if marker is None:
        raise ReadError(
            "It uses every value of its type, so none can mark what is masked. Give a wider type."
        )
    return array.filled(marker), Calibration(no_data=marker)


def read(content: Content) -> Raster:
    file = stream(content)
    if np.lib.format.read_magic(file) == (1, 0):
        shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
    else:
        shape, is_fortran, dtype = np.lib.format.read_array_header_2_0(file)
    _check(shape, dtype)
    if file.tell() + math.prod(shape) * dtype.itemsize > len(content):
        raise CutShortError
    array = np.ndarray(shape, dtype, content, file.tell(), order="F" if is_fortran else "C")
    return from_array(array)


def write(picture: Picture, _: int) -> bytes:
    file = io.BytesIO()
    np.save(file, np.ascontiguousarray(arranged(picture)[0]), allow_pickle=False)
    return file.getvalue()


def _check(shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "buif":
        raise ReadError(f"It holds {dtype} values. Give an array of integers, floats or booleans.")
    if len(shape) not in (2, 3, 4) or 0 in shape:
        raise ReadError(
            f"Its shape is {shape}. An image is (height, width) or (height, width, channels), "
            "a stack has 3 or 4 axes, and none may be empty."
        )
    if len(shape) < 4 and math.prod(shape[2:]) <= 4:
        check_size(shape[1], shape[0], math.prod(shape[2:]) * dtype.itemsize)
    else:
        check_stack(min(shape), math.prod(shape) // min(shape), dtype.itemsize)


NPY = Format(
    "NPY",
    (".npy",),
    rb"\x93NUMPY",
    read,
    (Mode(write, is_lossless=True),),
    title="NumPy array (.npy)",
    hint="The values, for numpy.load.",
    working_memory=2,
    compresses=False,
    holds_frames=True,
    holds_missing=True,
    holds_metadata=False,
)
