"""What a user asks of an export."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from imgsvd.core import checks
from imgsvd.core.methods import COLORS, COSINE, METHODS
from imgsvd.errors import ArgumentError
from imgsvd.export.goal import Goal
from imgsvd.files.formats.record import Format, Holds

DEFAULT_QUALITY = 90
DEFAULT_PSNR = 35.0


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
        for exclusive in (("rank", "energy", "psnr"), ("psnr", "size", "quality")):
            if len(given := self._given(*exclusive)) > 1:
                raise ArgumentError(f"{' and '.join(given)} conflict. Give only one of them.")

    def _given(self, *names: str) -> list[str]:
        return [name for name in names if getattr(self, name) is not None]

    @property
    def names_a_rank(self) -> bool:
        return self.rank is not None or self.energy is not None

    @property
    def goal(self) -> Goal:
        return Goal(least=self.psnr, size=self.size)

    @property
    def is_empty(self) -> bool:
        return not (self.uncut or self._given("rank", "energy", "psnr", "size", "quality"))

    def for_format(self, format: Format) -> "Order":
        """Check the options against a format, and fill in its default."""
        if self.quality is not None and not format.has_quality:
            raise ArgumentError(
                f"quality has no effect on {format.name}, only on JPEG, WebP and AVIF. "
                "Give a rank, energy, psnr or size instead."
            )
        is_isvd = format.holds is Holds.CODED_PICTURE
        if self.method == COSINE and (self.names_a_rank or not is_isvd):
            raise ArgumentError(
                "cosine is a coding of .isvd, for a psnr or a size. It has no rank."
            )
        if self.is_empty:
            if is_isvd:
                return Order(format, replace(self, psnr=DEFAULT_PSNR))
            choices = "psnr, size or quality" if format.has_quality else "psnr or size"
            raise ArgumentError(f"{format.name} needs a target. Give a rank, energy, {choices}.")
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
