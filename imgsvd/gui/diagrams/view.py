"""A widget that shows a diagram, laid out anew in a worker for every change."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module

from PySide6.QtCore import QEvent, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import QFont, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from imgsvd.gui import theme
from imgsvd.gui.diagrams.sheet import Memory, Sheet
from imgsvd.gui.diagrams.subject import Subject
from imgsvd.gui.sizing import on_event
from imgsvd.gui.state.jobs import Lane
from imgsvd.gui.widgets import configure, draw_focus_ring

Draw = Callable[[Subject, Sheet], None]

DIAGRAMS = ("factors", "layers", "points")
"""Each is a module here, with a function `draw_` and its name."""

_SMALLEST_TYPE = 10
_REDRAWN_AFTER = (
    QEvent.Type.Show,
    QEvent.Type.Resize,
    QEvent.Type.FontChange,
    QEvent.Type.DevicePixelRatioChange,
)


def drawing(name: str) -> Draw:
    draw: Draw = getattr(import_module(f"imgsvd.gui.diagrams.{name}"), f"draw_{name}")
    return draw


@dataclass(frozen=True)
class Diagram:
    draw: Draw
    subject: Subject

    def on_paper(self, size: QSizeF, ratio: float, font: QFont) -> Sheet:
        return replace(self, subject=replace(self.subject, is_on_paper=True)).on_sheet(
            size, ratio, font, {}
        )

    def on_sheet(self, size: QSizeF, ratio: float, font: QFont, memory: Memory) -> Sheet:
        sheet = Sheet(size, ratio, font, memory)
        self.draw(self.subject, sheet)
        return sheet


def sheet_font(widget: QWidget) -> QFont:
    """In pixels, so that it is the same on paper of any resolution."""
    font = QFont(widget.font())
    font.setPixelSize(widget.fontInfo().pixelSize())
    return font


class DiagramView(QWidget):
    frame_shown = Signal(int)
    rank_chosen = Signal(int)

    def __init__(self, name: str, ground: str, letters: QSize) -> None:
        """With less room than so many `letters` across and down, the type gets smaller."""
        super().__init__()
        self._letters = letters
        self.diagram: Diagram | None = None
        self.sheet: Sheet | None = None
        self.lane, self._ground = Lane(self, draws=True), ground
        self._memory: Memory = {}
        configure(self, accessibleName=name, mouseTracking=True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        on_event(self, self._lay_out, *_REDRAWN_AFTER)

    def set_diagram(self, draw: Draw | None, subject: Subject | None) -> None:
        before, self.diagram = self.diagram, Diagram(draw, subject) if draw and subject else None
        if self.diagram is None and before is None:
            return
        if self.diagram is None or before is None or before.draw is not draw:
            self.lane.cancel()
            self._memory = {}
            self._show(None)
        elif before.subject.shown is not self.diagram.subject.shown:
            self._memory = {}
        self._lay_out()

    def _lay_out(self) -> None:
        if (diagram := self.diagram) is None or not self.isVisible():
            return
        font = sheet_font(self)
        room = min(self.width() // self._letters.width(), self.height() // self._letters.height())
        room = round(room / 1.4) if diagram.subject.is_matrix else room
        font.setPixelSize(min(font.pixelSize(), max(room, _SMALLEST_TYPE)))
        paper = QSizeF(self.size()), self.devicePixelRatioF(), font, self._memory

        def show(sheet: Sheet) -> None:
            self._show(sheet)
            self.frame_shown.emit(diagram.subject.rank)

        self.lane.start(lambda _: diagram.on_sheet(*paper), show, interrupts=False)

    def _show(self, sheet: Sheet | None) -> None:
        self.sheet = sheet
        self.setAccessibleDescription("\n".join(sheet.texts) if sheet else "")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.color(self._ground))
            if self.sheet is not None:
                self.sheet.paint(painter, theme.color)
            draw_focus_ring(painter, self)

    def _rank_under(self, event: QMouseEvent) -> int | None:
        ranks = self.sheet.ranks if self.sheet else []
        return next((rank for area, rank in ranks if area.contains(event.position())), None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        shapes = Qt.CursorShape
        self.setCursor(shapes.PointingHandCursor if self._rank_under(event) else shapes.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if rank := self._rank_under(event):
            self.rank_chosen.emit(rank)
