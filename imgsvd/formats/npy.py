"""numpy's .npy files. Nothing is ever unpickled."""

from typing import IO

import numpy as np

from imgsvd.base.progress import Progress
from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import Meaning
from imgsvd.data.parts import transposed
from imgsvd.errors import ReadError
from imgsvd.formats.arrays import check_array, with_guessed_axes
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.raw import raw_values, write_raw
from imgsvd.formats.record import Encoders, Format, Mode


def open_npy(source: ByteSource) -> Dataset:
    file = source.stream()
    if np.lib.format.read_magic(file) == (1, 0):
        shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
    else:
        shape, is_fortran, dtype = np.lib.format.read_array_header_2_0(file)
    check_array(shape, dtype)
    if dtype.itemsize > 8:
        raise ReadError(f"It holds {dtype} values. Save it as float64 first.")
    if not is_fortran:
        return with_guessed_axes(raw_values(source, file.tell(), shape, dtype), Meaning())
    backwards = raw_values(source, file.tell(), shape[::-1], dtype)
    return with_guessed_axes(transposed(backwards, range(len(shape))[::-1]), Meaning())


def write(dataset: Dataset, file: IO[bytes], progress: Progress) -> None:
    samples, _ = dataset.with_alpha()
    described = np.lib.format.dtype_to_descr(samples.dtype.newbyteorder("<"))
    header = {"descr": described, "fortran_order": False, "shape": samples.shape}
    np.lib.format.write_array_header_1_0(file, header)
    write_raw(samples, file, progress)


def holds_plain_colors(dataset: Dataset) -> bool:
    """Whether its samples are what anyone would take them for, with nothing to say so."""
    coloring = dataset.meaning.coloring
    is_odd = coloring.hdr or coloring.is_narrow or coloring.is_premultiplied
    return coloring.model in (None, "rgb") and not is_odd


NPY = Format(
    "NPY",
    (".npy",),
    rb"\x93NUMPY",
    open_npy,
    Encoders((Mode.of(write),), as_stored=write, can_store=holds_plain_colors),
    title="NumPy array (.npy)",
    hint="The values, for numpy.load.",
    working_memory=2,
    compresses=False,
)
