"""Planes of small signed numbers, which tend to be large where those before them were."""

import math
from collections.abc import Iterator

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import strips
from imgsvd.codec.chunks.codings import Shape
from imgsvd.codec.chunks.pool import (
    MAGNITUDES,
    SKIPPED,
    PoolReader,
    PoolWriter,
    box_sums,
    grade_of,
    read_grades,
    write_grades,
)
from imgsvd.codec.entropy.bits import BitReader, BitWriter

_LONGEST_GROUP = 4
_UNIT = np.float32(16)
_MOST_ACTIVITY = np.float32(4095)
_PRIOR = np.float32(64)
# Among sparser numbers, asking the planes before takes most of the time, and must save this share.
_DENSE_MEAN, _LEAST_SAVING = 0.3, 0.025
_COMPARED_PLANES = 32


class _Activity:
    """How large each pixel's numbers have been, beside the others of their planes."""

    def __init__(self, plane_shape: Shape) -> None:
        self._recent = np.zeros(plane_shape, np.float32)

    def contexts(self, grades: Array) -> Array:
        around = box_sums(self._recent)
        around += 3 * self._recent + _PRIOR
        around /= np.float32(around.sum(dtype=np.float64) / around.size)
        contexts = grade_of(MAGNITUDES[grades, None] * around.ravel())
        contexts[grades == SKIPPED] = SKIPPED
        return contexts.ravel()

    def add(self, grades: Array, planes: Array) -> None:
        weights = _UNIT / (MAGNITUDES[grades] + np.float32(0.5))
        news = np.abs(planes).astype(np.float32)
        news *= weights[:, None, None]
        np.floor(news, out=news).clip(np.float32(0), _MOST_ACTIVITY, out=news)
        self._recent = np.floor(self._recent * np.float32(0.625)) + news.sum(axis=0)


def _groups(count: int) -> Iterator[slice]:
    start = 0
    while start < count:
        stop = start + min(start // 4 + 1, _LONGEST_GROUP)
        yield slice(start, stop)
        start = stop


def _is_worth_adapting(magnitudes: Array, mean: float) -> bool:
    """Whether the odd planes are busy where the even ones are, by enough to repay the time."""
    if len(magnitudes) < 2 or not 0 < mean < _DENSE_MEAN:
        return len(magnitudes) > 1 and mean > 0
    saved_bits = 0.0
    for run in strips(len(magnitudes), _COMPARED_PLANES):
        even, odd = (magnitudes[run][first::2].sum(axis=0, dtype=np.int32) for first in (0, 1))
        if even.any():
            around = box_sums(even.astype(np.float32))
            saved_bits += 2 * float(np.vdot(odd, np.log2(0.2 + around * (0.8 / around.mean()))))
    bits = magnitudes.size * mean * math.log2(2 * math.e / mean)
    return saved_bits > _LEAST_SAVING * bits


def write_residuals(bits: BitWriter, planes: Array) -> None:
    magnitudes = np.abs(planes)
    means = magnitudes.sum(axis=(1, 2), dtype=np.int64) / planes[0].size
    grades = grade_of(means) * (means > 0)
    is_adaptive = _is_worth_adapting(magnitudes, float(means.mean()))
    del magnitudes
    pool = PoolWriter()
    if is_adaptive:
        activity = _Activity(planes.shape[1:])
        for group in _groups(len(planes)):
            pool.put(activity.contexts(grades[group]), planes[group].reshape(1, -1))
            activity.add(grades[group], planes[group])
    else:
        for index in np.flatnonzero(grades):
            pool.put_alike(int(grades[index]), planes[index])
    bits.field(int(is_adaptive), 1)
    write_grades(bits, grades)
    pool.write(bits)


def read_residuals(bits: BitReader, shape: Shape, wanted: int) -> Array:
    """The first `wanted` of the planes."""
    is_adaptive = bits.field(1)
    grades = read_grades(bits, shape[0])
    planes = np.zeros(shape, np.int32)
    pool = PoolReader(bits, planes.size)
    if is_adaptive:
        activity = _Activity(shape[1:])
        for group in _groups(wanted):
            numbers = pool.take(activity.contexts(grades[group]))
            planes[group] = numbers.reshape(-1, *shape[1:])
            activity.add(grades[group], planes[group])
    else:
        for index in np.flatnonzero(grades[:wanted]):
            planes[index] = pool.take_alike(grades[index], planes[0].size).reshape(shape[1:])
    return planes[:wanted]
