"""MATLAB's .mat files up to version 7, through scipy."""

import math
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.data import limits
from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import Meaning
from imgsvd.data.metadata.record import Attachment, Metadata
from imgsvd.data.parts import AllAtOnce
from imgsvd.errors import ReadError
from imgsvd.formats.building import check_frame, dataset_of
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.record import Format

_TYPES = {"double": "f8", "single": "f4", "logical": "?"}
_TYPES |= {f"{sign}int{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}


def open_mat(source: ByteSource) -> Dataset:
    from scipy.io import loadmat, whosmat

    file: Any = source.stream()  # scipy's stubs know only paths.
    variables = whosmat(file)
    numeric = [each for each in variables if each[2] in _TYPES and all(each[1])]
    if not numeric:
        raise ReadError("It holds no numeric array. Save one outside any struct or cell.")
    name, shape, kind = max(numeric, key=lambda each: math.prod(each[1]))
    shape, dtype = tuple(map(int, shape)), np.dtype(_TYPES[kind])
    check_frame(shape[1], shape[0], dtype.itemsize)

    def decode() -> Array:
        limits.check_stack(math.prod(shape[2:]), shape[0] * shape[1], 2 * dtype.itemsize)
        array: Array = loadmat(file, variable_names=[name])[name]
        if array.dtype.kind == "c":
            raise ReadError(f"Its array “{name}” is complex. Save its magnitude or a part.")
        return array.astype(dtype, copy=False)

    is_rgb = shape[2:3] == (3,) and dtype == np.uint8
    axes = "YX" + ("S" if is_rgb else "B") + "Q" * len(shape)
    others = (Attachment(f"variable “{each[0]}”") for each in variables if each[0] != name)
    metadata = Metadata(attachments=tuple(others))
    values = AllAtOnce(shape, dtype, decode)
    dataset = dataset_of(values, Meaning(), metadata, axes=axes[: len(shape)])
    return dataset.changed(notes=(f"read the array “{name}”, of the shape {shape}",))


MAT = Format("MATLAB", (".mat",), rb"MATLAB 5\.0", open_mat)
