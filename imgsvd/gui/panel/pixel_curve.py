"""For a stack: the pixel under the pointer across the frames, as it is and at this rank."""

from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from imgsvd.base.arrays import Array
from imgsvd.gui.panel.plot import Plot, pen
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.jobs import Job, Lane
from imgsvd.gui.widgets import throttled
from imgsvd.view.coordinates import Line


@dataclass(frozen=True, eq=False)
class _Curves:
    title: str
    line: Line
    original: Array
    at_rank: Array | None


class PixelCurve(Plot):
    def __init__(self, document: Document) -> None:
        super().__init__("Pixel across the frames", "frame", "value")
        self.setContentsMargins(10, 0, 0, 0)
        self._document, self._lane, self._place = document, Lane(self), (0, 0)
        self._first_frame = -1
        """Of the line that is drawn."""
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
        state = self._document.state
        if state.picture and state.picture.is_stack:
            line = Line.through(state.picture, state.asked.frame)
            self._line.setPos(line.position)
            if line.frames[0] != self._first_frame:
                self._ask_soon()

    def show_pixel(self, row: int, column: int) -> None:
        picture = self._document.state.picture
        if (
            picture
            and picture.is_stack
            and 0 <= row < picture.height
            and 0 <= column < picture.width
        ):
            self._place = row, column
            self._ask_soon()

    def _ask(self) -> None:
        state, (row, column) = self._document.state, self._place
        picture, shown, rank = state.picture, state.at_rank, state.rank
        if not (picture and picture.is_stack):
            return
        line = Line.through(picture, state.asked.frame)

        def work(_: Job) -> _Curves:
            """A colour pixel is drawn as the mean of its channels."""
            values = picture.frames[line.frames, row, column].reshape(len(line.frames), -1)
            gaps = np.zeros(len(line.frames))
            if picture.missing is not None:
                gaps[picture.missing[line.frames, row, column]] = np.nan
            original = np.nan_to_num(values.astype(float)).mean(axis=1) + gaps
            title = f"{line.axis.plot_title}, at row {row} and column {column}"
            if shown is None or not shown.picture.is_stack:
                return _Curves(title, line, original, None)
            at_rank = shown.across_frames(rank, row, column)[line.frames].mean(axis=1) + gaps
            title += f"  ·  grey is the original, blue rank {rank}"
            return _Curves(title, line, original, at_rank)

        self._lane.start(work, self._draw, interrupts=False)

    def _draw(self, curves: _Curves) -> None:
        positions, self._first_frame = curves.line.axis.positions, curves.line.frames[0]
        at_rank = np.empty(0) if curves.at_rank is None else curves.at_rank
        self.original.setData(positions, curves.original, pen=pen("border", 4), connect="finite")
        self.at_rank.setData(
            positions[: len(at_rank)], at_rank, pen=pen("accent", 1.2), connect="finite"
        )
        self._line.setPen(pen("text", 1, Qt.PenStyle.DashLine))
        self.set_title("bottom", curves.title)
        self.set_has_data(True)
        self.fit_curves(positions, curves.original, at_rank)
