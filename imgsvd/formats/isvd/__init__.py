"""imgsvd's own format. Its modules are imported when a file needs them."""

from collections.abc import Sequence
from typing import IO

from imgsvd.base.progress import Progress
from imgsvd.codec import MAGIC
from imgsvd.data.dataset import Dataset
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.record import (
    Capacity,
    CodingRequest,
    Encoders,
    Finishing,
    Format,
    Mode,
    SteppedEncoder,
    Writer,
)


def open_isvd(source: ByteSource) -> Dataset:
    from imgsvd.formats.isvd import reader

    return reader.open_isvd(source)


def within(error: float) -> Writer:
    def write(dataset: Dataset, file: IO[bytes], progress: Progress) -> None:
        from imgsvd.formats.isvd import writer

        writer.write_within(dataset, error, file, progress)

    return write


def stepped(request: CodingRequest) -> SteppedEncoder:
    from imgsvd.formats.isvd import lossy

    return lossy.encoder_for(request)


def join(files: Sequence[bytes], _: Dataset) -> bytes:
    from imgsvd.formats.isvd import rewriting

    return rewriting.joined(files)


def repack(content: bytes, dataset: Dataset) -> bytes | None:
    from imgsvd.formats.isvd import rewriting

    return rewriting.repack(content, dataset)


def with_scores(content: bytes, decibels: float, look: float | None) -> bytes:
    from imgsvd.formats.isvd import rewriting

    return rewriting.with_scores(content, decibels, look)


ISVD = Format(
    "ISVD",
    (".isvd",),
    MAGIC,
    open_isvd,
    Encoders((Mode.of(within(0)),), as_stored=within(0), within=within, stepped=stepped, join=join),
    Capacity(alpha="own type"),
    Finishing(repack=repack, with_scores=with_scores),
    title="imgsvd (.isvd)",
    hint="Other programs cannot open .isvd files: only imgsvd can.",
)
