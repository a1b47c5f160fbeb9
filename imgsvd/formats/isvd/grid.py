"""How an array of any axes is cut into chunks: tiles of a run of frames."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec import chunks
from imgsvd.data.axes import WITHIN_A_FRAME, length_of, run_axis_of
from imgsvd.data.parts import Region, Shape


@dataclass(frozen=True)
class Grid:
    shape: Shape
    axes: str
    run_axis: int | None
    size: tuple[int, int, int]
    """A chunk's frames, rows and columns."""

    @staticmethod
    def suiting(shape: Shape, axes: str, dtype: np.dtype[Any]) -> "Grid":
        run_axis = run_axis_of(axes, shape)
        frames = 1 if run_axis is None else shape[run_axis]
        stack = (frames, *(length_of(letter, axes, shape) for letter in WITHIN_A_FRAME))
        size = chunks.chunk_shape(stack, np.uint8 if dtype == np.bool else dtype)
        return Grid(shape, axes, run_axis, size)

    @property
    def order(self) -> list[int]:
        """The axes from slowest to fastest, as the chunks are numbered."""

        def pace(axis: int) -> int:
            return 0 if axis == self.run_axis else WITHIN_A_FRAME.find(self.axes[axis]) + 1 or -1

        return sorted(range(len(self.axes)), key=pace)

    @property
    def chunk_shape(self) -> Shape:
        """Along the array's own axes."""
        frames, rows, columns = self.size
        sides = {"Y": rows, "X": columns, "S": length_of("S", self.axes, self.shape)}
        return tuple(
            frames if axis == self.run_axis else sides.get(letter, 1)
            for axis, letter in enumerate(self.axes)
        )

    @property
    def count(self) -> int:
        pairs = zip(self.shape, self.chunk_shape, strict=True)
        return math.prod(-(-length // side) for length, side in pairs)

    def touched_by(self, region: Region) -> Iterator[tuple[int, Region]]:
        """The number and the region of each chunk that holds a part of this one, in their order."""
        sides, order = self.chunk_shape, self.order
        counts = [-(-self.shape[axis] // sides[axis]) for axis in order]
        places = (
            range(region[axis].start // sides[axis], -(-region[axis].stop // sides[axis]))
            for axis in order
        )
        for place in product(*places):
            own = [slice(0)] * len(order)
            number = 0
            for axis, position, count in zip(order, place, counts, strict=True):
                start = position * sides[axis]
                own[axis] = slice(start, min(start + sides[axis], self.shape[axis]))
                number = number * count + position
            yield number, tuple(own)

    def stack_shape(self, region: Region) -> Shape:
        """(N, H, W, S) of a chunk's region."""
        lengths = tuple(run.stop - run.start for run in region)
        frames = 1 if self.run_axis is None else lengths[self.run_axis]
        return (frames, *(length_of(letter, self.axes, lengths) for letter in WITHIN_A_FRAME))

    def as_stack(self, values: Array) -> Array:
        """View a part of the array within one run as (N, H, W, S)."""
        shape = self.stack_shape(tuple(slice(0, length) for length in values.shape))
        return values.transpose(self.order).reshape(shape)

    def from_stack(self, stack: Array) -> Array:
        """The reverse of `as_stack`."""
        lengths = dict(zip(WITHIN_A_FRAME, stack.shape[1:], strict=True))
        shape = [
            len(stack) if axis == self.run_axis else lengths.get(self.axes[axis], 1)
            for axis in self.order
        ]
        return stack.reshape(shape).transpose(np.argsort(self.order))

    def slabs(self, most_values: int) -> Iterator[Region]:
        """Regions of whole chunks in order: a run's frames, or as many rows of tiles as fit."""
        frames, rows, _ = self.size
        row_values = (
            frames * rows * math.prod(length_of(each, self.axes, self.shape) for each in "XS")
        )
        height = rows * max(most_values // row_values, 1)
        wide = Grid(self.shape, self.axes, self.run_axis, (frames, height, max(self.shape)))
        return (region for _, region in wide.touched_by(tuple(slice(0, n) for n in self.shape)))
