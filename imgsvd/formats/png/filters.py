"""Choosing the filters under which a PNG file's rows deflate best."""

from collections.abc import Callable
from functools import partial
from typing import cast

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_strips, in_threads, strips

_KINDS = range(5)
# Where rows deflate to less than this share, long repeats matter, and a few strips miss them.
_REPETITIVE = 0.2
_MOST_TRIED_WHOLE = 16_000_000
# Choosing a filter for each row takes five times as long as one for all, and must pay for that.
_PRICE_OF_CHOOSING = 1.015


def deflate(rows: Array, level: int = 6) -> bytes:
    import imagecodecs

    return bytes(imagecodecs.deflate_encode(cast(bytes, rows.ravel().data), level=level))


def deflated(samples: Array) -> bytes:
    """(H, W, C) as PNG stores it."""
    rows, step = _as_bytes(samples)
    trials = strips(len(rows), 4)[:: max(8, len(rows) // 48)]

    def trial_size(kind: int | None) -> float:
        tried = np.concatenate([_filtered(rows, strip, step, kind) for strip in trials])
        return len(deflate(tried)) * (_PRICE_OF_CHOOSING if kind is None else 1)

    sizes = {kind: trial_size(kind) for kind in (*_KINDS, None)}
    best = min(sizes, key=sizes.__getitem__)
    tried_bytes = sum(rows[strip].size for strip in trials)
    if sizes[best] > _REPETITIVE * tried_bytes or rows.size > _MOST_TRIED_WHOLE:
        return deflated_as(samples, best)
    return min(in_threads(partial(deflated_as, samples), dict.fromkeys([0, best, None])), key=len)


def deflated_as(samples: Array, kind: int | None) -> bytes:
    """Under one kind of filter or, for None, under the best for each row."""
    rows, step = _as_bytes(samples)
    result = np.empty((len(rows), 1 + rows.shape[1]), np.uint8)

    def fill(strip: slice) -> None:
        result[strip] = _filtered(rows, strip, step, kind)

    in_strips(fill, rows)
    return deflate(result)


def _as_bytes(samples: Array) -> tuple[Array, int]:
    """The rows, and the bytes of a pixel."""
    big_endian = samples.astype(samples.dtype.newbyteorder(">"), order="C", copy=False)
    rows = big_endian.view(np.uint8).reshape(len(samples), -1)
    return rows, samples.shape[2] * samples.itemsize


def _filtered(rows: Array, strip: slice, step: int, kind: int | None) -> Array:
    return _by_entropy(rows, strip, step) if kind is None else _fixed(rows, strip, step, kind)


def _by_entropy(rows: Array, strip: slice, step: int) -> Array:
    """Each row under the filter that leaves its bytes the least entropy."""
    candidates = np.stack([_fixed(rows, strip, step, kind) for kind in _KINDS])
    flat = candidates.reshape(-1, candidates.shape[2])
    cells = flat + (256 * np.arange(len(flat), dtype=np.intp))[:, None]
    counts = np.bincount(cells.ravel(), minlength=256 * len(flat)).reshape(len(_KINDS), -1, 256)
    order = (counts * np.log(np.maximum(counts, 1, dtype=np.float32))).sum(axis=2)
    return np.asarray(candidates[order.argmax(axis=0), np.arange(candidates.shape[1])])


def _fixed(rows: Array, strip: slice, step: int, kind: int) -> Array:
    """Each row's kind, and then each of its bytes less their prediction."""
    result = np.full((strip.stop - strip.start, 1 + rows.shape[1]), kind, np.uint8)
    if not kind:
        result[:, 1:] = rows[strip]
        return result
    padded = np.zeros((len(result) + 1, step + rows.shape[1]), np.int16)
    padded[1:, step:] = rows[strip]
    if strip.start:
        padded[0, step:] = rows[strip.start - 1]
    left, above, corner = padded[1:, :-step], padded[:-1, step:], padded[:-1, :-step]
    result[:, 1:] = padded[1:, step:] - _PREDICTIONS[kind](left, above, corner)
    return result


def _paeth(left: Array, above: Array, corner: Array) -> Array:
    down, across = left - corner, above - corner
    to_left, to_above, to_corner = abs(across), abs(down), abs(across + down)
    takes_left = to_left <= np.minimum(to_above, to_corner)
    takes_above = ~takes_left & (to_above <= to_corner)
    return np.asarray(corner + down * takes_left + across * takes_above)


_PREDICTIONS: dict[int, Callable[[Array, Array, Array], Array]] = {
    1: lambda left, above, corner: left,
    2: lambda left, above, corner: above,
    3: lambda left, above, corner: (left + above) >> 1,
    4: _paeth,
}
