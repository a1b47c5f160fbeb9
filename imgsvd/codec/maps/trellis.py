"""Maps that are mostly noise, by trellis-coded quantisation of their cosine transforms.

Nothing predicts noise, but choosing its numbers together, along the best path through eight
states, leaves about 1 dB less error than rounding each by itself.
"""

import struct

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_threads, strips
from imgsvd.base.progress import Checkpoint
from imgsvd.codec.entropy.bits import BitReader, BitWriter, ByteReader, require
from imgsvd.codec.entropy.quantiser import BIT_PRICE
from imgsvd.codec.entropy.streams import StreamReader, StreamWriter, read_stream, write_stream
from imgsvd.codec.factor.reader import cosine_transform

# The state that follows each state, after an even and after an odd number.
_NEXT = np.array([[0, 2], [5, 7], [1, 3], [6, 4], [2, 0], [4, 6], [3, 1], [7, 5]], np.uint8)
_WAYS_IN = np.argsort(_NEXT.ravel(), kind="stable").reshape(8, 2)
_RUN, _CLASSES, _REGIONS = 256, 40, 16
_EDGES = (3, 8, 16)

_UNIT = 0.58
"""In steps. It balances error and bits as the patch coding does."""
_TABLED = 48


def _regions(height: int, width: int) -> Array:
    """Which of 4 × 4 ranges of frequency each value of a map lies in."""
    down, across = (
        np.searchsorted(_EDGES, 24 * np.arange(n) // n, "right") for n in (height, width)
    )
    return np.ravel(4 * down[:, None] + across)


def _transform(maps: Array, inverse: bool, checkpoint: Checkpoint) -> Array:
    for _ in range(2):
        rows = cosine_transform(maps.reshape(-1, maps.shape[2]), inverse, checkpoint)
        maps = rows.reshape(maps.shape).swapaxes(1, 2)
    return maps


def _in_runs(values: Array) -> Array:
    """(256, runs), filled out with zeros. Each run has its own path."""
    return np.ascontiguousarray(np.pad(values, (0, -len(values) % _RUN)).reshape(-1, _RUN).T)


def _levels(numbers: Array, is_odd: Array | int) -> Array:
    """In units. Even states have the even levels, and odd states zero and the odd ones."""
    return np.asarray(2 * numbers - np.sign(numbers) * is_odd)


def read(payload: memoryview, out: Array, checkpoint: Checkpoint) -> None:
    """Fills (count, H, W)."""
    reader = ByteReader(payload)
    (unit,), bits = struct.unpack("<f", reader.take(4)), BitReader(reader.rest())
    table = np.cumsum(read_stream(bits, len(out) * _REGIONS).reshape(-1, _REGIONS), axis=0)
    require(
        0 < unit <= 2**16 and table.min() >= 0 and table.max() < _CLASSES, "a class is not valid"
    )
    classes = table.astype(np.uint8)[:, _regions(*out.shape[1:])]
    contexts = _in_runs(2 * classes[classes > 0])
    streams = StreamReader(bits, 2 * _CLASSES, contexts.size)
    levels, states = np.empty(contexts.shape), np.zeros(contexts.shape[1], np.uint8)
    for place, row in enumerate(contexts if contexts.size else ()):
        numbers = streams.take(row + (states & 1)).astype(np.int64)
        levels[place], states = _levels(numbers, states & 1), _NEXT[states, numbers & 1]
    streams.finish()
    spectra = np.zeros(classes.shape)
    spectra[classes > 0] = unit * levels.T.ravel()[: np.count_nonzero(classes)]
    out[...] = _transform(spectra.reshape(out.shape), True, checkpoint)


class TrellisCoder:
    def __init__(self, maps: Array, checkpoint: Checkpoint) -> None:
        self._spectra = (
            _transform(maps, False, checkpoint).reshape(len(maps), -1).astype(np.float32)
        )
        self._regions, self._checkpoint = _regions(*maps.shape[1:]), checkpoint
        sizes = np.maximum(np.bincount(self._regions, minlength=_REGIONS), 1)
        self._spreads = np.sqrt(
            [np.bincount(self._regions, row * row, _REGIONS) / sizes for row in self._spectra]
        )
        self._largest = float(np.abs(self._spectra).max())

    def payload(self, step: float) -> bytes:
        # float32 must still tell the largest value's neighbours apart.
        unit = float(np.float32(min(max(_UNIT * step, self._largest / 2**20), 2**16)))
        thirds = 3 * np.log2(self._spreads / unit + 1e-9) + 2
        table = np.clip(np.rint(thirds), 0, _CLASSES - 1).astype(np.int32)
        classes = table.astype(np.uint8)[:, self._regions]
        values = _in_runs(self._spectra[classes > 0] / np.float32(unit))
        contexts = _in_runs(2 * classes[classes > 0])
        bits, streams = BitWriter(), StreamWriter(2 * _CLASSES)
        write_stream(bits, np.diff(table, axis=0, prepend=0).ravel())
        if values.size:
            costs, some = _priced(_gaussian_chances()), np.s_[:, :: values.shape[1] // 700 + 1]
            for _ in range(2):
                costs = _observed_costs(*_best_paths(values[some], contexts[some], costs))

            def paths(runs: slice) -> tuple[Array, Array]:
                self._checkpoint()
                return _best_paths(values[:, runs], contexts[:, runs], costs)

            numbers, used = map(
                np.hstack, zip(*in_threads(paths, strips(values.shape[1], 4096)), strict=True)
            )
            streams.put(used.ravel(), numbers.ravel())
        streams.write(bits)
        return struct.pack("<f", unit) + bits.to_bytes()


def _gaussian_chances() -> Array:
    """(contexts, magnitudes): the chance of one number of each magnitude."""
    contexts = np.arange(2 * _CLASSES)[:, None]
    levels = _levels(np.arange(_TABLED), contexts & 1) / 2 ** ((contexts // 2 - 2) / 3)
    chances = np.exp(-0.5 * np.minimum(levels**2, 60))
    return np.asarray(chances / (2 * chances.sum(axis=1, keepdims=True) - chances[:, :1]))


def _observed_costs(numbers: Array, contexts: Array) -> Array:
    cells = contexts.astype(np.intp) * _TABLED + np.minimum(np.abs(numbers), _TABLED - 1)
    counts = np.bincount(cells.ravel(), minlength=2 * _CLASSES * _TABLED).reshape(-1, _TABLED)
    each_sign = counts / np.where(np.arange(_TABLED), 2, 1) + 300 * _gaussian_chances()
    return _priced(each_sign / (counts.sum(axis=1, keepdims=True) + 300))


def _priced(chances: Array) -> Array:
    """Bits as squared error in units. Large numbers all cost about the same."""
    costs = np.minimum(-np.log2(chances), 20) * BIT_PRICE / _UNIT**2
    costs[2 * 14 :] = 0
    return np.asarray(costs, np.float32)


def _best_paths(values: Array, contexts: Array, costs: Array) -> tuple[Array, Array]:
    """Viterbi's search, in all runs at once. Gives the numbers, and the context of each."""
    sizes, runs = np.abs(values), np.arange(values.shape[1])
    # For each kind of state and each parity, the best number and what it costs.
    choices = np.empty((len(values), 4, len(runs)), np.int32)
    prices = np.empty(choices.shape, np.float32)
    for is_odd in (0, 1):
        below = ((sizes + is_odd) / 2).astype(np.int32)
        rows = (contexts + is_odd).astype(np.int32) * _TABLED
        for parity in (0, 1):
            number = choices[:, 2 * is_odd + parity] = below + (below + parity & 1)
            error = sizes - _levels(number, is_odd).astype(np.float32)
            prices[:, 2 * is_odd + parity] = error * error + costs.take(
                rows + np.minimum(number, _TABLED - 1)
            )
    sources, branches = _WAYS_IN >> 1, (_WAYS_IN & 2) + (_WAYS_IN & 1)
    totals = np.full((8, len(runs)), np.inf, np.float32)
    totals[0], taken = 0, np.empty((len(values), 8, len(runs)), np.uint8)
    for place, price in enumerate(prices):
        first, second = (totals[sources[:, way]] + price[branches[:, way]] for way in (0, 1))
        taken[place], totals = second < first, np.minimum(first, second)
    states, numbers, used = totals.argmin(axis=0), np.empty(values.shape, np.int32), contexts.copy()
    for place in reversed(range(len(values))):
        way = _WAYS_IN[states, taken[place, states, runs]]
        states = way >> 1
        numbers[place] = choices[place, way & 3, runs]
        used[place] += (states & 1).astype(np.uint8)
    return np.where(values < 0, -numbers, numbers), used
