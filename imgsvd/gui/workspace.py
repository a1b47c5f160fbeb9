"""The window's content once a picture is open, and what its canvas should show."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

from imgsvd.export.comparison import Point
from imgsvd.export.report import Report
from imgsvd.gui.canvas.canvas import Canvas
from imgsvd.gui.canvas.frames import Scene
from imgsvd.gui.controls.contrast_bar import ContrastBar
from imgsvd.gui.controls.frame_bar import FrameBar
from imgsvd.gui.controls.rank_bar import RankBar
from imgsvd.gui.panel.panel import Panel
from imgsvd.gui.panel.pixel_curve import PixelCurve
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.file_sizes import Sizes
from imgsvd.gui.state.state import Phase
from imgsvd.gui.widgets import column, holder
from imgsvd.picture import Picture
from imgsvd.units import format_psnr, format_size


class Workspace(QWidget):
    def __init__(self, document: Document, sizes: Sizes) -> None:
        super().__init__()
        self._document, self._sizes = document, sizes
        self.canvas, self.panel, self.rank_bar = Canvas(), Panel(document, sizes), RankBar(document)
        self.frame_bar, self.pixel_curve = FrameBar(document), PixelCurve(document)
        self.canvas.pointed.connect(self.pixel_curve.show_pixel)
        splitter = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False, handleWidth=1)
        splitter.addWidget(
            holder(column((self.canvas, 1), self.pixel_curve, ContrastBar(document), spacing=0))
        )
        splitter.addWidget(self.panel)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([1000, 400])
        self.setLayout(column((splitter, 1), self.frame_bar, self.rank_bar, spacing=0))

        document.watch(self.canvas.clear, "picture")
        wishes = "asked.turn", "asked.levels", "asked.wants_jpeg", "view"
        document.watch(self._show, "frame", "decomposition", *wishes)
        document.sample_pointed.connect(self.canvas.set_mark)
        document.first_frame_read.connect(self._show_first_frame)
        document.reading.changed.connect(self._follow_reading)
        sizes.shown_changed.connect(self._show)

    def _show_first_frame(self, frame: Picture) -> None:
        self.canvas.clear()
        self.canvas.set_scene(Scene(frame, frame.levels, caption="Frame 0  ·  reading the rest"))

    def _follow_reading(self) -> None:
        if self._document.reading.is_busy:
            self.canvas.frames.reset()
        elif not self.canvas.frames.is_busy:
            self._show()

    def _show(self) -> None:
        state, shown = self._document.state, self._document.state.decomposition
        if state.frame is None or self._document.reading.is_busy:
            return
        scene = Scene(state.frame, state.asked.levels, caption="Original")
        if shown is not None:
            rank = min(state.rank, shown.max_rank)
            remarks = {Phase.WAITING: f"waiting for rank {state.rank}", Phase.PREVIEW: "preview"}
            caption = "  ·  ".join(filter(None, [f"Rank {rank}", remarks.get(state.phase)]))
            if state.spans_frames:
                scene = replace(scene, frame=state.asked.frame)
            else:
                scene = replace(scene, original=shown.picture)
            scene = replace(scene, result=shown, rank=rank, caption=caption)
        ours, rival = self._sizes.weights
        if state.asked.wants_jpeg and ours and rival:
            jpeg, theirs = rival
            name = "Smallest JPEG" if theirs.bytes > ours.bytes else "JPEG"
            scene = replace(
                scene,
                caption=_measured(scene.caption, ours),
                rival=jpeg,
                rival_caption=_measured(name, theirs),
            )
        elif state.asked.wants_jpeg:
            scene = replace(scene, rival_caption="Original  ·  the JPEG is on its way")
        self.canvas.set_scene(scene, state.view)


def _measured(name: str, report: Report | Point) -> str:
    return f"{name}  ·  {format_size(report.bytes)}  ·  {format_psnr(report.psnr)}"
