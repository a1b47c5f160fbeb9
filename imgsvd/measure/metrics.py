"""How close two pictures are. Missing values, and a picture's hidden pixels, do not count.

SSIM is written here because it measured faster than scikit-image's.
"""

from functools import cache
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array, working_type
from imgsvd.base.parallel import in_threads, strips
from imgsvd.data.filling import filled
from imgsvd.data.picture import Picture
from imgsvd.measure import blur

LUMA = np.array([0.299, 0.587, 0.114])
_WINDOW = 11


def decibels(mean_squared_error: float | Array, peak: float) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(20 * np.log10(peak) - 10 * np.log10(mean_squared_error))


def psnr(reference: Picture, pixels: Array) -> float:
    """Over all channels, against `reference.peak`; infinite if the pixels are the same."""
    reference, pixels = _as_one_picture(reference, pixels)
    dtype, counted = working_type(reference.pixels), reference.counted
    # Errors in very large or very small floats have no squares, so they are taken in peaks.
    unit = reference.peak if pixels.dtype == np.float64 else 1

    def squared_error(part: slice) -> float:
        total = 0.0
        for rows in strips(part.stop - part.start, (1 << 15) // reference.width):
            error = _errors(
                reference, pixels, slice(part.start + rows.start, part.start + rows.stop), dtype
            )
            if unit != 1:
                error /= unit
            total += float(np.vdot(error, error))
        return total

    total = sum(in_threads(squared_error, strips(reference.height, (1 << 20) // reference.width)))
    count = pixels.size
    if counted is not None:
        count = max(1, int(np.count_nonzero(counted))) * reference.channels
    return float(decibels(total / count, reference.peak / unit))


def max_error(reference: Picture, pixels: Array) -> float:
    """The largest difference of any value that counts, in the data's own units."""
    reference, pixels = _as_one_picture(reference, pixels)
    dtype = working_type(reference.pixels)

    def largest(rows: slice) -> float:
        return float(np.abs(_errors(reference, pixels, rows, dtype)).max())

    return max(in_threads(largest, strips(reference.height, (1 << 17) // reference.width)))


def _as_one_picture(reference: Picture, pixels: Array) -> tuple[Picture, Array]:
    tall = reference.tall
    return tall, pixels.reshape(tall.pixels.shape)


def _errors(reference: Picture, pixels: Array, rows: slice, dtype: np.dtype[Any]) -> Array:
    first, second = pixels[rows], reference.pixels[rows]
    with np.errstate(invalid="ignore", over="ignore"):
        if first.dtype.kind != "f" and first.itemsize == 8:  # A float would drop their last digits.
            first, second = (
                (np.maximum(first, second) - np.minimum(first, second)).view("u8"),
                np.zeros(()),
            )
        errors: Array = first.astype(dtype)
        errors -= second
    if reference.counted is not None:
        errors[~reference.counted[rows]] = 0
    return errors


def spaced_frames(picture: Picture) -> list[int]:
    """The frames that stand for all in a costly measure."""
    count = len(picture.frames)
    return list(map(int, np.linspace(0, count - 1, min(count, 48)).round()))


def ssim(reference: Picture, pixels: Array) -> float:
    """Mean structural similarity of luma, in 11 x 11 Gaussian windows (Wang et al., 2004)."""
    frames = pixels.reshape(reference.frames.shape)
    scores = in_threads(lambda at: _ssim(reference.frame(at), frames[at]), spaced_frames(reference))
    return float(np.mean(scores))


def _ssim(reference: Picture, pixels: Array) -> float:
    original, counted = filled(reference).pixels, reference.counted
    if reference.missing is not None:
        pixels = np.where(
            np.atleast_3d(reference.missing[0]), *map(np.atleast_3d, (original, pixels))
        )
        pixels = pixels.reshape(original.shape)
    if reference.height > 20 * reference.width:  # Few long strips are quicker than many short ones.
        original, pixels = original.swapaxes(0, 1), pixels.swapaxes(0, 1)
        counted = None if counted is None else counted.T
    window = min(_WINDOW, len(pixels)), min(_WINDOW, pixels.shape[1])
    height, width = len(pixels) - window[0] + 1, pixels.shape[1] - window[1] + 1
    black = reference.extremes[0] if reference.is_deep else 0.0
    peak = reference.peak

    def strip_sums(rows: slice) -> tuple[float, int]:
        total, count = 0.0, 0
        for columns in strips(width, 2048 * max(1, blur.TILE // len(pixels))):
            area = np.s_[
                rows.start : rows.stop + window[0] - 1, columns.start : columns.stop + window[1] - 1
            ]
            first, second = (_luma(each[area], black, peak) for each in (original, pixels))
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


def _luma(pixels: Array, black: float, peak: float) -> Array:
    """Scaled to a range of 1 about zero, where float32 has the most digits for variances."""
    values = pixels.astype(working_type(pixels))
    if values.ndim == 3:
        values = values @ LUMA.astype(values.dtype)
    values -= black + peak / 2
    values *= 1 / peak
    return np.clip(values, -4, 4).astype(np.float32, copy=False)  # Far outliers would overflow.


def _similarity(first: Array, second: Array, window: tuple[int, int]) -> Array:
    """SSIM from the sum and the difference of the pictures, which takes four blurs, not five."""
    width = first.shape[1] - window[1] + 1
    down, across = (_gaussian(length) for length in window)
    maps = blur.blank(4, len(first), width, across)
    np.add(first, second, out=maps[0, :, : first.shape[1]])
    np.subtract(first, second, out=maps[1, :, : first.shape[1]])
    np.square(maps[:2], out=maps[2:])
    mean_sum, mean_gap, spread_sum, spread_gap = blur.blurred(maps, down, across)

    np.square(mean_gap, out=mean_gap)
    spread_gap -= mean_gap
    spread_sum -= np.square(mean_sum)
    spread_sum += 2 * 0.03**2
    mean_sum += 1
    np.square(mean_sum, out=mean_sum)
    mean_sum += 2 * 0.01**2
    similarity = (mean_sum - mean_gap) * (spread_sum - spread_gap)
    similarity /= (mean_sum + mean_gap) * (spread_sum + spread_gap)
    return np.asarray(similarity[:, :width])


@cache
def _gaussian(window: int) -> blur.Taps:
    taps = np.exp(-0.5 * ((np.arange(window) - (window - 1) / 2) / 1.5) ** 2)
    return tuple((taps / taps.sum()).tolist())
