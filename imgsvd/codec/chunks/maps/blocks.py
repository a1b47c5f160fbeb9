"""Maps as coefficients in blocks, grouped in rings of like frequency."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.chunks.maps.lapped import Side, cosines

BLOCK_LENGTHS = (8, 16, 32)
# In sixteenths of the highest frequency of one axis.
_RING_STARTS = (0, 3, 5, 7, 9, 11, 14, 17, 21)
_LONGEST_COSINE = 256


@dataclass(frozen=True)
class Ring:
    """Frequencies that share a context in each block, and the blocks that have them."""

    down: Array
    across: Array
    is_present: Array


class Blocks:
    """Coefficients are (block row, frequency down, block column, frequency across, map)."""

    def __init__(self, height: int, width: int, longest: int, real: np.dtype[Any]) -> None:
        self.longest, self.real = longest, real
        self._rows, self._columns = Side(height, longest, real), Side(width, longest, real)
        self.counts = self._rows.count, self._columns.count
        self.rings = self._rings()

    def _rings(self) -> list[Ring]:
        rows, columns = self._rows, self._columns
        down, across = np.indices((rows.length, columns.length)).reshape(2, -1)[:, 1:]
        heights, widths = 16 * down // rows.length, 16 * across // columns.length
        radii = np.maximum(heights, widths) + np.minimum(heights, widths) // 2
        numbers = np.searchsorted(_RING_STARTS, radii, side="right")
        # Short blocks lack the highest frequency, so it has rings of its own.
        needs_height = (down == rows.length - 1) & ~rows.is_full.all()
        needs_width = (across == columns.length - 1) & ~columns.is_full.all()
        lacks = needs_height + 2 * needs_width
        numbers = np.where(lacks, len(_RING_STARTS) + lacks, numbers)
        rings = []
        for number in np.unique(numbers):
            members = np.flatnonzero(numbers == number)
            has_height = rows.is_full | ~needs_height[members[0]]
            has_width = columns.is_full | ~needs_width[members[0]]
            rings.append(Ring(down[members], across[members], np.outer(has_height, has_width)))
        return rings

    def shape(self, maps: int) -> tuple[int, ...]:
        return self._rows.count, self._rows.length, self._columns.count, self._columns.length, maps

    def forward(self, maps: Array) -> tuple[Array, list[Array]]:
        """The spectrum of the blocks' means, and each ring as (frequency, row, column, map)."""
        whole = self._rows.forward(self._columns.forward(maps)).reshape(self.shape(len(maps)))
        rings = [whole[:, ring.down, :, ring.across] for ring in self.rings]
        return _cosine_transform(whole[:, 0, :, 0], is_inverse=False), rings

    def inverse(self, spectrum: Array, rings: list[Array]) -> Array:
        maps = spectrum.shape[2]
        whole = np.empty(self.shape(maps), self.real)
        whole[:, 0, :, 0] = _cosine_transform(spectrum.astype(self.real), is_inverse=True)
        for ring, numbers in zip(self.rings, rings, strict=True):
            for down, across, plane in zip(ring.down, ring.across, numbers, strict=True):
                whole[:, down, :, across] = plane
        flat = self._columns.inverse(self._rows.inverse(whole))
        return flat.reshape(maps, self._rows.samples, self._columns.samples)


blocks_of = lru_cache(maxsize=32)(Blocks)


def _cosine_transform(values: Array, is_inverse: bool) -> Array:
    """Along the first two of three axes."""
    if max(values.shape[:2]) > _LONGEST_COSINE:
        # It takes longer to import than most chunks take to decode.
        from scipy import fft

        transform = fft.idctn if is_inverse else fft.dctn
        return np.asarray(transform(values, axes=(0, 1), norm="ortho"))
    down, across = (cosines(side).astype(values.dtype) for side in values.shape[:2])
    if is_inverse:
        down, across = down.T, across.T
    return np.asarray(down @ (across @ values).reshape(len(down), -1)).reshape(values.shape)
