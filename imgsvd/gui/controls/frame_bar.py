"""For a stack: a slider for each axis that counts frames, Play, and the choice of that axis."""

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QSlider, QWidget

from imgsvd.data.axes import frame_axes
from imgsvd.gui.sizing import as_wide_as, tab_in_reading_order
from imgsvd.gui.state.document import Document
from imgsvd.gui.widgets import action_button, combo_box, configure, label, row
from imgsvd.view.coordinates import FrameAxis, axes_of, main_axis_of

_USUAL_MS, _LEAST_MS = 60, 15
_LONGEST_READING = 44
_MOST_MEASURED = 300


class _AxisSlider(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.slider = configure(QSlider(Qt.Orientation.Horizontal), maximum=0, minimumWidth=48)
        self._title, self._reading = label(), label(role="muted")
        self._axis: FrameAxis | None = None
        self.setLayout(row(self._title, (self.slider, 1), self._reading))

    def set_axis(self, axis: FrameAxis) -> None:
        self._axis, count = axis, len(axis.positions)
        self._title.setText(axis.title)
        self.slider.setAccessibleName(axis.title)
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(count - 1)
        # As wide as its longest text, so that the slider keeps its length while it is dragged.
        texts = map(self._text, range(max(count - _MOST_MEASURED, 0), count))
        self._reading.setMinimumWidth(max(map(self.fontMetrics().horizontalAdvance, texts)) + 6)

    def show_position(self, index: int) -> None:
        with QSignalBlocker(self.slider):
            self.slider.setValue(index)
        self._reading.setText(self._text(index))

    def _text(self, index: int) -> str:
        text = self._axis.reading(index) if self._axis else ""
        return text if len(text) <= _LONGEST_READING else f"{text[: _LONGEST_READING - 1]}…"


class FrameBar(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        configure(self, objectName="bar", visible=False)
        self._document = document
        self._sliders = [self._new_slider()]
        self._axes: list[int] = []
        """Which of the picture's `counts` each slider in use stands for. The main one is first."""
        self.slider = configure(
            self._sliders[0].slider, objectName="frame_slider", accessibleName="Frame"
        )
        self._along = combo_box("Axis", {})
        self._along.setToolTip("The axis of the array along which the frames lie")
        self.play = QAction("Play", self, checkable=True, toolTip="Play the frames")
        self._timer = QTimer(self, singleShot=True)
        play = as_wide_as(action_button(self.play), "Pause", 34)
        self._row = row(play, 4, (self._sliders[0], 2), self._along, margins=(12, 3))
        self.setLayout(self._row)

        self._along.activated.connect(self._choose_axis)
        self.play.toggled.connect(self._set_playing)
        self._timer.timeout.connect(self._advance)
        document.watch(self._show_picture, "source")
        document.watch(self._show_frame, "frame")

    def _new_slider(self) -> _AxisSlider:
        part = _AxisSlider()
        part.slider.valueChanged.connect(self._ask)
        return part

    def _show_picture(self) -> None:
        picture = self._document.state.source
        self.play.setChecked(False)
        self._along.clear()
        self._axes = []
        self.setVisible(bool(picture and picture.is_stack))
        if not (picture and picture.is_stack):
            with QSignalBlocker(self.slider):
                self.slider.setMaximum(0)
            return
        main, axes = main_axis_of(picture), axes_of(picture)
        others = (at for at, length in enumerate(picture.counts) if at != main and length > 1)
        self._axes = [main, *others]
        while len(self._sliders) < len(self._axes):
            self._sliders.append(self._new_slider())
            self._row.insertWidget(self._row.count() - 1, self._sliders[-1], 1)
        for index, part in enumerate(self._sliders):
            part.setVisible(index < len(self._axes))
        for part, at in zip(self._sliders, self._axes, strict=False):
            part.set_axis(axes[at])
        if len(picture.axes) == 3 and picture.opacity is None:
            lengths = enumerate(picture.values.shape)
            self._along.addItems([f"along axis {axis} ({length})" for axis, length in lengths])
            self._along.setCurrentIndex(frame_axes(picture.axes)[0])
        self._along.setVisible(self._along.count() > 0)
        tab_in_reading_order(self.window())
        self._show_frame()

    def _show_frame(self) -> None:
        state = self._document.state
        if state.source and self._axes and state.source.is_stack:
            place = np.unravel_index(state.asked.frame, state.source.counts)
            for part, at in zip(self._sliders, self._axes, strict=False):
                part.show_position(int(place[at]))

    def _ask(self) -> None:
        picture = self._document.state.source
        if picture and self._axes:
            place = [0] * len(picture.counts)
            for part, at in zip(self._sliders, self._axes, strict=False):
                place[at] = part.slider.value()
            self._document.set_frame(int(np.ravel_multi_index(place, picture.counts)))

    def _choose_axis(self, axis: int) -> None:
        from imgsvd.formats.reading import load

        state = self._document.state
        if picture := state.source:
            self._document.open(lambda _: load(picture, frame_axis=axis), state.name)

    def _set_playing(self, is_playing: bool) -> None:
        self.play.setText("Pause" if is_playing else "Play")
        self._timer.stop()
        if is_playing:
            self._advance()

    def _advance(self) -> None:
        self.slider.setValue((self.slider.value() + 1) % (self.slider.maximum() + 1))
        state = self._document.state
        durations = state.source.meaning.durations if state.source else ()
        self._timer.start(max(durations[state.asked.frame], _LEAST_MS) if durations else _USUAL_MS)
