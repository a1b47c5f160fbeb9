"""Coefficients to whole numbers, weighing the error against the bits."""

from dataclasses import dataclass

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.chunks.maps.blocks import Ring
from imgsvd.codec.chunks.maps.contexts import Activity
from imgsvd.codec.chunks.pool import MAGNITUDES, SKIPPED, grade_of

BIT_PRICE = 0.125
"""The squared error, in steps, that one bit is worth."""

PLAIN_ROUNDING = 0.37
"""What is added to a magnitude before it is rounded down, where its context is not known."""

_BITS_A_LEVEL = np.log2(1 + 1 / (1.2 * MAGNITUDES))
_LEAST_KEPT = (0.5 + BIT_PRICE * (_BITS_A_LEVEL + 1) / 2).astype(np.float32)
_LEAST_KEPT[SKIPPED] = np.inf
_ROUNDING = (0.5 - BIT_PRICE * np.minimum(_BITS_A_LEVEL, 2) / 2).astype(np.float32)


@dataclass(frozen=True)
class Rounded:
    """`stored_grades` are written, and `grades` follow from them. The error is in steps."""

    numbers: Array
    grades: Array
    stored_grades: Array
    squared_error: float


def _plainly(magnitudes: Array) -> Array:
    rounded: Array = magnitudes + PLAIN_ROUNDING
    return np.floor(rounded, out=rounded)


def _by_grade(magnitudes: Array, grades: Array) -> Array:
    places = grades.astype(np.intp)
    rounded: Array = magnitudes + _ROUNDING.take(places)
    np.floor(rounded, out=rounded)
    rounded *= magnitudes > _LEAST_KEPT.take(places)
    return rounded


def _squared_distance(magnitudes: Array, rounded: Array) -> float:
    """Overwrites `magnitudes`."""
    magnitudes -= rounded
    return float(np.vdot(magnitudes, magnitudes))


def round_zones(values: Array, zones: Array) -> Rounded:
    """Round values, which are in steps, with one grade for each zone."""
    magnitudes = np.abs(values)
    sums = np.bincount(zones, _plainly(magnitudes))
    stored = grade_of(sums / np.bincount(zones))
    rounded = _by_grade(magnitudes, stored[zones])
    stored *= np.bincount(zones, rounded) > 0
    error = _squared_distance(magnitudes, rounded)
    return Rounded(np.copysign(rounded, values).astype(np.int32), stored[zones], stored, error)


def round_ring(values: Array, step: float, ring: Ring, activity: Activity) -> Rounded:
    """Round (frequency, row, column, map), and tell `activity`."""
    maps = values.shape[3]
    magnitudes = np.abs(values)
    magnitudes *= 1 / step
    sums = _plainly(magnitudes).sum(axis=0).reshape(-1, maps).sum(axis=0)
    stored = grade_of(sums / (len(values) * int(ring.is_present.sum())))
    grades = activity.grades(ring, stored)
    rounded = _by_grade(magnitudes, grades)
    error = _squared_distance(magnitudes, rounded)

    sums = rounded.sum(axis=0, dtype=np.float64)
    is_used = sums.reshape(-1, maps).any(axis=0)
    stored *= is_used
    grades *= is_used
    activity.add(stored, sums)
    numbers = np.copysign(rounded, values, out=rounded).astype(np.int32)
    return Rounded(numbers, grades, stored, error)
