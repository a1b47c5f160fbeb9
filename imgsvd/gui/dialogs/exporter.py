"""Everything that leaves the window: the picture, material for slides, and the clipboard."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QInputDialog, QWidget

from imgsvd.base.progress import Progress
from imgsvd.data.viewport import Viewport
from imgsvd.errors import ArgumentError
from imgsvd.export import pipeline
from imgsvd.export.maps import maps_of
from imgsvd.export.target import Target
from imgsvd.formats import NPZ, TIFF, WRITABLE, Format, format_for
from imgsvd.gui import paper
from imgsvd.gui.diagrams.subject import Subject
from imgsvd.gui.diagrams.view import Diagram, DiagramView, drawing, sheet_font
from imgsvd.gui.dialogs.export import ExportDialog
from imgsvd.gui.dialogs.saving import Make, Saver
from imgsvd.gui.images import through_map, to_image
from imgsvd.gui.numbers import number_text
from imgsvd.gui.panel.plot import Plot
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.jobs import Job
from imgsvd.gui.state.preferences import Preferences
from imgsvd.gui.state.snapshot import Snapshot
from imgsvd.gui.widgets import open_dialog
from imgsvd.units import format_change, format_look, format_size, sentence
from imgsvd.view import slides
from imgsvd.view.display import Display


class Exporter:
    def __init__(
        self, window: QWidget, document: Document, saver: Saver, preferences: Preferences
    ) -> None:
        self._window, self._document = window, document
        self._saver, self._preferences = saver, preferences

    def export_factors(self) -> None:
        self.export_picture(NPZ)

    def export_picture(self, format: Format | None = None) -> None:
        dialog = ExportDialog(self._window, Snapshot.of(self._document), self._preferences)
        if format:
            dialog.formats.choose(format)
            dialog.chooser.by_rank.click()
        dialog.save_asked.connect(lambda: self._save_picture(dialog))
        open_dialog(dialog)

    def _save_picture(self, dialog: ExportDialog) -> None:
        try:
            snapshot, format, target = dialog.snapshot, dialog.format, dialog.target
        except ArgumentError:
            return  # The dialog is about to say what is wrong.
        ready = dialog.result_file

        def make(path: Path, progress: Progress) -> tuple[pipeline.Result, str]:
            typed = format_for(path)
            result = (
                ready if ready and typed is format else snapshot.encode(typed, target, progress)
            )
            return result, _summary(result)

        ending = f"rank{target.rank}" if target.rank else "small"
        others = [extension for each in WRITABLE for extension in each.extensions]
        kinds = {format.name: format.extensions[0]}
        self._saver.ask_where(
            snapshot, ending, kinds, _with_path(make), dialog, others
        ).accepted.connect(dialog.accept)

    def export_maps(self) -> None:
        snapshot = Snapshot.of(self._document)

        def make(_: Path, progress: Progress) -> tuple[pipeline.Result, str]:
            maps = maps_of(*snapshot.at_rank(progress))
            return pipeline.prepare(maps, Target().for_format(TIFF), None, progress), ""

        self._saver.ask_where(snapshot, "maps", {"TIFF": ".tif"}, _with_path(make), None, [".tiff"])

    def export_sweep(self) -> None:
        snapshot = Snapshot.of(self._document)

        def make(path: Path, progress: Progress) -> tuple[bytes, str]:
            exact = snapshot.decomposition(progress)
            return slides.animation(exact, snapshot.levels, path.suffix.lower(), progress), ""

        self._saver.ask_where(
            snapshot, "sweep", {"Animated WebP": ".webp", "Animated GIF": ".gif"}, _with_path(make)
        )

    def export_strip(self) -> None:
        snapshot = Snapshot.of(self._document)
        highest = snapshot.highest_rank
        ranks = sorted({min(rank, highest) for rank in (1, 5, 20, self._document.state.rank)})
        dialog = QInputDialog(self._window)
        dialog.setWindowTitle("Strip of ranks")
        dialog.setLabelText(f"Ranks to show beside the original, from 1 to {highest}:")
        dialog.setTextValue(", ".join(map(str, ranks)))
        dialog.textValueSelected.connect(lambda text: self._save_strip(snapshot, text))
        open_dialog(dialog)

    def _save_strip(self, snapshot: Snapshot, text: str) -> None:
        try:
            ranks = _parse_ranks(text, snapshot.highest_rank)
        except ArgumentError as error:
            self._saver.failed.emit(str(error))
            return

        def make(_: Path, progress: Progress) -> tuple[bytes, str]:
            return slides.strip(
                snapshot.decomposition(progress), ranks, snapshot.levels, progress
            ), ""

        self._saver.ask_where(snapshot, "ranks", {"PNG": ".png"}, _with_path(make))

    def export_spectrum(self) -> None:
        snapshot = Snapshot.of(self._document)

        def make(_: Path, progress: Progress) -> tuple[bytes, str]:
            return slides.spectrum_csv(snapshot.decomposition(progress)), ""

        self._saver.ask_where(snapshot, "spectrum", {"CSV": ".csv"}, _with_path(make))

    def export_plots(self, tab: QWidget) -> None:
        def maker_for(path: Path) -> Make:
            plots = [plot for plot in tab.findChildren(Plot) if plot.belongs_in_figure]
            data = paper.plots_file([*tab.findChildren(DiagramView), *plots], path.suffix.lower())
            return lambda _: (data, "")

        self._saver.ask_where(Snapshot.of(self._document), "plots", paper.KINDS, maker_for)

    def export_diagram(self, name: str) -> None:
        snapshot, font = Snapshot.of(self._document), sheet_font(self._window)
        subject = Subject.of(self._document.state)
        assert subject is not None

        def make(path: Path, progress: Progress) -> tuple[bytes, str]:
            # A figure is never made from the preview.
            exact, rank = snapshot.at_rank(progress)
            channel = min(subject.channel, len(exact.channels) - 1)
            final = replace(
                subject,
                shown=exact,
                rank=rank,
                ready_rank=exact.max_rank,
                channel=channel,
                status="",
            )
            return paper.diagram_file(Diagram(drawing(name), final), font, path.suffix.lower()), ""

        self._saver.ask_where(snapshot, name, paper.KINDS, _with_path(make))

    def copy_picture(self, diagram: Diagram | None) -> None:
        """The diagram if one is on view, and otherwise the picture at its full size."""
        snapshot, font = Snapshot.of(self._document), sheet_font(self._window)

        def work(job: Job) -> QImage:
            if diagram:
                return QImage.fromData(paper.diagram_file(diagram, font, ".png"))
            picture = snapshot.frame_as_shown(job.progress)
            whole = Viewport.of(slice(0, picture.height), slice(0, picture.width), 1)
            pixels = Display(picture, whole).original(snapshot.levels)
            return to_image(through_map(pixels, snapshot.colormap))

        def put(image: QImage) -> None:
            QGuiApplication.clipboard().setImage(image)
            self._saver.done.emit("Copied the picture as shown.")

        self._saver.copying.start(work, put, "Copying")


def _with_path(
    make: Callable[[Path, Progress], tuple[bytes | pipeline.Result, str]],
) -> Callable[[Path], Make]:
    return lambda path: partial(make, path)


def _summary(result: pipeline.Result) -> str:
    report, against = result.report, ""
    if report.source_bytes:
        change = format_change(report.source_bytes, report.bytes)
        against = f", against the original’s {format_size(report.source_bytes)} ({change})"
    quality = report.fidelity
    if report.look is not None and not report.exact:
        quality = f"looks {format_look(report.look)}"
    elif report.max_error:
        quality += f", off by at most {number_text(report.max_error)}"
    return " ".join([f"{against}; {quality}.", *map(sentence, report.notes)])


def _parse_ranks(text: str, highest: int) -> list[int]:
    words = [word for word in re.split(r"[\s,;]+", text) if word]
    if not 1 <= len(words) <= 19 or not all(
        word.isdecimal() and 1 <= int(word) <= highest for word in words
    ):
        raise ArgumentError(f"{text!r} is not a list of up to 19 ranks from 1 to {highest}.")
    return [int(word) for word in words]
