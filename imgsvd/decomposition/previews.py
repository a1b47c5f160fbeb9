"""A decomposition at the size of a view, for a cost that the picture's size does not set.

Resizing is linear and separable, so the factors are resized instead of their product.
"""

from typing import TYPE_CHECKING, Protocol

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import strips
from imgsvd.data.viewport import Viewport

if TYPE_CHECKING:
    from imgsvd.decomposition.stacks import StackDecomposition
    from imgsvd.decomposition.stills import StillDecomposition

# Each update adds a little rounding error; this many stay far below one level.
_UPDATES_BEFORE_RESTART = 500
_STRIP = 1 << 16


class Preview(Protocol):
    """For one thread at a time."""

    def sums(self, rank: int, frame: int) -> Array:
        """A frame on the decomposition's axes, a matrix for each. It holds until the next call."""

    def mean(self) -> Array:
        """The same at rank 0."""

    def as_image(self, matrix: Array) -> Array:
        """Lay one of those matrices out as (h, w)."""

    def layer(self, channel: int, index: int) -> Array:
        """What one component adds, as (h, w)."""

    def vectors(self, channel: int, index: int) -> tuple[Array, Array]:
        """Multiples of a component's u and v."""


class StillPreview:
    """The last sum is kept, and a new rank only adds or subtracts the components that changed."""

    def __init__(self, decomposition: "StillDecomposition", viewport: Viewport) -> None:
        self._decomposition = decomposition
        self._factors = [
            decomposition.layout.resized(decomposition.picture, channel, viewport)
            for channel in decomposition.channels
        ]
        dtype = decomposition.channels[0].dtype
        self._sums = np.empty((len(self._factors), *self._factors[0].shape), dtype)
        self._kept: tuple[int, ...] | None = None
        self._updates = 0

    def sums(self, rank: int, frame: int) -> Array:
        kept = self._decomposition.kept(rank)
        self._updates = (self._updates + 1) % _UPDATES_BEFORE_RESTART
        before = self._kept if self._updates else None
        for index, (factors, total) in enumerate(zip(self._factors, self._sums, strict=True)):
            new, old = kept[index], 0 if before is None else before[index]
            if before is None or new < abs(new - old):
                total[...], old = factors.mean, 0
            if new != old:
                left, right = factors.sides(slice(min(new, old), max(new, old)))
                _add_product(total, left, right if new > old else -right)
        self._kept = kept
        return self._sums

    def mean(self) -> Array:
        return np.stack([np.broadcast_to(each.mean, each.shape) for each in self._factors])

    def as_image(self, matrix: Array) -> Array:
        return self._factors[0].as_image(matrix)

    def layer(self, channel: int, index: int) -> Array:
        left, right = self.vectors(channel, index)
        return self.as_image(left[:, None] * right)

    def vectors(self, channel: int, index: int) -> tuple[Array, Array]:
        left, right = self._factors[channel].sides(slice(index, index + 1))
        return left[0], right[0]


def _add_product(total: Array, left: Array, right: Array) -> None:
    if len(left) == 1:
        # numpy multiplies a column by a row without BLAS, several times as slowly.
        left, right = np.concatenate([left, left]), np.concatenate([right, 0 * right])
    for rows in strips(len(total), max(_STRIP // total.shape[1], min(len(left), 256))):
        total[rows] += left[:, rows].T @ right


class StackPreview:
    """A frame at rank k is k weights times k maps, which are resized once."""

    def __init__(self, decomposition: "StackDecomposition", viewport: Viewport) -> None:
        self._decomposition, self._viewport = decomposition, viewport
        self._mean = viewport.shrink(decomposition.mean)
        self._maps = np.empty((0, self._mean.size), np.float32)
        self._ready = 0

    def sums(self, rank: int, frame: int) -> Array:
        left, right = self._decomposition.sides(rank)
        if rank > len(self._maps):
            count = min(2 * rank, self._decomposition.max_rank)
            room = np.empty((count, self._mean.size), right.dtype)
            room[: self._ready] = self._maps[: self._ready]
            self._maps = room
        for index in range(self._ready, rank):
            self._maps[index] = self._shrunk(right[index]).ravel()
            self._ready = index + 1
        total = (left[:, frame] @ self._maps[:rank]).reshape(self._mean.shape)
        return np.asarray(total + self._mean.astype(total.dtype))

    def _shrunk(self, row: Array) -> Array:
        return self._viewport.shrink(row.reshape(self._decomposition.picture.pixels.shape))

    def mean(self) -> Array:
        return self._mean

    def as_image(self, matrix: Array) -> Array:
        return matrix

    def layer(self, channel: int, index: int) -> Array:
        return np.asarray(self._shrunk(self.vectors(channel, index)[1]).mean(axis=0))

    def vectors(self, channel: int, index: int) -> tuple[Array, Array]:
        left, right = self._decomposition.sides(index + 1)
        return left[-1], right[-1]
