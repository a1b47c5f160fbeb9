"""Everything that leaves the window: the picture, material for slides, and the clipboard."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QBuffer, QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from imgsvd.core.view.viewport import Viewport
from imgsvd.errors import ArgumentError
from imgsvd.export import pipeline, slides
from imgsvd.export.display import Display
from imgsvd.files.formats import WRITABLE, Format, format_for
from imgsvd.files.reading import path_of
from imgsvd.files.saving import Destination
from imgsvd.gui.dialogs.export import ExportDialog
from imgsvd.gui.images import to_image
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.jobs import Job, Lane
from imgsvd.gui.state.preferences import Preferences
from imgsvd.gui.state.snapshot import Snapshot
from imgsvd.progress import Progress
from imgsvd.units import format_change, format_look, format_psnr, format_size, sentence

Make = Callable[[Path, Progress], tuple[bytes, str]]
"""Returns a file's bytes, and what to tell the user about it."""


class Exporter(QObject):
    done = Signal(str)
    failed = Signal(str)

    def __init__(self, window: QWidget, document: Document, preferences: Preferences) -> None:
        super().__init__(window)
        self._window, self._document, self._preferences = window, document, preferences
        self._queue: list[tuple[Callable[[Job], str], Path]] = []
        self.saving, self.copying = Lane(self), Lane(self)
        self.saving.changed.connect(self._save_next, Qt.ConnectionType.QueuedConnection)
        for lane in (self.saving, self.copying):
            lane.failed.connect(self.failed)

    @property
    def is_saving(self) -> bool:
        return self.saving.is_busy or bool(self._queue)

    def cancel(self) -> None:
        self.copying.cancel()
        if self.is_saving:
            self.failed.emit("Saving was cancelled.")
            self._queue.clear()
            self.saving.cancel()

    def export_picture(self, format: Format | None = None) -> None:
        dialog = ExportDialog(self._window, Snapshot.of(self._document), self._preferences)
        if format:
            dialog.formats.choose(format)
            dialog.chooser.by_rank.click()
        dialog.save_asked.connect(lambda: self._save_picture(dialog))
        _open(dialog)

    def _save_picture(self, dialog: ExportDialog) -> None:
        try:
            snapshot, format, target = dialog.snapshot, dialog.format, dialog.target
        except ArgumentError:
            return  # The dialog is about to say what is wrong.
        ready = dialog.result_file

        def make(path: Path, progress: Progress) -> tuple[bytes, str]:
            typed = format_for(path)
            result = (
                ready if ready and typed is format else snapshot.encode(typed, target, progress)
            )
            return result.data, _summary(result)

        ending = f"rank{target.rank}" if target.rank else "small"
        others = [extension for each in WRITABLE for extension in each.extensions]
        origin = snapshot.picture.origin
        modified = origin.modified if origin and target.metadata == "all" else None
        kinds = {format.name: format.extensions[0]}
        self._ask_where(snapshot, ending, kinds, make, dialog, others, modified).accepted.connect(
            dialog.accept
        )

    def export_sweep(self) -> None:
        snapshot = Snapshot.of(self._document)

        def make(path: Path, progress: Progress) -> tuple[bytes, str]:
            exact = snapshot.decomposition(progress)
            return slides.animation(exact, snapshot.levels, path.suffix.lower(), progress), ""

        self._ask_where(snapshot, "sweep", {"Animated WebP": ".webp", "Animated GIF": ".gif"}, make)

    def export_strip(self) -> None:
        snapshot = Snapshot.of(self._document)
        highest = snapshot.highest_rank
        ranks = sorted({min(rank, highest) for rank in (1, 5, 20, self._document.state.rank)})
        dialog = QInputDialog(self._window)
        dialog.setWindowTitle("Strip of ranks")
        dialog.setLabelText(f"Ranks to show beside the original, from 1 to {highest}:")
        dialog.setTextValue(", ".join(map(str, ranks)))
        dialog.textValueSelected.connect(lambda text: self._save_strip(snapshot, text))
        _open(dialog)

    def _save_strip(self, snapshot: Snapshot, text: str) -> None:
        try:
            ranks = _parse_ranks(text, snapshot.highest_rank)
        except ArgumentError as error:
            self.failed.emit(str(error))
            return

        def make(_: Path, progress: Progress) -> tuple[bytes, str]:
            return slides.strip(
                snapshot.decomposition(progress), ranks, snapshot.levels, progress
            ), ""

        self._ask_where(snapshot, "ranks", {"PNG": ".png"}, make)

    def export_spectrum(self) -> None:
        snapshot = Snapshot.of(self._document)

        def make(_: Path, progress: Progress) -> tuple[bytes, str]:
            return slides.spectrum_csv(snapshot.decomposition(progress)), ""

        self._ask_where(snapshot, "spectrum", {"CSV": ".csv"}, make)

    def export_plots(self, image: QImage) -> None:
        def make(*_: object) -> tuple[bytes, str]:
            buffer = QBuffer()
            image.save(buffer, "PNG")  # type: ignore[call-overload]
            return bytes(buffer.data().data()), ""

        self._ask_where(Snapshot.of(self._document), "plots", {"PNG": ".png"}, make)

    def copy_picture(self) -> None:
        snapshot = Snapshot.of(self._document)

        def work(job: Job) -> QImage:
            picture = snapshot.frame_as_shown(job.progress)
            whole = Viewport.of(slice(0, picture.height), slice(0, picture.width), 1)
            return to_image(Display(picture, whole).original(snapshot.levels))

        def put(image: QImage) -> None:
            QGuiApplication.clipboard().setImage(image)
            self.done.emit("Copied the picture as shown.")

        self.copying.start(work, put, "Copying")

    def _ask_where(
        self,
        snapshot: Snapshot,
        ending: str,
        kinds: dict[str, str],
        make: Make,
        parent: QWidget | None = None,
        also_accepted: Sequence[str] = (),
        modified: float | None = None,
    ) -> QFileDialog:
        filters = {f"{name} (*{extension})": extension for name, extension in kinds.items()}
        first = next(iter(kinds.values()))
        dialog = QFileDialog(parent or self._window, "Save as", str(self._preferences.folder))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setNameFilters(list(filters))
        # No default suffix: Qt would add it only after a native dialog has asked about replacing.
        dialog.selectFile(f"{Path(snapshot.name).stem}-{ending}{first}")

        def chosen(name: str) -> None:
            path = Path(name)
            # The dialog has asked about replacing this very name, and about no other.
            is_confirmed = path.exists()
            if path.suffix.lower() not in [*kinds.values(), *also_accepted]:
                extension = filters.get(dialog.selectedNameFilter(), first)
                path = path.with_name(path.name + extension)
                is_confirmed = path.exists()
                if is_confirmed and not self._may_replace(path):
                    return
            self._preferences.set("folder", str(path.parent))

            def work(job: Job) -> str:
                place = Destination(path, overwrite=is_confirmed, source=path_of(snapshot.picture))
                data, summary = make(path, job.progress)
                job.progress(1)
                place.save(data, modified)
                return f"Saved {path.name}: {format_size(len(data))}{summary or '.'}"

            self._queue.append((work, path))
            self._save_next()

        dialog.fileSelected.connect(chosen)
        _open(dialog)
        return dialog

    def _may_replace(self, path: Path) -> bool:
        buttons = QMessageBox.StandardButton
        question = f"{path.name} already exists. Replace it?"
        box = QMessageBox(
            QMessageBox.Icon.Warning, "Save as", question, buttons.Yes | buttons.No, self._window
        )
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setDefaultButton(buttons.No)
        return box.exec() == buttons.Yes

    def _save_next(self) -> None:
        if self._queue and not self.saving.is_busy:
            work, path = self._queue.pop(0)
            self.saving.start(work, self.done.emit, f"Saving {path.name}")


def _open(dialog: QFileDialog | QInputDialog | ExportDialog) -> None:
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def _summary(result: pipeline.Result) -> str:
    report, against = result.report, ""
    if report.source_bytes:
        change = format_change(report.source_bytes, report.bytes)
        against = f", against the original’s {format_size(report.source_bytes)} ({change})"
    quality = (
        format_psnr(report.psnr) if report.look is None else f"looks {format_look(report.look)}"
    )
    return " ".join([f"{against}; {quality}.", *map(sentence, report.notes)])


def _parse_ranks(text: str, highest: int) -> list[int]:
    words = [word for word in re.split(r"[\s,;]+", text) if word]
    if not 1 <= len(words) <= 19 or not all(
        word.isdecimal() and 1 <= int(word) <= highest for word in words
    ):
        raise ArgumentError(f"{text!r} is not a list of up to 19 ranks from 1 to {highest}.")
    return [int(word) for word in words]
