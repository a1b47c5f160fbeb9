"""What every plot shares: the theme, a readout under the pointer, and cheap repaints."""

import html
import math
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QApplication, QGraphicsItem, QWidget

from imgsvd.base.arrays import Array
from imgsvd.gui import theme
from imgsvd.gui.widgets import column

PADDING = 0.03
_CACHED = QGraphicsItem.CacheMode.DeviceCoordinateCache
_RESTYLED_AFTER = (
    QEvent.Type.PaletteChange,
    QEvent.Type.FontChange,
    QEvent.Type.DevicePixelRatioChange,
)


def pen(color: str, width: float = 2, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    result = QPen(theme.color(color), width * theme.stroke_scale(), style)
    result.setCosmetic(True)
    return result


@cache
def set_up_classes() -> object:
    """PySide sets up each class on first use, which is most of the first plot's cost.

    The item is kept, or the collector might delete its widgets from a worker's thread.
    """
    return pg.PlotItem()


class Plot(QWidget):
    """Its owner draws on `restyled`, and works in the plotted (often logarithmic) coordinates."""

    restyled = Signal()
    pointed = Signal(object)
    """The point under the pointer, or None once it has left."""

    def __init__(self, name: str, bottom: str, left: str) -> None:
        super().__init__(accessibleName=name)
        self.belongs_in_figure = True
        self._style: object = self._style_now()
        self.view = pg.PlotWidget(enableMenu=False)
        self.view.setAcceptDrops(False)  # Or it would swallow files dropped on the window.
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.setMinimumHeight(80)
        self.view.setAntialiasing(True)
        self.item = self.view.getPlotItem()
        self.item.hideButtons()
        self.item.layout.setContentsMargins(0, 8, 12, 4)
        self.box = self.item.getViewBox()
        self.box.setMouseEnabled(False, False)
        self.box.disableAutoRange()
        self.titles = {"bottom": bottom, "left": left}
        for side in self.titles:
            axis = self.item.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setStyle(tickLength=4, hideOverlappingLabels=10, maxTextLevel=0)
            axis.setCacheMode(_CACHED)
        self._readout = self.add(pg.TextItem(), cached=False)
        self._readout.setZValue(100)
        self._readout.hide()
        self._legend: Any = None
        self._listed: object = None
        self.setLayout(column(self.view))
        self.view.viewport().installEventFilter(self)
        self.restyle()

    def sizeHint(self) -> QSize:
        """Small, or the Size tab would scroll to give it pyqtgraph's 600 x 480."""
        return self.minimumSizeHint()

    def add(self, item: Any, cached: bool = True) -> Any:
        """A cached item is drawn once, and only copied while the rank line moves over it."""
        if cached:
            item.setCacheMode(_CACHED)
        self.box.addItem(item, ignoreBounds=True)
        return item

    def add_line(self, angle: int, text: str | None = None, position: float = 0.9) -> Any:
        options = {"position": position}
        return self.add(pg.InfiniteLine(angle=angle, label=text, labelOpts=options), cached=False)

    def set_legend(
        self, entries: Iterable[tuple[Any, str]], corner: tuple[int, int], columns: int = 1
    ) -> None:
        entries = list(entries)
        before, self._listed = self._listed, (entries, self._style_now())
        if before == self._listed:
            return
        if self._legend is None:
            self._legend = pg.LegendItem(offset=corner, verSpacing=-7, colCount=columns)
            self._legend.setParentItem(self.item if columns > 1 else self.box)
            self._legend.layout.setContentsMargins(*[0 if columns > 1 else 9] * 4)
            self._legend.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        # A legend in one row stands above the axes.
        above = self.fontMetrics().height() * bool(entries and columns > 1)
        self.item.layout.setContentsMargins(0, 8 + above, 12, 4)
        self._legend.clear()
        self._legend.setLabelTextColor(theme.color("text"))
        self._legend.setLabelTextSize(f"{self.font().pointSizeF()}pt")
        for curve, name in entries:
            self._legend.addItem(curve, name)
        for sample, text in self._legend.items:
            sample.setCacheMode(_CACHED)
            sample.setEnabled(False)
            text.item.setCacheMode(_CACHED)

    def set_range(self, across: tuple[float, float], up: tuple[float, float]) -> None:
        self.box.setRange(xRange=across, yRange=up, padding=PADDING)

    def fit_curves(self, positions: Array, *curves: Array) -> None:
        """For values over the frames' positions. Those that are missing do not count."""
        self.set_range(_span(positions), _span(np.concatenate(curves, dtype=float)))

    @property
    def room_for_ticks(self) -> int:
        """How many steps the left axis can name."""
        return min(max(int(self.view.height() / self.fontMetrics().height() / 1.3) - 2, 2), 6)

    def set_log_ticks(
        self, side: str, low: float, high: float, text: Callable[[float], str] = "{:g}".format
    ) -> None:
        """Ticks for an axis that plots log10, from `low` to `high`."""
        decades = range(math.floor(low), math.ceil(high) + 1)
        most = self.room_for_ticks if side == "left" else 6
        stride = math.ceil((high - low) / most) or 1
        steps = (1, 2, 5) if 2.7 * (high - low) < most else (1,)
        named = [step * 10.0**power for power in decades[::stride] for step in steps]
        minor = [(power + math.log10(step), "") for power in decades for step in range(1, 10)]
        major = [(math.log10(value), text(value)) for value in named]
        self.item.getAxis(side).setTicks([major, minor if stride == 1 else []])

    def show_readout(self, text: str, point: QPointF | None) -> None:
        self._readout.setVisible(bool(text) and point is not None)
        if point is not None:
            middle = self.box.viewRect().center()
            self._readout.setText(text)
            is_right, is_high = point.x() > middle.x(), point.y() > middle.y()
            self._readout.setAnchor((1.08 if is_right else -0.12, -0.1 if is_high else 1.1))
            self._readout.setPos(point)

    def set_has_data(self, has_data: bool) -> None:
        """Without data it is blank. Axes that were restyled meanwhile have lost their room."""
        was_blank = not self.item.isVisible()
        self.item.setVisible(has_data)
        if has_data and was_blank:
            for side, title in self.titles.items():
                self._write_title(side, title)

    def set_title(self, side: str, title: str) -> None:
        if title != self.titles[side]:
            self._write_title(side, title)

    def _write_title(self, side: str, title: str) -> None:
        self.titles[side], axis, metrics = title, self.item.getAxis(side), self.fontMetrics()
        axis.label.setFont(self.font())
        # A title may hold a file's own unit, and pyqtgraph reads it as HTML.
        axis.setLabel(html.escape(title, quote=False))
        # pyqtgraph would leave more room inside a title than beyond it.
        room = metrics.height() * bool(title) + 5
        if side == "left":
            axis.setWidth(room + metrics.horizontalAdvance("99.999") + 5)
        else:
            axis.setHeight(room + metrics.height() + 3)
        axis.resizeEvent()  # Only that centres the new title.

    def _style_now(self) -> object:
        return theme.color("window"), self.font(), theme.stroke_scale()

    def restyle(self) -> None:
        self._style = self._style_now()
        self.view.setBackground(theme.color("window"))
        for side, title in self.titles.items():
            axis = self.item.getAxis(side)
            axis.setPen(pen("border", 1))
            axis.setTextPen(theme.color("muted"))
            axis.setTickFont(self.font())
            self._write_title(side, title)
        for text in self.box.childGroup.childItems():
            if isinstance(text := getattr(text, "label", text), pg.TextItem):
                text.setFont(self.font())
        self._readout.setColor(theme.color("text"))
        self._readout.fill = pg.mkBrush(theme.color("base", 235))
        self._readout.border = pen("border", 1)
        self.restyled.emit()

    def event(self, event: QEvent) -> bool:
        # Qt announces a change at every step of building a window, and restyling is slow.
        if event.type() in _RESTYLED_AFTER and self.layout() and self._style != self._style_now():
            self.restyle()
        return super().event(event)

    def draw_on_paper(self, painter: QPainter, size: QSize, stroke_scale: float) -> None:
        """At a size of its own. No event is handled meanwhile, so the screen never shows it."""
        on_screen = self.view.size()
        self.pointed.emit(None)
        with theme.on_paper(stroke_scale):
            self.view.resize(size)
            self.view.resizeEvent(None)  # A hidden view would not hear of it.
            self.restyle()
            for item in filter(None, (self._legend, self.item)):
                QApplication.sendPostedEvents(item, QEvent.Type.LayoutRequest)
            # A cached item would come out as a blurred image.
            cached = [item for item in self.view.items() if item.cacheMode() == _CACHED]
            for item in cached:
                item.setCacheMode(QGraphicsItem.CacheMode.NoCache)
            dots = [item for item in self.view.items() if isinstance(item, pg.ScatterPlotItem)]
            for item in dots:
                item.setExportMode(True, {"antialias": True})
            painter.save()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.view.scene().prepareForPaint()
            self.view.scene().render(painter, QRectF(QPointF(), size), self.view.range)
            painter.restore()
        for item in dots:
            item.setExportMode(False)
        for item in cached:
            item.setCacheMode(_CACHED)
        self.view.resize(on_screen)
        self.view.resizeEvent(None)
        self.restyle()

    def eventFilter(self, watched: Any, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseMove:
            point = self.box.mapSceneToView(self.view.mapToScene(event.position().toPoint()))
            is_inside = self.box.viewRect().contains(point) and not event.buttons()
            self.pointed.emit(point if is_inside else None)
        elif event.type() == QEvent.Type.Leave:
            self.pointed.emit(None)
        return False


def _span(values: Array) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    if not finite.size:
        return 0, 1
    low, high = float(finite.min()), float(finite.max())
    return low, high if high > low else low + abs(low) + 1
