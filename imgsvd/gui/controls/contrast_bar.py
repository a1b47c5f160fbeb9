"""Which values of a measurement or a deep picture show as black and white. It changes no data."""

import math
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QDoubleSpinBox

from imgsvd.base.arrays import Array
from imgsvd.data.picture import Picture
from imgsvd.gui.controls.histogram import Histogram
from imgsvd.gui.images import COLORMAPS
from imgsvd.gui.sizing import Bar
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.jobs import Lane
from imgsvd.gui.widgets import combo_box, configure, fill_box, holder, label, push_button, row

_SAMPLED, _BINS = 200_000, 96


class ContrastBar(Bar):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.hide()
        self._document, self._lane = document, Lane(self)
        self._range = self._usual = (0.0, 1.0)
        self.histogram, self._boxes = Histogram(), [self._box(0, "Black"), self._box(1, "White")]
        self._colormap = combo_box("Colour map", COLORMAPS)
        auto = push_button("Auto", lambda: document.ask(levels=self._usual))
        auto.setToolTip("Stretch the view, leaving out the darkest and brightest 0.5 % of values")
        reset = push_button("Reset", lambda: document.ask(levels=self._range))
        levels = label("Black"), self._boxes[0], (self.histogram, 1), label("White"), self._boxes[1]
        maps = holder(row(self._colormap))
        self.set_row(row(*levels, auto, reset, maps, margins=(12, 3), spacing=6), maps)

        self.histogram.moved.connect(self._slide)
        self._colormap.currentIndexChanged.connect(
            lambda: document.ask(colormap=self._colormap.currentData())
        )
        document.watch(self._show_picture, "picture")
        document.watch(self._show_levels, "asked.levels", "colormap")

    def _box(self, end: int, name: str) -> QDoubleSpinBox:
        box = configure(QDoubleSpinBox(), objectName=f"{name.lower()}_box", keyboardTracking=False)
        box.setAccessibleName(f"{name} level")
        box.valueChanged.connect(partial(self._set, end))
        return box

    def _show_picture(self) -> None:
        picture = self._document.state.picture
        assert picture is not None
        has_levels = picture.is_deep or (picture.is_measurement and not picture.meaning.table)
        self.setVisible(has_levels and not self._document.state.is_matrix)
        self._colormap.setVisible(self._document.state.takes_a_colormap)
        low, high = self._range = self._usual = picture.levels
        digits = 4 - math.floor(math.log10(high - low)) if picture.pixels.dtype.kind == "f" else 0
        for box in self._boxes:
            with QSignalBlocker(box):
                box.setDecimals(max(0, digits))
                box.setRange(low, high)
                box.setSingleStep(max((high - low) / 200, 10.0 ** -box.decimals()))
        self.histogram.set_counts(np.zeros(0))
        self._lane.cancel()
        if has_levels:
            self._lane.start(lambda _: _distribution(picture), self._show_distribution)
        self._show_levels()

    def _show_distribution(self, found: tuple[Array, tuple[float, float]]) -> None:
        self.histogram.set_counts(found[0])
        self._usual = found[1]

    def _show_levels(self) -> None:
        (low, high), state = self._range, self._document.state
        black, white = ((level - low) / (high - low) for level in state.asked.levels)
        self.histogram.set_levels((black, white), state.colormap)
        fill_box(self._colormap, COLORMAPS, state.colormap)
        for box, level in zip(self._boxes, state.asked.levels, strict=True):
            with QSignalBlocker(box):
                box.setValue(level)

    def _slide(self, end: int, share: float) -> None:
        low, high = self._range
        self._set(end, low + (high - low) * share)

    def _set(self, end: int, level: float) -> None:
        black, white = self._document.state.asked.levels
        gap = (self._range[1] - self._range[0]) * 1e-5
        levels = (black, max(level, black + gap)) if end else (min(level, white - gap), white)
        self._document.ask(levels=levels)


def _distribution(picture: Picture) -> tuple[Array, tuple[float, float]]:
    """The counts between the picture's levels, and the levels that leave out its tails."""
    shape = picture.frames.shape[:3]
    places = np.unravel_index(
        np.random.default_rng(0).integers(0, math.prod(shape), _SAMPLED), shape
    )
    sample = picture.frames[places].astype(float)
    sample = sample if picture.holes is None else sample[~picture.holes[places]]
    if not sample.size:
        return np.zeros(0), picture.levels
    (low, high), (black, white) = picture.levels, np.quantile(sample, (0.005, 0.995)).tolist()
    counts = np.histogram((sample - low) / (high - low), _BINS, (0, 1))[0]
    return counts, (black, white) if white > black else picture.levels
