"""The component at the slider, over the samples' scores or a stack's weights."""

from PySide6.QtCore import QEvent, QSize

from imgsvd.gui.controls.channel_box import ChannelBox
from imgsvd.gui.diagrams.component import draw_component
from imgsvd.gui.diagrams.subject import Subject
from imgsvd.gui.diagrams.view import DiagramView
from imgsvd.gui.panel.pair import Pair
from imgsvd.gui.panel.scores_plot import ScoresPlot
from imgsvd.gui.panel.weights_plot import WeightsPlot
from imgsvd.gui.sizing import on_event
from imgsvd.gui.state.document import Document
from imgsvd.gui.widgets import column, configure, holder, row, throttled


class ComponentsTab(Pair):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.view = DiagramView("Layer", "window", QSize(20, 8))
        self.view.setMinimumHeight(90)
        self.view.setLayout(column(row(None, ChannelBox(document)), None))
        self.scores, self.weights = ScoresPlot(document), WeightsPlot(document)
        self.add(self.view, 3)
        self.add(configure(holder(column(self.scores, self.weights)), accessibleName="Scores"), 2)
        on_event(self, self._draw, QEvent.Type.Show)
        document.watch(throttled(self, self._draw, 30), "asked", "ready_rank")
        document.watch(self._draw, "decomposition")

    def _draw(self) -> None:
        state = self._document.state
        for plot in (self.scores, self.weights):
            plot.belongs_in_figure = state.spans_frames == (plot is self.weights)
            plot.setVisible(plot.belongs_in_figure)
        self.view.set_diagram(draw_component, Subject.of(state) if self.isVisible() else None)
