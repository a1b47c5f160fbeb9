"""What every plot shares: the theme, a readout under the pointer, and cheap repaints."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, QSize, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem, QGraphicsView, QWidget

from imgsvd.gui import theme
from imgsvd.gui.widgets import column
from imgsvd.picture import Array

_CACHED = QGraphicsItem.CacheMode.DeviceCoordinateCache


def pen(color: str, width: float = 2, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    result = QPen(theme.color(color), width, style)
    result.setCosmetic(True)
    return result


class Plot(QWidget):
    """Its owner draws on `restyled`, and works in the plotted (often logarithmic) coordinates."""

    restyled = Signal()
    pointed = Signal(object)
    """The point under the pointer, or None once it has left."""

    def __init__(self, name: str, bottom: str, left: str) -> None:
        super().__init__(accessibleName=name)
        self.view = pg.PlotWidget(enableMenu=False)
        self.view.setAcceptDrops(False)  # Or it would swallow files dropped on the window.
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.setMinimumHeight(110)
        self.view.setAntialiasing(True)
        self.item = self.view.getPlotItem()
        self.item.hideButtons()
        self.item.layout.setContentsMargins(0, 6, 12, 0)
        self.box = self.item.getViewBox()
        self.box.setMouseEnabled(False, False)
        self.box.disableAutoRange()
        self.titles = {"bottom": bottom, "left": left}
        for side in self.titles:
            axis = self.item.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setStyle(tickLength=4, hideOverlappingLabels=10, maxTextLevel=0)
            axis.setCacheMode(_CACHED)
        self.item.getAxis("left").setWidth(self.fontMetrics().horizontalAdvance("99.999") + 30)
        self._readout = self.add(pg.TextItem(), cached=False)
        self._readout.setZValue(100)
        self._readout.hide()
        self._legend: Any = None
        self.setLayout(column(self.view))
        self.view.viewport().installEventFilter(self)
        self.restyle()

    def add(self, item: Any, cached: bool = True) -> Any:
        """A cached item is drawn once, and only copied while the rank line moves over it."""
        if cached:
            item.setCacheMode(_CACHED)
        self.box.addItem(item, ignoreBounds=True)
        return item

    def add_line(self, angle: int, text: str | None = None, position: float = 0.9) -> Any:
        options = {"position": position}
        return self.add(pg.InfiniteLine(angle=angle, label=text, labelOpts=options), cached=False)

    def set_legend(self, entries: Iterable[tuple[Any, str]], corner: tuple[int, int]) -> None:
        if self._legend is None:
            self._legend = pg.LegendItem(offset=corner, verSpacing=-7)
            self._legend.setParentItem(self.box)
            self._legend.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self._legend.clear()
        self._legend.setLabelTextColor(theme.color("text"))
        for curve, name in entries:
            self._legend.addItem(curve, name)
        for sample, text in self._legend.items:
            sample.setCacheMode(_CACHED)
            sample.setEnabled(False)
            text.item.setCacheMode(_CACHED)

    def set_range(self, across: tuple[float, float], up: tuple[float, float]) -> None:
        self.box.setRange(xRange=across, yRange=up, padding=0.03)

    def fit_curves(self, *curves: Array) -> None:
        """For values over the frames. Those that are missing do not count."""
        values = np.concatenate(curves, dtype=float)
        low, high = (
            (f(finite) for f in (np.min, np.max))
            if len(finite := values[np.isfinite(values)])
            else (0, 1)
        )
        self.set_range(
            (0, max(len(curves[0]) - 1, 1)), (low, high if high > low else low + abs(low) + 1)
        )

    def set_log_ticks(
        self, side: str, low: float, high: float, text: Callable[[float], str] = "{:g}".format
    ) -> None:
        """Ticks for an axis that plots log10, from `low` to `high`."""
        decades = range(math.floor(low), math.ceil(high) + 1)
        stride = math.ceil((high - low) / 6) or 1
        steps = (1, 2, 5) if high - low < 2.2 else (1,)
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

    def restyle(self) -> None:
        self.view.setBackground(theme.color("window"))
        for side, title in self.titles.items():
            axis = self.item.getAxis(side)
            axis.setPen(theme.color("border"))
            axis.setTextPen(theme.color("muted"))
            axis.setLabel(title)
        self._readout.setColor(theme.color("text"))
        self._readout.fill = pg.mkBrush(theme.color("base", 235))
        self._readout.border = pen("border", 1)
        self.restyled.emit()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.layout() is not None:
            self.restyle()

    def eventFilter(self, watched: Any, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseMove:
            point = self.box.mapSceneToView(self.view.mapToScene(event.position().toPoint()))
            is_inside = self.box.viewRect().contains(point) and not event.buttons()
            self.pointed.emit(point if is_inside else None)
        elif event.type() == QEvent.Type.Leave:
            self.pointed.emit(None)
        return False


def for_slides(widget: QWidget, scale: int = 3) -> QImage:
    """Draw a widget enlarged. Cached items would blur, and lines keep their width in pixels."""
    items: list[Any] = [i for view in widget.findChildren(QGraphicsView) for i in view.items()]
    cached = [item for item in items if item.cacheMode() == _CACHED]
    pens = [item.opts["pen"] for item in items if isinstance(item, pg.PlotCurveItem)]
    pens += [item.pen for item in items if isinstance(item, pg.InfiniteLine)]
    widths = [(each, each.widthF()) for each in pens if each is not None]

    def restyle(mode: QGraphicsItem.CacheMode, factor: float) -> None:
        for item in cached:
            item.setCacheMode(mode)
        for each, width in widths:
            each.setWidthF(width * factor)

    image = QImage((widget.size() + QSize(24, 24)) * scale, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(scale)
    image.fill(theme.color("window"))
    restyle(QGraphicsItem.CacheMode.NoCache, scale)
    with QPainter(image) as painter:
        widget.render(painter, QPoint(12, 12))
    restyle(_CACHED, 1)
    return image
