"""The singular values and the retained energy, each with a draggable line at the rank."""

import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem, QGraphicsRectItem

from imgsvd.base.arrays import Array
from imgsvd.decomposition.methods import METHODS
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.gui import theme
from imgsvd.gui.numbers import round_number_from
from imgsvd.gui.panel.pair import Pair
from imgsvd.gui.panel.plot import PADDING, Plot, pen
from imgsvd.gui.sizing import on_event
from imgsvd.gui.state.document import Document
from imgsvd.gui.widgets import throttled
from imgsvd.units import format_psnr, format_share

_DASHES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine)
_DECADES = 7
_NINES = 6
_DOTTED = 25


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
        self._dots = plot.add(pg.ScatterPlotItem(size=7, pen=None), cached=False)
        self._line, self._floor = (np.zeros(1), np.zeros(1)), 0.0

    def draw(self, x: Array, y: Array, floor: float, color: str, style: Qt.PenStyle) -> None:
        self._line, self._floor = (x, y), floor
        # Nothing is clipped on paper, so it must not leave the plot.
        shown = y >= floor if theme.is_on_paper() else slice(None)
        self.curve.setData(x[shown], y[shown], pen=pen(color, 2, style))
        self._dots.setData(
            *(each[: len(x) * (len(x) <= _DOTTED)] for each in (x, y)), brush=theme.color(color)
        )
        self._shade_up_to(x[-1])
        self._shade.setBrush(theme.color(color, 34))

    def _shade_up_to(self, last: float) -> None:
        (x, y), floor = self._line, self._floor
        last = min(last, x[-1])
        across = np.append(x[x < last], last)
        up = np.maximum(np.interp(across, x, y), floor)
        self._shade.setPath(pg.arrayToQPath(np.r_[x[0], across, last], np.r_[floor, up, floor]))

    def set_visible(self, is_visible: bool) -> None:
        for item in (self.curve, self._dots, self._window):
            item.setVisible(is_visible)

    def keep(self, up_to: float) -> None:
        self._window.setRect(QRectF(0, self._floor, up_to, self._line[1].max() - self._floor))
        if theme.is_on_paper():
            self._shade_up_to(up_to)


class SpectrumTab(Pair):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._values = Plot("Values", "component", "singular value")
        self._energy = Plot("Energy", "rank", "energy, %")
        self._channels = [_ShadedCurve(self._values) for _ in range(3)]
        self._kept = _ShadedCurve(self._energy)
        self._noise = self._values.add_line(0, "noise", 1)
        self.rank_lines = [plot.add_line(90) for plot in (self._values, self._energy)]
        for line in self.rank_lines:
            line.setMovable(True)
            line.setZValue(50)
            line.setCursor(Qt.CursorShape.SizeHorCursor)
            line.sigDragged.connect(self._drag)
        self._last = 2
        """The rank at the right of both plots."""
        self.add(self._values, 6)
        self.add(self._energy, 5)

        self._values.pointed.connect(self._read_values)
        self._energy.pointed.connect(self._read_energy)
        self._values.restyled.connect(self._draw)
        self._energy.restyled.connect(self._draw)
        for plot in (self._values, self._energy):
            on_event(plot, self._draw, QEvent.Type.Resize)
        document.watch(self._draw, "picture", "decomposition", "asked.is_linear")
        document.watch(throttled(self, self._show_rank, 16), "asked", "decomposition", "is_final")
        self._draw()

    @property
    def _is_linear(self) -> bool:
        return self._document.state.asked.is_linear

    def _across(self, ranks: Any) -> Any:
        return ranks if self._is_linear else np.log10(ranks)

    def _rank_at(self, across: float, last: int) -> int:
        return min(max(round(across if self._is_linear else 10 ** min(across, 9)), 1), last)

    def _points(self, heights: Array) -> tuple[Array, Array]:
        ranks = np.unique(np.geomspace(1, min(len(heights), self._last), 400).round().astype(int))
        return self._across(ranks), heights[ranks - 1]

    def _last_rank(self, shown: Decomposition) -> int:
        """On a linear axis, thousands of components would hide the few that matter."""
        state = self._document.state
        last = max(state.highest_rank, shown.singular_values.shape[1], 2)
        return (
            min(last, int(round_number_from(max(1.1 * state.rank, 20))))
            if self._is_linear
            else last
        )

    def _draw(self) -> None:
        shown = self._document.state.decomposition
        for plot, line in zip((self._values, self._energy), self.rank_lines, strict=True):
            plot.set_has_data(shown is not None)
            line.setPen(pen("text", 1.5))
            line.setHoverPen(pen("accent", 3))
            if shown is not None:
                self._last = self._last_rank(shown)
                if self._is_linear:
                    step = int(round_number_from(max(self._last / 6, 1)))
                    ranks = sorted({1, *range(step, self._last + 1, step)})
                    plot.item.getAxis("bottom").setTicks([[(rank, str(rank)) for rank in ranks]])
                else:
                    plot.set_log_ticks("bottom", 0, math.log10(self._last))
        if shown is not None:
            across = self._across(1), self._across(self._last)
            self._draw_values(shown, across)
            self._draw_energy(shown, across)
            self._show_rank()

    def _draw_values(self, shown: Decomposition, across: tuple[float, float]) -> None:
        top = float(shown.singular_values.max()) or 1.0
        threshold = shown.noise_thresholds[0] if shown.complete else 0
        if self._is_linear:
            heights, low, high = shown.singular_values, 0.0, 1.03 * top
            self._values.item.getAxis("left").setTicks(None)
        else:
            # Zeros have no logarithm, and one tiny value would stretch the axis.
            heights = np.log10(np.maximum(shown.singular_values, top * 10.0**-_DECADES))
            high = math.log10(top)
            # The last few values plunge, and may leave the plot.
            low = float(heights[:, int(0.98 * heights.shape[1])].min())
            low = min(low, high - (1 if shown.complete else 4))
            self._values.set_log_ticks("left", low, high, _power_of_ten)
        floor = low - PADDING * (high - low)
        colors = ("red", "green", "blue") if shown.color == "rgb" else ("accent", "gold", "purple")
        for index, channel in enumerate(self._channels):
            channel.set_visible(index < len(heights))
            if index < len(heights):
                color = colors[index] if len(heights) > 1 else "accent"
                channel.draw(*self._points(heights[index]), floor, color, _DASHES[index])
        curves = [channel.curve for channel in self._channels[: len(heights) * (len(heights) > 1)]]
        self._values.set_legend(zip(curves, shown.channel_names, strict=False), (-1, 1), 3)
        self._values.set_range(across, (low, high))
        # The threshold rests on a median, which says nothing of a few values.
        self._noise.setVisible(
            threshold > 0 and not (self._is_linear or self._document.state.is_matrix)
        )
        if threshold > 0:
            self._noise.setPen(pen("muted", 1, Qt.PenStyle.DashLine))
            self._noise.label.setColor(theme.color("muted"))
            self._noise.label.anchors = [(1, 1), (1, 1)]
            self._noise.label.setPosition(1)
            self._noise.setPos(math.log10(threshold))

    def _draw_energy(self, shown: Decomposition, across: tuple[float, float]) -> None:
        if self._is_linear:
            heights, low, high = 100 * shown.energies, 0, 100
            ticks = [(share, str(share)) for share in (0, 50, 100)]
        else:
            # A photograph's curve would lie along the top, so each step is one more nine.
            heights = -np.log10(np.maximum(1 - shown.energies, 10.0**-_NINES))
            low, high = min(math.floor(heights[0]), _NINES - 2), _NINES
            ticks = [(count, f"{100 - 10.0 ** (2 - count):g}") for count in range(low, high)]
            ticks = [*ticks, (high, "≈100")][
                :: -math.ceil((high - low) / self._energy.room_for_ticks)
            ]
        self._kept.draw(
            *self._points(heights), low - PADDING * (high - low), "accent", Qt.PenStyle.SolidLine
        )
        self._energy.set_range(across, (low, high))
        self._energy.item.getAxis("left").setTicks([ticks])
        name = "variance" if METHODS[shown.method].is_centred else "energy"
        self._energy.set_title("left", f"{name}, %")

    def _show_rank(self) -> None:
        shown, rank = self._document.state.decomposition, self._document.state.rank
        if shown is None:
            return
        if self._last != self._last_rank(shown) and not any(
            line.moving for line in self.rank_lines
        ):
            self._draw()
        for line in self.rank_lines:
            line.setPos(self._across(rank))
        computed = min(rank, shown.max_rank)
        self._kept.keep(self._across(computed))
        for curve, count in zip(self._channels, shown.kept(computed), strict=False):
            curve.keep(self._across(max(count, 1)))

    def _drag(self, line: Any) -> None:
        self._document.set_rank(self._rank_at(line.value(), self._document.state.highest_rank))

    def _read_values(self, point: QPointF | None) -> None:
        shown, lines = self._document.state.decomposition, []
        if shown is not None and point is not None:
            index = self._rank_at(point.x(), shown.singular_values.shape[1])
            values = zip(shown.channel_names, shown.singular_values[:, index - 1], strict=True)
            lines = [f"component {index}", *(f"{name}  {value:.5g}" for name, value in values)]
        self._values.show_readout("\n".join(lines), point)

    def _read_energy(self, point: QPointF | None) -> None:
        shown, lines = self._document.state.decomposition, []
        if shown is not None and point is not None:
            rank = self._rank_at(point.x(), shown.max_rank)
            lines = [
                f"rank {rank}",
                format_share(shown.energy(rank)),
                format_psnr(shown.psnr(rank)),
            ]
        self._energy.show_readout("\n".join(lines), point)


def _power_of_ten(value: float) -> str:
    if 1 <= value <= 50:
        return f"{value:g}"
    mantissa, exponent = f"{value:.0e}".split("e")
    raised = str(int(exponent)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"10{raised}" if mantissa == "1" else f"{mantissa}·10{raised}"
