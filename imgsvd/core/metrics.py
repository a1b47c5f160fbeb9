"""How close two pictures are. Pixels under full transparency do not count.

SSIM is written here because it measured faster than scikit-image's.
"""

from functools import cache

import numpy as np

from imgsvd.core import blur
from imgsvd.core.color import working_type
from imgsvd.core.parallel import in_threads, strips
from imgsvd.picture import Array, Picture

_LUMA = np.array([0.299, 0.587, 0.114])
_WINDOW = 11


def decibels(mean_squared_error: float | Array, peak: float) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(20 * np.log10(peak) - 10 * np.log10(mean_squared_error))


def psnr(reference: Picture, pixels: Array) -> float:
    """Over all channels, against `reference.peak`; infinite if the pixels are the same."""
    dtype = working_type(reference.pixels)
    # Errors in very large or very small floats have no squares, so they are taken in peaks.
    unit = reference.peak if pixels.dtype == np.float64 else 1

    def squared_error(part: slice) -> float:
        total = 0.0
        for rows in strips(part.stop - part.start, (1 << 15) // reference.width):
            error = pixels[part][rows].astype(dtype)
            error -= reference.pixels[part][rows]
            if reference.alpha is not None:
                error[reference.alpha[part][rows] == 0] = 0
            if unit != 1:
                error /= unit
            total += float(np.vdot(error, error))
        return total

    total = sum(in_threads(squared_error, strips(reference.height, (1 << 20) // reference.width)))
    count = pixels.size
    if reference.alpha is not None:
        count = max(1, int(np.count_nonzero(reference.alpha))) * reference.channels
    return float(decibels(total / count, reference.peak / unit))


def ssim(reference: Picture, pixels: Array) -> float:
    """Mean structural similarity of luma, in 11 x 11 Gaussian windows (Wang et al., 2004)."""
    window = min(_WINDOW, reference.height), min(_WINDOW, reference.width)
    height, width = reference.height - window[0] + 1, reference.width - window[1] + 1
    black = reference.extremes[0] if reference.is_deep else 0.0
    peak = reference.peak

    def strip_sums(rows: slice) -> tuple[float, int]:
        total, count = 0.0, 0
        for columns in strips(width, 2048):
            area = np.s_[
                rows.start : rows.stop + window[0] - 1, columns.start : columns.stop + window[1] - 1
            ]
            first, second = (_luma(each[area], black, peak) for each in (reference.pixels, pixels))
            if reference.alpha is None:
                similarity = _similarity(first, second, window)
            else:
                visible = reference.alpha[area] > 0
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
        values = values @ _LUMA.astype(values.dtype)
    values -= black + peak / 2
    values *= 1 / peak
    return values.astype(np.float32, copy=False)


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
