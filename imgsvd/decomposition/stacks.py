"""Decompositions of a whole stack: across its frames, or of each frame alike."""

from dataclasses import dataclass, field

import numpy as np

from imgsvd.base import checks
from imgsvd.base.arrays import Array, as_planes, store_rounded
from imgsvd.base.lazy import lazy
from imgsvd.base.memory import require_memory
from imgsvd.base.parallel import CORES, in_threads, side_by_side, strips
from imgsvd.base.progress import Progress, unwatched
from imgsvd.data.filling import filled, restore_missing
from imgsvd.data.picture import Picture
from imgsvd.decomposition.factors import Factors
from imgsvd.decomposition.methods import METHODS
from imgsvd.decomposition.protocol import Decomposition, check_magnitude, decompose_picture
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

    def number_ratio(self, rank: int) -> float:
        return super().number_ratio(rank) * len(self.picture.frames) * self.picture.channels

    def frame_at(self, rank: int, index: int) -> Array:
        """One frame as unrounded (channels, H, W)."""
        left, right = self.sides(rank)
        return as_planes((left[:, index] @ right).reshape(self.picture.pixels.shape) + self.mean)

    def curve(self, rank: int, row: int, column: int) -> Array:
        """One pixel across the frames, as unrounded (N, channels)."""
        (left, right), channels = self.sides(rank), self.picture.channels
        at = slice(start := (row * self.picture.width + column) * channels, start + channels)
        mean = self.channels[0].mean
        return np.asarray(left.T @ right[:, at] + (0 if mean is None else mean[at]))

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


@dataclass(frozen=True, eq=False, repr=False)
class EachFrame(Decomposition):
    """One rank for all the frames, each by its own factors. Energy and PSNR are of all together."""

    parts: tuple[Decomposition, ...]

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in self.parts)

    @property
    def ready_rank(self) -> int:
        return min(part.ready_rank for part in self.parts)

    def prepare(self, rank: int, progress: Progress = unwatched) -> None:
        side_by_side(lambda part, tell: part.prepare(rank, tell), list(self.parts), progress, CORES)

    def _beyond_each_rank(self, power: int) -> Array:
        return np.asarray(sum(part._beyond_each_rank(power) for part in self.parts))

    @lazy
    def _discarded(self) -> Array:
        return np.asarray(sum(part._discarded for part in self.parts))

    @lazy
    def _mean_squared_errors(self) -> Array:
        return np.asarray(np.mean([part._mean_squared_errors for part in self.parts], axis=0))

    def reconstruct(self, rank: int, progress: Progress = unwatched) -> Array:
        return np.stack(
            in_threads(lambda part: part.reconstruct(rank, lambda _: progress(0)), self.parts)
        )


def frame_pixels(decomposition: Decomposition, rank: int, frame: int, progress: Progress) -> Array:
    """One frame at this rank. A decomposition of a single picture has only that."""
    if not isinstance(decomposition, StackDecomposition):
        return decomposition.reconstruct(rank, progress)
    pixels = np.empty_like(decomposition.picture.pixels)
    store_rounded(decomposition.frame_at(rank, frame), as_planes(pixels))
    return restore_missing(decomposition.picture.frame(frame), pixels)


def decompose_any(
    picture: Picture,
    method: str,
    color: str | None = None,
    max_rank: int | None = None,
    progress: Progress = unwatched,
    *,
    every_frame: bool = False,
) -> Decomposition:
    """A method of single pictures takes the first frame, or `every_frame` alike."""
    checks.one_of("method", method, METHODS)
    if METHODS[method].spans_frames:
        return _across_frames(picture, method, color, max_rank, progress)
    if not (every_frame and picture.stack):
        return decompose_picture(picture, method, color, max_rank, progress)
    count = len(picture.frames)
    require_memory(14 * picture.frames.size, f"Decomposing {count:,} frames")

    def solve(index: int) -> Decomposition:
        return decompose_picture(
            picture.frame(index), method, color, max_rank, lambda _: progress(index / count)
        )

    first, *_ = parts = tuple(in_threads(solve, range(count)))
    return EachFrame(
        picture, method, first.color, first.axes, first.channels, first.max_rank, parts
    )


def _across_frames(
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
