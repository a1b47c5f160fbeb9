"""For a stack: the frame slider, Play, and the axis that counts the frames."""

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QSlider

from imgsvd.data.stack import AXES
from imgsvd.gui.sizing import as_wide_as
from imgsvd.gui.state.document import Document
from imgsvd.gui.widgets import action_button, combo_box, configure, label, row

_USUAL_MS, _LEAST_MS = 60, 15


class FrameBar(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        configure(self, objectName="bar", visible=False)
        self._document = document
        self.slider = configure(
            QSlider(Qt.Orientation.Horizontal),
            objectName="frame_slider",
            accessibleName="Frame",
            maximum=0,
        )
        self._number, self._axis = label(role="muted"), combo_box("Axis", {})
        self._axis.setToolTip("The axis of the array along which the frames lie")
        self.play = QAction("Play", self, checkable=True, toolTip="Play the frames")
        self._timer = QTimer(self, singleShot=True)
        play = as_wide_as(action_button(self.play), "Pause", 34)
        self.setLayout(
            row(
                play, 4, label("Frame"), (self.slider, 1), self._number, self._axis, margins=(12, 3)
            )
        )

        self.slider.valueChanged.connect(document.set_frame)
        self._axis.activated.connect(self._choose_axis)
        self.play.toggled.connect(self._set_playing)
        self._timer.timeout.connect(self._advance)
        document.watch(self._show_picture, "source")
        document.watch(self._show_frame, "frame")

    def _show_picture(self) -> None:
        picture = self._document.state.source
        stack = picture.stack if picture else None
        self.play.setChecked(False)
        self.setVisible(stack is not None)
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(len(stack.frames) - 1 if stack else 0)
        self._number.setMinimumWidth(
            self.fontMetrics().horizontalAdvance("{0} (0 to {0})".format(self.slider.maximum())) + 6
        )
        self._axis.clear()
        if (
            stack
            and stack.frames.ndim == 3
            and stack.alphas is None
            and stack.arrangement.axes in AXES
        ):
            lengths = stack.arrangement.to_array(stack.frames)[0].shape
            self._axis.addItems(
                [f"along axis {axis} ({length})" for axis, length in enumerate(lengths)]
            )
            self._axis.setCurrentIndex(AXES.index(stack.arrangement.axes))
        self._axis.setVisible(self._axis.count() > 0)

    def _show_frame(self) -> None:
        frame = self._document.state.asked.frame
        with QSignalBlocker(self.slider):
            self.slider.setValue(frame)
        self._number.setText(f"{frame} (0 to {self.slider.maximum()})")

    def _choose_axis(self, axis: int) -> None:
        from imgsvd.formats.reading import read

        state = self._document.state
        if picture := state.source:
            self._document.open(lambda _: read(picture, frame_axis=axis), state.name)

    def _set_playing(self, is_playing: bool) -> None:
        self.play.setText("Pause" if is_playing else "Play")
        self._timer.stop()
        if is_playing:
            self._advance()

    def _advance(self) -> None:
        picture, frame = (
            self._document.state.picture,
            (self.slider.value() + 1) % (self.slider.maximum() + 1),
        )
        durations = picture.stack.arrangement.durations if picture and picture.stack else None
        self._timer.start(max(durations[frame] or _USUAL_MS, _LEAST_MS) if durations else _USUAL_MS)
        self.slider.setValue(frame)
