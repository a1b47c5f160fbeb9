"""Planes of small signed numbers, which tend to be large where those before them were."""

from collections.abc import Iterator

import numpy as np

from imgsvd.base.arrays import Array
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
# Among sparser numbers, the planes before say little, and asking them takes most of the time.
_LEAST_ADAPTIVE_MEAN = 0.05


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


def write_residuals(bits: BitWriter, planes: Array) -> None:
    means = np.abs(planes).mean(axis=(1, 2), dtype=np.float32)
    grades = grade_of(means) * (means > 0)
    is_adaptive = len(planes) > 1 and means.mean() > _LEAST_ADAPTIVE_MEAN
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
