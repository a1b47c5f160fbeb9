"""Which values of deep data show as black and white. It changes no data."""

import math
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QDoubleSpinBox, QFrame, QSlider

from imgsvd.core.filling import filled
from imgsvd.gui.state.document import Document
from imgsvd.gui.widgets import configure, label, push_button, row

_STEPS = 1000


class ContrastBar(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        configure(self, objectName="bar", visible=False)
        self._document = document
        self._range = (0.0, 1.0)
        self._sliders: list[QSlider] = []
        self._boxes: list[QDoubleSpinBox] = []
        layout = row(margins=(12, 6))
        for end, name in enumerate(("Black", "White")):
            slider = configure(
                QSlider(Qt.Orientation.Horizontal), maximum=_STEPS, singleStep=5, pageStep=50
            )
            slider.setAccessibleName(f"{name} level")
            box = configure(
                QDoubleSpinBox(), objectName=f"{name.lower()}_box", keyboardTracking=False
            )
            box.setAccessibleName(f"{name} level")
            slider.valueChanged.connect(partial(self._slide, end))
            box.valueChanged.connect(partial(self._set, end))
            self._sliders.append(slider)
            self._boxes.append(box)
            layout.addLayout(row(label(name), (slider, 1), box, 6), 1)
        auto = push_button("Auto", self._ignore_outliers)
        auto.setToolTip("Stretch the view, leaving out the darkest and brightest 0.5 % of values")
        layout.addLayout(row(auto, push_button("Reset", self._reset)))
        self.setLayout(layout)
        document.watch(self._show_picture, "picture")
        document.watch(self._show_levels, "asked.levels")

    def _show_picture(self) -> None:
        picture = self._document.state.picture
        assert picture is not None
        self.setVisible(picture.is_deep)
        low, high = self._range = picture.levels
        digits = 4 - math.floor(math.log10(high - low)) if picture.pixels.dtype.kind == "f" else 0
        for box in self._boxes:
            with QSignalBlocker(box):
                box.setDecimals(max(0, digits))
                box.setRange(low, high)
                box.setSingleStep(max((high - low) / 200, 10.0 ** -box.decimals()))
        self._show_levels()

    def _show_levels(self) -> None:
        low, high = self._range
        for slider, box, level in zip(
            self._sliders, self._boxes, self._document.state.asked.levels, strict=True
        ):
            with QSignalBlocker(slider), QSignalBlocker(box):
                slider.setValue(round(_STEPS * (level - low) / (high - low)))
                box.setValue(level)

    def _slide(self, end: int, position: int) -> None:
        low, high = self._range
        self._set(end, low + (high - low) * position / _STEPS)

    def _set(self, end: int, level: float) -> None:
        black, white = self._document.state.asked.levels
        gap = (self._range[1] - self._range[0]) * 1e-5
        levels = (black, max(level, black + gap)) if end else (min(level, white - gap), white)
        self._document.ask(levels=levels)

    def _reset(self) -> None:
        self._document.ask(levels=self._range)

    def _ignore_outliers(self) -> None:
        assert self._document.state.picture is not None
        values = filled(self._document.state.picture).frames.reshape(-1)
        sample = values[np.random.default_rng(0).integers(0, len(values), 200_000)]
        black, white = np.quantile(sample.astype(np.float64), (0.005, 0.995)).tolist()
        self._document.ask(levels=(black, white) if white > black else self._range)
