"""The window's content once a picture is open, and what its canvas should show."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

from imgsvd.export.comparison import Point
from imgsvd.export.report import Report
from imgsvd.gui.canvas import Canvas
from imgsvd.gui.contrast_bar import ContrastBar
from imgsvd.gui.document import Document
from imgsvd.gui.frames import Scene
from imgsvd.gui.panel import Panel
from imgsvd.gui.parts import column, holder
from imgsvd.gui.rank_bar import RankBar
from imgsvd.gui.sizes import Sizes
from imgsvd.units import format_psnr, format_size


class Workspace(QWidget):
    def __init__(self, document: Document, sizes: Sizes) -> None:
        super().__init__()
        self._document, self._sizes = document, sizes
        self.canvas, self.panel, self.rank_bar = Canvas(), Panel(document, sizes), RankBar(document)
        splitter = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False, handleWidth=1)
        splitter.addWidget(holder(column((self.canvas, 1), ContrastBar(document), spacing=0)))
        splitter.addWidget(self.panel)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([1000, 400])
        self.setLayout(column((splitter, 1), self.rank_bar, spacing=0))

        document.picture_changed.connect(self.canvas.clear)
        document.sample_pointed.connect(self.canvas.set_mark)
        document.reading.changed.connect(self._follow_reading)
        document.levels_changed.connect(self._show)
        # `sizes` passes on every change of rank, once it has dropped what that outdates.
        sizes.shown_changed.connect(self._show)

    def _follow_reading(self) -> None:
        if self._document.reading.is_busy:
            self.canvas.feed.reset()
        elif not self.canvas.feed.is_busy:
            self._show()

    def _show(self) -> None:
        document, sizes, shown = self._document, self._sizes, self._document.decomposition
        if document.picture is None or document.reading.is_busy:
            return
        scene = Scene(document.picture, document.levels, caption="Original")
        if shown is not None:
            rank = min(document.rank, shown.max_rank)
            caption = f"Rank {rank}"
            if document.is_waiting:
                caption += f"  ·  waiting for rank {document.rank}"
            elif not document.is_final:
                caption += "  ·  preview"
            scene = replace(scene, result=shown, rank=rank, caption=caption)
        if sizes.wants_jpeg and sizes.jpeg and sizes.as_shown:
            ours, (jpeg, theirs) = sizes.as_shown, sizes.jpeg
            name = "Smallest JPEG" if theirs.bytes > ours.bytes else "JPEG"
            scene = replace(
                scene,
                caption=_measured(scene.caption, ours),
                rival=jpeg,
                rival_caption=_measured(name, theirs),
            )
        elif sizes.wants_jpeg:
            scene = replace(scene, rival_caption="Original  ·  the JPEG is on its way")
        self.canvas.set_scene(scene)


def _measured(name: str, report: Report | Point) -> str:
    return f"{name}  ·  {format_size(report.bytes)}  ·  {format_psnr(report.psnr)}"
