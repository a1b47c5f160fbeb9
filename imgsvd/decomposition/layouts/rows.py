"""A channel as one matrix, whose rows are the picture's."""

from dataclasses import replace

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_threads, side_by_side, strips
from imgsvd.base.progress import Progress
from imgsvd.data.picture import Picture
from imgsvd.data.viewport import Viewport
from imgsvd.decomposition.channels import channel_matrix
from imgsvd.decomposition.factors import Factors
from imgsvd.decomposition.layouts import Area
from imgsvd.decomposition.solvers import routes as solvers


class ResizedRows:
    """Components are resized a batch at a time, as they are needed."""

    def __init__(self, channel: Factors, viewport: Viewport) -> None:
        self._channel, self._viewport, self._ready = channel, viewport, 0
        count, dtype = len(channel.values), channel.dtype
        self.shape = viewport.rows.size, viewport.columns.size
        self._left, self._right = (np.empty((count, size), dtype) for size in self.shape)
        mean = channel.mean
        self.mean = (
            np.zeros((), dtype) if mean is None else viewport.columns.shrink(mean[:, None]).T
        )

    def sides(self, components: slice) -> tuple[Array, Array]:
        if components.stop > self._ready:
            # Working ahead must not set off the computing of further vectors.
            ahead = min(components.stop + 64, self._channel.ready)
            batch = slice(self._ready, max(components.stop, ahead))
            left, right = self._channel.sides(batch)
            self._left[batch] = self._viewport.rows.shrink(left.T).T
            self._right[batch] = self._viewport.columns.shrink(right.T).T
            self._ready = batch.stop
        return self._left[components], self._right[components]

    def as_image(self, product: Array) -> Array:
        return product


class Rows:
    samples, patch_side = "rows", 1

    def full_rank(self, picture: Picture) -> int:
        return min(picture.height, picture.width)

    def working_numbers(self, picture: Picture, count: int) -> int:
        short, factors = self.full_rank(picture), count * (picture.height + picture.width)
        workspace = picture.height * picture.width + 3 * min(short, 6 * count) * short
        at_once = picture.channels * factors // 2 + channels_at_once(picture, count) * workspace
        # A whole decomposition keeps each channel, and half a square, until its last vector.
        held = picture.channels * (factors + picture.height * picture.width + short**2 // 2)
        return max(at_once, held) if count == short else at_once

    def solve(
        self, picture: Picture, axes: Array, count: int, centre: bool, rough: bool, tell: Progress
    ) -> list[Factors]:
        def load(channel: int) -> tuple[Array, Array | None]:
            matrix, mean = channel_matrix(picture.pixels, axes, channel), None
            if centre:
                mean = matrix.mean(axis=0, dtype=np.float64).astype(matrix.dtype)
                matrix -= mean
            return matrix, mean

        def solve(group: slice, report: Progress) -> list[Factors]:
            channels = range(group.start, group.stop)
            matrices, means = zip(*in_threads(load, channels, len(channels)), strict=True)
            solved = solvers.solve(list(matrices), count, report, rough=rough)
            return [replace(each, mean=mean) for each, mean in zip(solved, means, strict=True)]

        groups = strips(picture.channels, channels_at_once(picture, count))
        return [each for solved in side_by_side(solve, groups, tell, 1) for each in solved]

    def product(
        self, picture: Picture, channel: Factors, count: int, area: tuple[slice, slice], out: Array
    ) -> None:
        rows, columns = area
        left, right = channel.sides(slice(count))
        np.matmul(left[:, rows].T, right[:, columns], out=out)
        if channel.mean is not None:
            out += channel.mean[columns]

    def resized(self, picture: Picture, channel: Factors, view: Viewport) -> ResizedRows:
        return ResizedRows(channel, view)

    def places(self, picture: Picture, rows: Array, columns: Array) -> tuple[Array, Array]:
        return rows[:, None], columns

    def sample(self, picture: Picture, index: int) -> tuple[str, Area]:
        return f"row {index}", (0, index, picture.width, 1)


def channels_at_once(picture: Picture, count: int) -> int:
    """Large float64 channels take turns to save memory, unless all are kept in any case."""
    is_large = picture.is_deep and picture.height * picture.width > 3_000_000
    return 1 if is_large and count < min(picture.height, picture.width) else picture.channels


LAYOUT = Rows()
