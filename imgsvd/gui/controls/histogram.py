"""The data's histogram, with a handle for Black and one for White."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from imgsvd.base.arrays import Array
from imgsvd.gui import theme
from imgsvd.gui.images import through_map, to_image
from imgsvd.view.packing import stretch

_INSET, _RAMP = 7, 5


class Histogram(QWidget):
    """Positions are shares of its range. The boxes beside it serve the keyboard."""

    moved = Signal(int, float)
    """Which handle, and where to."""

    def __init__(self) -> None:
        super().__init__(accessibleName="Histogram")
        self.setMinimumSize(40, 32)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.counts: Array = np.zeros(0)
        self._ends, self._held = (0.0, 1.0), 0
        self._colormap: str | None = None

    def set_counts(self, counts: Array) -> None:
        self.counts = counts
        self.update()

    def set_levels(self, ends: tuple[float, float], colormap: str | None) -> None:
        self._ends, self._colormap = ends, colormap
        self.update()

    @property
    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(_INSET, 1, -_INSET, -_RAMP - 4)

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self._area
        # The square root keeps a small peak in sight beside a large one.
        heights = np.repeat(np.sqrt(self.counts / self.counts.max(initial=1)), 2) * area.height()
        xs = np.repeat(np.linspace(area.left(), area.right(), len(self.counts) + 1), 2)[1:-1]
        outline = [
            area.bottomLeft(),
            *map(QPointF, xs, area.bottom() - heights),
            area.bottomRight(),
        ]
        ramp = through_map(stretch(np.linspace(0, 1, 256)[None, None], self._ends), self._colormap)
        with QPainter(self) as painter:
            painter.drawImage(QRectF(area.x(), area.bottom(), area.width(), _RAMP), to_image(ramp))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.color("faint"))
            painter.drawPolygon(QPolygonF(outline))
            painter.setPen(QPen(theme.color("accent"), 2))
            for share, fill in zip(
                self._ends, (Qt.GlobalColor.black, Qt.GlobalColor.white), strict=True
            ):
                knob = QPointF(area.x() + share * area.width(), area.bottom() + _RAMP / 2)
                painter.drawLine(QPointF(knob.x(), area.top()), knob)
                painter.setBrush(fill)
                painter.drawEllipse(knob, 5, 5)

    def _share_at(self, event: QMouseEvent) -> float:
        return min(max((event.position().x() - self._area.x()) / self._area.width(), 0), 1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = int(self._share_at(event) > sum(self._ends) / 2)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.moved.emit(self._held, self._share_at(event))
