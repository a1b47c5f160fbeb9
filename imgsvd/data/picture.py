"""A picture in memory, and what is known about it."""

import builtins
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array, full_scale, native_type
from imgsvd.base.lazy import lazy
from imgsvd.data.calibration import Calibration
from imgsvd.data.outliers import usual_range
from imgsvd.data.stack import Stack
from imgsvd.errors import ArgumentError

MAX_PIXELS = 260_000_000


@dataclass(frozen=True)
class Origin:
    """The file that a picture was read from."""

    path: Path
    format: str
    bytes: int
    modified: float | None = None
    content: builtins.bytes | None = field(default=None, repr=False, compare=False)
    """The file itself, if its coded picture could be used again."""


@dataclass(frozen=True, eq=False)
class Withheld:
    """What a file held beside its picture that an export does not simply pass on."""

    names: tuple[str, ...] = ()
    """Such as "caption" or "video"."""
    exif: bytes | None = None
    xmp: bytes | None = None
    """These two have what is personal too."""
    gain_map: "Picture | None" = None


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright pixels with what is known about them. `imgsvd.read` makes one from any source.

    Args:
        pixels: grey, (H, W), or RGB, (H, W, 3), as integers or floats. float16 becomes float32.
        alpha: straight alpha, (H, W).
        icc, exif, dpi: a colour profile, an EXIF block, and dots an inch across and down.

    Raises:
        ArgumentError: the pixels or the alpha are empty, ragged, of another shape, or no numbers.
    """

    pixels: Array
    alpha: Array | None = None
    icc: bytes | None = None
    exif: bytes | None = None
    dpi: tuple[float, float] | None = None
    had_location: bool = False
    notes: tuple[str, ...] = ()
    origin: Origin | None = None
    xmp: bytes | None = None
    withheld: "Withheld | None" = None
    keeps_personal: bool = False
    """Whether captions, keywords and the location in `exif` and `xmp` are to be written."""
    calibration: Calibration | None = None
    stack: Stack | None = None
    """Every frame, if there are several. `pixels` and `alpha` are then the first."""
    missing: Array | None = None
    """Booleans (N, H, W): where `frames` holds NaN, infinity or the no-data value."""
    unread: int = 0
    """Further pages that make no stack with this one, since their size or kind differs."""
    given_levels: tuple[float, float] | None = None
    """Stands in for `levels`."""
    given_range: tuple[float, float] | None = None
    """Stands in for the lowest and highest value, so that a part is judged as its whole is."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "pixels", _samples(self.pixels, "pixels"))
        if self.alpha is not None:
            object.__setattr__(self, "alpha", _samples(self.alpha, "alpha"))
        shape = self.pixels.shape
        fits = self.alpha is None or self.alpha.shape == shape[:2]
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

    @property
    def is_measurement(self) -> bool:
        """Whether it is for its numbers. Anything else is for looking at."""
        if self.pixels.dtype == np.uint16:
            return self.channels == 1 and not self.icc
        return self.is_deep

    @lazy
    def extremes(self) -> tuple[float, float]:
        """The lowest and highest value of any frame that is neither missing nor a far outlier."""
        if self.given_range or not self.is_measurement:
            return self.given_range or self.limits
        return usual_range(self._present(), *self.limits)

    @lazy
    def limits(self) -> tuple[float, float]:
        """Like `extremes`, but with the outliers."""
        values = self._present()
        return (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)

    def _present(self) -> Array:
        return (self.frames if self.missing is None else self.frames[~self.missing]).reshape(-1)

    @property
    def frames(self) -> Array:
        """(N, H, W) or (N, H, W, 3). N is 1 for a still picture."""
        return self.stack.frames if self.stack else self.pixels[None]

    @property
    def alphas(self) -> Array | None:
        return self.stack.alphas if self.stack else None if self.alpha is None else self.alpha[None]

    @property
    def values(self) -> Array:
        """The frames of a stack, or else the pixels."""
        return self.stack.frames if self.stack else self.pixels

    def with_values(self, values: Array) -> "Picture":
        """Takes what `values` gives, or the same numbers in any other shape."""
        return self.with_frames(values.reshape(self.frames.shape), self.alphas)

    def with_frames(self, frames: Array, alphas: Array | None, **changes: Any) -> "Picture":
        stack = self.stack and replace(self.stack, frames=frames, alphas=alphas)
        alpha = None if alphas is None else alphas[0]
        return replace(self, pixels=frames[0], alpha=alpha, stack=stack, **changes)

    def frame(self, index: int) -> "Picture":
        """One frame as a still picture, which is shown and measured on the scale of all."""
        return self._still(self.frames[index], lambda each: each[index]) if self.stack else self

    @property
    def tall(self) -> "Picture":
        """The frames under each other, as one still picture."""
        if not self.stack:
            return self
        return self._still(_under_each_other(self.frames), _under_each_other)

    def _still(self, pixels: Array, take: Callable[[Array], Array]) -> "Picture":
        alpha = None if self.alphas is None else take(self.alphas)
        missing = None if self.missing is None else take(self.missing)[None]
        given = self.extremes if self.is_deep else None
        return replace(
            self, pixels=pixels, alpha=alpha, missing=missing, stack=None, given_range=given
        )

    @lazy
    def counted(self) -> Array | None:
        """The pixels of the first frame that count in a figure, or None if all do."""
        is_seen = None if self.alpha is None or self.is_measurement else self.alpha != 0
        if self.missing is None:
            return is_seen
        return np.asarray(~self.missing[0] if is_seen is None else is_seen & ~self.missing[0])

    @property
    def peak(self) -> float:
        """PSNR's peak: 255 for 8 bits, else the range of `extremes` (1 if the data is flat)."""
        if not self.is_deep:
            return 255
        low, high = self.extremes
        return min(high - low, sys.float_info.max) or 1.0

    @property
    def levels(self) -> tuple[float, float]:
        """The values that show as black and white, on screen and in an 8-bit file.

        A picture keeps its type's whole range, and so its tones. A measurement is stretched,
        unless it fills much of that range.
        """
        white = full_scale(self.pixels.dtype)
        if self.given_levels or not self.is_measurement:
            return self.given_levels or (0.0, white)
        low, high = self.extremes
        if low >= 0 and high <= white:
            is_photograph = self.channels == 3 and high > white / 4
            if is_photograph or high - low >= white / 2 or high == low:
                return 0.0, white
        return (low, high) if high > low else (min(low, 0.0), max(high, 0.0))

    @property
    def description(self) -> str:
        """Such as "RGB 8-bit" or "grey 32-bit float with alpha"."""
        dtype = self.pixels.dtype
        kind = {"f": " float", "i": " signed"}.get(dtype.kind, "")
        alpha = "" if self.alpha is None else " with alpha"
        count = f"{len(self.frames):,} frames of " if self.stack else ""
        colors = "grey" if self.channels == 1 else "RGB"
        return f"{count}{colors} {8 * dtype.itemsize}-bit{kind}{alpha}"


def _under_each_other(frames: Array) -> Array:
    return frames.reshape(-1, *frames.shape[2:])


def _samples(values: object, name: str) -> Array:
    try:
        array = np.asarray(values)
    except ValueError:
        raise ArgumentError(f"A Picture's {name} must be rows of one length.") from None
    if array.dtype.kind not in "buif" or not array.size:
        raise ArgumentError(f"A Picture's {name} must be real numbers, and at least one.")
    if array.dtype == bool:
        return np.where(array, np.uint8(255), np.uint8(0))
    return array.astype(native_type(array.dtype), copy=False)


def opaque_value(alpha: Array) -> float:
    """What means opaque in this alpha. Arrays often hold 0 to 255 in a float or a wide integer."""
    if alpha.dtype in (np.uint8, np.uint16):
        return full_scale(alpha.dtype)
    highest = float(alpha.max())
    if alpha.dtype.kind == "f":
        return next((top for top in (1, 255, 65535) if highest < top + 1), highest)
    scale = full_scale(alpha.dtype)
    return next(top for top in (min(255, scale), min(65535, scale), scale) if highest <= top)
