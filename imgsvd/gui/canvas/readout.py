"""The values of one pixel, on a plate in the canvas's corner."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QWidget

from imgsvd.gui.canvas.drawing import Scene
from imgsvd.gui.numbers import number_texts
from imgsvd.gui.widgets import configure, label
from imgsvd.view.values import stored_values

_MARGIN = 12


class Readout(QFrame):
    def __init__(self, canvas: QWidget) -> None:
        super().__init__(canvas)
        configure(self, objectName="plate", visible=False)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._canvas, self._place, self._names = canvas, label(), label()
        self._channels = [label() for _ in range(3)]
        grid = QGridLayout(self)
        grid.setContentsMargins(9, 5, 9, 5)
        grid.setVerticalSpacing(2)
        grid.addWidget(self._place, 0, 0, 1, 4)
        for index, part in enumerate((self._names, *self._channels)):
            grid.addWidget(part, 1, index)
        for part in self._channels:
            part.setAlignment(Qt.AlignmentFlag.AlignRight)

    def show_pixel(self, scene: Scene, row: int, column: int) -> None:
        pixel = slice(row, row + 1), slice(column, column + 1)
        lines = {"original": stored_values(scene.original, *pixel).ravel()}
        if (result := scene.result_values(*pixel)) is not None:
            name = f"rank {scene.rank}" if scene.rank else "file"
            lines |= {name: result.ravel(), "difference": result.ravel() - lines["original"]}
        is_colour = scene.original.channels > 1
        self._place.setText(f"row {row}, column {column}")
        self._names.setText("\n".join([""] * is_colour + list(lines)))
        for index, part in enumerate(self._channels):
            part.setVisible(index < scene.original.channels)
            if index < scene.original.channels:
                values = np.array([each[index] for each in lines.values()])
                texts = number_texts(values[:2], 4) + number_texts(values[2:])
                part.setText("\n".join(["RGB"[index]] * is_colour + texts))
                part.setMinimumWidth(self.fontMetrics().horizontalAdvance("−255"))
        self.show()
        self.adjustSize()
        spare = self._canvas.size() - self.size()
        self.move(spare.width() - _MARGIN, spare.height() - _MARGIN)
