"""Quality against real bytes, for .isvd and the standard formats."""

import math

import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from imgsvd.export.comparison import STANDARD_FORMATS, Point, sizes_at
from imgsvd.gui import theme
from imgsvd.gui.panel.plot import Plot, pen
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.file_sizes import Sizes
from imgsvd.gui.widgets import column, label
from imgsvd.units import format_psnr, format_size

_STYLES = {
    ".isvd cosine": ("accent", "o"),
    ".isvd whole-image": ("purple", "s"),
    "JPEG": ("red", "t1"),
    "WebP": ("green", "d"),
    "AVIF": ("gold", "x"),
}
# Exact files have no PSNR, and are drawn here.
_CEILING = 60.0


class SizeTab(QWidget):
    def __init__(self, document: Document, sizes: Sizes) -> None:
        super().__init__()
        self._document, self._sizes = document, sizes
        self._plot = Plot("Quality against file size", "file size", "PSNR, dB")
        self._curves = {
            name: self._plot.add(pg.PlotDataItem(antialias=True, symbolSize=6), cached=False)
            for name in _STYLES
        }
        self._original = self._plot.add_line(90, "original", 0.6)
        self._level = self._plot.add_line(0)
        self._star = self._plot.add(pg.ScatterPlotItem(symbol="star", size=16), cached=False)
        self.verdict = label(wrap=True)
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.verdict.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 4)
        self.setLayout(column((self._plot, 1), self.verdict, spacing=4))

        self._plot.restyled.connect(self._restyle)
        self._plot.pointed.connect(self._read)
        sizes.curves_changed.connect(self._draw)
        sizes.shown_changed.connect(self._show_rank)
        document.watch(self._show_rank, "rank", "decomposition", "is_final")
        self._restyle()

    def showEvent(self, event: QShowEvent) -> None:
        self._sizes.want_curves(True)
        self._draw()

    def hideEvent(self, event: QHideEvent) -> None:
        self._sizes.want_curves(False)

    def _restyle(self) -> None:
        for name, (color, symbol) in _STYLES.items():
            curve = self._curves[name]
            curve.setPen(pen(color, 1.5))
            curve.setSymbol(symbol)
            curve.setSymbolPen(None)
            curve.setSymbolBrush(theme.color(color))
        self._plot.set_legend(((curve, name) for name, curve in self._curves.items()), (2, 1))
        for line in (self._original, self._level):
            line.setPen(pen("muted", 1, Qt.PenStyle.DashLine))
        self._original.label.setColor(theme.color("muted"))
        self._star.setPen(pen("window", 1))
        self._star.setBrush(theme.color("text"))
        self._draw()

    def _points(self) -> list[Point]:
        return [point for points in self._sizes.curves.values() for point in points]

    def _draw(self) -> None:
        for name, curve in self._curves.items():
            places = sorted(
                _place(each.bytes, each.psnr) for each in self._sizes.curves.get(name, [])
            )
            curve.setData([x for x, _ in places], [y for _, y in places])
        self._show_rank()
        self._frame_everything()

    def _frame_everything(self) -> None:
        picture, shown = self._document.state.picture, self._sizes.weights[0]
        places = [_place(each.bytes, each.psnr) for each in [*self._points(), shown] if each]
        across, up = zip(*places or [(4, 25), (6, 45)], strict=True)
        self._original.setVisible(bool(picture and picture.origin))
        if picture and picture.origin:
            self._original.setPos(math.log10(picture.origin.bytes))
            across = (*across, self._original.value())
        low, high = min(across) - 0.1, max(across) + 0.1
        self._plot.set_range((low, high), (min(up) - 1, max(up) + 2))
        self._plot.set_log_ticks("bottom", low, high + 1, lambda size: _short(format_size(size)))

    def _show_rank(self) -> None:
        if not self.isVisible():
            return
        document, report = self._document, self._sizes.weights[0]
        shown = document.state.at_rank
        self._star.clear()
        self._level.setVisible(shown is not None)
        if shown is None or not document.state.is_final:
            self.verdict.setText("Waiting for the exact decomposition.")
            return
        psnr = report.psnr if report else shown.psnr(document.state.rank)
        self._level.setPos(min(psnr, _CEILING))
        size = "…"
        if report:
            self._star.setData(pos=[_place(report.bytes, report.psnr)])
            self._frame_everything()
            size = format_size(report.bytes)
        opening = f"★ Rank {document.state.rank} as .isvd: {size}, {format_psnr(psnr)}."
        self.verdict.setText(f"{opening}\n{self._winner(psnr, report.bytes if report else None)}")

    def _winner(self, psnr: float, as_shown: int | None) -> str:
        if not self._sizes.has_all_curves:
            return "Encoding this picture in every format…" if self._sizes.tracing.is_busy else ""
        sizes = sizes_at(self._sizes.curves, psnr)
        if as_shown is not None:
            sizes["this rank as .isvd"] = as_shown
        if not any(name in STANDARD_FORMATS for name in sizes):
            return "JPEG, WebP and AVIF do not reach that at the settings tried."
        best, *others = sorted(sizes, key=sizes.__getitem__)
        is_standard = best in STANDARD_FORMATS
        rival = next((name for name in others if (name in STANDARD_FORMATS) != is_standard), None)
        against = f", against {format_size(sizes[rival])} for {rival}" if rival else ""
        return f"At that quality {best} wins: about {format_size(sizes[best])}{against}."

    def _read(self, point: QPointF | None) -> None:
        text = ""
        if point is not None and (points := self._points()):
            width, height = self._plot.box.viewPixelSize()

            def distance(each: Point) -> float:
                x, y = _place(each.bytes, each.psnr)
                return math.hypot((x - point.x()) / width, (y - point.y()) / height)

            nearest = min(points, key=distance)
            text = f"{nearest.curve}\n{format_size(nearest.bytes)}, {format_psnr(nearest.psnr)}"
        self._plot.show_readout(text, point)


def _place(size: int, psnr: float) -> tuple[float, float]:
    return math.log10(size), min(psnr, _CEILING)


def _short(size: str) -> str:
    number, unit = size.split()
    return f"{float(number):g} {'B' if unit == 'bytes' else unit}"
