"""A channel as one matrix, whose rows are the picture's."""

from dataclasses import replace

import numpy as np

from imgsvd.core import solvers
from imgsvd.core.color import channel_matrix
from imgsvd.core.factors import Factors
from imgsvd.core.layouts import Area
from imgsvd.core.parallel import CORES, in_threads
from imgsvd.core.view.viewport import Viewport
from imgsvd.picture import Array, Picture
from imgsvd.progress import Progress


class ResizedRows:
    """Components are resized a batch at a time, as they are needed."""

    def __init__(self, channel: Factors, viewport: Viewport) -> None:
        self._channel, self._viewport, self._ready = channel, viewport, 0
        count, dtype = len(channel.values), channel.left.dtype
        self.shape = viewport.rows.size, viewport.columns.size
        self._left, self._right = (np.empty((count, size), dtype) for size in self.shape)
        mean = channel.mean
        self.mean = (
            np.zeros((), dtype) if mean is None else viewport.columns.shrink(mean[:, None]).T
        )

    def sides(self, components: slice) -> tuple[Array, Array]:
        if components.stop > self._ready:
            batch = slice(self._ready, components.stop + 64)
            self._left[batch] = self._viewport.rows.shrink(self._channel.left[batch].T).T
            self._right[batch] = self._viewport.columns.shrink(self._channel.right[batch].T).T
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
        return picture.channels * factors // 2 + _channels_at_once(picture) * workspace

    def solve(
        self, picture: Picture, axes: Array, count: int, centre: bool, rough: bool, tell: Progress
    ) -> list[Factors]:
        done = [0.0] * picture.channels

        def solve(channel: int) -> Factors:
            def report(share: float) -> None:
                done[channel] = share
                tell(sum(done) / len(done))

            report(0)
            matrix, mean = channel_matrix(picture.pixels, axes, channel), None
            if centre:
                mean = matrix.mean(axis=0, dtype=np.float64).astype(matrix.dtype)
                matrix -= mean
            factors = solvers.solve(matrix, count, report, rough=rough)
            report(1)
            return replace(factors, mean=mean)

        return in_threads(solve, range(picture.channels), _channels_at_once(picture))

    def product(
        self, picture: Picture, channel: Factors, count: int, area: tuple[slice, slice], out: Array
    ) -> None:
        rows, columns = area
        np.matmul(channel.left[:count, rows].T, channel.right[:count, columns], out=out)
        if channel.mean is not None:
            out += channel.mean[columns]

    def resized(self, picture: Picture, channel: Factors, view: Viewport) -> ResizedRows:
        return ResizedRows(channel, view)

    def sample(self, picture: Picture, index: int) -> tuple[str, Area]:
        return f"row {index}", (0, index, picture.width, 1)


def _channels_at_once(picture: Picture) -> int:
    """A thread a channel beats BLAS's own threads, unless cores abound or memory is the limit."""
    is_large = picture.height * picture.width > 3_000_000
    return 1 if is_large and (picture.is_deep or CORES >= 6) else picture.channels


LAYOUT = Rows()
