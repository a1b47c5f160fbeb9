"""The component at the slider, and the samples on the first two components."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from imgsvd.core.view import components
from imgsvd.gui import theme
from imgsvd.gui.panel.component_view import ComponentView
from imgsvd.gui.panel.plot import Plot, pen
from imgsvd.gui.state.document import Document
from imgsvd.gui.widgets import column, combo_box, label, row, steady, throttled

_REACH_PIXELS = 14


class ComponentsTab(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._channel = combo_box("Channel", {})
        self.caption = steady(label())
        self.view = ComponentView()
        self.view.setToolTip("Red is positive and blue is negative.")
        self.scatter = Plot("Samples", "score on component 1", "component 2")
        self._dots = self.scatter.add(pg.ScatterPlotItem(size=4, pen=None))
        self._ring = self.scatter.add(pg.ScatterPlotItem(size=11, brush=None), cached=False)
        self._indices, self.scores = np.empty(0, int), np.empty((0, 2))
        self._is_stale = True
        heading = row((self.caption, 1), self._channel)
        self.setLayout(column(6, heading, (self.view, 6), (self.scatter, 5), spacing=4))

        self._draw_soon = throttled(self, self._draw, 30)
        self._channel.currentIndexChanged.connect(self._start_over)
        self.scatter.restyled.connect(self._start_over)
        self.scatter.pointed.connect(self._point)
        document.watch(self._start_over, "picture", "decomposition")
        document.watch(self._draw_soon, "asked", "decomposition", "is_final")

    def showEvent(self, event: QShowEvent) -> None:
        self._draw()

    def _start_over(self) -> None:
        self._is_stale = True
        self._point(None)
        self._draw_soon()

    def _draw(self) -> None:
        if not self.isVisible() or self._document.state.spans_frames:
            return
        if self._is_stale:
            self._is_stale = False
            self._draw_samples()
        shown, channel = self._document.state.at_rank, self._channel.currentIndex()
        if shown is None:
            self.caption.setText("Waiting for the decomposition")
            self.view.clear()
            return
        kept = shown.kept(self._document.state.rank)[channel]
        if shown.layout.patch_side > 1:
            patches = components.basis_patches(shown, channel)
            self.caption.setText(f"{kept} of {len(patches)} basis patches kept")
            self.view.show_gallery(patches, kept)
        elif kept:
            layer = components.layer(shown, channel, kept - 1)
            self.caption.setText(f"Layer {kept}:  σ u v′,  σ = {layer.value:.5g}")
            self.view.show_layer(layer)
        else:
            self.caption.setText("No layer of this channel is kept yet")
            self.view.clear()

    def _draw_samples(self) -> None:
        shown = self._document.state.decomposition
        self._dots.clear()
        self._indices, self.scores = np.empty(0, int), np.empty((0, 2))
        if shown is None:
            return
        channel = min(max(self._channel.currentIndex(), 0), len(shown.channels) - 1)
        with QSignalBlocker(self._channel):
            self._channel.clear()
            self._channel.addItems(shown.channel_names)
            self._channel.setCurrentIndex(channel)
        self._channel.setVisible(len(shown.channels) > 1)
        self._indices, self.scores = components.sample_scores(shown, channel)
        self._dots.setData(pos=self.scores, brush=theme.color("accent", 110))
        self._ring.setPen(pen("text"))
        low, high = self.scores.min(axis=0), self.scores.max(axis=0)
        margin = 1e-3 * (np.abs(self.scores).max() or 1)
        self.scatter.set_range(*zip(low - margin, high + margin, strict=True))
        self.scatter.item.setLabel("bottom", f"{shown.layout.samples}, on component 1")

    def _point(self, point: QPointF | None) -> None:
        shown, area, text = self._document.state.decomposition, None, ""
        self._ring.clear()
        if shown is not None and point is not None and not self._is_stale:
            offsets = (self.scores - point.toTuple()) / self.scatter.box.viewPixelSize()
            distances = np.hypot(*offsets.T)
            nearest = int(distances.argmin())
            if distances[nearest] <= _REACH_PIXELS:
                self._ring.setData(pos=self.scores[nearest : nearest + 1])
                text, area = shown.layout.sample(shown.picture, int(self._indices[nearest]))
        self.scatter.show_readout(text, point)
        self._document.sample_pointed.emit(area)
