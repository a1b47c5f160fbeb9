"""The samples on the first two components. Pointing at one marks its place in the picture."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF
from PySide6.QtGui import QShowEvent

from imgsvd.gui import theme
from imgsvd.gui.panel.plot import Plot, pen
from imgsvd.gui.state.document import Document
from imgsvd.gui.theme import GROUP_COLORS
from imgsvd.view.components import sample_scores

_REACH_PIXELS = 14


class ScoresPlot(Plot):
    def __init__(self, document: Document) -> None:
        super().__init__("Samples", "score on component 1", "component 2")
        self._document = document
        self._dots = [self.add(pg.ScatterPlotItem(size=4, pen=None)) for _ in GROUP_COLORS]
        self._ring = self.add(pg.ScatterPlotItem(size=11, brush=None), cached=False)
        self._indices, self.scores = np.empty(0, int), np.empty((0, 2))
        self.restyled.connect(self._draw)
        self.pointed.connect(self._point)
        document.watch(self._draw, "decomposition", "channel")

    def showEvent(self, event: QShowEvent) -> None:
        self._draw()

    def _draw(self) -> None:
        state, shown = self._document.state, self._document.state.decomposition
        self._point(None)
        self._indices, self.scores = np.empty(0, int), np.empty((0, 2))
        self.set_has_data(shown is not None)
        if shown is None or state.spans_frames or not (self.isVisible() or theme.is_on_paper()):
            return
        self._indices, self.scores = sample_scores(shown, state.channel)
        groups, colors = np.zeros(len(self.scores), int), ("accent",) * len(GROUP_COLORS)
        if state.labels.groups and shown.layout.patch_side == 1:
            groups, colors = np.take(state.labels.groups, self._indices), GROUP_COLORS
        for group, (dots, color) in enumerate(zip(self._dots, colors, strict=True)):
            brush = theme.color(color, 220 if len(groups) < 200 else 110)
            dots.setData(pos=self.scores[groups == group], brush=brush)
            dots.update()
        self._ring.setPen(pen("text"))
        low, high = self.scores.min(axis=0), self.scores.max(axis=0)
        margin = 1e-3 * (np.abs(self.scores).max() or 1)
        self.set_range(*zip(low - margin, high + margin, strict=True))
        self.set_title("bottom", f"{shown.layout.samples}, on component 1")

    def _point(self, point: QPointF | None) -> None:
        shown, area, text = self._document.state.decomposition, None, ""
        self._ring.clear()
        if shown is not None and point is not None and len(self.scores):
            offsets = (self.scores - point.toTuple()) / self.box.viewPixelSize()
            distances = np.hypot(*offsets.T)
            nearest = int(distances.argmin())
            if distances[nearest] <= _REACH_PIXELS:
                self._ring.setData(pos=self.scores[nearest : nearest + 1])
                text, area = shown.layout.sample(shown.picture, int(self._indices[nearest]))
        self.show_readout(text, point)
        self._document.sample_pointed.emit(area)
