"""One layer with its two vectors, or the gallery of basis patches."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from imgsvd.core.view.components import Layer
from imgsvd.gui import theme
from imgsvd.gui.images import SIGNED_SCALE, colored
from imgsvd.picture import Array

_CURVE = 40
_GAP = 6


class ComponentView(QWidget):
    def __init__(self) -> None:
        super().__init__(accessibleName="Component")
        self.setMinimumHeight(130)
        self.layer: Layer | None = None
        self.images: list[QImage] = []
        self.kept = 0

    def clear(self) -> None:
        self.layer, self.images = None, []
        self.update()

    def show_layer(self, layer: Layer) -> None:
        self.layer, self.images = layer, [_signed(layer.image / (layer.reach or 1))]
        self.update()

    def show_gallery(self, patches: Array, kept: int) -> None:
        self.layer, self.images, self.kept = None, [_signed(patch) for patch in patches], kept
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.layer is not None:
                self._paint_layer(painter, self.layer)
            elif self.images:
                self._paint_gallery(painter)

    def _paint_layer(self, painter: QPainter, layer: Layer) -> None:
        """u runs down the left of its product with v, and v along the top."""
        offset, image = _CURVE + _GAP, self.images[0]
        room = QSizeF(self.width() - offset - 1, self.height() - offset - 1)
        size = QSizeF(image.size()).scaled(room, Qt.AspectRatioMode.KeepAspectRatio)
        size = size.expandedTo(QSizeF(24, 24))
        spare = (room - size) / 2
        area = QRectF(QPointF(offset + spare.width(), offset + spare.height()), size)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, image.width() > 64)
        painter.drawImage(area, image)
        painter.setPen(theme.color("border"))
        painter.drawRect(area)

        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        zero = area.topLeft() - QPointF(1, 1) * (_GAP + _CURVE / 2)
        painter.drawLine(QPointF(zero.x(), area.top()), QPointF(zero.x(), area.bottom()))
        painter.drawLine(QPointF(area.left(), zero.y()), QPointF(area.right(), zero.y()))
        painter.setPen(QPen(theme.color("accent"), 1))
        down = np.linspace(area.top(), area.bottom(), len(layer.u))
        across = np.linspace(area.left(), area.right(), len(layer.v))
        painter.drawPolyline(list(map(QPointF, zero.x() + _swing(layer.u), down)))
        painter.drawPolyline(list(map(QPointF, across, zero.y() - _swing(layer.v))))
        painter.setPen(theme.color("text"))
        painter.drawText(QPointF(zero.x() - 4, area.top() - 5), "u")
        painter.drawText(QPointF(area.left() - 13, zero.y() + 4), "v")

    def _paint_gallery(self, painter: QPainter) -> None:
        def cell_for(columns: int) -> int:
            rows = math.ceil(len(self.images) / columns)
            return min(self.width() // columns, self.height() // rows)

        columns = max((8, 11, 13, 16), key=cell_for)
        cell = cell_for(columns)
        left = (self.width() - columns * cell) // 2
        for index, image in enumerate(self.images):
            down, across = divmod(index, columns)
            area = QRectF(left + across * cell + 3, down * cell + 3, cell - 6, cell - 6)
            is_kept = index < self.kept
            if is_kept:
                painter.fillRect(area.adjusted(-2, -2, 2, 2), theme.color("text"))
            painter.setOpacity(1 if is_kept else 0.4)
            painter.drawImage(area, image)
            painter.setOpacity(1)


def _signed(values: Array) -> QImage:
    return colored(values / 2 + 0.5, SIGNED_SCALE)


def _swing(vector: Array) -> Array:
    return np.asarray(vector / (np.abs(vector).max() or 1) * _CURVE / 2, np.float64)
