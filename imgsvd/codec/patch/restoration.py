"""A filter, fitted to each picture, that takes back some of the error after decoding.

It adds a weighted sum of terms to each sample. Every term is a continuous function of the samples,
so that a rounding difference between machines stays as small as it began.
"""

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_threads, strips
from imgsvd.base.progress import Checkpoint
from imgsvd.codec.entropy.quantiser import BIT_PRICE
from imgsvd.codec.ranges import STRIP_PIXELS

WEIGHT_UNIT = 256
_TAPS = [(0, 1), (1, 0), (1, 1), (1, -1), (0, 2), (2, 0)]
_CLIPS = [None, 0.75, 0.1875]
_HALO = 6
_LEAST_ROWS = 64


def term_count(channel: int) -> int:
    return 24 if channel else 22


def _inner(array: Array, margin: int, down: int = 0, across: int = 0) -> Array:
    height, width = array.shape
    return array[margin + down : height - margin + down, margin + across : width - margin + across]


def _box(array: Array, reach: int) -> Array:
    """The mean of each square of side 2 * reach + 1 that fits."""
    for _ in range(2):
        length = len(array) - 2 * reach
        total = array[:length] + array[1 : 1 + length]
        for shift in range(2, 2 * reach + 1):
            total += array[shift : shift + length]
        array = total.T
    array *= 1 / (2 * reach + 1) ** 2
    return array


def _terms(samples: Array, guide: Array | None) -> Array:
    """(terms, rows, columns) for samples with a halo. `guide` is channel 0, for the others."""
    shape = _inner(samples, _HALO).shape
    terms = np.empty((term_count(guide is not None), *shape), samples.dtype)
    bends = []
    for tap, (down, across) in enumerate(_TAPS):
        rises = _inner(samples, 2, down, across) - _inner(samples, 2)
        if tap < 4:
            bends.append(np.abs(_inner(rises, 2) - _inner(rises, 2, -down, -across)))
        for index, limit in enumerate(_CLIPS):
            if limit:
                np.clip(rises, -limit, limit, out=rises)
            out = terms[6 * index + tap]
            np.subtract(_inner(rises, 4), _inner(rises, 4, -down, -across), out=out)
    # Smoothing along an edge helps and across it harms, so these terms know which way it runs.
    for tap in (0, 2):
        first, second = bends[tap : tap + 2]
        leaning = _box(first - second, 2) / (_box(first + second, 2) + 0.0625)
        np.multiply(terms[6 + tap : 8 + tap], leaning, out=terms[18 + tap : 20 + tap])
    # Colour that changes with brightness borrows its finer detail.
    if guide is not None:
        detail, own = (_inner(each, 2) - _box(each, 2) for each in (guide, samples))
        slope = _box(detail * own, 4) / (_box(detail * detail, 4) + 0.03125)
        terms[22] = slope * _inner(detail, 4)
        terms[23] = slope * (_inner(guide, 6) - _box(_inner(guide, 5), 1))
    return terms


def _with_halo(planes: Array, rows: slice) -> Array:
    around = planes[
        :, np.arange(rows.start - _HALO, rows.stop + _HALO).clip(0, planes.shape[1] - 1)
    ]
    # No picture comes near the limit, which keeps a nonsensical file from overflowing.
    return np.pad(np.clip(around, -(2**30), 2**30), [(0, 0), (0, 0), (_HALO, _HALO)], mode="edge")


def _tile_terms(padded: Array, channel: int, columns: slice) -> Array:
    tile = padded[:, :, columns.start : columns.stop + 2 * _HALO]
    terms = _terms(tile[channel], tile[0] if channel else None)
    return terms.reshape(len(terms), -1)


def restoration_strips(height: int, width: int) -> list[slice]:
    return strips(height, max(_LEAST_ROWS, STRIP_PIXELS // width))


def _tiles(rows: slice, width: int) -> list[slice]:
    return strips(width, max(32, STRIP_PIXELS // (rows.stop - rows.start)))


def restored(planes: Array, rows: slice, weights: list[Array | None]) -> Array:
    """These rows of every channel, filtered where the channel has weights."""
    if all(own is None for own in weights):
        return planes[:, rows]
    padded, result = _with_halo(planes, rows), planes[:, rows].copy()
    for channel, own in enumerate(weights):
        if own is None:
            continue
        real = (own / WEIGHT_UNIT).astype(planes.dtype)
        for columns in _tiles(rows, planes.shape[2]):
            change = real @ _tile_terms(padded, channel, columns)
            result[channel, :, columns] += change.reshape(result.shape[1], -1)
    return result


def fit_weights(decoded: Array, wanted: Array, checkpoint: Checkpoint) -> list[Array | None]:
    """Least-squares weights for each channel, or None where they would not repay their bits."""
    channels, height, width = decoded.shape
    everywhere = restoration_strips(height, width)
    chosen = everywhere[:: 1 + (height * width >> 20)]

    def moments(rows: slice) -> list[Array]:
        padded, errors = _with_halo(decoded, rows), wanted[:, rows] - decoded[:, rows]
        sums = [np.zeros((term_count(each), term_count(each) + 1)) for each in range(channels)]
        for channel, total in enumerate(sums):
            for columns in _tiles(rows, width):
                checkpoint()
                terms = _tile_terms(padded, channel, columns)
                total[:, :-1] += terms @ terms.T
                total[:, -1] += terms @ errors[channel, :, columns].ravel()
        return sums

    weights: list[Array | None] = []
    for parts in zip(*in_threads(moments, chosen), strict=True):
        total = np.sum(parts, axis=0)
        gram, target = total[:, :-1], total[:, -1]
        rounded = _solve_whole(gram + np.diag(1e-4 * gram.diagonal() + 1), target * WEIGHT_UNIT)
        real = rounded / WEIGHT_UNIT
        saved = (2 * real @ target - real @ gram @ real) * len(everywhere) / len(chosen)
        weights.append(rounded if saved > BIT_PRICE * 12 * len(rounded) else None)
    return weights


def _solve_whole(gram: Array, target: Array) -> Array:
    """Round one weight at a time, and let the rest make up for it. The stiffest go first."""
    whole = np.zeros(len(target), np.int64)
    free = np.argsort(-gram.diagonal())
    while len(free):
        best = np.linalg.solve(gram[np.ix_(free, free)], (target - gram @ whole)[free])
        whole[free[0]] = np.rint(np.clip(best[0], -(2**15), 2**15))
        free = free[1:]
    return whole
