"""For a stack: the pixel under the pointer across the frames, as it is and at this rank."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from imgsvd.base.arrays import Array
from imgsvd.decomposition.stacks import StackDecomposition
from imgsvd.gui.panel.plot import Plot, pen
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.jobs import Job, Lane
from imgsvd.gui.widgets import throttled


class PixelCurve(Plot):
    def __init__(self, document: Document) -> None:
        super().__init__("Pixel across the frames", "frame", "value")
        self.setContentsMargins(10, 0, 0, 0)
        self._document, self._lane, self._place = document, Lane(self), (0, 0)
        self.original, self.at_rank = (
            self.add(pg.PlotCurveItem(connect="finite")) for _ in range(2)
        )
        self._line = self.add_line(90)
        self._ask_soon = throttled(self, self._ask, 40)
        self.restyled.connect(self._ask_soon)
        document.watch(self._show_picture, "picture")
        document.watch(self._ask_soon, "rank", "spans_frames", "is_final")
        document.watch(throttled(self, self._show_frame, 40), "frame")
        self._show_picture()
        self._show_frame()

    def _show_picture(self) -> None:
        picture = self._document.state.picture
        self._lane.cancel()
        self.set_has_data(False)
        if picture:
            self.show_pixel(picture.height // 2, picture.width // 2)

    def _show_frame(self) -> None:
        self._line.setPos(self._document.state.asked.frame)

    def show_pixel(self, row: int, column: int) -> None:
        picture = self._document.state.picture
        if picture and picture.stack and 0 <= row < picture.height and 0 <= column < picture.width:
            self._place = row, column
            self._ask_soon()

    def _ask(self) -> None:
        state, (row, column) = self._document.state, self._place
        picture, shown, rank = state.picture, state.at_rank, state.rank
        if not (picture and picture.stack):
            return

        def work(_: Job) -> tuple[str, int, Array, Array]:
            """A colour pixel is drawn as the mean of its channels."""
            values = picture.frames[:, row, column].reshape(len(picture.frames), -1).astype(float)
            gaps = (
                0
                if picture.missing is None
                else np.where(picture.missing[:, row, column], np.nan, 0)
            )
            cut = (
                shown.curve(rank, row, column).mean(axis=1) + gaps
                if isinstance(shown, StackDecomposition)
                else np.empty(0)
            )
            return (
                f"frame, at row {row} and column {column}",
                rank,
                np.nan_to_num(values).mean(axis=1) + gaps,
                cut,
            )

        self._lane.start(work, self._draw, interrupts=False)

    def _draw(self, found: tuple[str, int, Array, Array]) -> None:
        title, rank, original, cut = found
        self.original.setData(original, pen=pen("border", 4), connect="finite")
        self.at_rank.setData(cut, pen=pen("accent", 1.2), connect="finite")
        self._line.setPen(pen("text", 1, Qt.PenStyle.DashLine))
        key = f"  ·  grey is the original, blue rank {rank}" if len(cut) else ""
        self.set_title("bottom", title + key)
        self.set_has_data(True)
        self.fit_curves(original, cut)
