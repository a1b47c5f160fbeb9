"""Between a chunk's values and levels: whole numbers from 0, which are coded without loss."""

import math
import struct
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.chunks.codings import as_unsigned
from imgsvd.codec.chunks.ends import Ends
from imgsvd.codec.entropy.bits import ByteReader, require, varint

# Past this many spacings from zero, float64 cannot tell which is the nearest.
_MOST_SPACINGS = 2**50
_WIDEST_SPACING = 2**61
_GLANCE = 1000


def level_type(top: int) -> np.dtype[Any]:
    return np.min_scalar_type(top)


@dataclass(frozen=True)
class WholeGrid:
    """Integers, rounded to the multiples of an odd spacing."""

    ends: Ends
    spacing: int

    @staticmethod
    def within(ends: Ends, error: float) -> "WholeGrid":
        span = int(ends.high) - int(ends.low)
        reach = int(min(error, span, _WIDEST_SPACING // 2 - 1))
        overflows = span + 3 * reach >= 2**64
        return WholeGrid(ends, 1 if overflows else 2 * reach + 1)

    @property
    def _span(self) -> int:
        return int(self.ends.high) - int(self.ends.low)

    @property
    def _overhang(self) -> int:
        """How far level 0 lies below the lowest value."""
        return int(self.ends.low) % self.spacing

    @property
    def top(self) -> int:
        return (self._span + self._overhang + self.spacing // 2) // self.spacing

    def levels(self, values: Array) -> Array:
        above = self.ends.above_low(values)
        if self.spacing > 1:
            shift = self._overhang + self.spacing // 2
            above = above.astype(level_type(max(self._span + shift, self.spacing)))
            above += shift
            above //= self.spacing
        return above.astype(level_type(self.top), copy=False)

    def values(self, levels: Array) -> Array:
        if self.spacing > 1:
            highest = self._span + self._overhang
            levels = levels.astype(level_type(min(highest + self.spacing, 2**64 - 1)))
            levels *= self.spacing
            kind = levels.dtype.type
            np.clip(levels, kind(self._overhang), kind(highest), out=levels)
            levels -= self._overhang
        values = levels.astype(self.ends.dtype, order="C")
        values += self.ends.low
        return values

    def to_bytes(self) -> bytes:
        return self.ends.to_bytes() + varint(self.spacing)

    @staticmethod
    def read(reader: ByteReader, dtype: np.dtype[Any]) -> "WholeGrid":
        grid = WholeGrid(Ends.read(reader, dtype), reader.varint())
        require(0 < grid.spacing <= _WIDEST_SPACING, "the spacing is not valid")
        require(grid._span + grid._overhang + grid.spacing // 2 < 2**64, "the spacing is too wide")
        return grid


@dataclass(frozen=True)
class RealGrid:
    """Floats, rounded to the multiples of a spacing."""

    ends: Ends
    spacing: float

    @property
    def is_valid(self) -> bool:
        is_normal = sys.float_info.min <= self.spacing <= sys.float_info.max
        return is_normal and self.ends.magnitude / self.spacing <= _MOST_SPACINGS

    @property
    def _first(self) -> int:
        return round(float(self.ends.low) / self.spacing)

    @property
    def top(self) -> int:
        return round(float(self.ends.high) / self.spacing) - self._first

    def levels(self, values: Array) -> Array:
        multiples = np.divide(values, self.spacing, dtype=np.float64)
        np.rint(multiples, out=multiples)
        multiples -= self._first
        return np.asarray(multiples, level_type(self.top))

    def values(self, levels: Array) -> Array:
        values = levels.astype(np.float64, order="C")
        values += self._first
        with np.errstate(over="ignore"):
            values *= self.spacing
        np.clip(values, self.ends.low, self.ends.high, out=values)
        return values.astype(self.ends.dtype, copy=False)

    def to_bytes(self) -> bytes:
        return b"\1" + self.ends.to_bytes() + struct.pack("<d", self.spacing)


@dataclass(frozen=True)
class FloatBits:
    """Floats as signed integers of the same order."""

    grid: WholeGrid

    @staticmethod
    def of(values: Array) -> "FloatBits":
        return FloatBits(WholeGrid(Ends.of(_in_order(values)), 1))

    @property
    def top(self) -> int:
        return self.grid.top

    def levels(self, values: Array) -> Array:
        return self.grid.levels(_in_order(values))

    def values(self, levels: Array) -> Array:
        integers = _in_order(self.grid.values(levels))
        return integers.view(f"f{integers.itemsize}")

    def to_bytes(self) -> bytes:
        return b"\0" + self.grid.to_bytes()


Grid = WholeGrid | RealGrid | FloatBits


def _in_order(values: Array) -> Array:
    """Turn the bits of negative floats around. Doing so twice undoes it."""
    bits = values.view(f"i{values.itemsize}")
    sign = bits >> 8 * values.itemsize - 1
    return np.asarray(bits ^ (sign & np.iinfo(bits.dtype).max))


def grid_within(values: Array, ends: Ends, error: float) -> Grid:
    """The coarsest grid on which no value moves by more than `error`. Zero is on every grid."""
    if not ends.is_float:
        return WholeGrid.within(ends, error)
    error = min(error, 2 * ends.magnitude, sys.float_info.max / 4)
    if _are_whole(values, ends, error):
        grid = RealGrid(ends, 2.0 * math.floor(error) + 1)
    elif error > 0:
        # Multiples of a power of two need no room for being rounded to the type.
        power = math.ldexp(1, math.frexp(error)[1])
        grid = RealGrid(ends, max(power, 2 * (error - 4 * rounding_of(ends))))
    else:
        return FloatBits.of(values)
    return grid if grid.is_valid else FloatBits.of(values)


def rounding_of(ends: Ends) -> float:
    """The most by which a number between the ends moves when it is rounded to their float type."""
    limits = np.finfo(ends.dtype)
    return max(ends.magnitude * float(limits.eps) / 2, float(limits.smallest_subnormal))


def _are_whole(values: Array, ends: Ends, error: float) -> bool:
    if ends.magnitude > 2.0 ** np.finfo(values.dtype).nmant:
        return False
    for part in (values.flat[:: values.size // _GLANCE + 1], values):
        # Adding 0 makes −0 positive, as the grid would.
        whole = np.rint(part) + 0
        is_same = whole == part if error else as_unsigned(whole) == as_unsigned(part)
        if not is_same.all():
            return False
    return True


def read_grid(reader: ByteReader, dtype: np.dtype[Any]) -> Grid:
    if dtype.kind != "f":
        return WholeGrid.read(reader, dtype)
    if not reader.take(1)[0]:
        return FloatBits(WholeGrid.read(reader, np.dtype(f"i{dtype.itemsize}")))
    grid = RealGrid(Ends.read(reader, dtype), *struct.unpack("<d", reader.take(8)))
    require(grid.is_valid, "the spacing is not valid")
    return grid
