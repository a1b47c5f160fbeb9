"""Values that are stored exactly, beside the coding of the others."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.chunks import packed
from imgsvd.codec.chunks.codings import HAS_APART, Shape, as_unsigned
from imgsvd.codec.chunks.ends import Ends
from imgsvd.codec.entropy.bits import ByteReader, block, require


@dataclass(frozen=True)
class Apart:
    marks: Array
    values: Array

    @staticmethod
    def of(values: Array, marks: Array | None) -> "Apart | None":
        """The marked values and all that are not finite, if there are any."""
        if values.dtype.kind == "f":
            is_finite = np.isfinite(values)
            if not is_finite.all():
                marks = ~is_finite if marks is None else marks | ~is_finite
        if marks is None or not marks.any():
            return None
        return Apart(marks, values[marks])

    def to_bytes(self) -> bytes:
        # Each frame starts a byte, so that a mask which the frames share is seen to repeat.
        rows = np.packbits(self.marks.reshape(len(self.marks), -1), axis=1, bitorder="little")
        marks = packed.pack(rows.tobytes(), packed.THOROUGH)
        column = as_unsigned(self.values).reshape(-1, 1, 1, 1)
        if (column == column[0]).all():
            return block(marks) + b"\0" + self.values[:1].astype(_little(self.values)).tobytes()
        values = packed.encode(column, packed.Filter.BYTE_PLANES, packed.QUICK)
        return block(marks) + b"\1" + block(values)

    @staticmethod
    def read(reader: ByteReader, shape: Shape, dtype: np.dtype[Any]) -> "Apart":
        frame_size = math.prod(shape[1:])
        data = packed.unpack(reader.block(), shape[0] * math.ceil(frame_size / 8))
        rows = np.frombuffer(data, np.uint8).reshape(shape[0], -1)
        marks = np.unpackbits(rows, axis=1, count=frame_size, bitorder="little").view(bool)
        count = int(np.count_nonzero(marks))
        require(count, "no value is kept apart")
        unsigned = np.dtype(f"u{dtype.itemsize}")
        if reader.take(1)[0]:
            bits = packed.decode(ByteReader(reader.block()), (count, 1, 1, 1), unsigned).ravel()
        else:
            one = np.frombuffer(reader.take(dtype.itemsize), unsigned.newbyteorder("<"))
            bits = np.broadcast_to(one.astype(unsigned), count)
        return Apart(marks.reshape(shape), bits.view(dtype))

    def restore(self, out: Array, frames: slice = slice(None)) -> None:
        """Put the values back among `out`, which holds those frames."""
        values = self.values
        if frames != slice(None):
            whole = np.zeros(self.marks.shape, values.dtype)
            whole[self.marks] = values
            values = whole[frames][self.marks[frames]]
        out[self.marks[frames]] = values

    def patched(self, values: Array) -> Array:
        """The chunk with copies of other values as stand-ins, so that no new level appears."""
        kept = values[~self.marks]
        patched = np.where(self.marks, kept[len(kept) // 2] if len(kept) else 0, values)
        # A lone gap costs least as its neighbour, and a wide one as a constant.
        patched[:, :, 1:] = np.where(self.marks[:, :, 1:], patched[:, :, :-1], patched[:, :, 1:])
        return patched

    def filled(self, values: Array) -> Array:
        """The chunk with smooth stand-ins, within the range of the other values."""
        is_kept = ~self.marks
        if not is_kept.any():
            return np.zeros_like(values)
        kept = values[is_kept]
        ends = Ends.of(kept)
        filled = np.where(is_kept, values, ends.low)
        guesses = _guesses(ends.to_reals(filled, np.float64), is_kept)
        stand_ins = np.empty_like(self.values)
        ends.store(guesses[self.marks], stand_ins)
        filled[self.marks] = stand_ins
        return filled


def _little(values: Array) -> np.dtype[Any]:
    return values.dtype.newbyteorder("<")


def _guesses(reals: Array, is_kept: Array) -> Array:
    """Each frame's mean, plus how far the pixel lies from the means in the other frames."""
    counts = is_kept.sum(axis=(1, 2), keepdims=True)
    sums = reals.sum(axis=(1, 2), keepdims=True, where=is_kept)
    means = np.where(counts, sums / np.maximum(counts, 1), sums.sum() / counts.sum())
    counts = is_kept.sum(axis=0)
    offsets = (reals - means).sum(axis=0, where=is_kept) / np.maximum(counts, 1)
    # A pixel that no frame has continues its row.
    columns = np.arange(reals.shape[2])[:, None]
    first = np.argmax(counts > 0, axis=1)[:, None]
    sources = np.maximum.accumulate(np.where(counts, columns, first), axis=1)
    return np.asarray(means + np.take_along_axis(offsets, sources, axis=1))


def first_bytes(coding: int, apart: Apart | None) -> bytes:
    """What a chunk begins with."""
    return bytes([coding | HAS_APART]) + apart.to_bytes() if apart else bytes([coding])
