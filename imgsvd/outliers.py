"""The range of a measurement, without the far outliers that would squeeze the rest of it flat."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_SAMPLE = 200_000
_MOST_OUTLIERS = 0.01
# An outlier lies beyond a gap this many times as wide as everything nearer.
_GAP = 3


def usual_range(values: NDArray[Any], low: float, high: float) -> tuple[float, float]:
    """`values` is flat and finite, and runs from `low` to `high`."""
    random = np.random.default_rng(0)
    sample = (
        values if len(values) <= _SAMPLE else values[random.integers(len(values), size=_SAMPLE)]
    )
    # A marker such as -9999 that no tag declares may fill any share of the picture.
    markers = [
        end for end in (low, high) if end in (-999, -9999, -32768, -99999) or 1e30 < abs(end) < 4e38
    ]
    sample = np.sort(sample[~np.isin(sample, markers)] if markers else sample)
    if len(sample) < 32:
        return low, high
    cut = max(1, int(_MOST_OUTLIERS * len(sample)))
    inner = float(sample[cut]), float(sample[-1 - cut])
    spread = inner[1] - inner[0]
    if not 0 < spread < np.inf:
        return low, high
    if high - inner[1] > _GAP * spread:
        high = _end(np.unique(values[values >= sample[-1 - cut]]).astype(float), inner[0])
    if inner[0] - low > _GAP * spread:
        low = -_end(-np.unique(values[values <= sample[cut]]).astype(float)[::-1], -inner[1])
    return low, high


def _end(tail: NDArray[Any], start: float) -> float:
    with np.errstate(over="ignore"):
        gaps = np.flatnonzero(np.diff(tail) > _GAP * (tail[:-1] - start))
    return float(tail[gaps[0] if len(gaps) else -1])
