"""What the strengths of a chunk's maps tell of its error and size, before any is transformed."""

import math
from dataclasses import dataclass

import numpy as np

from imgsvd.base.arrays import Array

# In squared steps: the variance below which coding does not pay, and the error of what is coded.
_LEAST_VARIANCE = 0.06
_CODED_ERROR = 0.085
_BITS_A_WEIGHT = 2.5


@dataclass(frozen=True)
class Spread:
    """`variances` has a row for each map: that of its coarse and of its fine coefficients.

    A faint map may still be worth coding if it is smooth, which one variance would not show.
    `counts` are how many coefficients of each kind a map has.
    """

    variances: Array
    counts: Array

    @staticmethod
    def of(energies: Array, coarse: Array, size: int) -> "Spread":
        """From each map's energy and coarse coefficients, and its number of values."""
        totals = np.maximum(energies, 0).astype(np.float64)
        coarse_energies = np.minimum(np.vecdot(coarse, coarse), totals)
        counts = np.array([coarse.shape[1], max(size - coarse.shape[1], 1)])
        return Spread(np.column_stack([coarse_energies, totals - coarse_energies]) / counts, counts)

    @staticmethod
    def even(variance: float, size: int) -> "Spread":
        return Spread(np.full((1, 1), variance), np.array([size]))

    @property
    def energies(self) -> Array:
        return np.asarray(self.variances @ self.counts)

    def error(self, step: float) -> float:
        return float(np.minimum(self.variances, _CODED_ERROR * step**2).sum(axis=0) @ self.counts)

    def bits(self, step: float) -> float:
        ratios = self.variances / (_CODED_ERROR * step**2)
        return float(np.log2(1 + ratios**2).sum(axis=0) @ self.counts) / 4

    def worth_coding(self, step: float) -> tuple[int, int]:
        """How many vectors to store, and how many maps to code."""
        ratios = self.variances / (_LEAST_VARIANCE * step**2)
        frames = len(ratios)
        left = np.arange(frames, 0, -1)
        # The maps after the stored vectors share what is left evenly.
        rest = np.cumsum(ratios[::-1], axis=0)[::-1] / left[:, None]
        each = self._cost(ratios) + _BITS_A_WEIGHT * left
        stored = int(np.argmin(np.cumsum(each) - each + left * self._cost(rest)))
        return stored, frames if rest[stored].max() > 1 else max(stored, 1)

    def _cost(self, ratios: Array) -> Array:
        """Each map's error and size as one figure, in bits."""
        nats = np.minimum(ratios, 1) + np.log(np.maximum(ratios, 1))
        return np.asarray(nats @ self.counts / math.log(4))
