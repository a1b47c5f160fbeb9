"""Coding a chunk without loss, or within a largest error: the choice among the codings."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.chunks import jpeg_ls, packed, predicted, webp
from imgsvd.codec.chunks.apart import Apart, first_bytes
from imgsvd.codec.chunks.codings import HAS_TABLE, Coding
from imgsvd.codec.chunks.ends import Ends
from imgsvd.codec.chunks.levels import Grid, WholeGrid, grid_within
from imgsvd.codec.chunks.maps import layout
from imgsvd.codec.chunks.maps import writer as maps
from imgsvd.codec.chunks.samples import best_filters, likely_packed_size, sample_of
from imgsvd.codec.chunks.table import table_bytes, tabulate

# Zeros stay zeros if they are the first share of a chunk. Fewer may be noise that was clipped,
# which is costly to keep, so down to the second share they stay only if most lie in runs.
_MANY_ZEROS, _SOME_ZEROS = 0.4, 0.02
_MOSTLY = 2 / 3
# JPEG-LS is tried in full if its sample promises no more than this times the best so far. A sample
# can be far off, and no chunk is to be much larger than JPEG-LS. Once one of its two kinds has
# shown how far, the other is tried only if it comes close.
_DOUBT, _LESSER_DOUBT = 1.3, 1.03
# Maps that take less than this share of JPEG-LS, and few bits a value, leave prediction no chance.
_CLEAR_LEAD = 0.75
_FEW_BITS = 1.35
# Maps that take more bits a value than this lose to prediction.
_MANY_BITS = 2.2
# At best, LZMA takes this share of what a quick packer does, or the second share on noise.
_LZMA_GAIN, _LZMA_NOISE_GAIN = 0.7, 0.85
# Data of which a quick packer leaves more than this share is noisy.
_NOISY_SHARE = 0.15


def encode_within(values: Array, error: float, apart: Array | None = None) -> bytes:
    """A chunk's bytes, from which no value comes back off by more than `error`."""
    # Integers are at most 2 ** 64 apart, and only the whole part of an error counts for them.
    error = float(error) if values.dtype.kind == "f" else math.floor(min(error, 2**64))
    kept_apart = Apart.of(values, apart)
    first, body = _Contest(values, kept_apart, error).winner()
    return first_bytes(first, kept_apart) + body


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


class _Entry:
    """A coding that has been tried on a sample of the levels."""

    def __init__(self, coding: Coding, levels: _Levels, encode: Callable[[Array], bytes]) -> None:
        self.first = coding | levels.flags
        self._levels, self._encode = levels, encode
        sample = sample_of(levels.numbers)
        coded = encode(sample)
        self._whole = coded if sample.size == levels.numbers.size else None
        self.likely_size = len(coded) * levels.numbers.size / sample.size

    def body(self) -> bytes:
        return self._levels.description + (self._whole or self._encode(self._levels.numbers))


class _Contest:
    """Finds the smallest coding, and spends little on those that a sample rules out."""

    def __init__(self, values: Array, apart: Apart | None, error: float) -> None:
        self._source, self._apart, self._error = values, apart, error
        self._values = apart.patched(values) if apart else values
        self._ends = Ends.of(self._values)
        self._best = 0, b""
        self._scans: list[_Entry] = []

    def winner(self) -> tuple[int, bytes]:
        """The coding with its flags, and its bytes."""
        grid = grid_within(self._values, self._ends, self._error)
        if grid.top == 0:
            return Coding.CONSTANT, grid.to_bytes()
        levels = _Levels.on(grid, self._values)
        shape, level_type = levels.numbers.shape, levels.numbers.dtype
        if jpeg_ls.holds(shape, level_type):
            self._scans.append(_Entry(Coding.JPEG_LS, levels, jpeg_ls.encode))
        if self._error > 0 and self._ends.span > 0:
            has_many_zeros = self._has_many_zeros()
            self._try_near_jpeg_ls(has_many_zeros)
            self._try_maps(has_many_zeros)

        few_bytes = _FEW_BITS * self._values.size / 8
        is_settled = self._best_size < min(_CLEAR_LEAD * self._best_promise, few_bytes)
        is_plain_picture = shape[0] == 1 and webp.holds(shape, level_type)
        if not is_settled and not is_plain_picture:
            self._try_prediction(levels)
        self._finish_jpeg_ls()
        self._try_packers(levels, is_settled)
        return self._best

    @property
    def _best_size(self) -> float:
        return len(self._best[1]) or math.inf

    @property
    def _best_promise(self) -> float:
        return min((entry.likely_size for entry in self._scans), default=math.inf)

    def _offer(self, first: int, body: bytes) -> None:
        if len(body) < self._best_size:
            self._best = first, body

    def _has_many_zeros(self) -> bool:
        if not self._ends.low <= 0 <= self._ends.high:
            return False
        is_zero, size = self._values == 0, self._values.size
        if self._apart:
            is_zero &= ~self._apart.marks
            size -= len(self._apart.values)
        count = np.count_nonzero(is_zero)
        if not _SOME_ZEROS * size <= count < _MANY_ZEROS * size:
            return bool(count >= _MANY_ZEROS * size)
        return bool(np.count_nonzero(is_zero[:, :, 1:] & is_zero[:, :, :-1]) >= _MOSTLY * count)

    def _try_near_jpeg_ls(self, has_many_zeros: bool) -> None:
        """Its own bound does not flicker where noise lies between two levels of a grid."""
        if has_many_zeros or self._ends.is_float:
            return
        grid = WholeGrid(self._ends, 1)
        levels = _Levels(grid.levels(self._values), grid.top, 0, grid.to_bytes())
        if jpeg_ls.holds(levels.numbers.shape, levels.numbers.dtype):
            error = min(int(self._error), jpeg_ls.largest_error(levels.numbers.dtype))
            encode = partial(jpeg_ls.encode, error=error)
            self._scans.append(_Entry(Coding.JPEG_LS, levels, encode))

    def _try_maps(self, has_many_zeros: bool) -> None:
        ends, shape = self._ends, self._values.shape
        if not layout.holds(shape) or (has_many_zeros and ends.low < 0):
            return
        keeps_zeros = ends.low == 0 and (has_many_zeros or ends.is_float)
        values = self._apart.filled(self._source) if self._apart else self._source
        most_bits = _MANY_BITS * values.size if len(values) > 1 else math.inf
        if body := maps.encode_within(values, ends, self._error, keeps_zeros, most_bits):
            self._offer(Coding.MAPS, body)

    def _try_prediction(self, levels: _Levels) -> None:
        if predicted.holds(levels.numbers.shape):
            is_free = self._apart.marks if self._apart else None
            body = predicted.encode(levels.numbers, levels.top, is_free)
            self._offer(Coding.PREDICTED | levels.flags, levels.description + body)

    def _finish_jpeg_ls(self) -> None:
        doubt, correction = _DOUBT, 1.0
        for entry in sorted(self._scans, key=lambda entry: entry.likely_size):
            if correction * entry.likely_size < doubt * self._best_size:
                body = entry.body()
                self._offer(entry.first, body)
                doubt, correction = _LESSER_DOUBT, len(body) / entry.likely_size

    def _try_packers(self, levels: _Levels, is_settled: bool) -> None:
        numbers = levels.numbers
        if is_settled:
            # Deep values are no screens or animations, however few their levels.
            some = numbers if self._values.itemsize == 1 else sample_of(numbers)
            filters = packed.Filter.NONE
            quick_size = likely_packed_size(some) * numbers.size / some.size
        else:
            filters, quick_size = best_filters(numbers)
        # On noise, a thorough search takes long and finds nothing.
        is_noisy = quick_size > _NOISY_SHARE * numbers.nbytes
        gain = _LZMA_NOISE_GAIN if is_noisy else _LZMA_GAIN
        repeats = gain * quick_size < self._best_size
        entries = []
        if repeats:
            effort = packed.QUICK if is_noisy else packed.THOROUGH
            encode = partial(packed.encode, filters=filters, effort=effort)
            entries.append(_Entry(Coding.PACKED, levels, encode))
        is_graphic = repeats and not is_noisy
        is_open_colour = numbers.shape[3] == 3 and not is_settled
        if webp.holds(numbers.shape, numbers.dtype) and (is_graphic or is_open_colour):
            encode = partial(webp.encode, is_thorough=not is_noisy)
            entries.append(_Entry(Coding.WEBP, levels, encode))

        for entry in sorted(entries, key=lambda entry: entry.likely_size):
            # A chunk may repeat itself in ways that the sample does not show.
            has_far_repeats = quick_size < _LZMA_GAIN * entry.likely_size
            likely_size = quick_size if has_far_repeats else entry.likely_size
            if is_graphic or likely_size < self._best_size:
                self._offer(entry.first, entry.body())
