"""The decomposition of a stack across its frames."""

from dataclasses import dataclass, field

import numpy as np

from imgsvd.base import checks
from imgsvd.base.arrays import Array, as_planes, store_rounded
from imgsvd.base.lazy import lazy
from imgsvd.base.memory import require_memory
from imgsvd.base.parallel import in_threads, strips
from imgsvd.base.progress import Progress, unwatched
from imgsvd.data.filling import filled, restore_missing
from imgsvd.data.picture import Picture
from imgsvd.data.viewport import Viewport
from imgsvd.decomposition.factors import Factors
from imgsvd.decomposition.methods import METHODS
from imgsvd.decomposition.previews import Preview, StackPreview
from imgsvd.decomposition.protocol import Decomposition, check_magnitude
from imgsvd.decomposition.solvers import gram
from imgsvd.errors import ArgumentError


@dataclass(frozen=True, eq=False, repr=False)
class StackDecomposition(Decomposition):
    """Frame i is the sum over j of `weights[i, j] * maps[j]`, plus `mean`.

    The longer side of the factors would outweigh the stack, so it is made only on demand.
    """

    pieces: gram.Strips
    _made: list[Array] = field(default_factory=list)

    @property
    def channel_names(self) -> tuple[str, ...]:
        return ("Frames",)

    @property
    def nbytes(self) -> int:
        return super().nbytes + sum(made.nbytes for made in self._made)

    @property
    def mean(self) -> Array:
        """A frame: zeros unless the method subtracts the mean."""
        mean, shape = self.channels[0].mean, self.picture.pixels.shape
        return np.zeros(shape) if mean is None else mean.reshape(shape).copy()

    def maps(self, rank: int) -> Array:
        """The leading maps, as (rank, H, W) or (rank, H, W, 3). Each has a norm of 1."""
        rows, values = self.sides(self._index(rank) + 1)[1], self.channels[0].values[:rank, None]
        scale = (
            np.divide(1, values, where=values > 0, out=np.zeros_like(values))
            if self.pieces.is_wide
            else np.ones(1)
        )
        return np.asarray(rows * scale.astype(rows.dtype)).reshape(rank, *self.picture.pixels.shape)

    def weights(self, rank: int) -> Array:
        """How much of each map every frame holds, as (N, rank)."""
        factors, count = self.channels[0], self._index(rank) + 1
        if self.pieces.is_wide:
            return np.asarray(factors.left[:count].T * factors.values[:count])
        return self.sides(count)[0].T.copy()

    def sides(self, count: int, progress: Progress = unwatched) -> tuple[Array, Array]:
        """`left.T @ right` is the stack at this rank, less the mean. Any thread may call it."""
        factors, is_wide = self.channels[0], self.pieces.is_wide
        short = factors.left if is_wide else factors.right
        made = self._made[0] if self._made else np.empty((0, self.pieces.long), self._real)
        if len(made) < count:
            # A pass over the stack costs about the same for a few more.
            more = short[len(made) : max(count, min(2 * len(made), len(made) + 64), 16)]
            made = np.concatenate([made, self.pieces.projected(more, self._real, progress)])
            self._made[:] = [made]
        pair = short[:count].astype(self._real), made[:count]
        return pair if is_wide else (pair[1], pair[0])

    @lazy
    def _real(self) -> np.dtype[np.floating]:
        """float32 where its rounding is far below a level of the data."""
        picture = self.picture
        is_coarse = (
            picture.pixels.itemsize <= 2 and max(map(abs, picture.limits)) < 16 * picture.peak
        )
        return np.dtype(np.float32 if is_coarse else np.float64)

    def prepare(self, rank: int, progress: Progress = unwatched) -> None:
        self.sides(self._index(rank) + 1, progress)

    def number_ratio(self, rank: int) -> float:
        return super().number_ratio(rank) * len(self.picture.frames) * self.picture.channels

    def planes(self, rank: int, frame: int, rows: slice, columns: slice) -> Array:
        left, right = self.sides(rank)
        shape, mean = self.picture.pixels.shape, self.channels[0].mean
        values = np.tensordot(left[:, frame], right.reshape(rank, *shape)[:, rows, columns], 1)
        return as_planes(values if mean is None else values + mean.reshape(shape)[rows, columns])

    def across_frames(self, rank: int, row: int, column: int) -> Array:
        left, right = self.sides(rank)
        start = (row * self.picture.width + column) * self.picture.channels
        samples, mean = slice(start, start + self.picture.channels), self.channels[0].mean
        return np.asarray(left.T @ right[:, samples] + (0 if mean is None else mean[samples]))

    def preview(self, viewport: Viewport) -> Preview:
        return StackPreview(self, viewport)

    def entries(self, channel: int, rows: Array, columns: Array) -> Array:
        matrix = filled(self.picture).frames.reshape(self.picture.frame_count, -1)
        return np.asarray(matrix[np.ix_(rows, columns)], float)

    def unit_vectors(self, channel: int, count: int, places: Array, *, is_left: bool) -> Array:
        factors, is_wide = self.channels[0], self.pieces.is_wide
        short = factors.unit_left(slice(count)) if is_wide else factors.unit_right(slice(count))
        if is_left == is_wide:
            return short[:, places]
        # The longer side is not stored, and a few of its entries are quickly made.
        every = np.arange(self.pieces.short)
        rows, columns = (places, every) if is_left else (every, places)
        part = self.entries(0, rows, columns) - (
            0 if factors.mean is None else factors.mean[columns]
        )
        divisors = np.where(factors.values > 0, factors.values, np.inf)[:count, None]
        return np.asarray(short @ (part.T if is_left else part) / divisors)

    def scores(self, channel: int, index: int) -> Array:
        return np.asarray(self.weights(index + 1)[:, -1])

    def factor_arrays(self, rank: int) -> dict[str, Array]:
        values = self.singular_values[0, :rank]
        return {
            "weights": self.weights(rank),
            "maps": self.maps(rank),
            "s": values,
            "mean": self.mean,
        }

    def reconstruct(self, rank: int, progress: Progress = unwatched) -> Array:
        """The stack at this rank, with the shape and type of `picture.frames`."""
        frames, mean = self.picture.frames, self.channels[0].mean
        require_memory(frames.nbytes, "Rebuilding the stack")
        if self._index(rank) + 1 == self.pieces.short:
            return frames.copy()
        factors, is_wide = self.channels[0], self.pieces.is_wide
        basis = (factors.left if is_wide else factors.right)[:rank]
        result = np.empty((len(frames), frames[0].size), frames.dtype)

        def fill(run: slice) -> None:
            progress(run.start / self.pieces.long)
            piece = basis.T @ (basis @ self.pieces[run])
            area = np.s_[:, run] if is_wide else np.s_[run, :]
            piece = piece if is_wide else piece.T
            store_rounded(piece if mean is None else piece + mean[area[1]], result[area])

        in_threads(fill, self.pieces.runs)
        return restore_missing(self.picture, result.reshape(frames.shape))


def decompose_stack(
    picture: Picture, method: str, color: str | None, max_rank: int | None, progress: Progress
) -> StackDecomposition:
    if color not in (None, "rgb"):
        raise ArgumentError(
            f"color must be rgb for {method}, which takes a frame as one row, not {color!r}."
        )
    rank = METHODS[method].layout.full_rank(picture)
    rank = rank if max_rank is None else min(checks.whole_number("max_rank", max_rank), rank)
    check_magnitude(picture)
    matrix, mean = filled(picture).frames.reshape(len(picture.frames), -1), None
    if METHODS[method].is_centred:
        runs = strips(matrix.shape[1], 1 << 14)
        mean = np.concatenate(
            in_threads(lambda run: matrix[:, run].mean(axis=0, dtype=float), runs)
        )
    pieces = gram.Strips(matrix, mean)
    values, basis = gram.solve(pieces, progress)
    factors = Factors(values, basis, np.empty((0, pieces.long)), "right", mean)
    factors = (factors if pieces.is_wide else factors.transposed()).truncated(rank)
    return StackDecomposition(picture, method, "rgb", np.eye(1), (factors,), rank, pieces)
