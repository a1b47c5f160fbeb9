"""What the canvas draws under and over the picture."""

from functools import cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPen, qGray

from imgsvd.base.arrays import Array
from imgsvd.gui import theme
from imgsvd.gui.images import ERROR_SCALE, SIGNED_SCALE, colored, to_image
from imgsvd.gui.numbers import number_texts

_SHADE = QColor(18, 20, 24, 200)
_MARGIN = 12


@cache
def chequerboard() -> QBrush:
    cells = np.array([[0xFFFFFFFF, 0xFFD0D0D0], [0xFFD0D0D0, 0xFFFFFFFF]], np.uint32)
    return QBrush(to_image(cells.repeat(10, axis=0).repeat(10, axis=1)))


def _plate(painter: QPainter, box: QRectF) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(_SHADE)
    painter.drawRoundedRect(box, 6, 6)
    painter.setPen(QColor("white"))


def draw_caption(painter: QPainter, pane: QRectF, text: str, on_right: bool = False) -> None:
    metrics = painter.fontMetrics()
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, int(pane.width()) - 4 * _MARGIN)
    if not text:
        return
    width = metrics.horizontalAdvance(text) + 20
    left = pane.right() - _MARGIN - width if on_right else pane.left() + _MARGIN
    box = QRectF(left, pane.top() + _MARGIN, width, metrics.height() + 10)
    _plate(painter, box)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def draw_divider(painter: QPainter, x: float, area: QRectF) -> None:
    top, bottom, knob = (
        QPointF(x, area.top()),
        QPointF(x, area.bottom()),
        QPointF(x, area.center().y()),
    )
    painter.setPen(QPen(QColor(0, 0, 0, 90), 4, c=Qt.PenCapStyle.FlatCap))
    painter.drawLine(top, bottom)
    painter.setPen(QPen(QColor("white"), 2, c=Qt.PenCapStyle.FlatCap))
    painter.drawLine(top, bottom)
    painter.setBrush(QColor(_SHADE.rgb()))
    painter.drawEllipse(knob, 14, 14)
    for side in (-1, 1):
        points = (QPointF(3 * side, -4), QPointF(7 * side, 0), QPointF(3 * side, 4))
        painter.drawPolyline([knob + point for point in points])


def draw_error_scale(painter: QPainter, pane: QRectF, limit: float, is_signed: bool) -> None:
    line = painter.fontMetrics().height()
    box = QRectF(pane.left() + _MARGIN, 0, 15 * line, 2 * line + 30)
    box.moveBottom(pane.bottom() - _MARGIN)
    _plate(painter, box)
    inside = box.adjusted(12, 6, -12, -6)
    align = Qt.AlignmentFlag
    painter.drawText(inside, align.AlignTop, "Result − original" if is_signed else "RMS error")
    ramp = colored(np.linspace(0, 1, 256)[None], SIGNED_SCALE if is_signed else ERROR_SCALE)
    painter.drawImage(QRectF(inside.left(), inside.top() + line + 4, inside.width(), 10), ramp)
    ticks = {
        align.AlignLeft: f"≤ −{limit:g}" if is_signed else "0",
        align.AlignHCenter: "0" if is_signed else f"{limit / 2:g}",
        align.AlignRight: f"≥ {limit:g}",
    }
    for side, text in ticks.items():
        painter.drawText(inside, side | align.AlignBottom, text)


def draw_numbers(painter: QPainter, area: QRectF, values: Array, cells: QImage) -> None:
    """Write each value in its cell of the area, in black or white as the cell's colour needs."""
    texts, side = number_texts(values), area.width() / values.shape[1]
    metrics, font = painter.fontMetrics(), painter.font()
    widest = metrics.horizontalAdvance(max(texts, key=len))
    if (size := min(0.8 * side / max(widest, 2 * metrics.height()), 1.6)) < 0.65:
        return
    font.setPointSizeF(font.pointSizeF() * size)
    painter.setFont(font)
    for index, text in enumerate(texts):
        row, column = divmod(index, values.shape[1])
        is_light = qGray(cells.pixel(column, row)) > 130 or cells.pixel(column, row) >> 24 < 128
        painter.setPen(QColor("black" if is_light else "white"))
        cell = QRectF(area.x() + column * side, area.y() + row * side, side, side)
        painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, text)


def draw_mark(painter: QPainter, area: QRectF) -> None:
    """Ring a row or a patch, in two colours so that it shows on any picture."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    grow = max(2, (14 - area.width()) / 2)
    for color, width in ((QColor("black"), 4), (QColor("#ffc640"), 2)):
        painter.setPen(QPen(color, width))
        painter.drawRect(area.adjusted(-grow, -grow, grow, grow))


def draw_placeholder(painter: QPainter, area: QRectF, text: str) -> None:
    painter.setPen(theme.color("muted"))
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text)
