"""For a stack: the map at the slider, and its weights across the frames."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from imgsvd.core.across_frames import StackDecomposition
from imgsvd.gui.images import SIGNED_SCALE, colored
from imgsvd.gui.panel.plot import Plot, pen
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.jobs import Job, Lane
from imgsvd.gui.widgets import column, label, steady, throttled
from imgsvd.picture import Array


class _MapView(QWidget):
    image: QImage | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.image is not None:
            size = QSizeF(self.image.size()).scaled(
                QSizeF(self.size()), Qt.AspectRatioMode.KeepAspectRatio
            )
            area = QRectF(0, 0, size.width(), size.height())
            area.moveCenter(QRectF(self.rect()).center())
            with QPainter(self) as painter:
                painter.setRenderHint(
                    QPainter.RenderHint.SmoothPixmapTransform, size.width() < self.image.width()
                )
                painter.drawImage(area, self.image)


class MapsTab(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._lane = document, Lane(self)
        self.caption, self.view = steady(label()), _MapView(accessibleName="Map")
        self.view.setMinimumHeight(100)
        self._plot = Plot("Weights", "frame", "weight")
        self.weights = self._plot.add(pg.PlotCurveItem())
        key = steady(label("Red is positive and blue is negative.", "muted"))
        self.setLayout(column(6, self.caption, (self.view, 9), key, (self._plot, 4), spacing=4))
        ask_soon = throttled(self, self._ask, 30)
        self._plot.restyled.connect(ask_soon)
        document.watch(ask_soon, "rank", "decomposition")

    def showEvent(self, event: QShowEvent) -> None:
        self._ask()

    def _ask(self) -> None:
        shown, rank = self._document.state.at_rank, self._document.state.rank
        if not (self.isVisible() and isinstance(shown, StackDecomposition)):
            return

        def work(_: Job) -> tuple[str, QImage, Array]:
            (left, right), picture = shown.sides(rank), shown.picture
            values = right[-1].reshape(picture.height, picture.width, -1).mean(axis=2)
            # A few peaks would otherwise leave the rest blank.
            reach = np.quantile(np.abs(values), 0.99) or np.abs(values).max() or 1
            caption = f"Map {rank},  σ = {shown.singular_values[0, rank - 1]:.5g}"
            return (
                caption,
                colored(values / reach / 2 + 0.5, SIGNED_SCALE),
                left[-1] * np.linalg.norm(right[-1]),
            )

        self._lane.start(work, self._draw, interrupts=False)

    def _draw(self, found: tuple[str, QImage, Array]) -> None:
        caption, self.view.image, weights = found
        self.caption.setText(caption)
        self.view.update()
        self.weights.setData(weights, pen=pen("accent", 1))
        self._plot.fit_curves(weights)
