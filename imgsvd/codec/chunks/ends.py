"""A chunk's lowest and highest value, and the way to reals of a safe size between them."""

import math
import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from imgsvd.base.arrays import Array
from imgsvd.codec.chunks.codings import as_unsigned
from imgsvd.codec.entropy.bits import ByteReader, require

# Spans beyond this power of two, either way, are scaled, so that their squares fit float32.
_SAFE_EXPONENT = 20


@dataclass(frozen=True)
class Ends:
    """`low` and `high` have the chunk's type. A real is (value − low) / 2 ** `exponent`."""

    low: Any
    high: Any

    @staticmethod
    def of(values: Array) -> "Ends":
        return Ends(values.min(), values.max())

    def to_bytes(self) -> bytes:
        return np.array([self.low, self.high], self.dtype.newbyteorder("<")).tobytes()

    @staticmethod
    def read(reader: ByteReader, dtype: np.dtype[Any]) -> "Ends":
        ends = np.frombuffer(reader.take(2 * dtype.itemsize), dtype.newbyteorder("<"))
        require(np.isfinite(ends).all() and ends[0] <= ends[1], "the range is not valid")
        return Ends(*ends.astype(dtype))

    @property
    def dtype(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = self.low.dtype
        return dtype

    @property
    def is_float(self) -> bool:
        return self.dtype.kind == "f"

    @property
    def magnitude(self) -> float:
        return max(abs(float(self.low)), abs(float(self.high)))

    @cached_property
    def exponent(self) -> int:
        width = self.high.item() - self.low.item()
        exponent = math.frexp(min(width, sys.float_info.max))[1]
        return exponent if abs(exponent) > _SAFE_EXPONENT else 0

    @cached_property
    def span(self) -> float:
        """The real of the highest value."""
        if self.is_float:
            return self.scaled(float(self.high)) - self.scaled(float(self.low))
        return self.scaled(float(int(self.high) - int(self.low)))

    def scaled(self, amount: float) -> float:
        """An amount in the chunk's own units, in those of the reals."""
        with np.errstate(over="ignore", under="ignore"):
            return float(np.ldexp(amount, -self.exponent))

    def above_low(self, values: Array) -> Array:
        """Wrapping subtraction is exact, where a float would lose a small range far from zero."""
        return as_unsigned(values - self.low)

    def to_reals(self, values: Array, real: DTypeLike) -> Array:
        reals = np.empty(values.shape, real)
        if not self.is_float:
            reals[...] = self.above_low(values) if self.low else values
            if self.exponent:
                reals *= self.scaled(1)
        elif self.exponent:
            scaled = np.ldexp(values.astype(np.float64), -self.exponent)
            reals[...] = scaled - self.scaled(float(self.low))
        else:
            np.subtract(values, self.low, out=reals, dtype=np.result_type(values, reals))
        return reals

    def squared_distance(self, values: Array, others: Array, real: DTypeLike) -> float:
        if self.exponent:
            gaps = self.to_reals(values, real) - self.to_reals(others, real)
        elif self.is_float:
            gaps = np.subtract(values, others, dtype=np.result_type(values, real))
        else:  # Narrow integers are quicker to subtract than floats.
            wrapped = np.maximum(values, others)
            wrapped -= np.minimum(values, others)
            gaps = as_unsigned(wrapped).astype(real)
        return float(np.vdot(gaps, gaps))

    def store(self, reals: Array, out: Array) -> None:
        """Put the nearest values between the ends in `out`. Overwrites `reals`."""
        with np.errstate(over="ignore"):
            if self.is_float:
                self._store_floats(reals, out)
            else:
                self._store_integers(reals, out)

    def _store_floats(self, reals: Array, out: Array) -> None:
        if reals.dtype == self.dtype and not self.exponent:  # A wider sum would round the same.
            values = np.add(reals, self.low, out=reals)
        else:
            values = reals + np.float64(self.scaled(float(self.low)))
        if self.exponent:
            np.ldexp(values, self.exponent, out=values)
        out[...] = values.clip(self.low, self.high, out=values)

    def _store_integers(self, reals: Array, out: Array) -> None:
        if self.exponent:
            reals *= 2.0**self.exponent
        zero, width = reals.dtype.type(0), int(self.high) - int(self.low)
        top = reals.dtype.type(width)
        if int(top) > width:
            top = np.nextafter(top, zero)
        reals.clip(zero, top, out=reals)
        as_unsigned(out)[...] = np.rint(reals, out=reals)
        if self.low:
            out += self.low
