"""Coding a chunk without loss, or within a largest error: the choice among the codings."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import imagecodecs
import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.chunks import jpeg_ls, packed, predicted, webp
from imgsvd.codec.chunks.apart import Apart, first_bytes
from imgsvd.codec.chunks.codings import HAS_TABLE, Coding
from imgsvd.codec.chunks.ends import Ends
from imgsvd.codec.chunks.levels import Grid, WholeGrid, grid_within
from imgsvd.codec.chunks.maps import layout
from imgsvd.codec.chunks.maps import writer as maps
from imgsvd.codec.chunks.packed import Filter
from imgsvd.codec.chunks.table import table_bytes, tabulate

_MANY_ZEROS = 1 / 8
_SAMPLE_VALUES = 50_000
_SAMPLE_RUNS = 3
_LEAST_SAMPLE_FRAMES, _LEAST_SAMPLE_ROWS = 2, 8
# A coding is tried in full if its sample promises no more than this times the best so far.
_DOUBT = 1.12
# Maps that take less than this share of JPEG-LS, and few bits, leave prediction no chance.
_CLEAR_LEAD = 0.7
_FEW_BITS = 1.0
# At best, a thorough packer takes this share of what a quick one does.
_THOROUGH_GAIN = 0.7
_NOISY_SHARE = 0.15


@dataclass(frozen=True)
class _Levels:
    """A chunk as whole numbers, and the bytes that tell how they become values."""

    numbers: Array
    top: int
    flags: int
    description: bytes

    @staticmethod
    def on(grid: Grid, values: Array) -> "_Levels":
        numbers = grid.levels(values)
        if tabulated := tabulate(numbers, grid.top):
            table, places = tabulated
            return _Levels(places, len(table) - 1, HAS_TABLE, grid.to_bytes() + table_bytes(table))
        return _Levels(numbers, grid.top, 0, grid.to_bytes())


class _Contest:
    """Keeps the smallest coding, and spends little on those that a sample rules out."""

    def __init__(self) -> None:
        self.first, self.body = 0, b""

    @property
    def size(self) -> float:
        return len(self.body) or math.inf

    def enter(self, first: int, body: bytes) -> None:
        if len(body) < self.size:
            self.first, self.body = first, body

    def enter_levels(self, coding: Coding, levels: _Levels, body: bytes) -> None:
        self.enter(coding | levels.flags, levels.description + body)

    def enter_promising(self, entries: list["_Entry"]) -> None:
        for entry in sorted(entries, key=lambda entry: entry.likely_size):
            if entry.likely_size < _DOUBT * self.size:
                body = entry.body or entry.encode(entry.levels.numbers)
                self.enter_levels(entry.coding, entry.levels, body)


class _Entry:
    """A coding that has been tried on a sample. `body` is known if the sample was everything."""

    def __init__(self, coding: Coding, levels: _Levels, encode: Callable[[Array], bytes]) -> None:
        self.coding, self.levels, self.encode = coding, levels, encode
        sample = _sample(levels.numbers)
        coded = encode(sample)
        self.body = coded if sample.size == levels.numbers.size else b""
        self.likely_size = len(coded) * levels.numbers.size / sample.size


def encode_within(values: Array, error: float, apart: Array | None = None) -> bytes:
    """A chunk's bytes, from which no value comes back off by more than `error`."""
    kept = Apart.of(values, apart)
    if kept:
        values = kept.filled(values)
    contest = _Contest()
    ends = Ends.of(values)
    if not ends.is_float:
        error = math.floor(min(error, 2**64))
    grid = grid_within(values, ends, error)
    if grid.top == 0:
        contest.enter(Coding.CONSTANT, grid.to_bytes())
    else:
        _hold(contest, values, ends, error, _Levels.on(grid, values))
    return first_bytes(contest.first, kept) + contest.body


def _hold(contest: _Contest, values: Array, ends: Ends, error: float, levels: _Levels) -> None:
    shape, level_type = values.shape, levels.numbers.dtype
    entries = []
    if jpeg_ls.holds(shape, level_type):
        entries.append(_Entry(Coding.JPEG_LS, levels, jpeg_ls.encode))
    if error > 0 and ends.low < ends.high:
        has_zero = ends.low <= 0 <= ends.high
        has_many_zeros = has_zero and np.count_nonzero(values == 0) >= _MANY_ZEROS * values.size
        if not has_many_zeros and not ends.is_float:
            entries += _near_jpeg_ls(values, ends, int(error))
        if layout.holds(shape) and (ends.low == 0 or not has_many_zeros):
            keeps_zeros = ends.low == 0 and (has_many_zeros or ends.is_float)
            if body := maps.encode_within(values, ends, error, keeps_zeros):
                contest.enter(Coding.MAPS, body)

    standard_size = min((entry.likely_size for entry in entries), default=math.inf)
    is_settled = contest.size < min(_CLEAR_LEAD * standard_size, _FEW_BITS * values.size / 8)
    is_plain_picture = len(values) == 1 and level_type.itemsize == 1 and shape[3] in (1, 3)
    if predicted.holds(shape) and not is_settled and not is_plain_picture:
        contest.enter_levels(Coding.PREDICTED, levels, predicted.encode(levels.numbers, levels.top))

    filters, quick_size = _best_filters(levels.numbers)
    repeats = _THOROUGH_GAIN * quick_size < min(contest.size, standard_size)
    # On noise, a thorough search takes long and finds nothing.
    is_noisy = quick_size > _NOISY_SHARE * levels.numbers.nbytes
    if repeats:
        effort = packed.QUICK if is_noisy else packed.THOROUGH
        encode = partial(packed.encode, filters=filters, effort=effort)
        entries.append(_Entry(Coding.PACKED, levels, encode))
    if webp.holds(shape, level_type) and (repeats or (shape[3] == 3 and not is_settled)):
        entries.append(_Entry(Coding.WEBP, levels, partial(webp.encode, is_thorough=not is_noisy)))
    contest.enter_promising(entries)


def _near_jpeg_ls(values: Array, ends: Ends, error: int) -> list[_Entry]:
    """JPEG-LS's own bound, which does not flicker where noise lies between two levels of a grid."""
    grid = WholeGrid(ends, 1)
    levels = _Levels(grid.levels(values), grid.top, 0, grid.to_bytes())
    if not jpeg_ls.holds(values.shape, levels.numbers.dtype):
        return []
    error = min(error, jpeg_ls.largest_error(levels.numbers.dtype))
    return [_Entry(Coding.JPEG_LS, levels, partial(jpeg_ls.encode, error=error))]


def _best_filters(numbers: Array) -> tuple[Filter, float]:
    """Those with which a quick packer does best, and the size that it would reach."""
    sample = _sample(numbers)
    choices = [Filter.NONE, Filter.ACROSS, Filter.DOWN]
    if len(numbers) > 1:
        choices.append(Filter.FRAMES)
    if numbers.itemsize > 1:
        choices = [Filter.NONE, *(each | Filter.BYTE_PLANES for each in choices)]
    sizes = [len(imagecodecs.zstd_encode(packed.filtered(sample, each), 1)) for each in choices]
    return choices[int(np.argmin(sizes))], min(sizes) * numbers.size / sample.size


def _sample(numbers: Array) -> Array:
    """A few runs of frames, and of those a few bands of rows."""
    wanted = max(_SAMPLE_VALUES, numbers.size // 32)
    for axis, least in enumerate((_LEAST_SAMPLE_FRAMES, _LEAST_SAMPLE_ROWS)):
        length = numbers.shape[axis]
        run = max(length * wanted // (numbers.size * _SAMPLE_RUNS), least)
        if 2 * _SAMPLE_RUNS * run <= length:
            middles = (2 * np.arange(_SAMPLE_RUNS) + 1) * length // (2 * _SAMPLE_RUNS)
            numbers = numbers.take((middles[:, None] + np.arange(run) - run // 2).ravel(), axis)
    return numbers
