"""The picture at any rank, at the size of the view, for a cost that the image's size does not set.

Resizing is linear and separable, so the factors are resized instead of their product. The last
sum is kept, and a new rank only adds or subtracts the components that changed.
"""

import numpy as np

from imgsvd.core import patches
from imgsvd.core.color import mix
from imgsvd.core.decomposition import Decomposition
from imgsvd.core.factors import Factors
from imgsvd.core.packing import Levels, stretch
from imgsvd.core.parallel import in_threads, strips
from imgsvd.core.viewport import Span, Viewport
from imgsvd.picture import Array, Picture, as_planes, round_like
from imgsvd.progress import Progress

# Each update adds a little rounding error; this many stay far below one level.
_UPDATES_BEFORE_RESTART = 500
_STRIP = 1 << 16


class _LineFactors:
    """A channel's factors resized to the view, a batch of components at a time as needed."""

    def __init__(self, channel: Factors, viewport: Viewport) -> None:
        self._channel, self._viewport, self._ready = channel, viewport, 0
        count, dtype = len(channel.values), channel.left.dtype
        self.shape = viewport.rows.size, viewport.columns.size
        self._left, self._right = (np.empty((count, size), dtype) for size in self.shape)
        mean = channel.mean
        self.mean = 0 if mean is None else viewport.columns.shrink(mean[:, None]).T

    def sides(self, components: slice) -> tuple[Array, Array]:
        if components.stop > self._ready:
            batch = slice(self._ready, components.stop + 64)
            self._left[batch] = self._viewport.rows.shrink(self._channel.left[batch].T).T
            self._right[batch] = self._viewport.columns.shrink(self._channel.right[batch].T).T
            self._ready = batch.stop
        return self._left[components], self._right[components]


class _PatchFactors:
    """The scores of the patches in view, and the basis resized to the size they are shown at."""

    def __init__(self, scores: Array, channel: Factors, viewport: Viewport) -> None:
        assert channel.mean is not None
        self._scores = scores
        side = viewport.rows.size // scores.shape[1]
        span = Span(0, patches.SIDE, side, viewport.rows.sampled)
        weights = span.shrink(np.eye(patches.SIDE, dtype=scores.dtype))
        resize = np.kron(weights, weights).T
        self._basis, self.mean = channel.right @ resize, channel.mean @ resize
        self.shape = scores.shape[1] * scores.shape[2], side * side

    def sides(self, components: slice) -> tuple[Array, Array]:
        return self._scores[components].reshape(-1, self.shape[0]), self._basis[components]


class Renderer:
    """Frames of one decomposition in one viewport. For one thread at a time."""

    def __init__(self, decomposition: Decomposition, viewport: Viewport) -> None:
        self.decomposition, self.viewport = decomposition, viewport
        self._factors = [self._resized(channel) for channel in decomposition.channels]
        dtype = decomposition.channels[0].left.dtype
        self._sums = np.empty((len(self._factors), *self._factors[0].shape), dtype)
        self._kept: tuple[int, ...] | None = None
        self._updates = 0

    def _resized(self, channel: Factors) -> _LineFactors | _PatchFactors:
        if self.decomposition.method != "patch":
            return _LineFactors(channel, self.viewport)
        rows, columns = self.viewport.rows.pixels, self.viewport.columns.pixels
        scores = self.decomposition.scores_within(channel, rows, columns)
        return _PatchFactors(scores, channel, self.viewport)

    def pixels(self, rank: int, levels: Levels) -> Array:
        """The view as packed screen pixels."""
        self._move_to(rank)
        return self._arranged(stretch(self._sums, levels, self.decomposition.axes.T))

    def planes(self, rank: int) -> Array:
        """The view as unrounded (channels, h, w)."""
        self._move_to(rank)
        planes = mix(self.decomposition.axes.T, self._sums)
        return np.stack([self._arranged(plane) for plane in planes])

    def _arranged(self, values: Array) -> Array:
        if self.decomposition.method != "patch":
            return values
        span = self.viewport.columns
        return patches.assemble(values, (span.stop - span.start) // patches.SIDE)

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
    decomposition: Decomposition, rank: int, viewport: Viewport, progress: Progress
) -> Array:
    """The mean squared error of the full-size pixels under each pixel of the view."""
    picture, down, across = decomposition.picture, viewport.rows, viewport.columns
    columns = slice(across.start, min(across.stop, picture.width))
    narrow = Span(0, across.stop - across.start, across.size)

    def pooled(rows: slice) -> Array:
        progress(rows.start / picture.height)
        planes = decomposition.planes(rank, rows, columns)
        original = as_planes(picture.pixels[rows, columns])
        return narrow.shrink(pixel_errors(planes, original, picture).T).T

    rows = slice(down.start, min(down.stop, picture.height))
    errors = np.concatenate(in_threads(pooled, decomposition.row_strips(rank, rows)))
    return Span(0, down.stop - down.start, down.size).shrink(errors)
