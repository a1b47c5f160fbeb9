"""What a user asks of an export."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

from imgsvd.base import checks
from imgsvd.data.picture import Levels
from imgsvd.data.policy import LEVELS
from imgsvd.data.resizing import Box
from imgsvd.decomposition.methods import COLORS, COSINE, METHODS, NOISE
from imgsvd.errors import ArgumentError
from imgsvd.formats.record import Format
from imgsvd.units import parse_look

DEFAULT_QUALITY = 90
Rank = int | Literal["noise"]


@dataclass(frozen=True, kw_only=True)
class Target:
    """The options of `imgsvd.compress`. Making one checks all that no format could accept."""

    rank: Rank | None = None
    energy: float | None = None
    psnr: float | None = None
    size: int | None = None
    method: str | None = None
    color: str | None = None
    quality: int | None = None
    look: float | None = None
    resize: int | Box | None = None
    crop: bool = False
    crop_position: float = 0.5
    """Where the part that `crop` keeps lies along the side that is too long, from 0 to 1."""
    shrink: bool = True
    metadata: str = "safe"
    frame: int | None = None
    frame_axis: int | None = None
    max_error: float | None = None
    levels: Levels | None = None
    """The black and white of a measurement that must be scaled, in place of its own."""
    usual: tuple[str, str] | None = None
    """The method and the colour to use if a rank must be searched for, and none are named."""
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
        if self.rank is not None and not (isinstance(self.rank, str) and self.rank == NOISE):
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
        if self.crop and self.resize is None:
            raise ArgumentError("crop needs a box to fill. Give one with resize (--resize).")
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
        encoders = format.encoders
        if self.quality is not None and not format.has_quality:
            raise ArgumentError(
                f"quality has no effect on {format.name}, only on JPEG, WebP and AVIF. "
                "Give a rank, energy, psnr or size instead."
            )
        if self.max_error is not None and encoders.factors:
            raise ArgumentError(f"max_error has no effect on {format.name}. Give a rank or a psnr.")
        if self.method == COSINE and (self.names_a_rank or not encoders.stepped):
            raise ArgumentError(
                "cosine is a coding of .isvd, for a psnr or a size. It has no rank."
            )
        if self.is_empty and not encoders.stepped and (self.cuts_rank or encoders.factors):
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

    @property
    def wants_every_value(self) -> bool:
        target = self.target
        if self.format.has_quality:
            return target.max_error == 0
        return target.max_error == 0 or target.is_empty or target.uncut
