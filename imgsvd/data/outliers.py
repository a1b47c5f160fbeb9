"""The range of a measurement, without the far outliers that would squeeze the rest of it flat."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_GLANCE, _SAMPLE = 4096, 200_000
_MOST_OUTLIERS = 0.02
# As multiples of the range of everything nearer: the gap that outliers lie beyond, and how far
# the farthest must be. A long tail has no such gap until its last few values, which are not far.
_GAP, _FAR = 0.5, 4
_MARKER_GAP = 0.25


def is_usual_marker(value: float) -> bool:
    """Whether programs use it to mean "no data"."""
    return value in (-999, -9999, -32768, -99999) or 1e30 < abs(value) < 4e38


def undeclared_markers(values: NDArray[Any]) -> list[float]:
    """The lowest or highest value, if it could mean "no data" and lies well apart from the rest."""
    if not values.size:
        return []
    ends = dict.fromkeys([values.min().item(), values.max().item()])
    suspects = [end for end in ends if _could_be_a_marker(end, values.dtype)]
    if not suspects:
        return []
    rest = values[~np.isin(values, np.array(suspects, values.dtype))]
    if not rest.size:
        return suspects
    low, high = float(rest.min()), float(rest.max())
    least_gap = max(_MARKER_GAP * (high - low), values.dtype.kind != "f")
    return [end for end in suspects if max(low - end, end - high) > least_gap]


def _could_be_a_marker(value: float, dtype: np.dtype[Any]) -> bool:
    """Such as -99, 9999, -999.9, 1e20, or the end of an integer type."""
    size = abs(value)
    is_all_nines = size >= 99 and set(f"{size:.6g}") <= set("9.")
    is_an_end = any(abs(size - 2**bits) <= 1 for bits in (7, 8, 15, 16, 31, 32))
    return is_all_nines or is_an_end or size >= 1e18 or (value == 0 and dtype.kind == "u")


def without_outliers(values: NDArray[Any], low: float, high: float) -> tuple[float, float]:
    """`values` is flat and finite, and runs from `low` to `high`."""
    random = np.random.default_rng(0)
    # A glance is enough to tell that most data has none.
    if len(values) > _GLANCE and not (is_usual_marker(low) or is_usual_marker(high)):
        glance = np.sort(values[random.integers(len(values), size=_GLANCE)])
        cut = int(_MOST_OUTLIERS * _GLANCE)
        start, end = float(glance[cut]), float(glance[-1 - cut])
        if max(start - low, high - end) < _FAR / 2 * (end - start):
            return low, high
    sample = (
        values if len(values) <= _SAMPLE else values[random.integers(len(values), size=_SAMPLE)]
    )
    # A marker that no tag declares may fill any share of the picture.
    markers = [end for end in (low, high) if is_usual_marker(end)]
    sample = np.sort(sample[~np.isin(sample, markers)] if markers else sample)
    if len(sample) < 32:
        return low, high
    cut = max(1, int(_MOST_OUTLIERS * len(sample)))
    inner = float(sample[cut]), float(sample[-1 - cut])
    spread = inner[1] - inner[0]
    if not spread and (rest := values[values != sample[cut]]).size < len(values) / 2 and rest.size:
        # On a flat background, what stands on it sets the scale.
        ends = without_outliers(rest, float(rest.min()), float(rest.max()))
        return min(ends[0], inner[0]), max(ends[1], inner[1])
    if not 0 < spread < np.inf:
        return low, high
    if high - inner[1] > _FAR * spread:
        high = _end(np.unique(values[values >= sample[-1 - cut]]).astype(float), inner[0])
    if inner[0] - low > _FAR * spread:
        low = -_end(-np.unique(values[values <= sample[cut]]).astype(float)[::-1], -inner[1])
    return low, high


def _end(tail: NDArray[Any], start: float) -> float:
    with np.errstate(over="ignore"):
        nearer = tail[:-1] - start
        gaps = np.flatnonzero(
            (np.diff(tail) > _GAP * nearer) & (tail[-1] - tail[:-1] > _FAR * nearer)
        )
    return float(tail[gaps[0] if len(gaps) else -1])
