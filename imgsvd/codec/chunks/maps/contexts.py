"""How large the numbers of the maps coding are expected to be."""

from functools import lru_cache

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.chunks.maps.blocks import Ring
from imgsvd.codec.chunks.pool import GRADES, MAGNITUDES, SKIPPED, box_sums, grade_of

# The least grade of each context. Very sparse and very large numbers take few bytes in all, and
# would not repay a stream for each half octave.
_CONTEXT_STARTS = (1, 4, 7, 9, 11, 13, 14, 15, 16, 17, 18, 19, 21, 23, 25, 28, 31, 35, 41, 49)
CONTEXT_OF_GRADE = np.searchsorted(_CONTEXT_STARTS, np.arange(GRADES), "right").astype(np.uint8)

_NEARNESS = (0, 13, 10, 8, 7, 5, 4, 3, 3, 2, 2, 1, 1, 1, 1, 0)
_PRIOR = 256
_DECAY = 0.5
_UNIT = np.float32(16)
_MOST_ACTIVITY = np.float32(16383)


def half_octaves(numbers: Array) -> Array:
    """0, 1, 2, 3, 4, 4, 5, 5, 6, … for 0, 1, 2, …"""
    steps = grade_of(np.maximum(numbers, 2)).astype(np.intp) - int(grade_of(np.array([2]))[0])
    return np.asarray(np.minimum(numbers, 2) + steps)


@lru_cache(maxsize=32)
def vector_zones(stored: int, frames: int) -> Array:
    """The zones of the reflections' numbers, from each row's diagonal on."""
    rows, columns = np.triu_indices(stored, m=frames)
    return _numbered(half_octaves(rows), half_octaves(columns // 4))


@lru_cache(maxsize=32)
def mean_zones(frames: int, samples: int) -> Array:
    rows, columns = np.indices((samples, frames)).reshape(2, -1)
    return _numbered(rows, half_octaves(columns) // 2)


@lru_cache(maxsize=32)
def spectrum_zones(height: int, width: int, maps: int) -> Array:
    rows, columns, numbers = np.indices((height, width, maps)).reshape(3, -1)
    return _numbered(half_octaves((rows + columns) // 2), half_octaves(numbers))


def _numbered(major: Array, minor: Array) -> Array:
    """Number the pairs that occur, in order."""
    keys = major * (minor.max(initial=0) + 1) + minor
    return np.asarray(np.cumsum(np.bincount(keys) > 0)[keys] - 1)


@lru_cache(maxsize=8)
def _nearness(maps: int) -> Array:
    distances = np.abs(np.subtract.outer(np.arange(maps), np.arange(maps)))
    return np.array(_NEARNESS, np.float32).take(distances, mode="clip")


class Activity:
    """How busy each block of each map was in the rings so far.

    It holds whole numbers whose sums stay below 2 ** 24, so a float32 product is exact.
    """

    def __init__(self, rows: int, columns: int, maps: int) -> None:
        self._recent = np.zeros((rows, columns, maps), np.float32)

    def grades(self, ring: Ring, map_grades: Array) -> Array:
        """Each map's grade, moved by the block itself, those around it and the maps near it."""
        recent = self._recent
        flat = recent.reshape(-1, recent.shape[2])
        nearness = _nearness(recent.shape[2])
        totals = flat.sum(axis=0, dtype=np.float64)
        usual = (totals / len(flat)).astype(np.float32)
        usual_nearby = (totals @ nearness / len(flat)).astype(np.float32)

        # The more a map has shown of itself, the more it is trusted.
        own = 1 / (32 + 1.5 * usual)
        rest = 1 - own * usual
        around = rest / (128 + 16 * usual)
        rest -= 9 * around * usual
        nearby = rest / (_PRIOR + usual_nearby)
        scale = MAGNITUDES[map_grades]

        expected = (flat @ nearness).reshape(recent.shape)
        expected += _PRIOR
        expected *= nearby * scale
        expected += box_sums(recent) * (around * scale)
        expected += recent * (own * scale)
        grades = grade_of(expected)
        grades *= map_grades != SKIPPED
        grades[~ring.is_present] = SKIPPED
        return grades

    def add(self, map_grades: Array, sums: Array) -> None:
        """Take in a ring's exact sums of magnitudes."""
        news = sums.astype(np.float32) * (_UNIT / (MAGNITUDES[map_grades] + np.float32(0.625)))
        news += self._recent * _DECAY
        self._recent = np.floor(news, out=news).clip(np.float32(0), _MOST_ACTIVITY, out=news)
