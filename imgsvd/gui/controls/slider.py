"""The rank slider. Its value is the rank, and its track is roughly logarithmic."""

import math

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSlider

from imgsvd.gui import theme
from imgsvd.gui.widgets import is_plain

_INSET = 12
# Added to the rank before the logarithm, so that ranks 1 and 2 are not a world apart.
_SOFTENING = 2


class RankSlider(QSlider):
    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setObjectName("rank_slider")
        self.setAccessibleName("Rank")
        self.setRange(1, 1)
        self.setMinimumWidth(200)
        self._break_even: int | None = None

    def sizeHint(self) -> QSize:
        return QSize(200, 2 * self.fontMetrics().height() + 20)

    minimumSizeHint = sizeHint

    @property
    def _track(self) -> float:
        return self.height() / 2

    def set_break_even(self, rank: int | None) -> None:
        """Mark the rank at which the factors hold as many numbers as the picture."""
        self._break_even = rank
        self.update()

    def x_of(self, rank: int) -> float:
        share = _stretched(rank) / (_stretched(self.maximum()) or 1)
        return _INSET + share * (self.width() - 2 * _INSET)

    def _rank_at(self, x: float) -> int:
        share = min(max((x - _INSET) / (self.width() - 2 * _INSET), 0), 1)
        return round((1 + _SOFTENING) * math.exp(share * _stretched(self.maximum())) - _SOFTENING)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if is_plain(event):
            super().keyPressEvent(event)
        else:
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            self.setSliderPosition(self._rank_at(event.position().x()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_marks(painter)
            start, handle = (
                QPointF(_INSET, self._track),
                QPointF(self.x_of(self.value()), self._track),
            )
            for name, end in (
                ("border", QPointF(self.width() - _INSET, self._track)),
                ("accent", handle),
            ):
                painter.setPen(QPen(theme.color(name), 4, c=Qt.PenCapStyle.RoundCap))
                painter.drawLine(start, end)
            halo = theme.color("accent", 70 if self.hasFocus() else 0)
            painter.setPen(QPen(halo, 7))
            painter.setBrush(theme.color("accent"))
            painter.drawEllipse(handle, 8, 8)

    def _paint_marks(self, painter: QPainter) -> None:
        font = painter.font()
        font.setPointSizeF(font.pointSizeF() * 0.85)
        painter.setFont(font)
        painter.setPen(theme.color("muted"))
        ranks = [step * 10**power for power in range(4) for step in (1, 2, 5)]
        metrics, free = painter.fontMetrics(), 0.0
        for rank in range(1, 10) if self.maximum() < 10 else ranks:
            half = metrics.horizontalAdvance(str(rank)) / 2
            if rank <= self.maximum() and free + half <= self.x_of(rank) < self.width() - half:
                free = self.x_of(rank) + half + 6
                box = QRectF(self.x_of(rank) - 30, self._track + 10, 60, metrics.height())
                painter.drawText(box, Qt.AlignmentFlag.AlignHCenter, str(rank))
        if self._break_even is not None and 1 < self._break_even <= self.maximum():
            x = self.x_of(self._break_even)
            painter.drawLine(QPointF(x, 3), QPointF(x, self._track))
            text = "no saving from here"
            width = metrics.horizontalAdvance(text) + 4
            painter.drawText(QPointF(x - width if x > width else x + 4, metrics.ascent()), text)


def _stretched(rank: int) -> float:
    return math.log((rank + _SOFTENING) / (1 + _SOFTENING))
