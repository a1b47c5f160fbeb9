"""For a stack: how much of the map at the slider each frame holds."""

import pyqtgraph as pg
from PySide6.QtGui import QShowEvent

from imgsvd.base.arrays import Array
from imgsvd.decomposition.stacks import StackDecomposition
from imgsvd.gui import theme
from imgsvd.gui.panel.plot import Plot, pen
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.jobs import Lane
from imgsvd.gui.widgets import throttled
from imgsvd.view.components import map_weights


class WeightsPlot(Plot):
    def __init__(self, document: Document) -> None:
        super().__init__("Weights", "frame", "weight")
        self._document, self._lane = document, Lane(self)
        self.curve = self.add(pg.PlotCurveItem())
        self.restyled.connect(self._restyle)
        document.watch(throttled(self, self._ask, 30), "rank", "decomposition")
        self._restyle()

    def _restyle(self) -> None:
        self.curve.setPen(pen("accent", 1.2))
        state = self._document.state
        # In a low window it is hidden, and so has not kept up.
        if theme.is_on_paper() and isinstance(state.at_rank, StackDecomposition):
            self._draw(map_weights(state.at_rank, state.rank - 1))

    def showEvent(self, event: QShowEvent) -> None:
        self._ask()

    def _ask(self) -> None:
        shown, rank = self._document.state.at_rank, self._document.state.rank
        if self.isVisible() and isinstance(shown, StackDecomposition):
            self._lane.start(lambda _: map_weights(shown, rank - 1), self._draw, interrupts=False)
        else:
            self._lane.cancel()
            self.set_has_data(False)

    def _draw(self, weights: Array) -> None:
        self.curve.setData(weights)
        self.fit_curves(weights)
        self.set_has_data(True)
