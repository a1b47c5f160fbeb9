"""Everything that comes into the window: files, samples, drops and the clipboard."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QObject, Signal
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QFileDialog, QWidget

from imgsvd.data.picture import Picture
from imgsvd.gui.deferred import load_modules
from imgsvd.gui.images import to_array
from imgsvd.gui.samples import SAMPLES
from imgsvd.gui.state.document import Document, Reading
from imgsvd.gui.state.preferences import Preferences
from imgsvd.gui.widgets import open_dialog

if TYPE_CHECKING:
    from imgsvd.gui.dialogs.batch import BatchDialog

_NUMBERS = "pasted numbers"


def _read_file(path: str | os.PathLike[str], reading: Reading) -> Picture:
    from imgsvd.formats.reading import load

    return load(path, on_first=reading.on_first, progress=reading.progress)


def _are_one_source(paths: Sequence[Path]) -> bool:
    """Whether they are one file, or a header and its values."""
    if len(paths) != 2:
        return len(paths) == 1 and not os.path.isdir(paths[0])
    load_modules()
    from imgsvd.formats.opening import files_of

    return set(paths) == set(files_of(paths[0]))


class Opener(QObject):
    refused = Signal(str)
    batch_changed = Signal()

    def __init__(self, window: QWidget, document: Document, preferences: Preferences) -> None:
        super().__init__(window)
        self._window, self._document, self._preferences = window, document, preferences
        self.batches: list[BatchDialog] = []
        document.reading.failed.connect(self.refused)

    def open(self, path: str | os.PathLike[str]) -> None:
        self._document.open(partial(_read_file, path), Path(path).name)

    def open_sample(self, name: str) -> None:
        sample = SAMPLES[name]
        title, credit = (name, sample.credit) if sample.path.suffix == ".csv" else (sample.file, "")
        self._document.open(partial(_read_file, sample.path), title, credit, **sample.wishes)

    def open_paths(self, paths: Sequence[Path]) -> None:
        """One file is shown. Several, or a folder, make a batch."""
        if _are_one_source(paths):
            self.open(paths[0])
            return
        load_modules()
        from imgsvd.gui.dialogs.batch import BatchDialog

        dialog = BatchDialog(self._window, paths, self._document.state.target, self._preferences)
        self.batches.append(dialog)
        dialog.destroyed.connect(partial(self._forget, dialog))
        dialog.inspected.connect(self.open)
        dialog.stacked.connect(self._open_stack)
        dialog.refused.connect(self.refused)
        dialog.lane.changed.connect(self.batch_changed)

    def _forget(self, dialog: "BatchDialog", _: object = None) -> None:
        self.batches.remove(dialog)

    def _open_stack(self, paths: list[Path]) -> None:
        from imgsvd.formats.reading import read_as_stack

        name = paths[0].parent.name or "stack"
        self._document.open(lambda reading: read_as_stack(paths, reading.on_first), name)

    def ask_for_files(self) -> None:
        load_modules()
        from imgsvd.formats import READABLE, readable_extensions

        sidecars = [format.sidecar.extension for format in READABLE if format.sidecar]
        extensions = dict.fromkeys([*readable_extensions(), *sidecars])
        patterns = " ".join(f"*{extension}" for extension in extensions)
        kinds = f"Images and tables ({patterns});;All files (*)"
        self._ask("Open", QFileDialog.FileMode.ExistingFiles, kinds)

    def ask_for_folder(self) -> None:
        self._ask("Compress a folder", QFileDialog.FileMode.Directory, "")

    def _ask(self, title: str, mode: QFileDialog.FileMode, kinds: str) -> None:
        dialog = QFileDialog(self._window, title, str(self._preferences.folder), kinds)
        dialog.setFileMode(mode)
        dialog.filesSelected.connect(lambda names: self.open_paths([Path(name) for name in names]))
        open_dialog(dialog)

    def paste(self) -> None:
        self.take(QGuiApplication.clipboard().mimeData(), "pasted image")

    def take(self, offer: QMimeData | None, name: str) -> None:
        load_modules()
        from imgsvd.formats.reading import decode, load

        offer = offer or QMimeData()
        urls = offer.urls()
        if paths := [Path(url.toLocalFile()) for url in urls if url.isLocalFile()]:
            self.open_paths(paths)
        elif data := bytes(offer.data("image/png").data()):
            self._document.open(lambda _: decode(data, name), name)
        elif offer.hasImage() and not (image := QImage(offer.imageData())).isNull():
            self._document.open(lambda _: load(to_array(image)), name)
        elif urls or offer.text().startswith(("http://", "https://")):
            self.refused.emit(
                "That is a web link, not an image. Save the image, then open the file."
            )
        elif os.path.isfile(offer.text().strip()):
            self.open(offer.text().strip())
        elif any(map(str.isdigit, text := offer.text())):
            self._document.open(lambda _: decode(text.encode(), _NUMBERS), _NUMBERS)
        else:
            self.refused.emit("That is not an image. Copy or drag a picture, its file, or numbers.")
