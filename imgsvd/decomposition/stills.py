"""Decompositions of each channel of a picture: of one frame, or of every frame alike."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from imgsvd.base import checks
from imgsvd.base.arrays import Array, working_type
from imgsvd.base.lazy import lazy
from imgsvd.base.memory import require_memory
from imgsvd.base.parallel import CORES, in_threads, side_by_side, strips
from imgsvd.base.progress import Progress, stage, unwatched
from imgsvd.data.filling import filled
from imgsvd.data.picture import Picture
from imgsvd.data.viewport import Viewport
from imgsvd.decomposition.channels import mix, principal_axes
from imgsvd.decomposition.layouts import PlaneLayout
from imgsvd.decomposition.methods import COLORS, METHODS
from imgsvd.decomposition.previews import Preview, StillPreview
from imgsvd.decomposition.protocol import Decomposition, check_magnitude

_READY_AT_ONCE = 200


@dataclass(frozen=True, eq=False, repr=False)
class StillDecomposition(Decomposition):
    """Channel c holds `pixels @ axes[c]`."""

    @property
    def layout(self) -> PlaneLayout:
        return plane_layout(self.method)

    def planes(self, rank: int, frame: int, rows: slice, columns: slice) -> Array:
        # A product begins on a patch.
        side = self.layout.patch_side
        above, before = rows.start % side, columns.start % side
        area = slice(rows.start - above, rows.stop), slice(columns.start - before, columns.stop)
        shape = (len(self.channels), *(run.stop - run.start for run in area))
        planes = np.empty(shape, self.channels[0].dtype)
        for plane, channel, count in zip(planes, self.channels, self.kept(rank), strict=True):
            self.layout.product(self.picture, channel, count, area, plane)
        return mix(self.axes.T, planes)[:, above:, before:]

    def reconstruct(self, rank: int, progress: Progress = unwatched) -> Array:
        return self.frame_pixels(rank, 0, progress)

    def preview(self, viewport: Viewport) -> Preview:
        return StillPreview(self, viewport)

    def entries(self, channel: int, rows: Array, columns: Array) -> Array:
        pixels = np.atleast_3d(filled(self.picture).pixels)
        return np.asarray(
            pixels[self.layout.places(self.picture, rows, columns)] @ self.axes[channel]
        )

    def unit_vectors(self, channel: int, count: int, places: Array, *, is_left: bool) -> Array:
        factors = self.channels[channel]
        unit = factors.unit_left if is_left else factors.unit_right
        vectors = np.empty((count, len(places)), factors.dtype)
        for run in strips(count, (1 << 20) // max(factors.shape)):
            vectors[run] = unit(run)[:, places]
        return vectors

    def factor_arrays(self, rank: int) -> dict[str, Array]:
        return self.padded_factors(rank, max(self.kept(rank)))

    def padded_factors(self, rank: int, most: int) -> dict[str, Array]:
        """Every array has the channels first. A channel that keeps fewer than `most` has zeros."""
        channels = self.channels
        (rows, columns), dtype = channels[0].shape, channels[0].dtype
        u = np.zeros((len(channels), rows, most), dtype)
        s = np.zeros((len(channels), most), dtype)
        vt = np.zeros((len(channels), most, columns), dtype)
        mean = np.zeros((len(channels), 1, columns), dtype)
        for index, (channel, count) in enumerate(zip(channels, self.kept(rank), strict=True)):
            u[index, :, :count] = channel.unit_left(slice(count)).T
            s[index, :count] = channel.values[:count]
            vt[index, :count] = channel.unit_right(slice(count))
            if channel.mean is not None:
                mean[index] = channel.mean
        return {"u": u, "s": s, "vt": vt, "mean": mean, "axes": self.axes}


@dataclass(frozen=True, eq=False, repr=False)
class EachFrame(StillDecomposition):
    """One rank for all the frames, each by its own factors. Energy and PSNR are of all together."""

    parts: tuple[StillDecomposition, ...]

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

    def planes(self, rank: int, frame: int, rows: slice, columns: slice) -> Array:
        return self.parts[frame].planes(rank, 0, rows, columns)

    def factor_arrays(self, rank: int) -> dict[str, Array]:
        most = max(max(part.kept(rank)) for part in self.parts)
        each = [part.padded_factors(rank, most) for part in self.parts]
        return {name: np.stack([arrays[name] for arrays in each]) for name in each[0]}


def plane_layout(method: str) -> PlaneLayout:
    return cast(PlaneLayout, METHODS[method].layout)


def decompose_picture(
    picture: Picture,
    method: str = "svd",
    color: str | None = None,
    max_rank: int | None = None,
    progress: Progress = unwatched,
    *,
    rough: bool = False,
) -> StillDecomposition:
    """Decompose every channel at full resolution. `rough` trades 0.2 dB for a quick preview."""
    checks.one_of("method", method, METHODS)
    color = METHODS[method].default_color if color is None else color
    checks.one_of("color", color, COLORS)
    layout, picture = plane_layout(method), picture.shown_frame(0)
    full = layout.full_rank(picture)
    rank = full if max_rank is None else min(checks.whole_number("max_rank", max_rank), full)
    # With principal colours, one channel may hold all the components that a rank keeps.
    count = min(rank * picture.channels, full) if color == "principal" else rank
    check_magnitude(picture)
    require_memory(
        layout.working_numbers(picture, count) * working_type(picture.pixels).itemsize,
        f"Decomposing {picture.width} x {picture.height} pixels",
    )

    whole = filled(picture)
    axes = principal_axes(whole.pixels) if color == "principal" else np.eye(picture.channels)
    channels = layout.solve(whole, axes, count, METHODS[method].is_centred, rough, progress)
    result = StillDecomposition(picture, method, color, axes, tuple(channels), rank)
    result.prepare(min(rank, _READY_AT_ONCE), stage(progress, 1, 1))
    return result


def decompose_each_frame(
    picture: Picture, method: str, color: str | None, max_rank: int | None, progress: Progress
) -> EachFrame:
    count = picture.frame_count
    require_memory(14 * picture.frames.size, f"Decomposing {count:,} frames")

    def solve(index: int) -> StillDecomposition:
        frame = picture.shown_frame(index)
        return decompose_picture(frame, method, color, max_rank, lambda _: progress(index / count))

    parts = tuple(in_threads(solve, range(count)))
    first = parts[0]
    return EachFrame(
        picture, method, first.color, first.axes, first.channels, first.max_rank, parts
    )
