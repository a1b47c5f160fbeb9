"""The window's content once a picture is open, and what its canvas should show."""

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from imgsvd.data.picture import Picture
from imgsvd.export.comparison import Point
from imgsvd.gui.canvas.canvas import Canvas
from imgsvd.gui.canvas.drawing import Scene
from imgsvd.gui.controls.contrast_bar import ContrastBar
from imgsvd.gui.controls.frame_bar import FrameBar
from imgsvd.gui.controls.rank_bar import RankBar
from imgsvd.gui.deferred import Deferred, one_a_turn
from imgsvd.gui.diagrams.subject import Subject
from imgsvd.gui.diagrams.view import DIAGRAMS, DiagramView, drawing
from imgsvd.gui.panel.panel import Panel
from imgsvd.gui.sizing import on_event
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.file_sizes import Sizes
from imgsvd.gui.state.state import View
from imgsvd.gui.widgets import column, configure, holder
from imgsvd.units import format_psnr, format_size
from imgsvd.view.first_view import first_view

if TYPE_CHECKING:
    from imgsvd.export.report import Report


class Workspace(QWidget):
    frame_shown = Signal(int)

    def __init__(self, document: Document, sizes: Sizes) -> None:
        super().__init__()
        self._document, self.sizes = document, sizes
        self.canvas, self.diagrams = Canvas(), DiagramView("Diagram", "base", QSize(48, 26))
        self.diagrams.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.panel, self.rank_bar = Panel(document, sizes), RankBar(document)
        self.frame_bar, self.pixel_curve = FrameBar(document), Deferred(self._make_pixel_curve)
        configure(self.pixel_curve, visible=False, maximumHeight=150)
        self._pages = QStackedWidget()
        below = (self.pixel_curve, 1), ContrastBar(document)
        self._pages.addWidget(holder(column((self.canvas, 3), *below, spacing=0)))
        self._pages.addWidget(self.diagrams)
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        self._splitter.addWidget(self._pages)
        self._splitter.addWidget(self.panel)
        self._splitter.setStretchFactor(0, 1)
        self._panel_share = 0.28
        self.setLayout(column((self._splitter, 1), self.frame_bar, self.rank_bar, spacing=0))

        self._splitter.splitterMoved.connect(self._keep_share)
        on_event(self._splitter, self._share_out, QEvent.Type.Resize)
        self.canvas.frame_shown.connect(self.frame_shown)
        self.diagrams.frame_shown.connect(self.frame_shown)
        self.diagrams.rank_chosen.connect(document.set_rank)
        document.watch(self._show_source, "source")
        wishes = "asked.turn", "asked.levels", "asked.wants_jpeg", "asked.signed_channel"
        looks = "view", "channel", "colormap", "drawn_rank"
        document.watch(self._show, "frame", "decomposition", "ready_rank", *wishes, *looks)
        document.sample_pointed.connect(self.canvas.set_mark)
        document.first_frame_read.connect(self._show_first_frame)
        document.reading.changed.connect(self._follow_reading)
        sizes.shown_changed.connect(self._show)

    def get_ready(self) -> None:
        """Do now what would stall the window when the first picture is shown."""
        from imgsvd.gui.panel.plot import set_up_classes

        one_a_turn(self, set_up_classes, self.panel.pages[0].build, self.ensurePolished, self.grab)

    def _make_pixel_curve(self) -> QWidget:
        from imgsvd.gui.panel.pixel_curve import PixelCurve

        curve = PixelCurve(self._document)
        self.canvas.pointed.connect(curve.show_pixel)
        return curve

    def _show_source(self) -> None:
        source = self._document.state.source
        self.canvas.clear()
        self.pixel_curve.setVisible(bool(source and source.is_stack))

    def _keep_share(self) -> None:
        self._panel_share = self._splitter.sizes()[1] / self._splitter.width()

    def _share_out(self) -> None:
        panel = round(self._panel_share * self._splitter.width())
        self._splitter.setSizes([self._splitter.width() - panel, panel])

    def widen_panel(self, share: float) -> None:
        self._keep_share()
        self._panel_share = min(max(self._panel_share + share, 0.1), 0.7)
        self._share_out()

    def _show_first_frame(self, frame: Picture) -> None:
        self._pages.setCurrentIndex(0)
        self.canvas.clear()
        self.canvas.set_scene(
            Scene(frame, first_view(frame).levels[0], caption="Frame 0  ·  reading the rest")
        )

    def _follow_reading(self) -> None:
        if self._document.reading.is_busy:
            self.canvas.frames.reset()
            self.diagrams.lane.cancel()
        elif not (self.canvas.frames.is_busy or self.diagrams.lane.is_busy):
            self._show()

    def _show(self) -> None:
        state = self._document.state
        if state.frame is None or self._document.reading.is_busy:
            return
        name = "points" if state.shows_points else state.view.name.lower()
        draw = drawing(name) if name in DIAGRAMS else None
        subject = Subject.of(state) if draw else None
        self._pages.setCurrentIndex(subject is not None)
        self.diagrams.set_diagram(draw, subject)
        if subject is None:
            view = View.COMPRESSED if state.view.is_diagram else state.view
            self.canvas.set_scene(self._scene(state.frame), view)

    def _scene(self, frame: Picture) -> Scene:
        state, shown = self._document.state, self._document.state.decomposition
        scene = Scene(frame, state.asked.levels, caption="Original", colormap=state.colormap)
        if shown is not None:
            caption = "  ·  ".join(filter(None, [f"Rank {state.drawn_rank}", state.remark]))
            # While another frame is being decomposed, the last one stays on view.
            original = frame if shown.picture.is_stack else shown.picture
            scene = replace(scene, original=original, frame=state.frame_shown)
            scene = replace(scene, decomposition=shown, rank=state.drawn_rank, caption=caption)
        if (signed := state.asked.signed_channel) is not None:
            scene = replace(scene, signed_channel=min(signed, frame.channels - 1))
        ours, rival = self.sizes.weights
        if state.asked.wants_jpeg and ours and rival:
            jpeg, theirs = rival
            name = "Smallest JPEG" if theirs.bytes > ours.bytes else "JPEG"
            return replace(
                scene,
                caption=_measured(f"{scene.caption} as .isvd", ours),
                rival=jpeg,
                rival_caption=_measured(name, theirs),
            )
        if state.asked.wants_jpeg:
            return replace(scene, rival_caption="Original  ·  the JPEG is on its way")
        return scene


def _measured(name: str, report: "Report | Point") -> str:
    return f"{name}  ·  {format_size(report.bytes)}  ·  {format_psnr(report.psnr)} measured"
