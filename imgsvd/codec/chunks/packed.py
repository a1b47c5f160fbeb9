"""Whole numbers packed by a general compressor, for data that repeats itself exactly."""

import lzma
import math
from enum import IntFlag
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.chunks.codings import Shape
from imgsvd.codec.entropy.bits import ByteReader, require

_DICTIONARY_BYTES = 1 << 22
_SMALLEST_DICTIONARY = 1 << 12
# LZMA's quick presets take matches too eagerly for noise, so only the search is cut short.
QUICK = {"preset": 4, "mf": lzma.MF_HC4, "depth": 2, "nice_len": 24}
THOROUGH = {"preset": 6}


class Filter(IntFlag):
    NONE = 0
    ACROSS = 1
    DOWN = 2
    FRAMES = 4
    BYTE_PLANES = 8


_DIFFERENCE_AXES = {Filter.ACROSS: 2, Filter.DOWN: 1, Filter.FRAMES: 0}


def pack(data: bytes, effort: dict[str, int]) -> bytes:
    # Clearing a large dictionary takes longer than packing a few bytes.
    size = min(max(len(data), _SMALLEST_DICTIONARY), _DICTIONARY_BYTES)
    settings = {"id": lzma.FILTER_LZMA2, "dict_size": size, "pb": 0, **effort}
    return lzma.compress(data, lzma.FORMAT_RAW, filters=[settings])


def unpack(data: memoryview, size: int) -> bytes:
    settings = {"id": lzma.FILTER_LZMA2, "dict_size": _DICTIONARY_BYTES}
    unpacker = lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=[settings])
    try:
        unpacked = unpacker.decompress(data, size + 1)
    except lzma.LZMAError:
        unpacked = b""
    require(len(unpacked) == size and unpacker.eof, "an LZMA stream is not valid")
    return unpacked


def filtered(numbers: Array, filters: Filter) -> bytes:
    """The bytes of unsigned (N, H, W, S) numbers, after wrapping differences."""
    for flag, axis in _DIFFERENCE_AXES.items():
        if flag in filters:
            numbers = np.diff(numbers, axis=axis, prepend=numbers.dtype.type(0))
    numbers = np.ascontiguousarray(numbers, numbers.dtype.newbyteorder("<"))
    if Filter.BYTE_PLANES in filters:
        return numbers.view(np.uint8).reshape(math.prod(numbers.shape[:3]), -1).T.tobytes()
    return numbers.tobytes()


def encode(numbers: Array, filters: Filter, effort: dict[str, int]) -> bytes:
    return bytes([filters]) + pack(filtered(numbers, filters), effort)


def decode(reader: ByteReader, shape: Shape, dtype: np.dtype[Any]) -> Array:
    flags = reader.take(1)[0]
    require(flags < 2 * Filter.BYTE_PLANES, "a filter is not known")
    data = np.frombuffer(unpack(reader.rest(), math.prod(shape) * dtype.itemsize), np.uint8)
    if flags & Filter.BYTE_PLANES:
        data = data.reshape(-1, math.prod(shape[:3])).T.ravel()
    numbers = data.view(dtype.newbyteorder("<")).reshape(shape).astype(dtype)
    for flag, axis in _DIFFERENCE_AXES.items():
        if flags & flag:
            np.cumsum(numbers, axis=axis, dtype=dtype, out=numbers)
    return numbers
