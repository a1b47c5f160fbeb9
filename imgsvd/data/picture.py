"""A dataset that is ready for work: in memory, upright, and grey or RGB."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from imgsvd.base.arrays import Array, full_scale, native_type, packed
from imgsvd.base.lazy import lazy
from imgsvd.data.axes import frames_first
from imgsvd.data.dataset import Dataset, Kind
from imgsvd.data.meaning import Coloring, Meaning
from imgsvd.data.metadata.exif import read_tags
from imgsvd.data.metadata.record import Metadata
from imgsvd.data.outliers import without_outliers
from imgsvd.errors import ArgumentError

Levels = tuple[float, float]
"""The values that show as black and as white."""


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Picture(Dataset):
    """Upright pixels with what is known about them. `imgsvd.read` makes one from any source.

    Args:
        pixels: grey, (H, W), or RGB, (H, W, 3), as integers or floats. float16 becomes float32.
        alpha: straight alpha, (H, W).
        icc, exif, dpi: a colour profile, an EXIF block, and dots an inch across and down.

    Raises:
        ArgumentError: the pixels or the alpha are empty, ragged, of another shape, or no numbers.
    """

    values: Array
    opacity: Array | None
    mask: Array | None
    stored: Dataset | None = None
    """What it was developed from, if that has other numbers."""
    whole: "Picture | None" = None
    """The picture that it is a part of, on whose scale it is shown and measured."""
    is_editable: bool = False
    """Whether a caller holds its arrays. Then nothing is remembered about their values."""

    def __init__(
        self,
        pixels: ArrayLike,
        alpha: ArrayLike | None = None,
        icc: bytes | None = None,
        exif: bytes | None = None,
        dpi: tuple[float, float] | None = None,
    ) -> None:
        values = _numbers(pixels, "pixels")
        opacity = None if alpha is None else _numbers(alpha, "alpha")
        is_grey_or_rgb = values.ndim >= 2 and values.shape[2:] in ((), (3,))
        if not is_grey_or_rgb or (opacity is not None and opacity.shape != values.shape[:2]):
            raise ArgumentError(f"Pixels of shape {values.shape} make no Picture. Use imgsvd.read.")
        if opacity is not None and values.ndim == 3:
            opacity = opacity[..., None]
        super().__init__(
            values,
            axes="YXS"[: values.ndim],
            kind=Kind.by_type(values.dtype, values.ndim == 2, bool(icc)),
            opacity=opacity,
            meaning=Meaning(coloring=Coloring(icc or None), dpi=dpi),
            metadata=Metadata(read_tags(exif)),
        )
        vars(self).update(is_editable=True)

    @classmethod
    def of(cls, dataset: Dataset) -> "Picture":
        """Of a dataset whose values are in memory, upright, and grey or RGB."""
        order = frames_first(dataset.axes)

        def in_frame_order(values: Array) -> Array:
            return packed(values.transpose(order)).transpose(np.argsort(order))

        dataset = dataset.mapped(in_frame_order)
        picture = object.__new__(cls)
        vars(picture).update({each.name: getattr(dataset, each.name) for each in fields(Dataset)})
        return picture

    def undeveloped(self) -> Dataset:
        """The reverse of `of`."""
        return Dataset(**{each.name: getattr(self, each.name) for each in fields(Dataset)})

    def changed(self, **changes: Any) -> Self:
        fresh: dict[str, Any] = {"is_editable": False}
        if "values" in changes:
            fresh["stored"] = None
        return super().changed(**fresh | changes)

    @lazy
    def frames(self) -> Array:
        """(N, H, W) or (N, H, W, 3). N is 1 for a still picture."""
        return self._as_frames(self.values)

    @lazy
    def alphas(self) -> Array | None:
        """(N, H, W)."""
        return None if self.opacity is None else self._as_frames(self.opacity)

    @lazy
    def masks(self) -> Array | None:
        return None if self.mask is None else self._as_frames(self.mask)

    @lazy
    def pixels(self) -> Array:
        """The first frame."""
        return np.asarray(self.frames[0])

    @property
    def alpha(self) -> Array | None:
        """The first frame's."""
        return None if self.alphas is None else self.alphas[0]

    @property
    def icc(self) -> bytes | None:
        return self.meaning.coloring.icc

    @property
    def exif(self) -> bytes | None:
        """The tags that are safe to pass on."""
        return self.metadata.tags.sifted().to_block()

    @property
    def dpi(self) -> tuple[float, float] | None:
        return self.meaning.dpi

    @property
    def is_deep(self) -> bool:
        """Whether the values are anything but 8-bit."""
        return bool(self.values.dtype != np.uint8)

    def _as_frames(self, values: Array) -> Array:
        samples = values.shape[self.axes.index("S")] if "S" in self.axes else 1
        shape = (-1, self.height, self.width, *([samples] if samples > 1 else []))
        return values.transpose(frames_first(self.axes)).reshape(shape)

    def with_frames(self, frames: Array, **changes: Any) -> Self:
        """With these values for its frames. `alphas` and `masks` may be among the changes.

        The frames may have another size, and be grey instead of RGB or the reverse.
        """
        axes = self.axes
        if frames.ndim == 4 and "S" not in axes:
            axes += "S"
        elif frames.ndim == 3 and self.channels > 1:
            axes = axes.replace("S", "")
        order = np.argsort(frames_first(axes))

        def arranged(values: Array | None) -> Array | None:
            if values is None:
                return None
            shape = (*self.counts, *values.shape[1:3], *([-1] if "S" in axes else []))
            return values.reshape(shape).transpose(order)

        opacity = arranged(changes.pop("alphas", self.alphas))
        mask = arranged(changes.pop("masks", self.masks))
        return self.changed(
            values=arranged(frames), axes=axes, opacity=opacity, mask=mask, **changes
        )

    def approximated(self, values: Array) -> Self:
        """With other values in the place of its own, given in the order of `frames`."""
        return self.with_frames(values.reshape(self.frames.shape))

    def on_its_scale(self, part: Self) -> Self:
        return part.changed(whole=self.whole or self)

    def shown_frame(self, index: int) -> Self:
        """One frame, which is shown and measured on the scale of all."""
        return self.on_its_scale(self.frame(index)) if self.is_stack else self

    def part(self, take: Callable[[Array], Array]) -> Self:
        """A still picture on its scale, of what `take` makes from each array of frames."""

        def taken(values: Array) -> Array:
            still = take(self._as_frames(values))
            return np.atleast_3d(still) if self.channels > 1 else still

        axes = "YXS" if self.channels > 1 else "YX"
        return self.on_its_scale(self.mapped(taken, axes=axes, others=()))

    @property
    def tall(self) -> Self:
        """The frames under each other, as one still picture."""
        if not self.is_stack:
            return self
        return self.part(lambda frames: frames.reshape(-1, *frames.shape[2:]))

    @lazy
    def holes(self) -> Array | None:
        """Which values of `frames` are NaN, infinite, the no-data value or masked, if any."""
        frames, marker = self.frames, self.meaning.no_data
        found = []
        if frames.dtype.kind == "f":
            found.append(~np.isfinite(frames))
        if marker is not None:
            with np.errstate(over="ignore"):
                found.append(frames == marker)
        if self.masks is not None:
            found.append(np.broadcast_to(self.masks.T, frames.T.shape).T)
        found = [each for each in found if each.any()]
        return np.logical_or.reduce(found) if found else None

    @property
    def missing(self) -> Array | None:
        """Booleans (N, H, W): the pixels that have no value to show. None if there are none."""
        return self._current._missing

    @lazy
    def _missing(self) -> Array | None:
        if self.holes is None or self.channels == 1:
            return self.holes
        # A no-data value in one band of three still leaves a colour. A NaN does not.
        missing = self.holes.all(axis=3) | ~np.isfinite(self.frames).all(axis=3)
        return np.asarray(missing) if missing.any() else None

    @lazy
    def counted(self) -> Array | None:
        """Which values of `frames` count in a figure, or None if all do."""
        is_present = None if self.holes is None else ~self.holes
        if self.alphas is None or self.is_measurement or self.alphas.all():
            return is_present
        # Only measurements have holes.
        return np.broadcast_to((self.alphas != 0).T, self.frames.T.shape).T

    @property
    def _current(self) -> Self:
        return self.changed() if self.is_editable else self

    @lazy
    def limits(self) -> tuple[float, float]:
        """The lowest and highest value that is not missing."""
        values = self._present()
        return (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)

    @lazy
    def usual_range(self) -> tuple[float, float]:
        """Like `limits`, but without a measurement's far outliers."""
        if self.whole:
            return self.whole.usual_range
        if not (self.is_measurement and self.is_deep):
            return self.limits
        return without_outliers(self._present(), *self.limits)

    def _present(self) -> Array:
        return (self.frames if self.holes is None else self.frames[~self.holes]).reshape(-1)

    @property
    def peak(self) -> float:
        """PSNR's peak: 255 for 8 bits, else the span of `usual_range` (1 if the data is flat)."""
        if not self.is_deep:
            return 255
        low, high = self._current.usual_range
        return min(high - low, sys.float_info.max) or 1.0

    @property
    def levels(self) -> Levels:
        """The values that show as black and white, on screen and in an 8-bit file.

        A picture keeps its type's whole range, and so its tones. A deep measurement is stretched,
        unless it fills much of that range.
        """
        white = full_scale(self.values.dtype)
        if not (self.is_measurement and self.is_deep):
            return 0.0, white
        if self.whole:
            return self.whole.levels
        low, high = self._current.usual_range
        if low >= 0 and high <= white:
            is_photograph = self.channels == 3 and high > white / 4
            if is_photograph or high - low >= white / 2 or high == low:
                return 0.0, white
        return (low, high) if high > low else (min(low, 0.0), max(high, 0.0))

    @property
    def description(self) -> str:
        """Such as "RGB 8-bit" or "grey 32-bit float with alpha"."""
        dtype = self.values.dtype
        kind = {"f": " float", "i": " signed"}.get(dtype.kind, "")
        alpha = "" if self.opacity is None else " with alpha"
        count = f"{self.frame_count:,} frames of " if self.is_stack else ""
        colors = "grey" if self.channels == 1 else "RGB"
        return f"{count}{colors} {8 * dtype.itemsize}-bit{kind}{alpha}"


def _numbers(values: object, name: str) -> Array:
    try:
        array = np.asarray(values)
    except ValueError:
        raise ArgumentError(f"A Picture's {name} must be rows of one length.") from None
    if array.dtype.kind not in "buif" or not array.size:
        raise ArgumentError(f"A Picture's {name} must be real numbers, and at least one.")
    if array.dtype == np.bool:
        return np.where(array, np.uint8(255), np.uint8(0))
    return array.astype(native_type(array.dtype), copy=False)
