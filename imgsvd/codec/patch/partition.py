"""How a plane is cut into patches: 32 x 32 squares, halved down to cells of 8 x 8.

A partition is an array that gives, for each cell, the kind of patch that covers it.
"""

from collections.abc import Callable

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.entropy.bits import BitReader, BitWriter, require
from imgsvd.codec.entropy.streams import read_subset, write_subset

CELL = 8
ROOT = 4
"""Cells along a side of the largest patch."""

SPANS = [(tall, wide) for tall in (4, 2, 1) for wide in (4, 2, 1)] + [(1, 1), (1, 1)]
"""Each kind's height and width in cells. A kind comes before its halves."""
PLAIN, QUARTERED, LEARNED = 8, 9, 10
TALL, WIDE = np.array(SPANS, np.uint8).T


def cells_along(samples: int) -> int:
    return -(-samples // (CELL * ROOT)) * ROOT


def grid(array: Array, tall: int, wide: int) -> Array:
    """View an array as (rows, tall, columns, wide)."""
    return array.reshape(-1, tall, array.shape[1] // wide, wide)


def _choices(kind: int) -> list[int]:
    """What a patch of this kind may turn into, in the order that the questions are asked."""
    if kind == PLAIN:
        return [LEARNED, QUARTERED]
    tall, wide = SPANS[kind]
    return [kind + step for step, span in ((3, tall), (1, wide)) if span > 1]


def _walk(shape: tuple[int, ...], ask: Callable[[int, int, Array, Array], Array]) -> Array:
    """Refine the partition from the top. `ask` says which patches of a kind take a choice."""
    kinds = np.zeros(shape, np.uint8)
    for kind in range(PLAIN + 1):
        tall, wide = SPANS[kind]
        for choice in _choices(kind):
            rows, columns = np.nonzero(kinds[::tall, ::wide] == kind)
            chosen = ask(kind, choice, rows, columns)
            grid(kinds, tall, wide)[rows[chosen], :, columns[chosen]] = choice
    return kinds


def write_partition(bits: BitWriter, kinds: Array) -> None:
    def ask(kind: int, choice: int, rows: Array, columns: Array) -> Array:
        tall, wide = SPANS[kind]
        inside = grid(kinds, tall, wide)[rows, :, columns]
        if kind == PLAIN:
            is_chosen = inside[:, 0, 0] == choice
        elif choice == kind + 3:
            is_chosen = TALL[inside].max(axis=(1, 2)) < tall
        else:
            is_chosen = WIDE[inside].max(axis=(1, 2)) < wide
        write_subset(bits, is_chosen)
        return np.flatnonzero(is_chosen)

    _walk(kinds.shape, ask)


def read_partition(bits: BitReader, shape: tuple[int, int], has_basis: bool) -> Array:
    kinds = _walk(shape, lambda kind, choice, rows, columns: read_subset(bits, len(rows)))
    require(has_basis or not (kinds == LEARNED).any(), "a basis is missing")
    return kinds


def cheapest_partition(costs: list[Array], split_cost: float) -> Array:
    """The partition of least total cost, given each kind's cost at every place it could be."""
    best = dict(enumerate(costs))
    picks = {}
    for kind in range(PLAIN, -1, -1):
        least = costs[kind]
        picks[kind] = np.full(least.shape, kind)
        for choice in _choices(kind):
            if choice in best:
                ratio = (SPANS[kind][side] // SPANS[choice][side] for side in (0, 1))
                cost = grid(best[choice], *ratio).sum(axis=(1, 3)) + split_cost
                picks[kind][cost < least] = choice
                least = np.minimum(least, cost)
        best[kind] = least
    return _walk(
        costs[PLAIN].shape,
        lambda kind, choice, rows, columns: np.flatnonzero(picks[kind][rows, columns] == choice),
    )
