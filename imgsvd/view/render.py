"""The picture at any rank, at the size of the view, for a cost that the image's size does not set.

Resizing is linear and separable, so the factors are resized instead of their product. The last
sum is kept, and a new rank only adds or subtracts the components that changed.
"""

import numpy as np

from imgsvd.base.arrays import Array, as_planes, round_like
from imgsvd.base.parallel import in_threads, strips
from imgsvd.base.progress import Progress, stage
from imgsvd.data.filling import filled
from imgsvd.data.picture import Picture
from imgsvd.data.viewport import Span, Viewport
from imgsvd.decomposition.channels import mix
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.decomposition.stacks import StackDecomposition
from imgsvd.view.packing import Levels, stretch

# Each update adds a little rounding error; this many stay far below one level.
_UPDATES_BEFORE_RESTART = 500
_STRIP = 1 << 16


class Renderer:
    """Frames of one decomposition in one viewport. For one thread at a time."""

    def __init__(self, decomposition: Decomposition, viewport: Viewport) -> None:
        self.decomposition, self.viewport, self.frame = decomposition, viewport, 0
        self._factors = [
            decomposition.layout.resized(decomposition.picture, channel, viewport)
            for channel in decomposition.channels
        ]
        dtype = decomposition.channels[0].dtype
        self._sums = np.empty((len(self._factors), *self._factors[0].shape), dtype)
        self._kept: tuple[int, ...] | None = None
        self._updates = 0

    def pixels(self, rank: int, levels: Levels) -> Array:
        """The view as packed screen pixels."""
        self._move_to(rank)
        return self._factors[0].as_image(stretch(self._sums, levels, self.decomposition.axes.T))

    def planes(self, rank: int) -> Array:
        """The view as unrounded (channels, h, w)."""
        self._move_to(rank)
        planes = mix(self.decomposition.axes.T, self._sums)
        return np.stack([self._factors[0].as_image(plane) for plane in planes])

    def _move_to(self, rank: int) -> None:
        kept = self.decomposition.kept(rank)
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


class StackRenderer:
    """A frame at rank k is k weights times k maps, which are resized once."""

    def __init__(self, decomposition: StackDecomposition, viewport: Viewport) -> None:
        self.decomposition, self.viewport, self.frame = decomposition, viewport, 0
        self._mean = viewport.shrink(decomposition.mean)
        self._maps = np.empty((0, self._mean.size), np.float32)
        self._ready = 0

    def pixels(self, rank: int, levels: Levels) -> Array:
        return stretch(self.planes(rank), levels)

    def planes(self, rank: int) -> Array:
        left, right = self.decomposition.sides(rank)
        if rank > len(self._maps):
            room = np.empty(
                (min(2 * rank, self.decomposition.max_rank), self._mean.size), right.dtype
            )
            room[: self._ready], self._maps = self._maps[: self._ready], room
        for index in range(self._ready, rank):
            values = right[index].reshape(self.decomposition.picture.pixels.shape)
            self._maps[index], self._ready = self.viewport.shrink(values).ravel(), index + 1
        total = (left[:, self.frame] @ self._maps[:rank]).reshape(self._mean.shape)
        return np.asarray(total + self._mean.astype(total.dtype))


def renderer_for(decomposition: Decomposition, viewport: Viewport) -> Renderer | StackRenderer:
    if isinstance(decomposition, StackDecomposition):
        return StackRenderer(decomposition, viewport)
    return Renderer(decomposition, viewport)


def _add_product(total: Array, left: Array, right: Array) -> None:
    if len(left) == 1:
        # numpy multiplies a column by a row without BLAS, several times as slowly.
        left, right = np.concatenate([left, left]), np.concatenate([right, 0 * right])
    for rows in strips(len(total), max(_STRIP // total.shape[1], min(len(left), 256))):
        total[rows] += left[:, rows].T @ right


def pixel_errors(planes: Array, original: Array, picture: Picture) -> Array:
    """Each pixel's squared error, averaged over the channels. Overwrites `planes`."""
    round_like(planes, picture.pixels.dtype)
    planes -= original
    return np.asarray(np.einsum("cij,cij->ij", planes, planes) / len(planes))


def pooled_errors(
    decomposition: Decomposition, rank: int, viewport: Viewport, progress: Progress, frame: int = 0
) -> Array:
    """The mean squared error of the full-size pixels under each pixel of the view."""
    picture, down, across = (
        filled(decomposition.picture.frame(frame)),
        viewport.rows,
        viewport.columns,
    )
    columns = slice(across.start, min(across.stop, picture.width))
    narrow = Span(0, across.stop - across.start, across.size)

    whole = (
        decomposition.frame_at(rank, frame)
        if isinstance(decomposition, StackDecomposition)
        else None
    )

    def pooled(rows: slice) -> Array:
        progress(rows.start / picture.height)
        planes = (
            decomposition.planes(rank, rows, columns) if whole is None else whole[:, rows, columns]
        )
        original = as_planes(picture.pixels[rows, columns])
        return narrow.shrink(pixel_errors(planes, original, picture).T).T

    decomposition.prepare(rank, stage(progress, 0, 0))
    rows = slice(down.start, min(down.stop, picture.height))
    errors = np.concatenate(in_threads(pooled, decomposition.row_strips(rank, rows)))
    return Span(0, down.stop - down.start, down.size).shrink(errors)
