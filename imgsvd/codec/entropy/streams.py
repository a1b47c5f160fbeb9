"""The entropy stage: whole numbers, sorted by context into streams of like numbers.

A stream is stored one magnitude at a time: which numbers are above 0, which of those are above 1,
and so on, each as Golomb-coded gaps. That comes close to an arithmetic coder, costs nothing for a
zero, and needs no loop over the numbers.
"""

from itertools import pairwise

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.entropy.bits import BitReader, BitWriter, gaps_between, require

LARGEST = 2**30 - 1
_LEVELS = 24
# A level costs a count, which a handful of numbers would not repay.
_FEW = 6


def _golomb(total: int, marked: int) -> tuple[int, int, int]:
    """The divisor that suits these gaps, its remainders' width, and how many are that short."""
    # About ln 2 times the mean gap.
    divisor = max(1, (177 * total + 40 * marked) // (256 * marked))
    width = divisor.bit_length() - 1
    return divisor, width, (2 << width) - divisor


def write_subset(bits: BitWriter, members: Array) -> None:
    total, count = len(members), int(np.count_nonzero(members))
    bits.field(count, total.bit_length())
    if count in (0, total):
        return
    places = (members if 2 * count <= total else ~members).nonzero()[0]
    divisor, width, short = _golomb(total, len(places))
    gaps = gaps_between(places)
    quotients = gaps // divisor
    bits.unary(quotients)
    remainders = gaps - quotients * divisor
    if divisor == short:
        bits.fields(remainders, width)
    else:
        is_long = remainders >= short
        bits.fields(np.minimum(remainders + short >> 1, remainders), width)
        bits.fields(remainders.compress(is_long) + short, 1)


def read_subset(bits: BitReader, total: int) -> Array:
    """The places, in order, of the members among `total` things."""
    count = bits.field(total.bit_length())
    require(count <= total, "a subset is larger than its set")
    if count in (0, total):
        return np.arange(count)
    marked = min(count, total - count)
    divisor, width, short = _golomb(total, marked)
    gaps = bits.unary(marked)
    if divisor > 1:
        remainders = bits.fields(marked, width)
        if divisor != short:
            long = (remainders >= short).nonzero()[0]
            remainders[long] = 2 * remainders[long] - short + bits.bits(len(long))
        gaps = gaps * divisor + remainders
    places: Array = (gaps + 1).cumsum() - 1
    require(places[-1] < total, "a gap is too long")
    if marked == count:
        return places
    members = np.ones(total, bool)
    members[places] = False
    return members.nonzero()[0]


def write_stream(bits: BitWriter, numbers: Array) -> None:
    """Write numbers whose count the reader knows."""
    if not len(numbers):
        return
    is_nonzero = numbers != 0
    write_subset(bits, is_nonzero)
    numbers = numbers.compress(is_nonzero).astype(np.int32)
    if not len(numbers):
        return
    bits.bits(numbers < 0)
    rest = np.abs(numbers) - 1
    # The low bits of large numbers are noise. The quartile ignores a few huge ones.
    sample = np.sort(rest[:: len(rest) // 500 + 1])
    shift = (int(sample[3 * len(sample) // 4]) // 4).bit_length()
    bits.number(shift)
    bits.fields(rest, shift)
    rest >>= shift
    for _ in range(_LEVELS):
        if len(rest) < _FEW:
            break
        is_higher = rest > 0
        write_subset(bits, is_higher)
        rest = rest.compress(is_higher) - 1
    bits.long_numbers(rest)


def _read_nonzero(bits: BitReader, count: int) -> Array:
    if not count:
        return np.zeros(0, np.int32)
    signs = 1 - 2 * bits.bits(count).view(np.int8)
    shift = bits.number(29)
    low = bits.fields(count, shift)
    high = np.zeros(count, np.int64)
    rising = np.arange(count)
    for level in range(_LEVELS):
        if len(rising) < _FEW:
            break
        rising = rising[read_subset(bits, len(rising))]
        high[rising] = level + 1
    if len(rising):
        high[rising] += bits.long_numbers(len(rising))
    magnitudes = (high << shift) + low + 1
    require(magnitudes.max() <= LARGEST, "a number is too large")
    numbers: Array = (magnitudes * signs).astype(np.int32)
    return numbers


def read_sparse(bits: BitReader, count: int) -> tuple[Array, Array]:
    """The places and values of a stream's numbers that are not zero."""
    places = read_subset(bits, count)
    return places, _read_nonzero(bits, len(places))


def read_stream(bits: BitReader, count: int) -> Array:
    numbers = np.zeros(count, np.int32)
    places, values = read_sparse(bits, count)
    numbers[places] = values
    return numbers


def _by_context(contexts: Array, count: int) -> tuple[Array, Array]:
    """The order that groups places by context, and where in it each group starts and ends."""
    order = np.argsort(contexts, kind="stable")
    return order, np.searchsorted(contexts, np.arange(count + 1, dtype=np.uint8), sorter=order)


class StreamWriter:
    """Gathers numbers by context."""

    def __init__(self, contexts: int) -> None:
        self._parts: list[list[Array]] = [[np.zeros(0, np.int32)] for _ in range(contexts)]

    def put(self, contexts: Array, numbers: Array) -> None:
        order, bounds = _by_context(contexts, len(self._parts))
        ordered = numbers.take(order)
        for parts, (start, stop) in zip(self._parts, pairwise(bounds.tolist()), strict=True):
            if stop > start:
                parts.append(ordered[start:stop])

    def extend(self, other: "StreamWriter") -> None:
        for parts, more in zip(self._parts, other._parts, strict=True):
            parts += more

    def write(self, bits: BitWriter) -> None:
        for parts in self._parts:
            numbers = np.concatenate(parts)
            bits.number(len(numbers))
            write_stream(bits, numbers)


class StreamReader:
    """Unpacks every stream whole, and deals the numbers out as their contexts come up."""

    def __init__(self, bits: BitReader, contexts: int, most: int) -> None:
        streams = []
        for _ in range(contexts):
            count = bits.number(most)
            most -= count
            streams.append(read_stream(bits, count))
        self._numbers = np.concatenate(streams)
        self.count = len(self._numbers)
        lengths = np.array([len(stream) for stream in streams])
        self._ends = np.cumsum(lengths)
        self._next = self._ends - lengths

    def take(self, contexts: Array) -> Array:
        order, bounds = _by_context(contexts, len(self._ends))
        starts, self._next = self._next, self._next + np.diff(bounds)
        require((self._next <= self._ends).all(), "a stream ends too soon")
        runs = zip(starts.tolist(), self._next.tolist(), strict=True)
        numbers = np.empty(len(contexts), np.int32)
        numbers[order] = np.concatenate([self._numbers[start:stop] for start, stop in runs])
        return numbers

    def finish(self) -> None:
        require((self._next == self._ends).all(), "a stream is too long")
