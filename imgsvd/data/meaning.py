"""What values stand for and how they are shown, in no format's own terms."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.data.georeference import Georeference, Regridding

USUAL_DURATION = 100
"""How many milliseconds a frame lasts if nothing says."""


@dataclass(frozen=True)
class Scale:
    """Position i along an axis lies at `start + i * step`, in `unit`."""

    step: float
    unit: str = ""
    start: float = 0


@dataclass(frozen=True)
class ColorTable:
    """A colour for each value."""

    entries: bytes
    """Red, green, blue and alpha of each, as little-endian 16-bit numbers."""

    @staticmethod
    def of(colors: Array) -> "ColorTable":
        """From (n, 3) or (n, 4), in 8 or 16 bits."""
        entries = np.full((len(colors), 4), 65535, "<u2")
        entries[:, : colors.shape[1]] = colors * np.uint16(257 if colors.itemsize == 1 else 1)
        return ColorTable(entries.tobytes())

    @property
    def in_16_bits(self) -> Array:
        return np.frombuffer(self.entries, "<u2").reshape(-1, 4)

    @property
    def in_8_bits(self) -> Array:
        return (self.in_16_bits >> 8).astype(np.uint8)

    @property
    def is_opaque(self) -> bool:
        return bool(self.in_8_bits[:, 3].min() == 255)


@dataclass(frozen=True)
class Channel:
    """What the values of one channel or band mean."""

    name: str = ""
    unit: str = ""
    coefficients: tuple[float, ...] = ()
    """Of the function from a stored value to one in `unit`. A line has its offset and its slope."""
    function: int = 0
    """0 for a line. Any other is a curve, by ImageJ's number for it."""
    wavelength: float | None = None
    bandwidth: float | None = None
    wavelength_unit: str = ""
    table: ColorTable | None = None
    display_range: tuple[float, ...] = ()
    """The values that its source showed as black and white."""


@dataclass(frozen=True)
class Coloring:
    """How a pixel's samples make a colour. By default they are grey or RGB, and fill their type."""

    icc: bytes | None = None
    model: Literal["rgb", "cmyk", "lab", "offset lab"] | None = None
    """Of bands, "rgb" says that the first three are. In "lab", a* and b* are signed."""
    bits: int | None = None
    """How many bits of each integer are in use, if not all."""
    is_inverted: bool = False
    """Whether the lowest value is white."""
    is_premultiplied: bool = False
    is_narrow: bool = False
    """Whether black is 16 and white 235, as in video."""
    hdr: tuple[int, int] | None = None
    """The H.273 primaries and transfer of PQ or HLG."""


@dataclass(frozen=True)
class Meaning:
    scales: dict[str, Scale] = field(default_factory=dict)
    """By the axis's letter."""
    channels: tuple[Channel, ...] = ()
    """One for all the values, or one for each position along the axis C, B or S."""
    channel_mode: str = ""
    """How a microscope's channels are shown: "composite", "color" or "grayscale"."""
    labels: tuple[str, ...] = ()
    """One for each frame."""
    column_names: tuple[str, ...] = ()
    """Of a table, as are `row_names`, which may repeat and then make groups."""
    row_names: tuple[str, ...] = ()
    durations: tuple[int, ...] = ()
    """Of an animation's frames, in milliseconds."""
    plays: int = 0
    """How often an animation is played. 0 is for ever."""
    no_data: float | None = None
    georeference: Georeference | None = None
    coloring: Coloring = Coloring()
    orientation: int = 1
    """The turn that makes the frames upright, as EXIF numbers them."""
    dpi: tuple[float, float] | None = None
    name: str = ""
    """Tells it from the other series of its file."""
    convention: str = ""
    """Whose way of describing it a writer should follow, such as "imagej" or "ome"."""

    @property
    def table(self) -> ColorTable | None:
        """The colour table of all the values."""
        return self.channels[0].table if len(self.channels) == 1 else None

    def with_coloring(self, **changes: object) -> "Meaning":
        return replace(self, coloring=replace(self.coloring, **changes))  # type: ignore[arg-type]

    def without_tables(self) -> "Meaning":
        channels = tuple(replace(channel, table=None) for channel in self.channels)
        return replace(self, channels=channels if set(channels) - {Channel()} else ())

    def of_frame(self, index: int, channel: int | None) -> "Meaning":
        """`channel` is the frame's, or None if the frame has all of them."""
        result = replace(self, labels=self.labels[index : index + 1], durations=(), plays=0)
        if channel is None:
            return result
        result = replace(result, channels=(self.channels[channel],), channel_mode="")
        return result.with_coloring(model=None)

    def at(self, positions: dict[str, int]) -> "Meaning":
        """For what begins at these positions, by the letters of their axes."""
        scales = {
            letter: replace(scale, start=scale.start + scale.step * positions.get(letter, 0))
            for letter, scale in self.scales.items()
        }
        return replace(self, scales=scales)

    def regridded(self, grid: Regridding) -> "Meaning":
        """After a resize or a turn."""
        scales = {letter: scale for letter, scale in self.scales.items() if letter not in "XY"}
        new_letters = "YX" if grid.transposes else "XY"
        for old, new, factor in zip("XY", new_letters, grid.factors, strict=True):
            if scale := self.scales.get(old):
                scales[new] = replace(scale, step=scale.step * abs(factor))
        dpi = self.dpi
        if dpi:  # The printed size stays.
            across, down = dpi[0] / abs(grid.factors[0]), dpi[1] / abs(grid.factors[1])
            dpi = (down, across) if grid.transposes else (across, down)
        place = self.georeference and self.georeference.regridded(grid)
        return replace(
            self, scales=scales, dpi=dpi, georeference=place, column_names=(), row_names=()
        )


def usable_dpi(dpi: tuple[float, float] | None) -> tuple[float, float] | None:
    """None for a placeholder or damage, which some formats could not hold."""
    if not dpi or not all(1 < dots < 4e6 for dots in dpi):
        return None
    return float(dpi[0]), float(dpi[1])
