"""The component at the slider, over the samples' scores or a stack's weights."""

from PySide6.QtCore import QEvent, QSize
from PySide6.QtWidgets import QBoxLayout, QWidget

from imgsvd.gui.controls.channel_box import ChannelBox
from imgsvd.gui.diagrams.component import draw_component
from imgsvd.gui.diagrams.subject import Subject
from imgsvd.gui.diagrams.view import DiagramView
from imgsvd.gui.fitting import on_event
from imgsvd.gui.panel.scores_plot import ScoresPlot
from imgsvd.gui.panel.weights_plot import WeightsPlot
from imgsvd.gui.state.document import Document
from imgsvd.gui.widgets import column, holder, row, throttled


class ComponentsTab(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.view = DiagramView("Component", "window", QSize(20, 8))
        self.view.setMinimumHeight(90)
        self.view.setLayout(column(row(None, ChannelBox(document)), None))
        self.scores, self.weights = ScoresPlot(document), WeightsPlot(document)
        self._plots = holder(column(self.scores, self.weights))
        self._parts = column((self.view, 3), (self._plots, 2), margins=(0, 4), spacing=4)
        self.setLayout(self._parts)
        on_event(self, self._turn, QEvent.Type.Resize)
        on_event(self, self._draw, QEvent.Type.Show)
        document.watch(throttled(self, self._draw, 30), "asked", "decomposition", "ready_rank")

    def _turn(self) -> None:
        """In a wide panel the two stand side by side, so that the picture grows with it.

        In a low one the picture stands alone.
        """
        is_wide, ways = self.width() > 1.6 * self.height() + 150, QBoxLayout.Direction
        self._parts.setDirection(ways.LeftToRight if is_wide else ways.TopToBottom)
        self._plots.setVisible(is_wide or self.height() >= 21 * self.fontMetrics().height())
        self._draw()

    def _draw(self) -> None:
        state = self._document.state
        for plot in (self.scores, self.weights):
            plot.belongs_in_figure = (
                state.spans_frames == (plot is self.weights) and not self._plots.isHidden()
            )
            plot.setVisible(plot.belongs_in_figure)
        self.view.set_diagram(draw_component, Subject.of(state) if self.isVisible() else None)
