"""The exact coding, for alpha and for pictures that must not change: differences, then LZMA."""

import lzma
import math
import zlib
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array, as_planes
from imgsvd.base.memory import require_memory
from imgsvd.base.parallel import in_threads, strips
from imgsvd.base.progress import Checkpoint
from imgsvd.codec.entropy.bits import ByteReader, block, require, varint
from imgsvd.codec.ranges import row_strips

_MOST_COLORS = 1 << 13
_GREEN, _ACROSS, _DOWN, _PLANAR, _INDEXED = 1, 2, 4, 8, 16
_RECIPES = [0, _DOWN, _GREEN, _GREEN | _ACROSS | _PLANAR, _GREEN | _ACROSS | _DOWN | _PLANAR]
_GREY_RECIPES = [0, _PLANAR, _DOWN, _ACROSS | _PLANAR, _ACROSS | _DOWN | _PLANAR]
_BAND_BYTES = 1 << 22
# LZMA cannot pack tighter than about 7,000 to 1.
_BEST_RATIO = 1 << 14
_LZMA = {"id": lzma.FILTER_LZMA2, "dict_size": _BAND_BYTES}


def _bands(shape: tuple[int, ...], dtype: np.dtype[Any]) -> list[slice]:
    return strips(shape[0], _BAND_BYTES // (math.prod(shape[1:]) * dtype.itemsize))


def _prepare(pixels: Array, recipe: int) -> bytes:
    size = pixels.dtype.itemsize
    values = pixels.astype(pixels.dtype.newbyteorder("<"), order="C").view(f"<u{size}")
    values = values.reshape(*pixels.shape[:2], -1)
    if recipe & _GREEN and values.shape[2] == 3:
        values[..., ::2] -= values[..., 1:2].copy()
    if recipe & _ACROSS:
        values[:, 1:] -= values[:, :-1].copy()
    if recipe & _DOWN:
        values[1:] -= values[:-1].copy()
    octets = values.view(np.uint8).reshape(-1, values.shape[2] * size)
    return (np.ascontiguousarray(octets.T) if recipe & _PLANAR else octets).tobytes()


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


def color_keys(pixels: Array) -> Array:
    """A number for each 8-bit pixel's colour."""
    keys = np.zeros((*pixels.shape[:2], 4), np.uint8)
    for channel, plane in enumerate(as_planes(pixels)):
        keys[..., channel] = plane
    return keys.view("<u4")[..., 0]


def unpack_keys(keys: Array, channels: int) -> Array:
    return keys.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :channels]


def color_counts(pixels: Array, checkpoint: Checkpoint) -> tuple[Array, Array] | None:
    """The sorted keys of the colours and how often each occurs, or None if there are too many."""
    keys: Array = np.zeros(0, np.uint32)
    counts: Array = np.zeros(0)
    for rows in row_strips(*pixels.shape[:2]):
        checkpoint()
        more, often = np.unique(color_keys(pixels[rows]), return_counts=True)
        keys, places = np.unique(np.append(keys, more), return_inverse=True)
        counts = np.bincount(places, np.append(counts, often))
        if len(keys) > _MOST_COLORS:
            return None
    return keys, counts


def _excerpt(pixels: Array) -> Array:
    """Sixteen short runs of rows from all over the picture."""
    height, width = pixels.shape[:2]
    if height * width <= 1 << 17:
        return pixels
    wide = min(width, 1024)
    tall = min(height, 8192 // wide)
    tops = np.linspace(0, height - tall, 16).astype(int)
    lefts = np.linspace(0, width - wide, 16).astype(int)[np.arange(16) * 7 % 16]
    runs = zip(tops, lefts, strict=True)
    return np.concatenate([pixels[top : top + tall, left : left + wide] for top, left in runs])


def least_likely_size(pixels: Array) -> float:
    """A quick guess at the payload's size that errs well on the low side."""
    excerpt = _excerpt(pixels)
    size = min(len(zlib.compress(_prepare(excerpt, each), 3)) for each in (0, _RECIPES[-1]))
    # LZMA's long memory and a palette gain much on what repeats, and little on noise.
    trust = 0.1 + 0.6 * min(1, 4 * size / excerpt.nbytes)
    return trust * max(size - 0.006 * excerpt.nbytes - 30, 0) * pixels.size / excerpt.size


def _write_bands(pixels: Array, checkpoint: Checkpoint) -> bytes:
    excerpt = _excerpt(pixels)

    def pack(part: Array, recipe: int) -> bytes:
        raw, pieces = _prepare(part, recipe), []
        packer = lzma.LZMACompressor(lzma.FORMAT_RAW, filters=[_LZMA | {"preset": 6, "pb": 0}])
        for piece in strips(len(raw), 1 << 17):
            checkpoint()
            pieces.append(packer.compress(raw[piece]))
        return block(b"".join(pieces) + packer.flush())

    recipes = _RECIPES if pixels.ndim == 3 else _GREY_RECIPES
    recipe = min(recipes, key=lambda each: len(pack(excerpt, each)))
    bands = _bands(pixels.shape, pixels.dtype)
    return bytes([recipe]) + b"".join(in_threads(lambda rows: pack(pixels[rows], recipe), bands))


def _index_type(colors: int) -> np.dtype[Any]:
    return np.dtype(np.uint8 if colors <= 256 else np.uint16)


def write_exact(pixels: Array, checkpoint: Checkpoint) -> bytes:
    can_index = pixels.ndim == 3 and pixels.dtype == np.uint8
    found = color_counts(pixels, checkpoint) if can_index else None
    # A palette pays only if its colours recur.
    if found is None or 64 * len(found[0]) > pixels.size // 3:
        return _write_bands(pixels, checkpoint)
    keys, order = found[0], np.argsort(-found[1], kind="stable")
    indices, ranks = np.empty(pixels.shape[:2], _index_type(len(keys))), np.argsort(order)
    for rows in row_strips(*indices.shape):
        indices[rows] = ranks.take(np.searchsorted(keys, color_keys(pixels[rows])))
    palette = unpack_keys(keys[order], 3).tobytes()
    indexed = bytes([_INDEXED]) + varint(len(keys)) + palette + _write_bands(indices, checkpoint)
    return indexed if len(keys) <= 256 else min(indexed, _write_bands(pixels, checkpoint), key=len)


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
