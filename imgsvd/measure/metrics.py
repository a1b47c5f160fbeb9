"""How close two pictures are. Missing values, and a picture's hidden pixels, do not count.

SSIM is written here because it measured faster than scikit-image's.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from imgsvd.base.arrays import Array, working_type
from imgsvd.base.parallel import CORES, in_threads, single_threaded_blas, strips
from imgsvd.data.filling import filled
from imgsvd.data.picture import Picture
from imgsvd.measure import blur

LUMA = np.array([0.299, 0.587, 0.114])
FRAMES_FOR_SSIM = 16
_WINDOW = 11
_SMALL_SIDE, _BATCH_PIXELS = 200, 30_000


def decibels(mean_squared_error: float | Array, peak: float) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(20 * np.log10(peak) - 10 * np.log10(mean_squared_error))


@dataclass(frozen=True)
class Errors:
    """Of the values that count."""

    squares: float
    """Their sum, in units of `peak`, since very large or very small floats have no squares."""
    count: int
    largest: float
    """In the data's own units."""
    peak: float

    @property
    def psnr(self) -> float:
        """Infinite only if no value differs."""
        squares = max(self.squares, sys.float_info.min) if self.largest else 0
        return float(decibels(squares / max(self.count, 1), 1))

    @staticmethod
    def of_all(parts: "Sequence[Errors]", peak: float) -> "Errors":
        squares = sum(part.squares * (part.peak / peak) ** 2 for part in parts)
        largest = max(part.largest for part in parts)
        return Errors(squares, sum(part.count for part in parts), largest, peak)


def errors_of(reference: Picture, values: Array) -> Errors:
    """`values` stands in for the reference's frames."""
    width, peak = reference.width * reference.channels, reference.peak
    first, second = values.reshape(-1, width), reference.frames.reshape(-1, width)
    counted = None if reference.counted is None else reference.counted.reshape(-1, width)

    def of_strip(rows: slice) -> Errors:
        errors = _distances(first[rows], second[rows])
        if counted is not None:
            errors[~counted[rows]] = 0
        largest = float(errors.max())
        unit = peak if first.dtype == np.float64 else 1
        with np.errstate(over="ignore"):
            scaled = errors / unit if unit != 1 else errors
            squares = float(np.vdot(scaled, scaled)) * (unit / peak) ** 2
        count = errors.size if counted is None else int(np.count_nonzero(counted[rows]))
        return Errors(squares, count, largest, peak)

    def of_part(part: slice) -> Errors:
        # Strips stay in the processor's cache, and float32 sums this short stay accurate.
        runs = strips(part.stop - part.start, (1 << 16) // width)
        rows = (slice(part.start + run.start, part.start + run.stop) for run in runs)
        return Errors.of_all(list(map(of_strip, rows)), peak)

    runs = strips(len(first), (1 << 20) // width)
    with single_threaded_blas():
        return Errors.of_all(in_threads(of_part, runs, CORES if len(runs) > 2 else 1), peak)


def psnr(reference: Picture, values: Array) -> float:
    """Over all channels, against `reference.peak`."""
    return errors_of(reference, values).psnr


def _distances(first: Array, second: Array) -> Array:
    if first.dtype.kind != "f" and first.dtype == second.dtype:
        # This is quicker than floats, which would also drop the last digits of 64 bits.
        apart = np.maximum(first, second)
        apart -= np.minimum(first, second)
        return apart.view(f"u{apart.itemsize}").astype(working_type(second))
    with np.errstate(invalid="ignore", over="ignore"):
        errors: Array = first.astype(working_type(second))
        errors -= second
    return np.abs(errors, out=errors)


def ssim(reference: Picture, values: Array, most_frames: int = FRAMES_FOR_SSIM) -> float:
    """Mean structural similarity of luma, in 11 x 11 Gaussian windows (Wang et al., 2004).

    Of a stack, evenly spaced frames stand for all.
    """
    reference = reference.changed() if reference.is_editable else reference
    frames, count = values.reshape(reference.frames.shape), reference.frame_count
    indices = np.linspace(0, count - 1, min(count, most_frames)).round().astype(int).tolist()
    is_small = max(reference.height, reference.width) <= _SMALL_SIDE
    if reference.is_stack and is_small and reference.counted is None:
        runs = strips(len(indices), _BATCH_PIXELS // (reference.height * reference.width))
        with single_threaded_blas():
            scores = [_ssim_of_small(reference, frames, indices[run]) for run in runs]
        return float(np.concatenate(scores).mean())
    return float(
        np.mean(in_threads(lambda at: _ssim(reference.shown_frame(at), frames[at]), indices))
    )


def _ssim_of_small(reference: Picture, frames: Array, indices: list[int]) -> Array:
    """Several frames at once, since each alone would cost more in calls than in arithmetic."""
    shape = (len(indices), reference.height, reference.width)
    first, second = (
        _luma(np.concatenate(each[indices]), reference).reshape(shape)
        for each in (reference.frames, frames)
    )
    maps = np.empty((4, *shape), np.float32)
    _fill_moments(first, second, maps)
    blurred = _blur_matrix(reference.height) @ maps @ _blur_matrix(reference.width).T
    return np.asarray(_from_moments(*blurred).mean(axis=(1, 2)))


@lru_cache(maxsize=8)
def _blur_matrix(length: int) -> Array:
    taps = _gaussian(min(_WINDOW, length))
    matrix = np.zeros((length - len(taps) + 1, length), np.float32)
    for index, row in enumerate(matrix):
        row[index : index + len(taps)] = taps
    return matrix


def _ssim(reference: Picture, pixels: Array) -> float:
    original, counted = reference.pixels, None
    if reference.holes is not None:
        original = filled(reference).pixels
        pixels = np.where(reference.holes[0], original, pixels)
    if reference.counted is not None:
        counted = np.asarray(np.atleast_3d(reference.counted[0]).any(axis=2))
    if reference.height > 20 * reference.width:  # Few long strips are quicker than many short ones.
        original, pixels = original.swapaxes(0, 1), pixels.swapaxes(0, 1)
        counted = None if counted is None else counted.T
    window = min(_WINDOW, len(pixels)), min(_WINDOW, pixels.shape[1])
    height, width = len(pixels) - window[0] + 1, pixels.shape[1] - window[1] + 1

    def strip_sums(rows: slice) -> tuple[float, int]:
        total, count = 0.0, 0
        for columns in strips(width, 2048 * max(1, blur.TILE // len(pixels))):
            area = np.s_[
                rows.start : rows.stop + window[0] - 1, columns.start : columns.stop + window[1] - 1
            ]
            first, second = (_luma(each[area], reference) for each in (original, pixels))
            if counted is None:
                similarity = _similarity(first, second, window)
            else:
                visible = counted[area]
                similarity = _similarity(first, np.where(visible, second, first), window)
                centres = visible[window[0] // 2 :, window[1] // 2 :]
                similarity = similarity[centres[: len(similarity), : similarity.shape[1]]]
            total, count = total + float(similarity.sum()), count + similarity.size
        return total, count

    total, count = np.sum(in_threads(strip_sums, strips(height, blur.TILE)), axis=0)
    return float(total / count) if count else 1.0


def _luma(pixels: Array, reference: Picture) -> Array:
    """Scaled to a range of 1 about zero, where float32 has the most digits for variances."""
    black, peak = reference.usual_range[0] if reference.is_deep else 0.0, reference.peak
    values = pixels.astype(working_type(pixels))
    if values.ndim == 3:
        values = values @ LUMA.astype(values.dtype)
    with np.errstate(over="ignore"):
        values -= black + peak / 2
        values /= peak
    return np.clip(values, -4, 4).astype(np.float32, copy=False)  # Far outliers would overflow.


def _similarity(first: Array, second: Array, window: tuple[int, int]) -> Array:
    width = first.shape[1] - window[1] + 1
    down, across = (_gaussian(length) for length in window)
    maps = blur.blank(4, len(first), width, across)
    _fill_moments(first, second, maps[..., : first.shape[1]])
    return _from_moments(*blur.blurred(maps, down, across))[:, :width]


def _fill_moments(first: Array, second: Array, maps: Array) -> None:
    """The pictures' sum and difference, and their squares. SSIM then takes four blurs, not five."""
    np.add(first, second, out=maps[0])
    np.subtract(first, second, out=maps[1])
    np.square(maps[:2], out=maps[2:])


def _from_moments(mean_sum: Array, mean_gap: Array, spread_sum: Array, spread_gap: Array) -> Array:
    """It works in place."""
    np.square(mean_gap, out=mean_gap)
    spread_gap -= mean_gap
    spread_sum -= np.square(mean_sum)
    spread_sum += 2 * 0.03**2
    mean_sum += 1
    np.square(mean_sum, out=mean_sum)
    mean_sum += 2 * 0.01**2
    similarity: Array = (mean_sum - mean_gap) * (spread_sum - spread_gap)
    similarity /= (mean_sum + mean_gap) * (spread_sum + spread_gap)
    return similarity


@cache
def _gaussian(window: int) -> blur.Taps:
    taps = np.exp(-0.5 * ((np.arange(window) - (window - 1) / 2) / 1.5) ** 2)
    return tuple((taps / taps.sum()).tolist())
