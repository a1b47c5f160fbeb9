"""Everything that leaves the window: the picture, material for slides, and the clipboard."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QBuffer, QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QFileDialog, QInputDialog, QWidget

from imgsvd import files
from imgsvd.core.decomposition import Decomposition
from imgsvd.core.viewport import Viewport
from imgsvd.errors import ArgumentError
from imgsvd.export import pipeline, slides
from imgsvd.export.display import Display
from imgsvd.export.ranks import Ranks
from imgsvd.export.target import Target, has_quality
from imgsvd.gui.document import Document
from imgsvd.gui.export_dialog import Encode, ExportDialog
from imgsvd.gui.images import to_image
from imgsvd.gui.jobs import Job, Lane
from imgsvd.gui.preferences import Preferences
from imgsvd.progress import Progress
from imgsvd.units import format_change, format_psnr, format_size, sentence

Make = Callable[[Path, Progress], tuple[bytes, str]]
"""Returns a file's bytes, and what to tell the user about it."""


class Exporter(QObject):
    """Each export holds on to what it needs, so it survives the opening of another image."""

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

    def shown_target(self) -> Target:
        document = self._document
        rank = document.rank if document.picture else None
        return Target(rank=rank, method=document.method, color=document.color)

    def _decomposition(self) -> Callable[[Progress], Decomposition]:
        """For a worker: waits for the exact result, or solves afresh if that is abandoned."""
        document = self._document
        document.resume()
        picture, analysis, shown = document.picture, document.analysis, self.shown_target()
        highest = document.highest_rank
        assert picture is not None
        return lambda progress: Ranks(picture, shown, analysis.wait(progress), progress).up_to(
            highest
        )

    def encoder(self) -> Encode:
        document = self._document
        document.resume()
        picture, analysis, shown = document.picture, document.analysis, self.shown_target()
        assert picture is not None

        def encode(format: files.Format, target: Target, progress: Progress) -> pipeline.Result:
            if not (has_quality(format) or format is files.ISVD):
                target = replace(target, method=shown.method, color=shown.color)
            known = analysis.wait(progress) if target.method else analysis.result
            return pipeline.prepare(picture, format, target, known, progress)

        return encode

    def export_picture(self, format_name: str | None = None) -> None:
        document = self._document
        assert document.picture is not None
        state = document.picture, document.levels, self.shown_target()
        dialog = ExportDialog(self._window, *state, self.encoder())
        if format_name:
            dialog.formats.setCurrentText(format_name)
        dialog.save_asked.connect(lambda: self._save_picture(dialog))
        _open(dialog)

    def _save_picture(self, dialog: ExportDialog) -> None:
        format, target, encode = dialog.format, dialog.chooser.target, dialog.encode

        def maker() -> Make:
            ready = dialog.result_file
            dialog.accept()

            def make(path: Path, progress: Progress) -> tuple[bytes, str]:
                typed = files.format_for(path)
                result = ready if ready and typed is format else encode(typed, target, progress)
                return result.data, _summary(result)

            return make

        ending = f"rank{target.rank}" if target.rank else "small"
        others = [extension for each in files.WRITABLE for extension in each.extensions]
        self._ask_where(dialog, ending, {format.name: format.extensions[0]}, maker, others)

    def export_sweep(self) -> None:
        exact, levels = self._decomposition(), self._document.levels

        def make(path: Path, progress: Progress) -> tuple[bytes, str]:
            return slides.animation(exact(progress), levels, path.suffix.lower(), progress), ""

        kinds = {"Animated WebP": ".webp", "Animated GIF": ".gif"}
        self._ask_where(self._window, "sweep", kinds, lambda: make)

    def export_strip(self) -> None:
        highest = self._document.highest_rank
        ranks = sorted({*(rank for rank in (1, 5, 20) if rank < highest), self._document.rank})
        dialog = QInputDialog(self._window)
        dialog.setWindowTitle("Strip of ranks")
        dialog.setLabelText(f"Ranks to show beside the original, from 1 to {highest}:")
        dialog.setTextValue(", ".join(map(str, ranks)))
        dialog.textValueSelected.connect(self._save_strip)
        _open(dialog)

    def _save_strip(self, text: str) -> None:
        try:
            ranks = _parse_ranks(text, self._document.highest_rank)
        except ArgumentError as error:
            self.failed.emit(str(error))
            return
        exact, levels = self._decomposition(), self._document.levels

        def make(_: Path, progress: Progress) -> tuple[bytes, str]:
            return slides.strip(exact(progress), ranks, levels, progress), ""

        self._ask_where(self._window, "ranks", {"PNG": ".png"}, lambda: make)

    def export_spectrum(self) -> None:
        exact = self._decomposition()

        def make(_: Path, progress: Progress) -> tuple[bytes, str]:
            return slides.spectrum_csv(exact(progress)), ""

        self._ask_where(self._window, "spectrum", {"CSV": ".csv"}, lambda: make)

    def export_plots(self, image: QImage) -> None:
        def make(*_: object) -> tuple[bytes, str]:
            buffer = QBuffer()
            image.save(buffer, "PNG")  # type: ignore[call-overload]
            return bytes(buffer.data().data()), ""

        self._ask_where(self._window, "plots", {"PNG": ".png"}, lambda: make)

    def copy_picture(self) -> None:
        exact, levels, rank = self._decomposition(), self._document.levels, self._document.rank

        def work(job: Job) -> QImage:
            decomposition = exact(job.progress)
            pixels = decomposition.reconstruct(min(rank, decomposition.max_rank), job.progress)
            whole = Viewport.of(slice(0, pixels.shape[0]), slice(0, pixels.shape[1]), 1)
            return to_image(
                Display(replace(decomposition.picture, pixels=pixels), whole).original(levels)
            )

        def put(image: QImage) -> None:
            QGuiApplication.clipboard().setImage(image)
            self.done.emit(f"Copied the picture at rank {rank}.")

        self.copying.start(work, put, "Copying")

    def _ask_where(
        self,
        parent: QWidget,
        ending: str,
        kinds: dict[str, str],
        maker: Callable[[], Make],
        also_accepted: list[str] | None = None,
    ) -> None:
        filters = {f"{name} (*{extension})": extension for name, extension in kinds.items()}
        first, picture = next(iter(kinds.values())), self._document.picture
        assert picture is not None
        dialog = QFileDialog(parent, "Save as", str(self._preferences.folder))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setNameFilters(list(filters))
        dialog.setDefaultSuffix(first)
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
        dialog.selectFile(f"{Path(self._document.name).stem}-{ending}{first}")

        def chosen(name: str) -> None:
            path, make = Path(name), maker()
            # The dialog has asked about replacing this very name, and about no other.
            is_confirmed = path.exists()
            if path.suffix.lower() not in [*kinds.values(), *(also_accepted or [])]:
                extension = filters.get(dialog.selectedNameFilter(), first)
                path, is_confirmed = path.with_name(path.name + extension), False
            self._preferences.set("folder", str(path.parent))

            def work(job: Job) -> str:
                data, summary = make(path, job.progress)
                job.progress(1)
                pipeline.save(picture, path, data, overwrite=is_confirmed)
                return f"Saved {path.name}: {format_size(len(data))}{summary or '.'}"

            self._queue.append((work, path))
            self._save_next()

        dialog.fileSelected.connect(chosen)
        _open(dialog)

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
    return " ".join([f"{against}, {format_psnr(report.psnr)}.", *map(sentence, report.notes)])


def _parse_ranks(text: str, highest: int) -> list[int]:
    words = [word for word in re.split(r"[\s,;]+", text) if word]
    if not 1 <= len(words) <= 19 or not all(
        word.isdecimal() and 1 <= int(word) <= highest for word in words
    ):
        raise ArgumentError(f"{text!r} is not a list of up to 19 ranks from 1 to {highest}.")
    return [int(word) for word in words]
