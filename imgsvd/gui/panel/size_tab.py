"""Look or PSNR against bytes, for .isvd and the standard formats."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QSignalBlocker, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QScrollArea

from imgsvd.export.comparison import (
    COSINE_CURVE,
    ISVD_CURVES,
    WHOLE_IMAGE_CURVE,
    Point,
    score_of,
    sizes_at,
)
from imgsvd.gui import theme
from imgsvd.gui.numbers import number_text
from imgsvd.gui.panel.plot import Plot, pen
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.file_sizes import Sizes
from imgsvd.gui.widgets import column, combo_box, configure, holder, label, row
from imgsvd.measure.measures import LOOK, PSNR
from imgsvd.units import format_psnr, format_size

# A colour, pyqtgraph's symbol, and the same symbol as a character.
_STYLES = {
    COSINE_CURVE: ("accent", "o", "●"),
    WHOLE_IMAGE_CURVE: ("purple", "s", "■"),
    "JPEG": ("red", "t1", "▲"),
    "WebP": ("green", "d", "◆"),
    "AVIF": ("gold", "t", "▼"),
}
_THIS_RANK = "this rank"


@dataclass(frozen=True)
class _Axis:
    name: str
    title: str
    text: Callable[[float], str]
    usual: tuple[float, float]
    good: float
    ceiling: float
    """Exact files have no PSNR, and are drawn here."""


_AXES = {
    LOOK: _Axis(
        "Look", "look", lambda score: f"look {number_text(round(score))}", (0, 90), 70, 100
    ),
    PSNR: _Axis("PSNR", "PSNR, dB", format_psnr, (25, 45), 35, 60),
}


class SizeTab(QScrollArea):
    """It scrolls where the text is too large for the room, and so cuts nothing off."""

    def __init__(self, document: Document, sizes: Sizes) -> None:
        super().__init__(widgetResizable=True)
        configure(self, accessibleName="Sizes", frameShape=QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._document, self._sizes = document, sizes
        self._plot = Plot("Quality against file size", "", self._axis.title)
        self._plot.setMinimumHeight(100)
        self._curves = {
            name: self._plot.add(pg.PlotDataItem(antialias=True, symbolSize=6), cached=False)
            for name in _STYLES
        }
        self._original = self._plot.add_line(90, "the source", 0.5)
        self._level = self._plot.add_line(0)
        self._star = self._plot.add(pg.ScatterPlotItem(symbol="star", size=16), cached=False)
        self._choice = combo_box(
            "Score", {axis.name: measure.name for measure, axis in _AXES.items()}
        )
        self._choice.setToolTip(
            "Look: the SSIMULACRA 2 score, from 100 for no change, through 70 for good.\n"
            "PSNR: the error in the values. A measurement has only this.\n"
            "Each format is set up for the score that is plotted."
        )
        self._legend = configure(label(wrap=True), textFormat=Qt.TextFormat.RichText)
        self.verdict = label(wrap=True)
        heading = row((self._legend, 1), self._choice)
        self.setWidget(holder(column(heading, (self._plot, 1), self.verdict, spacing=2)))

        self._choice.currentIndexChanged.connect(
            lambda: sizes.choose(list(_AXES)[self._choice.currentIndex()])
        )
        self._plot.restyled.connect(self._restyle)
        self._plot.pointed.connect(self._read)
        sizes.curves_changed.connect(self._draw)
        sizes.shown_changed.connect(self._show_rank)
        sizes.tracing.changed.connect(self._show_rank)
        document.watch(self._show_rank, "rank", "decomposition", "is_final")
        self._restyle()

    @property
    def _axis(self) -> _Axis:
        return _AXES[self._sizes.measure]

    def showEvent(self, event: QShowEvent) -> None:
        self._sizes.want_curves(True)
        self._draw()

    def hideEvent(self, event: QHideEvent) -> None:
        self._sizes.want_curves(False)

    def _restyle(self) -> None:
        entries = (
            f'<font color="{theme.color(color).name()}">{mark}</font>'
            + f"&nbsp;{name}".replace("-", "&#8209;")
            for name, (color, _, mark) in _STYLES.items()
        )
        self._legend.setText("&nbsp; ".join(entries))
        # On screen the legend stands above the plot, where it covers nothing.
        listed = self._curves.items() if theme.is_on_paper() else ()
        self._plot.set_legend(((curve, name) for name, curve in listed), (1, 1))
        title = "file size" + " (hollow points are estimates)" * bool(self._sizes.estimates)
        self._plot.set_title("bottom", title * theme.is_on_paper())
        for line in (self._original, self._level):
            line.setPen(pen("muted", 1, Qt.PenStyle.DashLine))
        self._original.label.fill = pg.mkBrush(theme.color("window", 220))
        self._original.label.setColor(theme.color("muted"))
        self._star.setPen(pen("window", 1))
        self._star.setBrush(theme.color("text"))
        self._draw()

    def _points(self) -> list[Point]:
        return [point for points in self._sizes.curves.values() for point in points]

    def _place(self, size: int, value: float) -> tuple[float, float]:
        return math.log10(size), min(value, self._axis.ceiling)

    def _draw(self) -> None:
        if not self.isVisible():
            return
        measure = self._sizes.measure
        with QSignalBlocker(self._choice):
            self._choice.setCurrentIndex(self._choice.findData(measure.name))
        self._choice.setEnabled(self._sizes.has_look)
        self._plot.set_title("left", self._axis.title)
        for name, (color, symbol, _) in _STYLES.items():
            points = self._sizes.curves.get(name, [])
            places = [self._place(each.bytes, score_of(each, measure)) for each in points]
            self._curves[name].setData(
                [x for x, _ in places],
                [y for _, y in places],
                pen=pen(color, 1.5),
                symbol=symbol,
                symbolPen=pen(color, 1),
                symbolBrush=[theme.color("window" if p.is_estimate else color) for p in points],
            )
        self._frame_everything()
        self._show_rank()

    def _frame_everything(self) -> None:
        picture, measure = self._document.state.picture, self._sizes.measure
        files = [*self._points(), self._sizes.weights[0]]
        places = [self._place(each.bytes, score_of(each, measure)) for each in files if each]
        across, up = zip(*places, strict=True) if places else ((4, 6), self._axis.usual)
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
        state, sizes, report = self._document.state, self._sizes, self._sizes.weights[0]
        self._star.setVisible(report is not None)
        self._level.setVisible(report is not None)
        if not state.is_final:
            text = "Waiting for the exact decomposition."
        elif report is None:
            text = f"★ Rank {state.rank} as .isvd: …"
        else:
            value = score_of(report, sizes.measure)
            self._star.setData(pos=[place := self._place(report.bytes, value)])
            self._level.setPos(place[1])
            self._frame_everything()
            text = f"★ Rank {state.rank} as .isvd: {format_size(report.bytes)}, "
            text += f"{self._axis.text(value)}."
            if sizes.has_all_curves:
                text += f" {self._winner(value, report.bytes)}"
        self.verdict.setText(text + " Hollow points are estimates." * bool(sizes.estimates))

    def _winner(self, value: float, as_shown: int) -> str:
        sizes = sizes_at(self._sizes.curves, self._sizes.measure, value) | {_THIS_RANK: as_shown}
        ours = {*ISVD_CURVES, _THIS_RANK}
        if sizes.keys() <= ours:
            return "JPEG, WebP and AVIF do not reach that at the settings tried."
        best, *others = sorted(sizes, key=sizes.__getitem__)
        rival = next(name for name in others if (name in ours) != (best in ours))
        text = f"For that, {best} wins: about {format_size(sizes[best])}, "
        text += f"against {format_size(sizes[rival])} for {rival}."
        # A low rank is often worse than some encoders can go, which says little about them.
        good = sizes_at(self._sizes.curves, self._sizes.measure, self._axis.good)
        usual = min(good, key=good.__getitem__, default=best)
        if value < self._axis.good and usual != best:
            text += f" At {self._axis.text(self._axis.good)}, {usual} wins."
        return text

    def _read(self, point: QPointF | None) -> None:
        text, measure = "", self._sizes.measure
        if point is not None and (points := self._points()):
            width, height = self._plot.box.viewPixelSize()

            def distance(each: Point) -> float:
                x, y = self._place(each.bytes, score_of(each, measure))
                return math.hypot((x - point.x()) / width, (y - point.y()) / height)

            nearest = min(points, key=distance)
            name = nearest.variant.curve + ", estimated" * nearest.is_estimate
            score = self._axis.text(score_of(nearest, measure))
            text = f"{name}\n{format_size(nearest.bytes)}, {score}"
        self._plot.show_readout(text, point)


def _short(size: str) -> str:
    number, unit = size.split()
    return f"{float(number):g} {'B' if unit == 'bytes' else unit}"
