"""TIFF. Its modules are imported when a file needs them, since tifffile is slow to load."""

import io
from collections.abc import Sequence
from typing import IO

from imgsvd.base.progress import Progress, unwatched
from imgsvd.data.dataset import Dataset
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.record import Encoders, Finishing, Format, Mode


def open_tiff(source: ByteSource) -> Dataset:
    from imgsvd.formats.tiff import reader

    return reader.open_tiff(source)


def write(dataset: Dataset, file: IO[bytes], progress: Progress) -> None:
    from imgsvd.formats.tiff import writer

    writer.write(dataset, file, progress)


def repack(content: bytes, dataset: Dataset) -> bytes | None:
    from imgsvd.formats.tiff import repacking

    return repacking.repack(content, dataset)


def is_misread(content: bytes) -> bool:
    from imgsvd.formats.tiff import repacking

    return repacking.is_misread_by_imagej(content)


def with_stamp(data: bytes, stamp: bytes) -> bytes:
    """No reader looks at bytes that nothing points to."""
    return data + stamp


def join(_: Sequence[bytes], decoded: Dataset) -> bytes:
    file = io.BytesIO()
    write(decoded, file, unwatched)
    return file.getvalue()


def can_store(dataset: Dataset) -> bool:
    meaning = dataset.meaning
    coloring = meaning.coloring
    has_clear_table = meaning.table is None or meaning.table.is_opaque
    # Few programs show deep pictures whose samples are no whole bytes.
    has_usual_depth = dataset.is_measurement or coloring.bits in (None, 1, 2, 4)
    return has_clear_table and has_usual_depth and not (coloring.hdr or coloring.is_narrow)


TIFF = Format(
    "TIFF",
    (".tif", ".tiff"),
    rb"II[*+]\0|MM\0[*+]",
    open_tiff,
    Encoders((Mode.of(write),), as_stored=write, can_store=can_store, join=join),
    finishing=Finishing(repack=repack, is_misread=is_misread, with_stamp=with_stamp),
    hint="Keeps 16-bit, signed and float values.",
)
