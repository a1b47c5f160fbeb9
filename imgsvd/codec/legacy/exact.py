"""The exact coding, for alpha and for pictures that must not change: differences, then LZMA."""

import lzma
import math
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.memory import require_memory
from imgsvd.base.parallel import in_threads, strips
from imgsvd.base.progress import Checkpoint
from imgsvd.codec.entropy.bits import ByteReader, require
from imgsvd.codec.ranges import row_strips

_GREEN, _ACROSS, _DOWN, _PLANAR, _INDEXED = 1, 2, 4, 8, 16
_BAND_BYTES = 1 << 22
# LZMA cannot pack tighter than about 7,000 to 1.
_BEST_RATIO = 1 << 14
_LZMA = {"id": lzma.FILTER_LZMA2, "dict_size": _BAND_BYTES}


def _bands(shape: tuple[int, ...], dtype: np.dtype[Any]) -> list[slice]:
    return strips(shape[0], _BAND_BYTES // (math.prod(shape[1:]) * dtype.itemsize))


def _recover(raw: bytes, recipe: int, out: Array) -> None:
    height, width = out.shape[:2]
    octets = np.frombuffer(raw, np.uint8)
    if recipe & _PLANAR:
        octets = octets.reshape(-1, height * width).T
    values = octets.copy().view(f"<u{out.itemsize}").reshape(height, width, -1)
    for flag, axis in ((_DOWN, 0), (_ACROSS, 1)):
        if recipe & flag:
            values = np.cumsum(values, axis=axis, dtype=values.dtype)
    if recipe & _GREEN and values.shape[2] == 3:
        values[..., ::2] += values[..., 1:2].copy()
    out[...] = values.view(out.dtype.newbyteorder("<")).reshape(out.shape)


def _index_type(colors: int) -> np.dtype[Any]:
    return np.dtype(np.uint8 if colors <= 256 else np.uint16)


def _read_indexed(reader: ByteReader, shape: tuple[int, ...], checkpoint: Checkpoint) -> Array:
    palette = np.frombuffer(reader.take(3 * reader.varint()), np.uint8).reshape(-1, 3)
    indices = read_exact(reader.rest(), shape[:2], _index_type(len(palette)), checkpoint)
    require(indices.max() < len(palette), "a colour is not in the palette")
    require_memory(3 * indices.size, "Decoding it")
    pixels = np.empty(shape, np.uint8)
    for rows in row_strips(*indices.shape):
        pixels[rows] = palette.take(indices[rows], axis=0)
    return pixels


def read_exact(
    payload: memoryview, shape: tuple[int, ...], dtype: np.dtype[Any], checkpoint: Checkpoint
) -> Array:
    reader = ByteReader(payload)
    recipe = reader.take(1)[0]
    if recipe == _INDEXED and len(shape) == 3 and dtype == np.uint8:
        return _read_indexed(reader, shape, checkpoint)
    bands = [(rows, reader.block()) for rows in _bands(shape, dtype)]
    require(recipe < _INDEXED and not reader.rest(), "the exact data is not valid")
    size = math.prod(shape) * dtype.itemsize
    require(size <= _BEST_RATIO * len(payload), "the exact data is too short")
    require_memory(size, "Decoding it")
    pixels = np.empty(shape, dtype)

    def unpack(band: tuple[slice, memoryview]) -> None:
        checkpoint()
        out = pixels[band[0]]
        unpacker = lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=[_LZMA])
        try:
            raw = unpacker.decompress(band[1], out.nbytes + 1)
        except lzma.LZMAError:
            raw = b""
        is_whole = len(raw) == out.nbytes and unpacker.eof and not unpacker.unused_data
        require(is_whole, "the exact data does not unpack")
        _recover(raw, recipe, out)
        require(np.isfinite(out).all(), "a value is not finite")

    in_threads(unpack, bands)
    return pixels
