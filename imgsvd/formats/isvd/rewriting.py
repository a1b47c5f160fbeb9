"""Changing a finished .isvd file without decoding it."""

import io
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from imgsvd.data.dataset import Dataset
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.isvd.header import CHECKSUM, START, Header, StoredSeries, series_of
from imgsvd.formats.isvd.writer import described, finish


def joined(files: Sequence[bytes]) -> bytes:
    """One file with the series of all."""
    return _finished(data[len(START) : -CHECKSUM.size] for data in files)


def with_scores(content: bytes, decibels: float, look: float | None) -> bytes:
    [series] = series_of(ByteSource(content))
    loss = series.header.loss
    if loss is None or loss.psnr is None or decibels == math.inf:
        return content
    header = replace(series.header, loss=replace(loss, psnr=decibels, look=look))
    return _finished([_under(header, series, content)])


def repack(content: bytes, dataset: Dataset) -> bytes | None:
    if not content.startswith(START):
        return None
    pairs = zip(series_of(ByteSource(content)), dataset.series, strict=True)
    return _finished(_under(described(old.header, own), old, content) for old, own in pairs)


def _under(header: Header, series: StoredSeries, content: bytes) -> bytes:
    return header.to_bytes(series.index) + content[series.start : series.end]


def _finished(series: Iterable[bytes]) -> bytes:
    file = io.BytesIO(b"".join([START, *series]))
    finish(file)
    return file.getvalue()
