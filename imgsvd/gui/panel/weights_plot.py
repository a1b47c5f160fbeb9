"""For a stack: how much of the map at the slider each frame holds."""

from collections.abc import Callable

import pyqtgraph as pg
from PySide6.QtGui import QShowEvent

from imgsvd.base.arrays import Array
from imgsvd.gui import theme
from imgsvd.gui.panel.plot import Plot, pen
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.jobs import Lane
from imgsvd.gui.state.state import State
from imgsvd.gui.widgets import throttled
from imgsvd.view.coordinates import FrameAxis, Line


class WeightsPlot(Plot):
    def __init__(self, document: Document) -> None:
        super().__init__("Weights", "frame", "weight")
        self._document, self._lane = document, Lane(self)
        self.curve = self.add(pg.PlotCurveItem())
        self.restyled.connect(self._restyle)
        document.watch(throttled(self, self._ask, 30), "rank", "decomposition", "frame")
        self._restyle()

    def _restyle(self) -> None:
        self.curve.setPen(pen("accent", 1.2))
        state = self._document.state
        # In a low window it is hidden, and so has not kept up.
        if theme.is_on_paper() and (weights := _weights_in(state)):
            self._draw(weights())

    def showEvent(self, event: QShowEvent) -> None:
        self._ask()

    def _ask(self) -> None:
        if self.isVisible() and (weights := _weights_in(self._document.state)):
            self._lane.start(lambda _: weights(), self._draw, interrupts=False)
        else:
            self._lane.cancel()
            self.set_has_data(False)

    def _draw(self, found: tuple[FrameAxis, Array]) -> None:
        axis, weights = found
        self.curve.setData(axis.positions, weights)
        self.set_title("bottom", axis.plot_title)
        self.fit_curves(axis.positions, weights)
        self.set_has_data(True)


def _weights_in(state: State) -> Callable[[], tuple[FrameAxis, Array]] | None:
    """What computes the weights along the main axis, if frames are what is decomposed."""
    shown, rank = state.at_rank, state.rank
    if shown is None or not shown.picture.is_stack:
        return None
    line = Line.through(shown.picture, state.asked.frame)
    return lambda: (line.axis, shown.scores(0, rank - 1)[line.frames])
