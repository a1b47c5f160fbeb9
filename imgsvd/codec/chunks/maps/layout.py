"""What a chunk in the maps coding holds, and how that becomes frames."""

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import strips
from imgsvd.codec.chunks.codings import Shape
from imgsvd.codec.chunks.ends import Ends
from imgsvd.codec.chunks.maps.blocks import BLOCK_LENGTHS, Blocks, blocks_of
from imgsvd.codec.chunks.maps.contexts import mean_zones, spectrum_zones, vector_zones
from imgsvd.codec.chunks.maps.lapped import cosines
from imgsvd.codec.entropy.bits import ByteReader, require, varint

FINEST_SHARE, COARSEST_SHARE = 2.0**-30, 2.0**14
_MOST_FRAMES = 512
_MOST_PLANES = 1280
_IS_ACROSS, _IS_PRECISE, _LENGTH_SHIFT = 1, 2, 2
_STRIP_VALUES = 1 << 18


def holds(shape: Shape) -> bool:
    return shape[0] <= _MOST_FRAMES and shape[0] * shape[3] <= _MOST_PLANES


@dataclass(frozen=True)
class Outline:
    """`share` is the step as a share of the span. The first `stored` vectors are in the chunk."""

    shape: Shape
    ends: Ends
    share: float
    is_across: bool
    is_precise: bool
    block_length: int
    vectors: int
    stored: int

    @property
    def step(self) -> float:
        return self.share * self.ends.span

    @property
    def real(self) -> np.dtype[Any]:
        return np.dtype(np.float64 if self.is_precise else np.float32)

    @property
    def maps(self) -> int:
        return self.vectors * self.shape[3]

    @property
    def blocks(self) -> Blocks:
        return blocks_of(*self.shape[1:3], self.block_length, self.real)

    @property
    def zones(self) -> list[Array]:
        """Those of the reflections, the means and the spectrum."""
        frames, _, _, samples = self.shape
        return [
            vector_zones(self.stored, frames),
            mean_zones(frames, samples),
            spectrum_zones(*self.blocks.counts, self.maps),
        ]

    def to_bytes(self) -> bytes:
        flags = BLOCK_LENGTHS.index(self.block_length) << _LENGTH_SHIFT
        flags |= _IS_ACROSS * self.is_across | _IS_PRECISE * self.is_precise
        counts = varint(self.vectors) + varint(self.stored) if self.is_across else b""
        return self.ends.to_bytes() + struct.pack("<fB", self.share, flags) + counts

    @staticmethod
    def read(reader: ByteReader, shape: Shape, dtype: np.dtype[Any]) -> "Outline":
        require(holds(shape), "there are too many frames for maps")
        ends = Ends.read(reader, dtype)
        share, flags = struct.unpack("<fB", reader.take(5))
        require(FINEST_SHARE <= share <= COARSEST_SHARE, "the step is out of range")
        require(flags >> _LENGTH_SHIFT < len(BLOCK_LENGTHS), "the block length is not known")
        is_across = bool(flags & _IS_ACROSS)
        vectors, stored = (reader.varint(), reader.varint()) if is_across else (shape[0], 0)
        require(vectors > 0 and stored <= vectors <= shape[0], "there are too many maps")
        return Outline(
            shape,
            ends,
            share,
            is_across=is_across,
            is_precise=bool(flags & _IS_PRECISE),
            block_length=BLOCK_LENGTHS[flags >> _LENGTH_SHIFT],
            vectors=vectors,
            stored=stored,
        )


@dataclass(frozen=True)
class Model:
    """A chunk's whole numbers, and the basis that its reflections give, if it has one."""

    layout: Outline
    basis: Array | None
    means: Array
    spectrum: Array
    rings: list[Array]

    def reals(self, frames: range) -> Iterator[tuple[slice, Array]]:
        """Strips of those frames, as (frame, sample, row, column), and where each belongs."""
        layout = self.layout
        count, height, width, samples = layout.shape
        chosen = np.array(frames, np.intp)
        maps = layout.blocks.inverse(self.spectrum, self.rings)
        if samples > 1:
            maps = cosines(samples).T.astype(layout.real) @ maps.reshape(
                -1, samples, height * width
            )
        maps = maps.reshape(layout.vectors, -1)
        means = (self.means.reshape(samples, count) @ cosines(count)).T @ cosines(samples)
        means = (means * (layout.step / math.sqrt(height * width))).astype(layout.real)
        for part in strips(len(chosen), max(_STRIP_VALUES // maps.shape[1], min(len(maps), 32))):
            if self.basis is None:
                reals = maps[chosen[part]] * layout.step
            else:
                reals = (self.basis.T[chosen[part]] * layout.step).astype(layout.real) @ maps
            reals = reals.reshape(-1, samples, height, width)
            reals += means[chosen[part], :, None, None]
            yield part, reals

    def values(self, frames: range, corrections: Array | None = None, spacing: float = 0) -> Array:
        layout = self.layout
        out = np.empty((len(frames), *layout.shape[1:]), layout.ends.dtype)
        for part, reals in self.reals(frames):
            if corrections is not None:
                reals += corrections[part].astype(layout.real) * spacing
            layout.ends.store(reals, np.moveaxis(out[part], 3, 1))
        return out
