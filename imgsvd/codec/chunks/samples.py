"""Guessing what a coding makes of a chunk from a sample of it."""

import imagecodecs
import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.chunks.packed import Filter, filtered

_LEAST_VALUES = 25_000
_SHARE = 1 / 32
_RUNS = 3
_LEAST_FRAMES, _LEAST_ROWS = 2, 8


def sample_of(numbers: Array) -> Array:
    """A few runs of frames, and of those a few bands of rows."""
    wanted = max(_LEAST_VALUES, int(_SHARE * numbers.size))
    for axis, least in enumerate((_LEAST_FRAMES, _LEAST_ROWS)):
        length = numbers.shape[axis]
        run = max(length * wanted // (numbers.size * _RUNS), least)
        if 2 * _RUNS * run <= length:
            middles = (2 * np.arange(_RUNS) + 1) * length // (2 * _RUNS)
            places = (middles[:, None] + np.arange(run) - run // 2).ravel()
            numbers = numbers[:, places] if axis else numbers[places]
    return numbers


def likely_packed_size(numbers: Array, filters: Filter = Filter.NONE) -> float:
    """What a quick packer makes of unsigned numbers."""
    # Screens and animations repeat themselves from further off than a sample shows.
    is_whole = numbers.itemsize == 1 and filters == Filter.NONE
    sample = numbers if is_whole else sample_of(numbers)
    size = len(imagecodecs.zstd_encode(filtered(sample, filters), 1))
    return size * numbers.size / sample.size


def best_filters(numbers: Array) -> tuple[Filter, float]:
    """Those with which a quick packer does best, and the size that it would reach."""
    choices = [Filter.NONE, Filter.ACROSS, Filter.DOWN]
    if len(numbers) > 1:
        choices.append(Filter.FRAMES)
    if numbers.itemsize > 1:
        choices = [Filter.NONE, *(each | Filter.BYTE_PLANES for each in choices)]
    sizes = [likely_packed_size(numbers, each) for each in choices]
    return choices[int(np.argmin(sizes))], min(sizes)
