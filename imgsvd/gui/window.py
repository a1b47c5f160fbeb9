"""The main window: it assembles the parts, and takes files, drops and keys."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QSize, Qt, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QIcon,
    QImage,
    QKeyEvent,
)
from PySide6.QtWidgets import QFileDialog, QMainWindow, QStackedWidget

from imgsvd import files
from imgsvd.bundled import resource
from imgsvd.gui import theme
from imgsvd.gui.batch_dialog import BatchDialog
from imgsvd.gui.document import Document
from imgsvd.gui.exporter import Exporter
from imgsvd.gui.images import to_array
from imgsvd.gui.jobs import Lane
from imgsvd.gui.menus import Menus
from imgsvd.gui.messages import Banner, StatusBar
from imgsvd.gui.parts import column, configure, holder
from imgsvd.gui.plot import for_slides
from imgsvd.gui.preferences import Preferences
from imgsvd.gui.sizes import Sizes
from imgsvd.gui.welcome import Welcome
from imgsvd.gui.workspace import Workspace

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
        theme.apply(self.preferences.appearance)
        self.setWindowIcon(QIcon(str(resource("icon.svg"))))
        document = self.document = Document(self)
        self.sizes = Sizes(document)
        self.exporter = Exporter(self, document, self.preferences)
        self.workspace = Workspace(document, self.sizes)
        self.menus = Menus(self)
        self.banner, self._pages, self._welcome = (
            Banner(),
            QStackedWidget(),
            Welcome(self.menus.open),
        )
        self._pages.addWidget(self._welcome)
        self._pages.addWidget(self.workspace)
        self.setCentralWidget(holder(column(self.banner, (self._pages, 1), spacing=0)))
        lanes = [
            (lane, self.exporter.cancel) for lane in (self.exporter.saving, self.exporter.copying)
        ]
        lanes += [(lane, document.cancel) for lane in (document.reading, document.analysing)]
        lanes += [(lane, self.sizes.cancel) for lane in (self.sizes.tracing, self.sizes.weighing)]
        self.status = StatusBar(document, lanes)
        self.setStatusBar(self.status)
        self._is_closing = False
        self._connect()
        self.resize(self.screen().availableSize().boundedTo(QSize(1400, 900)))
        self.restoreGeometry(self.preferences.geometry)

    def _connect(self) -> None:
        document, exporter = self.document, self.exporter
        self.workspace.canvas.frame_shown.connect(self.frame_shown)
        document.analysis_finished.connect(self.analysis_finished)
        document.picture_changed.connect(self._show_picture)
        document.reading.failed.connect(self._refuse)
        self._welcome.chosen.connect(self.open_sample)
        for source in (document.analysing, self.sizes.tracing, self.sizes.weighing, exporter):
            source.failed.connect(self.banner.warn)
        self.workspace.rank_bar.refused.connect(self.banner.warn)
        exporter.done.connect(self.banner.tell)
        exporter.failed.connect(self._stay_open)
        exporter.saving.changed.connect(self._close_when_saved)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system)

    def open(self, path: str | os.PathLike[str]) -> None:
        """Start opening an image, and return at once."""
        self.document.open(partial(files.read, path), Path(path).name)

    def set_rank(self, rank: int) -> None:
        self.document.set_rank(rank)

    def open_sample(self, name: str) -> None:
        self.open(resource(f"{name.lower()}.png"))

    def open_paths(self, paths: Sequence[Path]) -> None:
        """One file is shown. Several, or a folder, make a batch."""
        if len(paths) == 1 and not os.path.isdir(paths[0]):
            self.open(paths[0])
            return
        dialog = BatchDialog(self, paths, self.document.target)
        dialog.inspected.connect(self.open)
        dialog.refused.connect(self._refuse)
        dialog.lane.changed.connect(self._close_when_saved)

    def ask_for_files(self) -> None:
        patterns = " ".join(f"*{extension}" for extension in files.READABLE_EXTENSIONS)
        self._ask("Open", QFileDialog.FileMode.ExistingFiles, f"Images ({patterns});;All files (*)")

    def ask_for_folder(self) -> None:
        self._ask("Compress a folder", QFileDialog.FileMode.Directory, "")

    def _ask(self, title: str, mode: QFileDialog.FileMode, kinds: str) -> None:
        dialog = QFileDialog(self, title, str(self.preferences.folder), kinds)
        dialog.setFileMode(mode)
        dialog.filesSelected.connect(lambda names: self.open_paths([Path(name) for name in names]))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def paste(self) -> None:
        self._take(QGuiApplication.clipboard().mimeData(), "pasted image")

    def _take(self, offer: QMimeData | None, name: str) -> None:
        offer = offer or QMimeData()
        urls = offer.urls()
        if paths := [Path(url.toLocalFile()) for url in urls if url.isLocalFile()]:
            self.open_paths(paths)
        elif data := bytes(offer.data("image/png").data()):
            self.document.open(partial(files.decode, data, name), name)
        elif offer.hasImage() and not (image := QImage(offer.imageData())).isNull():
            self.document.open(lambda: files.read(to_array(image)), name)
        elif urls or offer.text().startswith(("http://", "https://")):
            self._refuse("That is a web link, not an image. Save the image, then open the file.")
        elif os.path.isfile(offer.text().strip()):
            self.open(offer.text().strip())
        else:
            self._refuse("That is not an image. Copy or drag a picture, or its file.")

    def _refuse(self, message: str) -> None:
        self.banner.warn(message)
        self.open_failed.emit(message)

    def _show_picture(self) -> None:
        picture = self.document.picture
        assert picture is not None
        # Qt reads "[*]" in a title as its mark for unsaved changes, unless it is doubled.
        self.setWindowTitle(f"{self.document.name.replace('[*]', '[*][*]')} – imgsvd")
        self.banner.hide()
        self.menus.set_has_picture(True)
        self._pages.setCurrentWidget(self.workspace)
        self.workspace.rank_bar.slider.setFocus()
        if picture.origin and picture.origin.path.parent != resource("icon.svg").parent:
            self.preferences.remember(picture.origin.path)

    def export_plots(self) -> None:
        self.exporter.export_plots(for_slides(self.workspace.panel.tabs.currentWidget()))

    def set_appearance(self, name: str) -> None:
        self.preferences.set("appearance", name)
        theme.apply(name)

    def _follow_system(self) -> None:
        theme.apply(self.preferences.appearance)

    def toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        # Never a move, which would invite the source to delete its file.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self._take(event.mimeData(), "dropped image")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key == Qt.Key.Key_Space and not event.isAutoRepeat():
            self.workspace.canvas.set_mode("original")
        elif key in _RANK_KEYS and self.document.picture:
            self.document.step_rank(_RANK_KEYS[key])
        elif key == Qt.Key.Key_Escape:
            if self.banner.isVisible():
                self.banner.hide()
            elif not self.exporter.is_saving:
                self.status.cancel()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._stop_peeking()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange:
            self._stop_peeking()  # The release of Space may go to another window.
        super().changeEvent(event)

    def _stop_peeking(self) -> None:
        if self.workspace.canvas.mode != self.menus.view:
            self.workspace.canvas.set_mode(self.menus.view)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.document.analysing.cancel()
        if self._is_writing:
            self._is_closing = True
            self.banner.tell("The window will close when the export is finished.")
            event.ignore()
            return
        self.workspace.rank_bar.play.setChecked(False)
        self.sizes.cancel()
        for batch in self.findChildren(BatchDialog):
            batch.close()
        for lane in self.findChildren(Lane):
            lane.cancel()
        self.preferences.set("geometry", self.saveGeometry())
        self.preferences.flush()
        event.accept()

    @property
    def _is_writing(self) -> bool:
        batches = (each for each in self.findChildren(BatchDialog) if each.isVisible())
        return self.exporter.is_saving or any(batch.lane.is_busy for batch in batches)

    def _stay_open(self) -> None:
        self._is_closing = False

    def _close_when_saved(self) -> None:
        if self._is_closing and not self._is_writing:
            self.close()
