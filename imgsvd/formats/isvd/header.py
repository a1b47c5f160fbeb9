"""The header and the index of one series in an .isvd file of version 3."""

import math
import struct
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec import MAGIC
from imgsvd.codec.entropy.bits import ByteReader, block, require, varint
from imgsvd.data.axes import are_valid, frame_axes, length_of
from imgsvd.data.dataset import Kind, Loss
from imgsvd.data.parts import Shape
from imgsvd.decomposition.methods import COSINE
from imgsvd.errors import LimitError
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.isvd.grid import Grid

VERSION = 3
START = MAGIC + varint(VERSION)
CHECKSUM = struct.Struct("<I")
INDEX_ENTRY = np.dtype([("length", "<u4"), ("checksum", "<u4")])

_TYPES = list(
    map(np.dtype, ("u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f4", "f8", "f2", "?"))
)
_CODINGS = ["chunks", "factors", "patches"]
_METHODS = ["exact", "svd", "pca", "patch", "bounded", "stack", "stack-pca", COSINE]
_COLORS = ["rgb", "principal"]
_KINDS = list(Kind)
_IS_LOSSY, _HAS_LOSSY_SOURCE = 1, 16
_FIGURES = {"max_error": 2, "psnr": 4, "look": 8}
_LARGEST_METADATA = 1 << 26
_MOST_AXES, _MOST_SAMPLES = 32, 4
_MOST_CHUNK_VALUES = 1 << 24
_INVALID = "the header is not valid"


@dataclass(frozen=True)
class StoredArray:
    """The values, the opacity or the mask."""

    grid: Grid
    dtype: np.dtype[Any]


@dataclass(frozen=True)
class Header:
    values: StoredArray
    opacity: StoredArray | None
    mask: StoredArray | None
    kind: Kind
    coding: str = "chunks"
    """Of the values. Anything else than "chunks" is one chunk that holds a single picture."""
    has_apart: bool = False
    """Whether each chunk of the values begins with those that are kept apart."""
    method: str = "exact"
    color: str = "rgb"
    loss: Loss | None = None
    icc: bytes = b""
    exif: bytes = b""
    description: bytes = b""

    @property
    def planes(self) -> list[StoredArray]:
        return [plane for plane in (self.values, self.opacity, self.mask) if plane]

    @property
    def chunk_count(self) -> int:
        return sum(plane.grid.count for plane in self.planes)

    def to_bytes(self, index: Array) -> bytes:
        """With the index and their checksum."""
        grid, loss = self.values.grid, self.loss
        numbers = [*grid.shape, 0 if grid.run_axis is None else grid.run_axis + 1]
        for plane in (self.values, self.opacity, self.mask):
            numbers += [_TYPES.index(plane.dtype) + 1, *plane.grid.size] if plane else [0]
        numbers += [_KINDS.index(self.kind), _CODINGS.index(self.coding), self.has_apart]
        numbers += [_METHODS.index(self.method), _COLORS.index(self.color)]
        fields = block(grid.axes.encode()) + b"".join(map(varint, numbers)) + _loss_bytes(loss)
        for item in (self.icc, self.exif, self.description):
            if len(item) > _LARGEST_METADATA:
                raise LimitError("An .isvd file holds at most 64 MiB of each kind of metadata.")
            fields += block(zlib.compress(item, 9) if item else b"")
        checked = block(fields) + index.tobytes()
        return checked + CHECKSUM.pack(zlib.crc32(checked))


def _loss_bytes(loss: Loss | None) -> bytes:
    if loss is None:
        return varint(0)
    flags, figures = _IS_LOSSY | _HAS_LOSSY_SOURCE * loss.has_lossy_source, b""
    for name, flag in _FIGURES.items():
        if (figure := getattr(loss, name)) is not None:
            flags |= flag
            figures += struct.pack("<d", figure)
    return varint(flags) + varint(loss.rank or 0) + figures


@dataclass(frozen=True)
class StoredSeries:
    header: Header
    index: Array
    start: int
    """Where its first chunk lies."""

    @property
    def end(self) -> int:
        return self.start + int(self.index["length"].sum(dtype=np.uint64))


def series_of(source: ByteSource) -> list[StoredSeries]:
    """A file that ends among its chunks still gives the series so far."""
    found = [_read_series(source, len(START))]
    while len(source) > found[-1].end + CHECKSUM.size:
        found.append(_read_series(source, found[-1].end))
    return found


def _read_series(source: ByteSource, start: int) -> StoredSeries:
    length = ByteReader(source[start : start + 9]).varint()
    fields_start = start + len(varint(length))
    index_start = fields_start + length
    require(index_start <= len(source), "it is cut short")
    header = _parsed(ByteReader(source[fields_start:index_start]))
    end = index_start + header.chunk_count * INDEX_ENTRY.itemsize + CHECKSUM.size
    require(end <= len(source), "it is cut short")
    checked = source[start:end]
    is_whole = CHECKSUM.pack(zlib.crc32(checked[:-4])) == checked[-4:]
    require(is_whole, "the checksum of its header is wrong")
    return StoredSeries(header, np.frombuffer(checked[index_start - start : -4], INDEX_ENTRY), end)


def _parsed(reader: ByteReader) -> Header:
    def one_of(options: list[Any]) -> Any:
        index = reader.varint()
        require(index < len(options), _INVALID)
        return options[index]

    axes = bytes(reader.block()).decode("latin-1")
    require(len(axes) <= _MOST_AXES, _INVALID)
    shape = tuple(reader.varint() for _ in axes)
    require(are_valid(axes, shape) and all(shape), _INVALID)
    require(length_of("S", axes, shape) <= _MOST_SAMPLES, _INVALID)
    run_axis = one_of([None, *range(len(axes))])
    require(run_axis is None or run_axis in frame_axes(axes), _INVALID)
    one_sample = tuple(1 if letter == "S" else n for letter, n in zip(axes, shape, strict=True))

    def plane(own_shape: Shape) -> StoredArray | None:
        if (dtype := one_of([None, *_TYPES])) is None:
            return None
        size = reader.varint(), reader.varint(), reader.varint()
        require(all(size), _INVALID)
        return StoredArray(Grid(own_shape, axes, run_axis, size), dtype)

    values, opacity, mask = plane(shape), plane(one_sample), plane(one_sample)
    require(values is not None and (mask is None or mask.dtype == np.bool), _INVALID)
    assert values is not None
    kind, coding, has_apart = one_of(_KINDS), one_of(_CODINGS), one_of([False, True])
    method, color, loss = one_of(_METHODS), one_of(_COLORS), _read_loss(reader)
    icc, exif, description = (_inflated(reader.block()) for _ in range(3))
    header = Header(
        values,
        opacity,
        mask,
        kind,
        coding=coding,
        has_apart=has_apart,
        method=method,
        color=color,
        loss=loss,
        icc=icc,
        exif=exif,
        description=description,
    )
    _check_chunks(header)
    return header


def _check_chunks(header: Header) -> None:
    planes, values = header.planes, header.values
    if header.coding != "chunks":
        samples = length_of("S", values.grid.axes, values.grid.shape)
        is_one_picture = values.grid.count == 1 and values.grid.size[0] == 1 and samples in (1, 3)
        require(is_one_picture and values.dtype not in (bool, np.float16), _INVALID)
        planes = planes[1:]
    for plane in planes:
        require(math.prod(plane.grid.size) <= _MOST_CHUNK_VALUES, "its chunks are too large")


def _read_loss(reader: ByteReader) -> Loss | None:
    if not (flags := reader.varint()):
        return None
    rank = reader.varint() or None
    figures = {
        name: struct.unpack("<d", reader.take(8))[0]
        for name, flag in _FIGURES.items()
        if flags & flag
    }
    return Loss(rank=rank, has_lossy_source=bool(flags & _HAS_LOSSY_SOURCE), **figures)


def _inflated(packed: memoryview) -> bytes:
    if not packed:
        return b""
    inflater = zlib.decompressobj()
    try:
        item = inflater.decompress(packed, _LARGEST_METADATA)
    except zlib.error:
        item = b""
    require(item and inflater.eof, "the metadata does not unpack")
    return item
