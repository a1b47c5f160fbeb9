"""A pool's numbers of one context: a stream, or Huffman codes if they are many and dense.

Both come within about 1 % of the entropy, but zlib's Huffman codes take a quarter of the time.
"""

import math
import zlib
from functools import cache

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.entropy.bits import BitReader, BitWriter, require
from imgsvd.codec.entropy.streams import read_stream, write_stream

# How many values a digit has, if a byte holds 1, 2 or 3 digits.
_BASES = {1: 256, 2: 16, 3: 6}
# Fewer numbers would not repay a table of codes.
_LEAST_COUNT = 3000
_LEAST_DENSITY = 0.25
_GLANCE = 500
_MOST_SHIFT = 29
_RAW_DEFLATE = -15


def write_sequence(bits: BitWriter, numbers: Array) -> None:
    """Write numbers whose count the reader knows."""
    digits, shift = _choice(numbers) if len(numbers) >= _LEAST_COUNT else (0, 0)
    bits.number(digits)
    if not digits:
        write_stream(bits, numbers)
        return
    folded = numbers.astype(np.int32, copy=False) << 1
    folded ^= folded >> 31
    bits.number(shift)
    bits.fields(folded, shift)
    folded >>= shift

    base = _BASES[digits]
    highest = np.int32(base - 1)
    rows = np.zeros((math.ceil(len(numbers) / digits), digits), np.uint8)
    rows.ravel()[: len(numbers)] = folded.clip(np.int32(0), highest)
    packed = rows[:, 0].copy()
    for place in range(1, digits):
        packed += rows[:, place] * base**place
    packer = zlib.compressobj(1, zlib.DEFLATED, _RAW_DEFLATE, 9, zlib.Z_HUFFMAN_ONLY)
    data = packer.compress(packed.data) + packer.flush()
    bits.number(len(data))
    bits.bits(np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little"))
    bits.long_numbers(folded[folded >= highest] - highest)


def _choice(numbers: Array) -> tuple[int, int]:
    """The digits in a byte, or 0 for a stream, and how many low bits are noise."""
    glance = np.sort(np.abs(numbers[:: len(numbers) // _GLANCE]))
    if np.count_nonzero(glance) < _LEAST_DENSITY * len(glance):
        return 0, 0
    quartile = int(glance[3 * len(glance) // 4])
    if quartile <= 2:
        return 3 if glance[9 * len(glance) // 10] <= 1 else 2, 0
    return 1, (quartile // 12).bit_length()


@cache
def _digits_of_bytes(digits: int) -> Array:
    base = _BASES[digits]
    return (np.arange(256)[:, None] // base ** np.arange(digits) % base).astype(np.uint8)


def read_sequence(bits: BitReader, count: int) -> Array:
    digits = bits.number(len(_BASES))
    if not digits:
        return read_stream(bits, count)
    shift = bits.number(_MOST_SHIFT)
    low = bits.fields(count, shift) if shift else 0
    size = math.ceil(count / digits)
    data = np.packbits(bits.bits(8 * bits.number(2 * size + 1000)), bitorder="little")
    try:
        packed = np.frombuffer(zlib.decompressobj(_RAW_DEFLATE).decompress(data.data, size), "u1")
    except zlib.error:
        packed = np.zeros(0, np.uint8)
    require(len(packed) == size, "a Deflate stream is not valid")

    if digits > 1:
        packed = _digits_of_bytes(digits).take(packed, axis=0).ravel()[:count]
    folded = packed.astype(np.int32)
    escapes = np.flatnonzero(packed == _BASES[digits] - 1)
    folded[escapes] += bits.long_numbers(len(escapes))
    if shift:
        folded <<= shift
        folded += low
    numbers = folded >> 1
    folded &= 1
    numbers ^= np.negative(folded, out=folded)
    return numbers
