"""Reading the whole-image coding: each channel is a sum of outer products.

Singular vectors are smooth, so their cosine transforms are stored. A number's context is the size
of the nearby frequencies in the components before it.
"""

import struct
from itertools import product

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.memory import require_memory
from imgsvd.base.parallel import in_threads, strips
from imgsvd.base.progress import Checkpoint
from imgsvd.codec.entropy.bits import BitReader, ByteReader, require
from imgsvd.codec.entropy.contexts import CONTEXTS
from imgsvd.codec.entropy.streams import StreamReader
from imgsvd.codec.ranges import STRIP_PIXELS, Mixing, Range

_REACH = 6
# Half an octave apart.
_THRESHOLDS = np.array([(4, 6)[index % 2] << index // 2 for index in range(CONTEXTS - 1)]) * 6


class Expectation:
    """The contexts for one side of a channel, component after component."""

    def __init__(self, length: int) -> None:
        self._level = 2**14 // (np.arange(length) // 4 + 1)
        self._seen = 0

    def contexts(self) -> Array:
        sums = np.cumsum(np.pad(self._level, (_REACH + 1, _REACH), mode="edge"))
        nearby = sums[2 * _REACH + 1 :] - sums[: len(self._level)] + 3 * self._level
        return np.searchsorted(_THRESHOLDS, nearby >> 1, side="right").astype(np.uint8)

    def update(self, numbers: Array) -> None:
        self._seen += 1
        shift = 1 if self._seen < 10 else 2 if self._seen < 30 else 3
        magnitudes = np.minimum(np.abs(numbers), 1 << 16).astype(np.int64) << 8
        self._level += magnitudes - self._level >> shift


def cosine_transform(rows: Array, inverse: bool, checkpoint: Checkpoint) -> Array:
    """The orthonormal DCT-II of each row, or its inverse, by a Fourier transform."""
    length = rows.shape[1]
    turns = np.exp(-0.5j * np.pi / length * np.arange(length)) * np.sqrt(2 / length)
    turns[0] /= np.sqrt(2)
    order = np.concatenate([np.arange(0, length, 2), np.arange(1, length, 2)[::-1]])
    result = np.empty(rows.shape)

    def convert(part: slice) -> None:
        checkpoint()
        if inverse:
            result[part, order] = np.fft.fft(rows[part] * turns).real
        else:
            result[part] = (np.fft.fft(rows[part, order].astype(np.float64)) * turns).real

    in_threads(convert, strips(len(rows), STRIP_PIXELS // length))
    return result


def read_side(streams: StreamReader, count: int, length: int, checkpoint: Checkpoint) -> Array:
    numbers = np.empty((count, length), np.int32)
    expectation = Expectation(length)
    for row in numbers:
        checkpoint()
        row[...] = streams.take(expectation.contexts())
        expectation.update(row)
    return numbers


def read_factors(
    reader: ByteReader,
    shape: tuple[int, ...],
    limits: Range,
    mixing: Mixing,
    checkpoint: Checkpoint,
) -> Array:
    height, width, channels = shape[0], shape[1], len(mixing.matrix)
    levels = np.array(struct.unpack(f"<{channels}d", reader.take(8 * channels)))
    require((np.abs(levels) <= 2**10).all(), "a level is out of range")
    bits = BitReader(reader.rest())
    counts = [bits.number(min(height, width) + 1) for _ in levels]
    total = sum(counts) * (height + width)
    # A cosine transform needs about 100 bytes for each value of one row.
    require_memory(
        20 * total
        + 100 * max(height, width) * bool(total)
        + height * width * len(levels) * limits.ends.dtype.itemsize,
        "Decoding it",
    )
    streams = StreamReader(bits, CONTEXTS, total)
    require(streams.count == total, "the factors do not match the header")
    factors = []
    for count in counts:
        if not count:
            factors.append([np.empty((0, side), limits.working_type) for side in (height, width)])
            continue
        left, right = (
            cosine_transform(read_side(streams, count, length, checkpoint), True, checkpoint)
            for length in (height, width)
        )
        norms = np.linalg.norm(left, axis=1, keepdims=True)
        require(norms.all(), "a component is empty")
        factors.append([side.astype(limits.working_type) for side in (left / norms, right)])
    streams.finish()
    pixels = np.empty(shape, limits.ends.dtype)

    def fill(area: tuple[slice, slice]) -> None:
        checkpoint()
        channels = np.array([left[:, area[0]].T @ right[:, area[1]] for left, right in factors])
        channels += (levels / mixing.step)[:, None, None].astype(channels.dtype)
        mixing.to_pixels(channels, limits, pixels[area])

    rows = strips(height, max(STRIP_PIXELS // width, min(max(counts), 64)))
    in_threads(fill, product(rows, strips(width, 4 * STRIP_PIXELS)))
    return pixels
