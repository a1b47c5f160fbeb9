"""The axes that count a stack's frames, as sliders and plots name them."""

from dataclasses import dataclass

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.data.axes import frame_axes, run_axis_of
from imgsvd.data.dataset import Dataset

_TITLES = {"T": "Time", "Z": "Z", "C": "Channel", "B": "Band"}
_QUANTITIES = {"T": "time", "Z": "depth"}
_SYMBOLS = {"nanometers": "nm", "micrometers": "µm", "micron": "µm", "microns": "µm", "um": "µm"}
_SYMBOLS |= {"sec": "s"}


@dataclass(frozen=True, eq=False)
class FrameAxis:
    letter: str
    title: str
    positions: Array
    """Where each frame along it lies. Without a `quantity` they are the frames' numbers."""
    quantity: str = ""
    unit: str = ""
    names: tuple[str, ...] = ()

    @property
    def plot_title(self) -> str:
        if not self.quantity:
            return self.title if len(self.title) == 1 else self.title.lower()
        return f"{self.quantity} in {self.unit}" if self.unit else self.quantity

    def reading(self, index: int) -> str:
        """Such as "30 (0 to 199)  ·  717 nm"."""
        parts = [f"{index} (0 to {len(self.positions) - 1})"]
        if self.quantity:
            parts.append(f"{self.positions[index]:.5g} {self.unit}".strip())
        if self.names and self.names[index]:
            parts.append(self.names[index])
        return "  ·  ".join(parts)


def axes_of(dataset: Dataset) -> list[FrameAxis]:
    """One for each of `dataset.counts`."""
    return [_axis(dataset, axis) for axis in frame_axes(dataset.axes)]


def _axis(dataset: Dataset, axis: int) -> FrameAxis:
    meaning, letter = dataset.meaning, dataset.axes[axis]
    numbers = np.arange(dataset.values.shape[axis])
    title = "Frame" if meaning.durations else _TITLES.get(letter, "Frame")
    channels = meaning.channels if axis == dataset.channel_axis else ()
    names = tuple(channel.name for channel in channels)
    if channels and all(channel.wavelength for channel in channels):
        wavelengths = np.array([channel.wavelength for channel in channels])
        unit = _symbol(channels[0].wavelength_unit)
        return FrameAxis(letter, title, wavelengths, "wavelength", unit, names)
    if scale := meaning.scales.get(letter):
        positions = scale.start + scale.step * numbers
        quantity = _QUANTITIES.get(letter, "position")
        return FrameAxis(letter, title, positions, quantity, _symbol(scale.unit), names)
    if meaning.durations and len(dataset.counts) == 1:
        return FrameAxis(letter, title, np.cumsum([0, *meaning.durations[:-1]]) / 1000, "time", "s")
    return FrameAxis(letter, title, numbers, names=names)


def _symbol(unit: str) -> str:
    return _SYMBOLS.get(unit.lower(), unit)


def main_axis_of(dataset: Dataset) -> int:
    """Of a stack, which of `dataset.counts` is played and plotted."""
    axis = run_axis_of(dataset.axes, dataset.values.shape)
    assert axis is not None
    return frame_axes(dataset.axes).index(axis)


@dataclass(frozen=True, eq=False)
class Line:
    """The frames that lie along the main axis with one frame."""

    axis: FrameAxis
    frames: Array
    position: float
    """That frame's."""

    @staticmethod
    def through(dataset: Dataset, frame: int) -> "Line":
        main, place = main_axis_of(dataset), np.unravel_index(frame, dataset.counts)
        numbers = np.arange(dataset.frame_count).reshape(dataset.counts)
        others = tuple(int(index) for axis, index in enumerate(place) if axis != main)
        frames = np.moveaxis(numbers, main, -1)[others]
        axis = _axis(dataset, frame_axes(dataset.axes)[main])
        return Line(axis, frames, float(axis.positions[place[main]]))


def channel_of(dataset: Dataset, frame: int) -> int:
    """Which of a microscope's channels a frame belongs to. 0 if it has none."""
    letters = [dataset.axes[axis] for axis in frame_axes(dataset.axes)]
    if "C" not in letters:
        return 0
    return int(np.unravel_index(frame, dataset.counts)[letters.index("C")])
