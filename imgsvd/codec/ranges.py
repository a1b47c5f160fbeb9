"""Between a picture's own values and the channels that are coded.

Whatever their type and magnitude, the values are first brought to the range -1 to 1.
"""

import struct
from dataclasses import dataclass
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array, store_rounded
from imgsvd.base.parallel import strips
from imgsvd.codec.entropy.bits import ByteReader, require

STRIP_PIXELS = 1 << 16
FINEST_STEP, COARSEST_STEP = 2.0**-40, 2.0**16
_MATRIX_UNIT = 2**14


def row_strips(height: int, width: int) -> list[slice]:
    return strips(height, STRIP_PIXELS // width)


@dataclass(frozen=True)
class Range:
    """The lowest and highest value, in the picture's type."""

    ends: Array

    @staticmethod
    def of(pixels: Array) -> "Range":
        return Range(np.array([pixels.min(), pixels.max()], pixels.dtype.newbyteorder("=")))

    @property
    def half(self) -> float:
        """Half the span, which cannot overflow as the whole may."""
        low, high = self.ends.tolist()
        return float(high / 2 - low / 2 if isinstance(low, float) else (high - low) / 2)

    @property
    def middle(self) -> float:
        return float(self.ends[0]) + self.half

    @property
    def working_type(self) -> np.dtype[Any]:
        """float32, unless its rounding errors could show."""
        dtype = self.ends.dtype
        is_fine = dtype.itemsize > 4 if dtype.kind == "f" else self.half > 2**15
        return np.dtype(np.float64 if is_fine else np.float32)

    @property
    def _unsigned(self) -> str:
        return f"u{self.ends.dtype.itemsize}"

    def to_bytes(self) -> bytes:
        return self.ends.astype(self.ends.dtype.newbyteorder("<")).tobytes()

    @staticmethod
    def read(reader: ByteReader, dtype: np.dtype[Any]) -> "Range":
        ends = np.frombuffer(reader.take(2 * dtype.itemsize), dtype.newbyteorder("<"))
        require(np.isfinite(ends).all() and ends[0] <= ends[1], "the range is not valid")
        return Range(ends.astype(dtype))

    def above_lowest(self, pixels: Array) -> Array:
        """Each value less the lowest: float64 for floats, and unsigned for integers."""
        if self.ends.dtype.kind == "f":
            return pixels.astype(np.float64) - float(self.ends[0])
        # Wrapping subtraction is exact, where a float would lose a small range at a large offset.
        return np.asarray((pixels - self.ends[0]).view(self._unsigned))

    def add_lowest(self, values: Array, out: Array) -> None:
        """Undo `above_lowest`, rounding and clipping to the range. Overwrites `values`."""
        low, high = self.ends.tolist()
        if out.dtype.kind == "f":
            out[...] = np.clip(values + low, low, high)
            return
        above = out.view(self._unsigned)
        store_rounded(values, above)
        np.minimum(above, high - low, out=above)
        out += self.ends[0]

    def normalise(self, pixels: Array) -> Array:
        """Map the range to -1 to 1, in the working type."""
        if self.ends.dtype.kind == "f":
            values = (pixels.astype(np.float64) - self.middle) / (self.half or 1)
            return np.asarray(values, self.working_type)
        shifted: Array = self.above_lowest(pixels).astype(self.working_type)
        shifted -= self.half
        shifted /= self.half or 1
        return shifted

    def restore(self, values: Array, out: Array) -> None:
        """Undo `normalise`. Overwrites `values`."""
        np.clip(values, -1, 1, out=values)
        if out.dtype.kind == "f":
            with np.errstate(over="ignore"):
                out[...] = np.clip(values.astype(np.float64) * self.half + self.middle, *self.ends)
            return
        values += 1
        values *= self.half
        if out.itemsize == 8:  # A float may round past the highest of such integers.
            self.add_lowest(values, out)
            return
        np.rint(values, out=out.view(self._unsigned), casting="unsafe")
        if self.ends[0]:
            out += self.ends[0]


@dataclass(frozen=True)
class Mixing:
    """Normalised pixels are `step * channels @ matrix`."""

    step: float
    matrix: Array

    @staticmethod
    def storable(matrix: Array) -> Array:
        return np.asarray(np.rint(matrix * _MATRIX_UNIT) / _MATRIX_UNIT)

    def to_bytes(self) -> bytes:
        entries = np.rint(self.matrix * _MATRIX_UNIT).astype("<i2")
        return struct.pack("<f", self.step) + bytes(entries.tobytes())

    @staticmethod
    def read(reader: ByteReader, channels: int) -> "Mixing":
        (step,) = struct.unpack("<f", reader.take(4))
        require(FINEST_STEP <= step <= COARSEST_STEP, "the step is out of range")
        entries = np.frombuffer(reader.take(2 * channels**2), "<i2")
        return Mixing(step, entries.reshape(channels, channels) / _MATRIX_UNIT)

    def to_pixels(self, channels: Array, limits: Range, out: Array) -> None:
        """Turn (channels, rows, columns) into rows of the picture."""
        matrix = (self.step * self.matrix).astype(channels.dtype)
        flat = channels.reshape(len(matrix), -1)
        values = flat.T @ matrix if len(matrix) > 1 else flat * matrix
        limits.restore(values.reshape(out.shape), out)
