"""Arrays of pixel values: their types, their planes, and rounding into them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgsvd.base.parallel import CORES, in_threads, strips

Array = NDArray[Any]

_TILE_SIDE = 512


def working_type(pixels: Array) -> np.dtype[np.floating]:
    """float32 holds 8-bit data with digits to spare, and nothing deeper."""
    return np.dtype(np.float32 if pixels.dtype == np.uint8 else np.float64)


def native_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The nearest type that the solvers take: in this machine's byte order, floats of 32 or 64."""
    size = min(max(dtype.itemsize, 4), 8) if dtype.kind == "f" else dtype.itemsize
    return np.dtype(f"{dtype.kind}{size}")


def full_scale(dtype: np.dtype[Any]) -> float:
    """The value that means white, or opaque, in this type."""
    return 1.0 if dtype.kind == "f" else float(np.iinfo(dtype).max)


def as_planes(pixels: Array) -> Array:
    """View grey or RGB pixels as (channels, H, W)."""
    return pixels[None] if pixels.ndim == 2 else pixels.transpose(2, 0, 1)


def round_like(values: Array, dtype: np.dtype[Any]) -> Array:
    """Round and clip floats, in place, to what an integer type can hold."""
    if dtype.kind != "f":
        limits = np.iinfo(dtype)
        # The largest 64-bit integers have no float, and would round up past the type.
        highest = limits.max if limits.bits < 64 else np.nextafter(float(limits.max), 0)
        np.rint(np.clip(values, limits.min, highest, out=values), out=values)
    return values


def store_rounded(values: Array, out: Array) -> None:
    """Write floats into `out`, rounded and clipped if it holds integers. Overwrites `values`."""
    out[...] = round_like(values, out.dtype)


def srgb_to_linear(values: Array) -> Array:
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def packed(view: Array) -> Array:
    """In row-major order. It is copied only if it is not."""
    if view.flags.c_contiguous:
        return view
    result = np.empty(view.shape, view.dtype)
    # numpy is slow on runs of three samples, and a turn misses the cache unless done in tiles.
    has_samples = view.ndim > 2 and view.shape[-1] <= 4
    source, target = (each if has_samples else each[..., None] for each in (view, result))
    height, width, samples = source.shape[-3:]

    def copy_rows(rows: slice) -> None:
        for columns in strips(width, _TILE_SIDE):
            for sample in range(samples):
                target[..., rows, columns, sample] = source[..., rows, columns, sample]

    frames = view.size // (height * width * samples)
    step = _TILE_SIDE**2 // 2 // (min(width, _TILE_SIDE) * frames)
    in_threads(copy_rows, strips(height, step), CORES if view.size > 2_000_000 else 1)
    return result
