"""The order in which a spectrum's numbers are coded, and the context of each.

The 63 frequencies of a cell are taken a diagonal at a time, for all cells at once. Where nothing
nearby was large, a number is quiet, and is listed only if it is not zero. The other, busy, numbers
go in two chequerboard passes, and a small network of whole numbers turns what is already known
around each into its expected size. Writer and reader share this walk, so they cannot disagree.

Arrays hold a diagonal as flat planes of cells, each with a blank row and column after it. A
neighbour is then a fixed distance away, and the chequerboard is every second place.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from imgsvd.codec.contexts import expected_size
from imgsvd.codec.partition import CELL, QUARTERED, TALL, WIDE
from imgsvd.picture import Array

DIAGONALS = [
    [(u, total - u) for u in range(CELL) if 0 <= total - u < CELL] for total in range(2 * CELL - 1)
]
ORDER = np.array([CELL * u + v for diagonal in DIAGONALS for u, v in diagonal])
"""The samples of a cell, diagonal by diagonal."""
FIRST = np.cumsum([0] + [len(diagonal) for diagonal in DIAGONALS]).tolist()
"""Where each diagonal starts in `ORDER`."""

# A magnitude on a roughly logarithmic scale, small enough for eight to be summed in a byte.
_RISES = "1 1 1 1 2 2 2 3 3 4 4 5 6 7 8 10 12 14 17 20 24 29 35 42 50 60 75 100 130 180 255"
_TONES = np.searchsorted(np.array(_RISES.split(), int), np.arange(256), "right").astype(np.uint8)
_MARGIN = 2


class Coder(Protocol):
    """Supplies a diagonal's numbers: by choosing and writing them, or by reading them."""

    def quiet(self, diagonal: int, is_busy: Array) -> tuple[Array, Array]:
        """The places and values of the quiet numbers that are not zero."""

    def busy(self, diagonal: int, places: Array, contexts: Array) -> Array:
        """The values at these places."""


@dataclass(frozen=True)
class Trace:
    """A diagonal's tones, with blank planes either side, and their sum in each cell."""

    tones: Array
    totals: Array


def flatten(cells: Array) -> Array:
    """Lay (..., rows, columns) out as planes with their blank row and column."""
    *planes, rows, columns = cells.shape
    padded = np.zeros((*planes, rows + 1, columns + 1), cells.dtype)
    padded[..., :rows, :columns] = cells
    return padded.reshape(*planes, -1)


def _layout_features(kinds: Array) -> Array:
    """Each cell's patch size, and which of the patch's finer frequencies the cell holds."""
    tall, wide = TALL[kinds], WIDE[kinds]
    rows, columns = (np.arange(length).astype(np.uint8) for length in kinds.shape)
    sizes = [np.where(kinds == QUARTERED, 0, 4 * span) for span in (tall, wide)]
    shares = [rows[:, None] % tall * 8 // tall, columns % wide * 8 // wide]
    return flatten(np.array(sizes + shares, np.uint8))


def scan(
    kinds: Array, depth: int, guides: list[list[Trace]], layer: int, coder: Coder
) -> list[Trace]:
    """Walk diagonals 1 to `depth` of a channel. `guides` are the earlier channels' traces."""
    stride = kinds.shape[1] + 1
    size = (len(kinds) + 1) * stride
    blank = Trace(np.zeros((CELL + 2 * _MARGIN) * size, np.uint8), np.zeros(size, np.uint8))
    is_cell = np.tile(flatten(np.ones(kinds.shape, bool)), CELL)
    colours = [is_cell.copy(), is_cell]
    colours[0][1::2] = colours[1][::2] = False
    # What depends on the cell alone is kept side by side, to be fetched in one go.
    by_cell = np.zeros((size, 8), np.uint8)
    by_cell[:, :4] = _layout_features(kinds).T
    history = np.zeros(size + 2 * stride, np.uint8)
    own_history = history[stride:-stride]
    traces = [blank]
    for diagonal in range(1, depth + 1):
        count, first = len(DIAGONALS[diagonal]), DIAGONALS[diagonal][0][0]
        start, length = (first + _MARGIN) * size, count * size

        def at(tones: Array, shift: int = 0, start: int = start, length: int = length) -> Array:
            return tones[start + shift : start + shift + length]

        last, older = traces[-1], traces[max(diagonal - 2, 0)]
        luma, chroma = (
            guides[index][diagonal] if index < len(guides) else blank for index in (0, 1)
        )
        reach = stride + 1
        near = (
            last.tones[start - reach : start + length + reach]
            + last.tones[start - reach - size : start + length + reach - size]
        )
        beside = near[:-2] + near[2:]
        above = near[1 : 1 + length] + near[2 * stride + 1 : 2 * stride + 1 + length]
        corners = beside[:length] + beside[2 * stride :]
        beside = beside[stride:-stride]

        activity = above | beside
        activity |= near[reach:-reach]
        activity |= at(chroma.tones)
        activity.reshape(count, size)[...] |= (last.totals > 4) | (diagonal == 1)
        is_busy = activity != 0

        tones = np.zeros_like(blank.tones)
        places, values = coder.quiet(diagonal, is_busy)
        at(tones)[places] = _TONES.take(np.abs(values), mode="clip")
        is_busy[places] = False

        by_cell[:, 4] = last.totals
        by_cell[:, 5] = own_history
        quarter = history >> 2
        by_cell[:, 6] = (
            quarter[: -2 * stride]
            + quarter[2 * stride :]
            + quarter[stride - 1 : -stride - 1]
            + quarter[stride + 1 : -stride + 1]
        )
        by_cell[:, 7] = luma.totals
        known = [at(last.tones, -size), at(last.tones), above, beside, corners]
        known += [at(older.tones, shift * size) for shift in (-2, -1, 0)]
        known += [at(last.tones, -2 * size) + at(last.tones, size)]
        if guides:
            around = at(luma.tones, -1) + at(luma.tones, 1)
            around += at(luma.tones, -stride) + at(luma.tones, stride)
            guided = [at(luma.tones), around, at(chroma.tones)]
        for turn in (0, 1):
            places = np.flatnonzero(is_busy & colours[turn][:length])
            if not len(places):
                continue
            sources = dict(enumerate(known, 9))
            if guides:
                sources |= enumerate(guided, 18)
            if turn:
                pairs = [at(tones, -shift) + at(tones, shift) for shift in (stride, 1, size)]
                sources |= enumerate(pairs, 21)
            features = np.zeros((24, len(places)), np.uint8)
            planes = places // size
            features[:8] = by_cell.take(places - planes * size, axis=0).T
            features[8] = planes + first
            for row, source in sources.items():
                source.take(places, out=features[row], mode="wrap")
            contexts = expected_size(features, layer, len(guides), diagonal, turn)
            values = coder.busy(diagonal, places, contexts)
            at(tones)[places] = _TONES.take(np.abs(values), mode="clip")

        totals = at(tones).reshape(count, size).sum(axis=0, dtype=np.uint8)
        own_history -= own_history >> 2
        own_history += np.minimum(totals, 255 - own_history)
        traces.append(Trace(tones, totals))
    return traces + [blank] * (len(DIAGONALS) - len(traces))
