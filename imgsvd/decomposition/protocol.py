"""What every decomposition offers, and all that follows from its singular values alone."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from imgsvd.base import checks
from imgsvd.base.arrays import Array, as_planes, store_rounded
from imgsvd.base.lazy import lazy
from imgsvd.base.parallel import in_threads, strips
from imgsvd.base.progress import Progress, stage, unwatched
from imgsvd.data.filling import restore_missing
from imgsvd.data.picture import Picture
from imgsvd.data.viewport import Viewport
from imgsvd.decomposition.factors import Factors
from imgsvd.decomposition.layouts import Layout
from imgsvd.decomposition.methods import METHODS
from imgsvd.decomposition.noise import noise_threshold
from imgsvd.decomposition.pending import compute
from imgsvd.decomposition.previews import Preview
from imgsvd.errors import ArgumentError, TargetError
from imgsvd.measure.metrics import decibels


@dataclass(frozen=True, eq=False, repr=False)
class Decomposition(ABC):
    """Made by `imgsvd.decompose`, of a still picture or of a stack.

    A `rank` is a whole number from 1 to `max_rank`; any other raises `ArgumentError`.
    """

    picture: Picture
    method: str
    color: str
    axes: Array
    channels: tuple[Factors, ...]
    max_rank: int

    def __repr__(self) -> str:
        size = f"{self.picture.width} x {self.picture.height}"
        return f"<Decomposition {self.method}, {self.color}, of {size} to rank {self.max_rank}>"

    @property
    def layout(self) -> Layout:
        return METHODS[self.method].layout

    @property
    def complete(self) -> bool:
        """False if `max_rank` cut the decomposition short."""
        return self.max_rank == self.layout.full_rank(self.picture)

    @lazy
    def singular_values(self) -> Array:
        """(channels, n), descending in each channel."""
        values = np.stack([channel.values for channel in self.channels])
        values.flags.writeable = False
        return values

    @property
    def channel_names(self) -> tuple[str, ...]:
        if len(self.channels) == 1:
            return ("Grey",)
        return ("Red", "Green", "Blue") if self.color == "rgb" else ("Axis 1", "Axis 2", "Axis 3")

    @property
    def nbytes(self) -> int:
        return sum(channel.nbytes for channel in self.channels)

    @property
    def ready_rank(self) -> int:
        """The largest rank whose vectors are at hand. A higher one computes them, and so waits."""
        count, length = self.singular_values.shape
        ready = np.array([channel.ready for channel in self.channels])
        is_missing = self._order % length >= ready[self._order // length]
        rank = int(is_missing.argmax()) // count if is_missing.any() else self.max_rank
        return min(rank, self.max_rank)

    def prepare(self, rank: int, progress: Progress = unwatched) -> None:
        """Compute the vectors up to this rank now. `ready_rank` grows meanwhile."""
        pairs = zip(self.channels, self.kept(rank), strict=True)
        blocks = [block for channel, count in pairs for block in channel.pending.missing(0, count)]
        compute(blocks, progress)

    @lazy
    def _order(self) -> Array:
        """Flat indices into `singular_values`, in the order that a growing rank takes them."""
        values = self.singular_values
        if self.color == "principal":
            return np.argsort(-values.ravel(), kind="stable")
        return np.arange(values.size).reshape(values.shape).T.ravel()

    @lazy
    def _sum_shares(self) -> Array:
        return _kept_shares(self._beyond_each_rank(1))

    def _beyond_each_rank(self, power: int) -> Array:
        """The sum of σ ** power that ranks 0, 1, ... discard, added up from the small end."""
        terms = np.append(self.singular_values.ravel()[self._order] ** power, 0)
        return np.cumsum(terms[::-1])[::-1][:: len(self.channels)][: self.max_rank + 1]

    @lazy
    def _discarded(self) -> Array:
        return self._beyond_each_rank(2) + sum(channel.remainder for channel in self.channels)

    @lazy
    def energies(self) -> Array:
        """`energy` at every rank from 1."""
        return _kept_shares(self._discarded)

    @lazy
    def _psnrs(self) -> Array:
        return decibels(self._mean_squared_errors, self.picture.peak)

    @lazy
    def _mean_squared_errors(self) -> Array:
        rows, columns = self.channels[0].shape
        # Hidden pixels are filled smoothly, so nearly all the error lies in the visible ones.
        counted = self.picture.counted
        visible = 1 if counted is None else max(1, int(np.count_nonzero(counted))) / counted.size
        return self._discarded[1:] / (rows * columns * len(self.channels) * visible)

    def _index(self, rank: int) -> int:
        return checks.whole_number("rank", rank, 1, self.max_rank) - 1

    def kept(self, rank: int) -> tuple[int, ...]:
        """How many components of each channel this rank keeps."""
        count, length = self.singular_values.shape
        taken = self._order[: (self._index(rank) + 1) * count]
        return tuple(np.bincount(taken // length, minlength=count).tolist())

    def energy(self, rank: int) -> float:
        """The kept share of the sum of squared singular values."""
        return float(self.energies[self._index(rank)])

    def sum_share(self, rank: int) -> float:
        """The kept share of the plain sum of singular values. ArgumentError unless complete."""
        self.require_complete("The sum of singular values")
        return float(self._sum_shares[self._index(rank)])

    def psnr(self, rank: int) -> float:
        """The PSNR in dB, from the discarded singular values: before rounding and clipping."""
        return float(self._psnrs[self._index(rank)])

    def rms_error(self, rank: int) -> float:
        return float(np.sqrt(self._mean_squared_errors[self._index(rank)]))

    def number_ratio(self, rank: int) -> float:
        """Pixel values over the numbers in the kept factors. It is not a ratio of file sizes."""
        first = self.channels[0]
        checks.whole_number("rank", rank)
        stored = rank * (sum(first.shape) + 1) + (0 if first.mean is None else first.mean.size)
        return self.picture.height * self.picture.width / stored

    def reaching(self, energy: float | None = None, psnr: float | None = None) -> int | None:
        """Like `rank_for`, but None if it lies beyond the ranks computed."""
        if (energy is None) == (psnr is None):
            raise ArgumentError("Give either energy or psnr.")
        if energy is not None:
            checks.energy_share(energy)
            reached = self.energies >= energy
        else:
            checks.decibels(psnr)
            reached = self._psnrs >= psnr
        return int(reached.argmax()) + 1 if reached.any() else None

    def rank_for(self, *, energy: float | None = None, psnr: float | None = None) -> int:
        """The smallest rank that reaches `energy`, a share up to 1, or `psnr`, in dB.

        Raises:
            ArgumentError: both or neither are given, or one is out of range.
            TargetError: no rank up to `max_rank` reaches it.
        """
        rank = self.reaching(energy, psnr)
        if rank is None:
            raise TargetError(
                f"The {self.max_rank} ranks computed reach an energy of {self.energies[-1]:.6f} "
                f"and {self._psnrs[-1]:.2f} dB. Decompose with a larger max_rank, or with none."
            )
        return rank

    @lazy
    def noise_thresholds(self) -> tuple[float, ...]:
        self.require_complete("The noise level")
        return tuple(noise_threshold(each.values, each.shape) for each in self.channels)

    def noise_rank(self) -> int:
        """The smallest rank that keeps all above the noise. ArgumentError unless complete."""
        is_signal = self.singular_values > np.array(self.noise_thresholds)[:, None]
        last = np.flatnonzero(is_signal.ravel()[self._order]).max(initial=0)
        return int(last) // len(self.channels) + 1

    def require_complete(self, subject: str) -> None:
        if not self.complete:
            raise ArgumentError(
                f"{subject} needs the whole spectrum, and only {self.max_rank} ranks were "
                "computed. Decompose without max_rank."
            )

    @abstractmethod
    def reconstruct(self, rank: int, progress: Progress = unwatched) -> Array:
        """The picture at this rank, with the shape and type of its pixels or its frames."""

    @abstractmethod
    def planes(self, rank: int, frame: int, rows: slice, columns: slice) -> Array:
        """Part of a frame as unrounded (channels, h, w)."""

    @abstractmethod
    def preview(self, viewport: Viewport) -> Preview: ...

    @abstractmethod
    def entries(self, channel: int, rows: Array, columns: Array) -> Array:
        """The matrix that was decomposed, with its mean, at these rows and columns."""

    @abstractmethod
    def unit_vectors(self, channel: int, count: int, places: Array, *, is_left: bool) -> Array:
        """The leading u or v as rows, at these places."""

    @abstractmethod
    def factor_arrays(self, rank: int) -> dict[str, Array]:
        """The factors at this rank, by the names that an .npz gives them."""

    def scores(self, channel: int, index: int) -> Array:
        """How much of one component each row of the matrix holds."""
        factors = self.channels[channel]
        return np.asarray(factors.unit_left(slice(index, index + 1))[0] * factors.values[index])

    def across_frames(self, rank: int, row: int, column: int) -> Array:
        """One pixel in every frame that is decomposed, as unrounded (frames, channels)."""
        pixel = slice(row, row + 1), slice(column, column + 1)
        frames = range(self.picture.frame_count)
        return np.stack([self.planes(rank, frame, *pixel).ravel() for frame in frames])

    def row_strips(self, rank: int, rows: slice) -> list[slice]:
        """Runs of rows that fit the cache, yet are tall enough for a product of this rank."""
        step = max((1 << 17) // self.picture.width, min(rank, 256) // 2)
        side = self.layout.patch_side
        runs = strips(rows.stop - rows.start, -(-max(step, 1) // side) * side)
        return [slice(rows.start + run.start, rows.start + run.stop) for run in runs]

    def frame_pixels(self, rank: int, frame: int, progress: Progress = unwatched) -> Array:
        """One frame at this rank, in the picture's type. A still picture has only one."""
        picture = self.picture.shown_frame(frame)
        if self._index(rank) + 1 == self.layout.full_rank(self.picture):
            # Nothing is discarded, and a product would only add rounding to floats.
            return picture.pixels.copy()
        share = 0.0 if rank <= self.ready_rank else 0.7
        self.prepare(rank, stage(progress, 0, share))
        pixels, progress = np.empty_like(picture.pixels), stage(progress, share, 1)

        def fill(rows: slice) -> None:
            progress(rows.start / picture.height)
            planes = self.planes(rank, frame, rows, slice(0, picture.width))
            for plane, out in zip(planes, as_planes(pixels[rows]), strict=True):
                store_rounded(plane, out)

        in_threads(fill, self.row_strips(rank, slice(0, picture.height)))
        return restore_missing(picture, pixels)


def _kept_shares(discarded: Array) -> Array:
    return np.asarray(1 - discarded[1:] / (discarded[0] or 1))


def check_magnitude(picture: Picture) -> None:
    if picture.pixels.itemsize > 2:
        largest = float(np.abs(picture.limits).max())
        most = 1e100 if picture.pixels.dtype.kind == "f" else 2**53
        if not (largest == 0 or 1e-100 <= largest <= most):
            raise ArgumentError(
                f"Values that reach {largest:.0e} are beyond float64 arithmetic. Rescale them."
            )
