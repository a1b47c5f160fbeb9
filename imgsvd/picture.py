"""A picture in memory, and what is known about it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgsvd.errors import ArgumentError

Array = NDArray[Any]

MAX_PIXELS = 260_000_000


@dataclass(frozen=True)
class Origin:
    """The file that a picture was read from."""

    path: Path
    format: str
    bytes: int


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright pixels in grey, (H, W), or RGB, (H, W, 3), with straight alpha kept apart."""

    pixels: Array
    alpha: Array | None = None
    icc: bytes | None = None
    exif: bytes | None = None
    """Only the tags that are safe to pass on."""
    dpi: tuple[float, float] | None = None
    had_location: bool = False
    notes: tuple[str, ...] = ()
    origin: Origin | None = None

    def __post_init__(self) -> None:
        shape = np.shape(self.pixels)
        fits = self.alpha is None or np.shape(self.alpha) == shape[:2]
        if not (fits and len(shape) >= 2 and shape[2:] in ((), (3,))):
            raise ArgumentError(f"Pixels of shape {shape} make no Picture. Use imgsvd.read.")

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    @property
    def channels(self) -> int:
        return 1 if self.pixels.ndim == 2 else 3

    @property
    def is_deep(self) -> bool:
        """Whether the values are anything but 8-bit."""
        return bool(self.pixels.dtype != np.uint8)

    @cached_property
    def extremes(self) -> tuple[float, float]:
        return float(self.pixels.min()), float(self.pixels.max())

    @property
    def peak(self) -> float:
        """PSNR's peak: 255 for 8 bits, else the data's range (1 if the data is flat)."""
        if not self.is_deep:
            return 255
        low, high = self.extremes
        return high - low or 1.0

    @property
    def levels(self) -> tuple[float, float]:
        """The values that show as black and white, on screen and in an 8-bit file.

        A photograph keeps its type's whole range, and so its tones. Measurements seldom fill
        that range, and are stretched.
        """
        if not self.is_deep:
            return 0.0, 255.0
        low, high = self.extremes
        white = full_scale(self.pixels.dtype)
        if low >= 0 and high <= white:
            # 12- and 14-bit measurements stay below a sixteenth and a quarter of 16 bits.
            is_photograph = (
                high > white / 16 if self.icc else self.channels == 3 and high > white / 4
            )
            if is_photograph or high - low >= white / 2 or high == low:
                return 0.0, white
        return (low, high) if high > low else (min(low, 0.0), max(high, 0.0))

    @property
    def description(self) -> str:
        """Such as "RGB 8-bit" or "grey 32-bit float with alpha"."""
        dtype = self.pixels.dtype
        kind = {"f": " float", "i": " signed"}.get(dtype.kind, "")
        alpha = "" if self.alpha is None else " with alpha"
        return f"{'grey' if self.channels == 1 else 'RGB'} {8 * dtype.itemsize}-bit{kind}{alpha}"


def full_scale(dtype: np.dtype[Any]) -> float:
    """The value that means white, or opaque, in this type."""
    return 1.0 if dtype.kind == "f" else float(np.iinfo(dtype).max)


def opaque_value(alpha: Array) -> float:
    """What means opaque in this alpha. Arrays often hold 0 to 255 in a float or a wide integer."""
    if alpha.dtype in (np.uint8, np.uint16):
        return full_scale(alpha.dtype)
    highest = float(alpha.max())
    if alpha.dtype.kind == "f":
        return next((top for top in (1, 255, 65535) if highest < top + 1), highest)
    scale = full_scale(alpha.dtype)
    return next(top for top in (min(255, scale), min(65535, scale), scale) if highest <= top)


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
