"""A drawing as a list of steps, which can be painted on any device in any theme."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPen, QPolygonF

Value = TypeVar("Value")
Colors = Callable[[str, int], QColor]
"""From a colour's name in the theme, and an opacity."""
Memory = dict[Hashable, tuple[object, Any]]

_Align = Qt.AlignmentFlag
LEFT, RIGHT = _Align.AlignLeft | _Align.AlignVCenter, _Align.AlignRight | _Align.AlignVCenter
CENTRE = _Align.AlignCenter
SMALL = 0.88


class Sheet:
    """Lengths are logical pixels, each `ratio` device pixels. `font` has a size in pixels."""

    def __init__(self, size: QSizeF, ratio: float, font: QFont, memory: Memory) -> None:
        self.size, self.ratio, self.font, self._memory = size, ratio, font, memory
        self.line = QFontMetricsF(font).height()
        self.texts: list[str] = []
        self.ranks: list[tuple[QRectF, int]] = []
        """Where a click chooses a rank."""
        self._steps: list[Callable[[QPainter, Colors], object]] = []

    def remember(self, name: Hashable, key: object, compute: Callable[[], Value]) -> Value:
        """What an earlier sheet computed under this name, if its key was the same."""
        if name not in self._memory or self._memory[name][0] != key:
            self._memory[name] = key, compute()
        value: Value = self._memory[name][1]
        return value

    def part(self, name: Hashable, key: object, draw: Callable[["Sheet"], Value]) -> Value:
        """Something that seldom changes, drawn on a sheet of its own that is kept."""

        def make() -> tuple[Sheet, Value]:
            part = Sheet(self.size, self.ratio, self.font, self._memory)
            return part, draw(part)

        part, value = self.remember(name, (key, self.size, self.ratio, self.font), make)
        self.texts += part.texts
        self.ranks += part.ranks
        self._steps += part._steps
        return value

    def paint(self, painter: QPainter, colors: Colors) -> None:
        for step in self._steps:
            step(painter, colors)

    def pixels(self, area: QRectF) -> tuple[int, int]:
        """The area's rows and columns on the device."""
        return round(area.height() * self.ratio) or 1, round(area.width() * self.ratio) or 1

    def snapped(self, area: QRectF) -> QRectF:
        """On whole device pixels, so that images are copied and edges are sharp."""
        height, width = self.pixels(area)
        x, y = round(area.x() * self.ratio), round(area.y() * self.ratio)
        return QRectF(*(each / self.ratio for each in (x, y, width, height)))

    def _style(self, size: float, bold: bool) -> tuple[QFont, QFontMetricsF]:
        pixels = max(1, round(self.font.pixelSize() * size))

        def make() -> tuple[QFont, QFontMetricsF]:
            font = QFont(self.font)
            font.setPixelSize(pixels)
            font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
            return font, QFontMetricsF(font)

        return self.remember(("font", pixels, bold), self.font, make)

    def width_of(self, text: str, size: float = 1, bold: bool = False) -> float:
        return self._style(size, bold)[1].horizontalAdvance(text)

    def text(
        self,
        area: QRectF,
        text: str,
        color: str = "text",
        size: float = 1,
        align: Qt.AlignmentFlag = LEFT,
        bold: bool = False,
    ) -> None:
        font, metrics = self._style(size, bold)
        self.texts.append(text)
        shown = text
        if len(text) * font.pixelSize() > area.width():
            shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width() + 1)

        def step(painter: QPainter, colors: Colors) -> None:
            painter.setFont(font)
            painter.setPen(colors(color, 255))
            painter.drawText(area, align | Qt.TextFlag.TextDontClip, shown)

        self._steps.append(step)

    def upright_text(self, centre: QPointF, text: str, color: str, size: float = 1) -> None:
        def turn(painter: QPainter, _: Colors) -> None:
            painter.save()
            painter.translate(centre)
            painter.rotate(-90)

        self._steps.append(turn)
        self.text(QRectF(-500, -20, 1000, 40), text, color, size, CENTRE)
        self._steps.append(lambda painter, _: painter.restore())

    def image(self, area: QRectF, image: QImage, part: QRectF | None = None) -> None:
        source = part or QRectF(image.rect())
        shrinks = source.width() > self.pixels(area)[1]

        def step(painter: QPainter, _: Colors) -> None:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, shrinks)
            painter.drawImage(area, image, source)

        self._steps.append(step)

    def fill(self, area: QRectF, color: str, alpha: int = 255) -> None:
        if not area.isEmpty():
            self._steps.append(lambda painter, colors: painter.fillRect(area, colors(color, alpha)))

    def outline(self, area: QRectF, color: str = "border", width: float = 1) -> None:
        """Just outside the area."""
        outer, pen = area.adjusted(-width / 2, -width / 2, width / 2, width / 2), QPen()
        pen.setWidthF(width)
        pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)

        def step(painter: QPainter, colors: Colors) -> None:
            pen.setColor(colors(color, 255))
            painter.setPen(pen)
            painter.drawRect(outer)

        self._steps.append(step)

    def _smooth(self, draw: Callable[[QPainter, Colors], object]) -> None:
        def step(painter: QPainter, colors: Colors) -> None:
            painter.save()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw(painter, colors)
            painter.restore()

        self._steps.append(step)

    def lines(
        self, lines: Sequence[QLineF], color: str, width: float = 1, dashed: bool = False
    ) -> None:
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine

        def draw(painter: QPainter, colors: Colors) -> None:
            painter.setPen(QPen(colors(color, 255), width, style, Qt.PenCapStyle.FlatCap))
            painter.drawLines(lines)

        self._smooth(draw)

    def shape(self, outline: QPolygonF, color: str, alpha: int = 255) -> None:
        def draw(painter: QPainter, colors: Colors) -> None:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colors(color, alpha))
            painter.drawPolygon(outline)

        self._smooth(draw)

    def dots(
        self, points: Sequence[QPointF], color: str, radius: float, hollow: bool = False
    ) -> None:
        def draw(painter: QPainter, colors: Colors) -> None:
            painter.setPen(QPen(colors(color, 255), 1.3) if hollow else Qt.PenStyle.NoPen)
            painter.setBrush(Qt.BrushStyle.NoBrush if hollow else colors(color, 215))
            for point in points:
                painter.drawEllipse(point, radius, radius)

        self._smooth(draw)
