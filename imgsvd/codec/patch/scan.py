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

from imgsvd.base.arrays import Array
from imgsvd.codec.entropy.contexts import expected_size
from imgsvd.codec.patch.partition import CELL, QUARTERED, TALL, WIDE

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


class NumberSource(Protocol):
    """Supplies a diagonal's numbers: by choosing and writing them, or by reading them."""

    def quiet(self, diagonal: int, is_busy: Array) -> tuple[Array, Array]:
        """The places and values of the quiet numbers that are not zero."""

    def busy(self, diagonal: int, places: Array, contexts: Array) -> tuple[Array, Array]:
        """These places and their values. Zeros may be left out."""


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


@dataclass(frozen=True)
class _Window:
    """The part of a trace's tones that one diagonal covers."""

    first: int
    count: int
    stride: int
    size: int

    def __call__(self, tones: Array, shift: int = 0, margin: int = 0) -> Array:
        start = (self.first + _MARGIN) * self.size + shift
        return tones[start - margin : start + self.count * self.size + margin]

    def either_side(self, tones: Array, shift: int) -> Array:
        return np.asarray(self(tones, -shift) + self(tones, shift))

    def mark(self, tones: Array, places: Array, values: Array) -> None:
        self(tones)[places] = _TONES.take(np.abs(values), mode="clip")


def _surroundings(at: _Window, last: Array) -> list[Array]:
    """The two next lower frequencies: in the cell, above and below, beside, and at the corners."""
    reach, rows = at.stride + 1, 2 * at.stride
    near = at(last, 0, reach) + at(last, -at.size, reach)
    beside = near[:-2] + near[2:]
    return [
        near[reach:-reach],
        near[1 : -rows - 1] + near[rows + 1 : -1],
        beside[at.stride : -at.stride],
        beside[:-rows] + beside[rows:],
    ]


class _Cells:
    """The features that depend on the cell alone."""

    def __init__(self, kinds: Array) -> None:
        layout = _layout_features(kinds)
        self._stride = kinds.shape[1] + 1
        self._history = np.zeros(layout.shape[1] + 2 * self._stride, np.uint8)
        self._features = np.vstack([layout, np.zeros_like(layout)])

    def advance(self, last_totals: Array, luma_totals: Array) -> None:
        stride, history = self._stride, self._history[self._stride : -self._stride]
        history -= history >> 2
        history += np.minimum(last_totals, 255 - history)
        quarters = self._history >> 2
        around = sum(quarters[stride + by :][: len(history)] for by in (-stride, -1, 1, stride))
        self._features[4:] = last_totals, history, around, luma_totals

    def gather(self, at: _Window, places: Array, sources: list[Array]) -> Array:
        """The first nine features of these places, and then one from each source."""
        features = np.empty((9 + len(sources), len(places)), np.uint8)
        planes = places // at.size
        self._features.take(places - planes * at.size, axis=1, out=features[:8], mode="wrap")
        features[8] = planes + at.first
        for row, tones in enumerate(sources, 9):
            tones.take(places, out=features[row], mode="wrap")
        return features


def scan(
    kinds: Array, depth: int, guides: list[list[Trace]], layer: int, source: NumberSource
) -> list[Trace]:
    """Walk diagonals 1 to `depth` of a channel. `guides` are the earlier channels' traces."""
    stride = kinds.shape[1] + 1
    size = (len(kinds) + 1) * stride
    blank = Trace(np.zeros((CELL + 2 * _MARGIN) * size, np.uint8), np.zeros(size, np.uint8))
    chequers = np.tile(flatten(np.ones(kinds.shape, bool)), (2, CELL))
    chequers[0, 1::2] = chequers[1, ::2] = False
    cells, traces = _Cells(kinds), [blank]
    for diagonal in range(1, depth + 1):
        at = _Window(DIAGONALS[diagonal][0][0], len(DIAGONALS[diagonal]), stride, size)
        last, older = traces[-1], traces[max(diagonal - 2, 0)]
        luma, chroma, *_ = [guide[diagonal] for guide in guides] + [blank, blank]
        cells.advance(last.totals, luma.totals)
        near, above, beside, corners = _surroundings(at, last.tones)
        activity = near | above | beside | at(chroma.tones)
        activity.reshape(-1, size)[...] |= (last.totals > 4) | (diagonal == 1)
        is_busy = activity != 0

        tones = np.zeros(len(blank.tones), np.uint8)
        places, values = source.quiet(diagonal, is_busy)
        at.mark(tones, places, values)
        is_busy[places] = False

        known = [at(last.tones, -size), at(last.tones), above, beside, corners]
        known += [at(older.tones, shift * size) for shift in (-2, -1, 0)]
        known.append(at(last.tones, -2 * size) + at(last.tones, size))
        if guides:
            around = at.either_side(luma.tones, 1) + at.either_side(luma.tones, stride)
            known += [at(luma.tones), around, at(chroma.tones)]
        for turn, chequer in enumerate(chequers):
            places = np.flatnonzero(is_busy & chequer[: len(is_busy)])
            if not len(places):
                continue
            pairs = [at.either_side(tones, by) for by in (stride, 1, size)] if turn else []
            features = cells.gather(at, places, known + pairs)
            contexts = expected_size(features, layer, len(guides), diagonal, turn)
            at.mark(tones, *source.busy(diagonal, places, contexts))
        traces.append(Trace(tones, at(tones).reshape(-1, size).sum(axis=0, dtype=np.uint8)))
    return traces + [blank] * (len(DIAGONALS) - len(traces))
