"""Arrays that are read on request, a region at a time."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import strips
from imgsvd.base.progress import Progress

Region: TypeAlias = tuple[slice, ...]
"""A slice for each axis, with no step."""
Shape: TypeAlias = tuple[int, ...]

_WATCHED_BYTES = 1 << 26


class Parts(ABC):
    """Like an array, it gives `parts[region]`. The result may be shared, so it is never changed."""

    def __init__(self, shape: Shape, dtype: np.dtype[Any], grain: Shape | None = None) -> None:
        self.shape = shape
        self.dtype = dtype
        self.grain = grain or (1,) * len(shape)
        """The shape of the pieces that are decoded together."""

    def __getitem__(self, region: Region) -> Array:
        return self._read(bounded(region, self.shape))

    @abstractmethod
    def _read(self, region: Region) -> Array:
        """Every slice has its start and its stop."""


Values: TypeAlias = Array | Parts


def bounded(region: Region, shape: Shape) -> Region:
    """The region with every start and stop spelled out. Axes that it leaves out are whole."""
    complete = region + (slice(None),) * (len(shape) - len(region))
    return tuple(slice(*run.indices(n)[:2]) for run, n in zip(complete, shape, strict=True))


def shape_of(region: Region) -> Shape:
    return tuple(run.stop - run.start for run in region)


def whole(values: Values) -> Array:
    return values[()]


def grain_of(values: Values) -> Shape:
    return values.grain if isinstance(values, Parts) else (1,) * values.ndim


def slabs(values: Values, most_bytes: int, inner_axes: int = 0) -> Iterator[Region]:
    """Regions that cover the values in row-major order. The last `inner_axes` are never cut."""
    shape = values.shape
    axis, size = 0, math.prod(shape[1:]) * values.dtype.itemsize
    if inner_axes == len(shape):
        yield bounded((), shape)
        return
    while size > most_bytes and axis < len(shape) - inner_axes - 1:
        axis += 1
        size //= shape[axis]
    step, grain = max(most_bytes // size, 1), grain_of(values)[axis]
    if 2 * step >= grain:  # Cutting a piece would have it decoded twice.
        step = max(step - step % grain, grain)
    for place in product(*map(range, shape[:axis])):
        outer = tuple(slice(index, index + 1) for index in place)
        for run in strips(shape[axis], step):
            yield bounded((*outer, run), shape)


class Computed(Parts):
    """Values that a function gives for any region."""

    def __init__(
        self,
        shape: Shape,
        dtype: np.dtype[Any],
        read: Callable[[Region], Array],
        grain: Shape | None = None,
    ) -> None:
        super().__init__(shape, dtype, grain)
        self._compute = read

    def _read(self, region: Region) -> Array:
        return self._compute(region)


class AllAtOnce(Parts):
    """Values that cannot be decoded in parts. They are decoded on first use, and kept."""

    def __init__(self, shape: Shape, dtype: np.dtype[Any], decode: Callable[[], Array]) -> None:
        super().__init__(shape, dtype, grain=shape)
        self._decode = decode
        self._decoded: Array | None = None
        self._lock = threading.Lock()

    def _read(self, region: Region) -> Array:
        with self._lock:
            if self._decoded is None:
                self._decoded = _as_declared(self._decode(), self.shape, self.dtype)
        return self._decoded[region]


def watched(values: Values, progress: Progress) -> Values:
    """The same values, which tell their progress when they are read whole."""
    if not isinstance(values, Parts):
        return values

    def read(region: Region) -> Array:
        # Only the first axis is cut, and only between pieces, so that none is decoded twice.
        piece = math.prod(values.shape[1:]) * values.dtype.itemsize * values.grain[0]
        regions = list(slabs(values, max(_WATCHED_BYTES, piece)))
        if shape_of(region) != values.shape or len(regions) < 2:
            return values[region]
        result = np.empty(values.shape, values.dtype)
        for index, slab in enumerate(regions):
            progress(index / len(regions))
            result[slab] = values[slab]
        return result

    return Computed(values.shape, values.dtype, read, values.grain)


def in_pages(
    counts: Shape, page_shape: Shape, dtype: np.dtype[Any], decode: Callable[[int], Array]
) -> Parts:
    """Values whose leading axes count pages. Pages are asked for in order, one at a time."""
    lock = threading.Lock()

    def read(region: Region) -> Array:
        outer, inner = region[: len(counts)], region[len(counts) :]
        indices = np.arange(math.prod(counts)).reshape(counts)[outer]
        result = np.empty(shape_of(region), dtype)
        with lock:
            for place, index in np.ndenumerate(indices):
                result[place] = _as_declared(decode(int(index)), page_shape, dtype)[inner]
        return result

    return Computed(counts + page_shape, dtype, read, (1,) * len(counts) + page_shape)


def _as_declared(decoded: Array, shape: Shape, dtype: np.dtype[Any]) -> Array:
    lengths = ([n for n in each if n != 1] for each in (decoded.shape, shape))
    if next(lengths) != next(lengths) or decoded.dtype.newbyteorder("=") != dtype:
        raise ValueError("its picture does not have the size or depth that its header gives")
    return decoded.reshape(shape).astype(dtype, copy=False)


def split(values: Values, axis: int, at: int) -> tuple[Values, Values]:
    """What lies before position `at` of an axis, and the one position there."""
    before = (slice(None),) * axis
    if not isinstance(values, Parts):
        return values[(*before, slice(at))], values[(*before, slice(at, at + 1))]
    # Both halves are nearly always read one after the other, so the last region is kept for one.
    waiting: dict[str, Array] = {}

    def half(start: int, stop: int) -> Parts:
        def read(region: Region) -> Array:
            outer = (*region[:axis], slice(None), *region[axis + 1 :])
            both = waiting.pop(repr(outer), None)
            if both is None:
                waiting.clear()
                both = waiting[repr(outer)] = values[outer]
            run = slice(start + region[axis].start, start + region[axis].stop)
            return both[(*before, run)]

        shape = (*values.shape[:axis], stop - start, *values.shape[axis + 1 :])
        return Computed(shape, values.dtype, read, values.grain)

    return half(0, at), half(at, at + 1)


def transposed(values: Values, order: Sequence[int]) -> Values:
    if not isinstance(values, Parts):
        return values.transpose(order)

    def read(region: Region) -> Array:
        return values[tuple(region[axis] for axis in np.argsort(order))].transpose(order)

    shape, grain = (tuple(each[axis] for axis in order) for each in (values.shape, values.grain))
    return Computed(shape, values.dtype, read, grain)


def flipped(values: Values, axis: int) -> Values:
    if not isinstance(values, Parts):
        return np.flip(values, axis)

    def read(region: Region) -> Array:
        length, run = values.shape[axis], region[axis]
        mirrored = slice(length - run.stop, length - run.start)
        return np.flip(values[(*region[:axis], mirrored, *region[axis + 1 :])], axis)

    return Computed(values.shape, values.dtype, read, values.grain)
