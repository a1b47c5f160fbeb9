"""The envelope of versions 1 and 2: header, metadata, alpha, payload and checksum."""

import math
import struct
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from imgsvd.codec import MAGIC
from imgsvd.codec.entropy.bits import ByteReader, require
from imgsvd.data.limits import MAX_FRAMES, MAX_PIXELS, MAX_VALUES
from imgsvd.decomposition.methods import COSINE
from imgsvd.errors import LimitError

_TYPES = [np.dtype(code) for code in ("u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f4", "f8")]
_CODINGS = ["exact", "factors", "patches", "maps"]
_METHODS = ["exact", "svd", "pca", "patch", "palette", "stack", "stack-pca", COSINE]
_COLORS = ["rgb", "principal"]
_LARGEST_METADATA = 1 << 26


@dataclass(frozen=True)
class Header:
    width: int
    height: int
    channels: int
    dtype: np.dtype[Any]
    alpha_dtype: np.dtype[Any] | None
    coding: str
    """How the pixels are stored: "exact", "factors", "patches" or "maps"."""
    method: str
    """How the picture was made: a decomposition's name, "cosine", "palette" or "exact"."""
    color: str
    rank: int | None
    version: int = 1
    frames: int = 1

    @property
    def has_alpha(self) -> bool:
        return self.alpha_dtype is not None

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the pixels, with the frames under each other."""
        return (self.frames * self.height, self.width) + (3,) * (self.channels == 3)


@dataclass(frozen=True)
class Contents:
    icc: bytes | None
    exif: bytes | None
    dpi: tuple[float, float] | None
    description: bytes | None
    apart: memoryview
    alpha: memoryview
    payload: memoryview


def _is_density(dpi: tuple[float, ...]) -> bool:
    return all(0 < dots < math.inf for dots in dpi)


def _open(data: bytes) -> tuple[Header, ByteReader]:
    body = memoryview(data)[:-4]
    is_whole = struct.pack("<I", zlib.crc32(body)) == data[-4:]
    require(is_whole, "the checksum is wrong, so it was cut short or changed")
    reader = ByteReader(body[len(MAGIC) :])
    version = reader.varint()
    width, height, channels = (reader.varint() for _ in range(3))
    require(version and width and height and channels in (1, 3), "the header is not valid")
    if width * height > MAX_PIXELS:
        raise LimitError(
            f"it is {width} × {height} pixels, past the limit of {MAX_PIXELS // 10**6} megapixels."
        )

    def one_of(options: list[Any]) -> Any:
        index = reader.varint()
        require(index < len(options), "the header is not valid")
        return options[index]

    names = [one_of(options) for options in (_TYPES, [None, *_TYPES], _CODINGS, _METHODS, _COLORS)]
    dtype, alpha_dtype, coding, method, color = names
    rank = reader.varint() or None
    if (coding, rank) == ("patches", None):
        method = COSINE
    frames = reader.varint() if version > 1 else 1
    require(
        frames
        and (version > 1 or coding != "maps")
        and (frames == 1 or coding in ("exact", "maps")),
        "the header is not valid",
    )
    if frames > MAX_FRAMES or frames * width * height * channels > MAX_VALUES:
        raise LimitError(
            f"its {frames:,} frames of {width} × {height} are past the limits of a stack."
        )
    return Header(
        width, height, channels, dtype, alpha_dtype, coding, method, color, rank, version, frames
    ), reader


def _inflate(packed: memoryview) -> bytes | None:
    if not packed:
        return None
    inflater = zlib.decompressobj()
    try:
        item = inflater.decompress(packed, _LARGEST_METADATA)
    except zlib.error:
        item = b""
    require(item and inflater.eof, "the metadata does not unpack")
    return item


def unpack(data: bytes) -> tuple[Header, Contents]:
    header, reader = _open(data)
    icc, exif = _inflate(reader.block()), _inflate(reader.block())
    density = reader.block()
    dpi = struct.unpack("<2d", density) if len(density) == 16 else None
    require(_is_density(dpi) if dpi else not density, "the resolution is not valid")
    text, apart = (
        (_inflate(reader.block()), reader.block())
        if header.version > 1
        else (None, memoryview(b""))
    )
    alpha = reader.block()
    require(bool(alpha) == header.has_alpha, "the alpha does not match the header")
    return header, Contents(icc, exif, dpi, text, apart, alpha, reader.rest())
