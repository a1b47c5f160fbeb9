"""The singular values and the retained energy, each with a draggable line at the rank."""

import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem, QGraphicsRectItem, QWidget

from imgsvd.core.decomposition import Decomposition
from imgsvd.core.methods import METHODS
from imgsvd.gui import theme
from imgsvd.gui.panel.plot import Plot, pen
from imgsvd.gui.state.document import Document
from imgsvd.gui.widgets import column, throttled
from imgsvd.picture import Array
from imgsvd.units import format_psnr, format_share

_DASHES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine)
_DECADES = 7
_NINES = 6


class _ShadedCurve:
    """A curve, and under it a shade that a moving window reveals without redrawing it."""

    def __init__(self, plot: Plot) -> None:
        self._window = plot.add(QGraphicsRectItem(), cached=False)
        self._window.setFlag(QGraphicsItem.GraphicsItemFlag.ItemClipsChildrenToShape)
        self._window.setFlag(QGraphicsItem.GraphicsItemFlag.ItemHasNoContents)
        self._window.setPen(Qt.PenStyle.NoPen)
        self._window.setZValue(-1)
        self._shade = QGraphicsPathItem(self._window)
        self._shade.setPen(Qt.PenStyle.NoPen)
        self._shade.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        self.curve = plot.add(pg.PlotCurveItem(antialias=True))
        self._heights = (0.0, 1.0)

    def draw(self, heights: Array, floor: float, color: str, style: Qt.PenStyle) -> None:
        ranks = np.unique(np.geomspace(1, len(heights), 400).round().astype(int))
        x, y = np.log10(ranks), heights[ranks - 1]
        self.curve.setData(x, y, pen=pen(color, 2, style))
        self._shade.setPath(pg.arrayToQPath(np.r_[0, x, x[-1]], np.r_[floor, y, floor]))
        self._shade.setBrush(theme.color(color, 34))
        self._heights = floor, float(y.max()) - floor

    def clear(self) -> None:
        self.curve.clear()
        self.keep(0)

    def keep(self, count: int) -> None:
        bottom, height = self._heights
        self._window.setRect(QRectF(0, bottom, math.log10(max(count, 1)), height))


class SpectrumTab(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._values = Plot("Singular values", "component", "singular value")
        self._energy = Plot("Retained energy", "rank", "energy, %")
        self._channels = [_ShadedCurve(self._values) for _ in range(3)]
        self._kept = _ShadedCurve(self._energy)
        self._noise = self._values.add_line(0, "noise threshold", 0.5)
        self.rank_lines = [plot.add_line(90) for plot in (self._values, self._energy)]
        for line in self.rank_lines:
            line.setMovable(True)
            line.setZValue(50)
            line.setCursor(Qt.CursorShape.SizeHorCursor)
            line.sigDragged.connect(self._drag)
        self.setLayout(column((self._values, 6), (self._energy, 5), spacing=0))

        self._values.pointed.connect(self._read_values)
        self._energy.pointed.connect(self._read_energy)
        self._values.restyled.connect(self._draw)
        document.watch(self._draw, "picture", "decomposition")
        document.watch(throttled(self, self._show_rank, 16), "asked", "decomposition", "is_final")
        self._draw()

    def _draw(self) -> None:
        shown = self._document.state.decomposition
        for curve in (*self._channels, self._kept):
            curve.clear()
        self._noise.hide()
        for line in self.rank_lines:
            line.setPen(pen("text", 1.5))
            line.setHoverPen(pen("accent", 3))
            line.setVisible(shown is not None)
        if shown is not None:
            last = max(self._document.state.highest_rank, shown.singular_values.shape[1], 2)
            for plot in (self._values, self._energy):
                plot.set_log_ticks("bottom", 0, math.log10(last))
            self._draw_values(shown, (0, math.log10(last)))
            self._draw_energy(shown, (0, math.log10(last)))
            self._show_rank()

    def _draw_values(self, shown: Decomposition, across: tuple[float, float]) -> None:
        # Zeros have no logarithm, and one tiny value would stretch the axis.
        top = float(shown.singular_values.max()) or 1.0
        heights = np.log10(np.maximum(shown.singular_values, top * 10.0**-_DECADES))
        high = math.log10(top)
        # The last few values plunge, and may leave the plot.
        low = min(
            float(heights[:, int(0.98 * heights.shape[1])].min()),
            high - (1 if shown.complete else 4),
        )
        colors = ("red", "green", "blue") if shown.color == "rgb" else ("accent", "gold", "purple")
        for index, values in enumerate(heights):
            color = colors[index] if len(heights) > 1 else "accent"
            self._channels[index].draw(values, high - _DECADES - 1, color, _DASHES[index])
        curves = [channel.curve for channel in self._channels]
        self._values.set_legend(zip(curves, shown.channel_names, strict=False), (-4, 1))
        self._values.set_range(across, (low, high))
        self._values.set_log_ticks("left", low, high, _power_of_ten)
        if shown.complete and (threshold := shown.noise_thresholds[0]) > 0:
            self._noise.setPen(pen("muted", 1, Qt.PenStyle.DashLine))
            self._noise.label.setColor(theme.color("muted"))
            self._noise.label.anchors = [(0, 0), (0, 0)]
            self._noise.label.setPosition(0.03)
            self._noise.setPos(math.log10(threshold))
            self._noise.show()

    def _draw_energy(self, shown: Decomposition, across: tuple[float, float]) -> None:
        # On a linear axis a photograph's curve would lie along the top: each step is one more nine.
        nines = -np.log10(np.maximum(1 - shown.energies, 10.0**-_NINES))
        low = min(math.floor(nines[0]), _NINES - 2)
        self._kept.draw(nines, low - 1, "accent", Qt.PenStyle.SolidLine)
        self._energy.set_range(across, (low, _NINES))
        ticks = [(count, f"{100 - 10.0 ** (2 - count):g}") for count in range(low, _NINES)]
        self._energy.item.getAxis("left").setTicks([[*ticks, (_NINES, "≈100")]])
        self._energy.titles["left"] = (
            "variance, %" if METHODS[shown.method].is_centred else "energy, %"
        )
        self._energy.restyle()

    def _show_rank(self) -> None:
        shown, rank = self._document.state.decomposition, self._document.state.rank
        for line in self.rank_lines:
            line.setPos(math.log10(rank))
        if shown is not None:
            computed = min(rank, shown.max_rank)
            self._kept.keep(computed)
            for curve, count in zip(self._channels, shown.kept(computed), strict=False):
                curve.keep(count)

    def _drag(self, line: Any) -> None:
        self._document.set_rank(_index_at(line.value(), self._document.state.highest_rank))

    def _read_values(self, point: QPointF | None) -> None:
        shown, lines = self._document.state.decomposition, []
        if shown is not None and point is not None:
            index = _index_at(point.x(), shown.singular_values.shape[1])
            values = zip(shown.channel_names, shown.singular_values[:, index - 1], strict=True)
            lines = [f"component {index}", *(f"{name}  {value:.5g}" for name, value in values)]
        self._values.show_readout("\n".join(lines), point)

    def _read_energy(self, point: QPointF | None) -> None:
        shown, lines = self._document.state.decomposition, []
        if shown is not None and point is not None:
            rank = _index_at(point.x(), shown.max_rank)
            lines = [
                f"rank {rank}",
                format_share(shown.energy(rank)),
                format_psnr(shown.psnr(rank)),
            ]
        self._energy.show_readout("\n".join(lines), point)


def _index_at(logarithm: float, last: int) -> int:
    return min(max(round(10 ** min(logarithm, 9)), 1), last)


def _power_of_ten(value: float) -> str:
    if 1 <= value <= 50:
        return f"{value:g}"
    mantissa, exponent = f"{value:.0e}".split("e")
    raised = str(int(exponent)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"10{raised}" if mantissa == "1" else f"{mantissa}·10{raised}"
