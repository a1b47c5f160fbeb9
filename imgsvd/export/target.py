"""What a user asks of an export."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from imgsvd.base import checks
from imgsvd.data.metadata.policy import LEVELS
from imgsvd.data.picture import Picture
from imgsvd.data.resizing import Box
from imgsvd.decomposition.methods import COLORS, COSINE, METHODS
from imgsvd.errors import ArgumentError
from imgsvd.export.conversion import stays_a_measurement
from imgsvd.export.goal import LOOK, PSNR, Goal
from imgsvd.formats.palettes import has_few_colors
from imgsvd.formats.record import Format, Holds
from imgsvd.units import parse_look

DEFAULT_QUALITY = 90
DEFAULT_PSNR, DEFAULT_DEEP_PSNR = 35.0, 50.0


@dataclass(frozen=True)
class Target:
    """The options of `imgsvd.compress`. Making one checks all that no format could accept."""

    rank: int | None = None
    energy: float | None = None
    psnr: float | None = None
    size: int | None = None
    method: str | None = None
    color: str | None = None
    quality: int | None = None
    look: float | None = None
    resize: int | Box | None = None
    shrink: bool = True
    metadata: str = "safe"
    frame: int | None = None
    frame_axis: int | None = None
    max_error: float | None = None
    is_lenient: bool = False
    """As in a batch: too high a rank means the highest, and a measurement ignores a look."""
    uncut: bool = False
    """Convert the picture as it is, as `imgsvd decode` does."""

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Target":
        """From a command's or a plugin's options, which hold other things too."""
        return cls(
            **{each.name: options[each.name] for each in fields(cls) if each.name in options}
        )

    def __post_init__(self) -> None:
        if self.rank is not None:
            checks.whole_number("rank", self.rank)
        if self.energy is not None:
            checks.energy_share(self.energy)
        if self.psnr is not None:
            checks.decibels(self.psnr)
        if isinstance(self.size, float) and self.size.is_integer():
            object.__setattr__(self, "size", int(self.size))
        if self.size is not None:
            checks.whole_number("size, in bytes,", self.size)
        if self.method is not None:
            checks.one_of("method", self.method, (*METHODS, COSINE))
        if self.color is not None:
            checks.one_of("color", self.color, COLORS)
        if self.quality is not None:
            checks.whole_number("quality", self.quality, 1, 100)
        if isinstance(self.look, str):
            object.__setattr__(self, "look", parse_look(self.look))
        if self.look is not None:
            checks.score(self.look)
        checks.one_of("metadata", self.metadata, LEVELS)
        if self.max_error is not None:
            checks.error_bound(self.max_error)
        if self.resize is not None:
            object.__setattr__(self, "resize", checks.box(self.resize))
        for exclusive in (
            ("rank", "energy", "psnr", "look", "max_error"),
            ("psnr", "size", "quality", "look", "max_error"),
        ):
            if len(given := self._given(*exclusive)) > 1:
                raise ArgumentError(f"{' and '.join(given)} conflict. Give only one of them.")

    def _given(self, *names: str) -> list[str]:
        return [name for name in names if getattr(self, name) is not None]

    @property
    def names_a_rank(self) -> bool:
        return self.rank is not None or self.energy is not None

    @property
    def cuts_rank(self) -> bool:
        """Whether a decomposition is asked for: by a rank or energy, or by naming its options."""
        return self.names_a_rank or bool(self._given("method", "color"))

    @property
    def is_empty(self) -> bool:
        return not (
            self.uncut
            or self._given("rank", "energy", "psnr", "size", "quality", "look", "max_error")
        )

    def for_format(self, format: Format) -> "Order":
        """Check the options against a format."""
        if self.quality is not None and not format.has_quality:
            raise ArgumentError(
                f"quality has no effect on {format.name}, only on JPEG, WebP and AVIF. "
                "Give a rank, energy, psnr or size instead."
            )
        is_isvd = format.holds is Holds.CODED_PICTURE
        if self.max_error is not None and not is_isvd:
            raise ArgumentError(
                f"max_error is a target of .isvd, and has no effect on {format.name}."
            )
        if self.method == COSINE and (self.names_a_rank or not is_isvd):
            raise ArgumentError(
                "cosine is a coding of .isvd, for a psnr or a size. It has no rank."
            )
        if self.is_empty and not is_isvd and (self.cuts_rank or format.holds is Holds.FACTORS):
            raise ArgumentError(
                f"This {format.name} needs a target. Give a rank, energy, psnr or size."
            )
        idle = self._given("method", "color")
        if idle and format.has_quality and not self.names_a_rank:
            raise ArgumentError(
                f"{' and '.join(idle)} would have no effect: without a rank or an energy, "
                f"{format.name} is compressed by its own encoder and no rank is cut."
            )
        return Order(format, self)


@dataclass(frozen=True)
class Order:
    """A format, with a target that has been checked against it."""

    format: Format
    target: Target
    gives_way: bool = False
    """Raise `TooManyPixels` where the picture would have to shrink."""

    def goal(self, picture: Picture, reference: Picture) -> Goal:
        """What to search for, with the format's default. No score and no size means no search."""
        format, target = self.format, self.target
        is_measurement = stays_a_measurement(picture, format)
        if target.look is not None:
            if is_measurement and target.is_lenient:
                return replace(self, target=replace(target, look=None)).goal(picture, reference)
            if is_measurement:
                raise ArgumentError(
                    f"look does not apply to a measurement ({picture.description}) in "
                    f"{format.name}. Give a psnr or a size, or choose an 8-bit format."
                )
            return Goal(LOOK, target.look)
        if target.max_error is not None:
            return Goal()
        if target.uncut:
            return Goal(PSNR, math.inf if format.holds is Holds.CODED_PICTURE else None)
        if target.is_empty and format.holds is Holds.CODED_PICTURE:
            return Goal(PSNR, DEFAULT_DEEP_PSNR if reference.is_deep else DEFAULT_PSNR)
        if target.is_empty:
            is_lossless = not format.has_quality and (
                reference.is_deep or has_few_colors(reference)
            )
            return Goal(LOOK, None if is_lossless else format.default_look)
        is_by_look = target.size and format.default_look and not is_measurement
        return Goal(LOOK if is_by_look else PSNR, target.psnr, target.size)
