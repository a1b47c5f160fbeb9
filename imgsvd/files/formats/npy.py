"""numpy arrays, in memory and in .npy files. Nothing is ever unpickled."""

import io
import math
from typing import Any

import numpy as np

from imgsvd.errors import ReadError
from imgsvd.files.content import Content, CutShortError, check_size, stream
from imgsvd.files.formats.record import Format, Mode
from imgsvd.files.raster import Raster
from imgsvd.files.transparency import with_alpha
from imgsvd.picture import Array, Picture


def from_array(array: Array) -> Raster:
    _check(array.shape, array.dtype)
    if hasattr(array, "mask") and np.ma.is_masked(array):
        raise ReadError("It has masked values. Fill them in first, for example with `.filled(0)`.")
    return Raster(np.asarray(array), is_shared=True)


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
    return Raster(array, is_shared=True)


def write(picture: Picture, _: int) -> bytes:
    file = io.BytesIO()
    np.save(file, with_alpha(picture), allow_pickle=False)
    return file.getvalue()


def _check(shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "buif":
        raise ReadError(f"It holds {dtype} values. Give an array of integers, floats or booleans.")
    if len(shape) not in (2, 3) or 0 in shape or math.prod(shape[2:]) > 4:
        raise ReadError(
            f"Its shape is {shape}. An image is (height, width) or (height, width, channels), "
            "with 1 to 4 channels and no empty side."
        )
    check_size(shape[1], shape[0], math.prod(shape[2:]) * dtype.itemsize)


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
    holds_metadata=False,
)
