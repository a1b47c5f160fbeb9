"""Whole numbers gathered by their expected magnitude, with one stream for each context.

A grade is a magnitude in steps of about half an octave: 1/256, 3/512, 1/128, 3/256, and so on.
"""

from itertools import pairwise

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.chunks.sequences import read_sequence, write_sequence
from imgsvd.codec.entropy.bits import BitReader, BitWriter, require
from imgsvd.codec.entropy.streams import read_stream, write_stream

GRADES = 76
SKIPPED = 0
"""The grade of numbers that are zero, and are not stored."""

# The exponent and the first digit of a float32 count half octaves.
_GRADE_SHIFT = 22
_GRADE_OFFSET = int(np.float32(1 / 256).view(np.int32) >> _GRADE_SHIFT) - 1
_LOWEST, _HIGHEST = np.int32(1), np.int32(GRADES - 1)

MAGNITUDES = (np.arange(GRADES, dtype=np.int32) + _GRADE_OFFSET << _GRADE_SHIFT).view(np.float32)
"""The least magnitude of each grade."""


def grade_of(magnitudes: Array) -> Array:
    """Never `SKIPPED`."""
    grades = np.asarray(magnitudes, np.float32).view(np.int32) >> _GRADE_SHIFT
    grades -= _GRADE_OFFSET
    return np.asarray(grades.clip(_LOWEST, _HIGHEST, out=grades), np.uint8)


def _by_context(contexts: Array) -> tuple[Array, list[tuple[int, int, int]]]:
    """The order that groups places by context, and each context with its start and stop in it."""
    order = np.argsort(contexts, kind="stable")
    past_each = np.arange(1, int(contexts.max(initial=0)) + 2, dtype=np.uint8)
    bounds = contexts.searchsorted(past_each, sorter=order)
    skipped = int(bounds[0])
    runs = enumerate(pairwise((bounds - skipped).tolist()), 1)
    return order[skipped:], [(each, start, stop) for each, (start, stop) in runs if stop > start]


class PoolWriter:
    def __init__(self) -> None:
        self._parts: dict[int, list[Array]] = {}

    def put(self, contexts: Array, numbers: Array) -> None:
        """Add rows of numbers. A column shares a context."""
        order, runs = _by_context(contexts)
        ordered = numbers.take(order, axis=1)
        for context, start, stop in runs:
            self.put_alike(context, ordered[:, start:stop])

    def put_alike(self, context: int, numbers: Array) -> None:
        self._parts.setdefault(context, []).append(numbers)

    def write(self, bits: BitWriter) -> None:
        last = max(self._parts, default=0)
        bits.number(last)
        for context in range(1, last + 1):
            numbers = np.concatenate(self._parts.get(context, [[]]), axis=None)
            bits.number(len(numbers))
            if len(numbers):
                write_sequence(bits, numbers)


class PoolReader:
    """Unpacks every stream whole, and deals the numbers out as their contexts come up."""

    def __init__(self, bits: BitReader, most: int) -> None:
        self._streams = [np.zeros(0, np.int32)] * GRADES
        for context in range(1, bits.number(GRADES - 1) + 1):
            if count := bits.number(most):
                most -= count
                self._streams[context] = read_sequence(bits, count)

    def take(self, contexts: Array, rows: int = 1) -> Array:
        order, runs = _by_context(contexts)
        if rows == 1:
            row = np.zeros(len(contexts), np.int32)
            for context, start, stop in runs:
                row[order[start:stop]] = self.take_alike(context, stop - start)
            return row[None]
        # The last column is for what is skipped.
        ordered = np.zeros((rows, len(order) + 1), np.int32)
        for context, start, stop in runs:
            numbers = self.take_alike(context, rows * (stop - start))
            ordered[:, start:stop] = numbers.reshape(rows, -1)
        sources = np.full(len(contexts), len(order))
        sources[order] = np.arange(len(order))
        return ordered.take(sources, axis=1)

    def take_alike(self, context: int, count: int) -> Array:
        stream = self._streams[context]
        require(count <= len(stream), "a stream ends too soon")
        self._streams[context] = stream[count:]
        return stream[:count]


def write_grades(bits: BitWriter, grades: Array) -> None:
    write_stream(bits, np.diff(grades.astype(np.int32), prepend=0))


def read_grades(bits: BitReader, count: int) -> Array:
    grades = np.cumsum(read_stream(bits, count), dtype=np.int64)
    require(((grades >= 0) & (grades < GRADES)).all(), "a grade is out of range")
    return grades.astype(np.uint8)


def box_sums(values: Array) -> Array:
    """Sums of 3 × 3 along the first two axes, with the edges repeated."""
    for _ in range(2):
        sums = values.copy(order="K")
        sums[1:] += values[:-1]
        sums[:-1] += values[1:]
        sums[0] += values[0]
        sums[-1] += values[-1]
        values = sums.swapaxes(0, 1)
    return values
