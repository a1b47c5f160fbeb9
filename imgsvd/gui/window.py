"""The main window: it assembles the parts, and takes drops and keys."""

import os
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QIcon,
    QKeyEvent,
)
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from imgsvd.base.lazy import lazy
from imgsvd.bundled import resource
from imgsvd.gui import theme
from imgsvd.gui.deferred import load_solver
from imgsvd.gui.dialogs.opening import Opener
from imgsvd.gui.dialogs.saving import Saver
from imgsvd.gui.menus import Menus
from imgsvd.gui.messages import Banner, StatusBar
from imgsvd.gui.sizing import fit_to_screen, tab_in_reading_order
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.file_sizes import Sizes
from imgsvd.gui.state.jobs import Lane
from imgsvd.gui.state.preferences import Preferences
from imgsvd.gui.toolbar import Toolbar
from imgsvd.gui.welcome import Welcome
from imgsvd.gui.widgets import column, configure, holder, is_plain
from imgsvd.gui.workspace import Workspace

if TYPE_CHECKING:
    from imgsvd.gui.dialogs.exporter import Exporter

_FIRST_PAINT_MS = 150
_RANK_KEYS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Down: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Up: 1}


class MainWindow(QMainWindow):
    frame_shown = Signal(int)
    """The compressed picture at this rank has been handed to the view."""
    analysis_finished = Signal()
    """The exact decomposition has replaced the preview."""
    open_failed = Signal(str)
    """The message that the user was shown."""

    def __init__(self) -> None:
        super().__init__()
        configure(self, windowTitle="imgsvd", acceptDrops=True)
        self.preferences = Preferences()
        self._apply_theme()
        self.setWindowIcon(QIcon(str(resource("icon.svg"))))
        document = self.document = Document(self)
        self.sizes = Sizes(document)
        self.opener = Opener(self, document, self.preferences)
        self.saver = Saver(self, self.preferences)
        self.workspace = Workspace(document, self.sizes)
        self.menus = Menus(
            self, document, self.opener, lambda: self.exporter, self.workspace, self.preferences
        )
        self.banner, self._pages, self._welcome = (
            Banner(),
            QStackedWidget(),
            Welcome(self.menus.open),
        )
        self._pages.addWidget(self._welcome)
        self._pages.addWidget(self.workspace)
        self.toolbar = Toolbar(document, self.menus)
        content = holder(column(self.toolbar, self.banner, (self._pages, 1), spacing=0))
        self.setCentralWidget(content)
        lanes = [(lane, self.saver.cancel) for lane in (self.saver.saving, self.saver.copying)]
        lanes += [(lane, document.cancel) for lane in document.lanes]
        lanes += [(lane, self.sizes.cancel) for lane in (self.sizes.tracing, self.sizes.weighing)]
        self.status = StatusBar(document, lanes)
        self.setStatusBar(self.status)
        self._is_closing = False
        self._connect()
        tab_in_reading_order(self)
        fit_to_screen(self, 1400, 900)
        self.restoreGeometry(self.preferences.geometry)
        self._loading = Lane(self)
        QTimer.singleShot(_FIRST_PAINT_MS, self, self._load_the_rest)

    @lazy
    def exporter(self) -> "Exporter":
        from imgsvd.gui.dialogs.exporter import Exporter

        return Exporter(self, self.document, self.saver, self.preferences)

    def _load_the_rest(self) -> None:
        if self.isVisible():
            self._loading.start(lambda _: load_solver(), self.document.modules_loaded.emit)

    def _connect(self) -> None:
        document, saver = self.document, self.saver
        self.workspace.frame_shown.connect(self.frame_shown)
        self.workspace.canvas.zoom_changed.connect(self.toolbar.show_zoom)
        document.modules_loaded.connect(
            self.workspace.get_ready, Qt.ConnectionType.SingleShotConnection
        )
        document.analysis_finished.connect(self.analysis_finished)
        document.watch(self._show_picture, "source")
        document.first_frame_read.connect(lambda: self._pages.setCurrentWidget(self.workspace))
        document.reading.changed.connect(self._welcome_if_empty)
        self.opener.refused.connect(self._refuse)
        self.opener.batch_changed.connect(self._close_when_saved)
        self._welcome.chosen.connect(self.opener.open_sample)
        lanes = *document.lanes[1:], self.sizes.tracing, self.sizes.weighing
        for lane in (*lanes, self.workspace.diagrams.lane):
            lane.failed.connect(self.banner.warn)
        for source in (self.workspace.canvas.frames, saver):
            source.failed.connect(self.banner.warn)
        self.workspace.rank_bar.refused.connect(self.banner.warn)
        saver.done.connect(self.banner.tell)
        saver.failed.connect(self._stay_open)
        saver.saving.changed.connect(self._close_when_saved)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)

    def open(self, path: str | os.PathLike[str]) -> None:
        """Start opening an image, and return at once."""
        self.opener.open(path)

    def set_rank(self, rank: int) -> None:
        self.document.set_rank(rank)

    def _welcome_if_empty(self) -> None:
        if not (self.document.state.picture or self.document.reading.is_busy):
            self._pages.setCurrentWidget(self._welcome)

    def _refuse(self, message: str) -> None:
        self.banner.warn(message)
        self.open_failed.emit(self.banner.text.text())

    def _show_picture(self) -> None:
        picture = self.document.state.picture
        assert picture is not None
        # Qt reads "[*]" in a title as its mark for unsaved changes, unless it is doubled.
        self.setWindowTitle(f"{self.document.state.name.replace('[*]', '[*][*]')} – imgsvd")
        self.banner.hide()
        self._pages.setCurrentWidget(self.workspace)
        self.workspace.rank_bar.slider.setFocus()
        path = picture.origin and picture.origin.path
        if path and path.parent != resource("icon.svg").parent:
            self.preferences.remember(path)

    def _apply_theme(self) -> None:
        theme.apply(self.preferences.appearance, self.preferences.text_scale)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        # Never a move, which would invite the source to delete its file.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.opener.take(event.mimeData(), "dropped image")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key == Qt.Key.Key_Space and not event.isAutoRepeat():
            self.document.ask(is_peeking=True)
        elif key in _RANK_KEYS and is_plain(event) and self.document.state.picture:
            self.document.step_rank(_RANK_KEYS[key])
        elif key == Qt.Key.Key_Escape:
            if self.isFullScreen():
                self.setWindowState(self.windowState() & ~Qt.WindowState.WindowFullScreen)
            elif self.banner.isVisible():
                self.banner.hide()
            elif not self.saver.is_saving:
                self.status.cancel()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._stop_peeking()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange:
            self._stop_peeking()  # The release of Space may go to another window.
        elif event.type() == QEvent.Type.WindowStateChange:
            for bar in (self.menuBar(), self.status, self.toolbar.files):
                bar.setHidden(self.isFullScreen())
        super().changeEvent(event)

    def _stop_peeking(self) -> None:
        if self.document.state.asked.is_peeking:
            self.document.ask(is_peeking=False)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.document.stop_analysing()
        if self._is_writing:
            self._is_closing = True
            self.banner.tell("The window will close when the export is finished.")
            event.ignore()
            return
        for bar in (self.workspace.rank_bar, self.workspace.frame_bar):
            bar.play.setChecked(False)
        self.sizes.cancel()
        for batch in self.opener.batches:
            batch.close()
        for lane in self.findChildren(Lane):
            lane.cancel()
        self.preferences.set("geometry", self.saveGeometry())
        self.preferences.flush()
        event.accept()

    @property
    def _is_writing(self) -> bool:
        batches = (each for each in self.opener.batches if each.isVisible())
        return self.saver.is_saving or any(batch.lane.is_busy for batch in batches)

    def _stay_open(self) -> None:
        self._is_closing = False

    def _close_when_saved(self) -> None:
        if self._is_closing and not self._is_writing:
            self.close()
