"""Choosing a format and a target, with the real file on view before it is saved."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QDialog, QProgressBar, QWidget

from imgsvd.export.pipeline import Result
from imgsvd.files.formats import WRITABLE, Format
from imgsvd.gui.canvas.canvas import Canvas
from imgsvd.gui.canvas.frames import Scene
from imgsvd.gui.dialogs.target_chooser import TargetChooser
from imgsvd.gui.state.jobs import Lane
from imgsvd.gui.state.snapshot import Snapshot
from imgsvd.gui.state.state import View
from imgsvd.gui.widgets import (
    STRETCH,
    column,
    combo_box,
    configure,
    holder,
    label,
    push_button,
    row,
)
from imgsvd.units import format_change, format_psnr, format_size, sentence

FORMAT_CHOICES = {format.title or format.name: format for format in WRITABLE}


class ExportDialog(QDialog):
    save_asked = Signal()

    def __init__(self, parent: QWidget, snapshot: Snapshot) -> None:
        super().__init__(parent)
        configure(self, objectName="export_dialog", windowTitle="Export")
        self.snapshot, picture = snapshot, snapshot.picture
        self.result_file: Result | None = None
        self.lane = Lane(self)
        self.canvas = Canvas()
        self.canvas.set_view(View.SIDE_BY_SIDE)
        self.canvas.set_scene(Scene(picture, snapshot.levels))
        self.formats = combo_box("Format", dict.fromkeys(FORMAT_CHOICES))
        has_alpha = picture.alpha is not None
        self.formats.setCurrentText("TIFF" if picture.is_deep else "PNG" if has_alpha else "JPEG")
        self.chooser = TargetChooser(snapshot.target, rank_is_fixed=True)
        self.hint, self.notes = label(role="muted", wrap=True), label(role="muted", wrap=True)
        self.hint.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.bytes, self.details = label(size=2.1), label(wrap=True)
        self.problem = label(role="problem", wrap=True)
        self._bar = configure(QProgressBar(), textVisible=False, accessibleName="Progress")
        self.save_button = push_button("Save…", self.save_asked.emit, default=True)
        self._lay_out()
        self.resize(min(1180, parent.width() - 60), min(700, parent.height() - 60))

        self._pause = QTimer(self, singleShot=True, interval=200)
        self._pause.timeout.connect(self._encode)
        self.formats.currentIndexChanged.connect(self._start_over)
        self.chooser.changed.connect(self._start_over)
        self.lane.changed.connect(self._show_progress)
        self.lane.failed.connect(self._show_problem)
        self.canvas.frames.failed.connect(self.notes.setText)
        self.finished.connect(self._pause.stop)
        self.finished.connect(self.lane.cancel)
        self._start_over()
        self._pause.start(0)

    def _lay_out(self) -> None:
        canvas = self.canvas
        side_by_side = push_button("Side by side", lambda: canvas.set_view(View.SIDE_BY_SIDE))
        split = push_button("Split", lambda: canvas.set_view(View.SPLIT))
        zoom = row(
            configure(side_by_side, checkable=True, autoExclusive=True, checked=True),
            configure(split, checkable=True, autoExclusive=True),
            STRETCH,
            push_button("Fit", canvas.fit),
            push_button("100 %", lambda: canvas.zoom_to(1)),
        )
        choices = (row(label("Format"), (self.formats, 1)), self.hint, self.chooser, 14)
        outcome = (self.bytes, self._bar, self.details, self.problem, self.notes, STRETCH)
        buttons = row(STRETCH, push_button("Cancel", self.reject), self.save_button)
        side = holder(column(*choices, *outcome, buttons))
        side.setFixedWidth(290)
        self.setLayout(row((column((canvas, 1), zoom), 1), side, margins=(14, 14), spacing=16))

    @property
    def format(self) -> Format:
        return FORMAT_CHOICES[self.formats.currentText()]

    def _start_over(self) -> None:
        self.lane.cancel()
        self.result_file = None
        self.hint.setText(self.format.hint)
        self.bytes.setText("Encoding…")
        for text in (self.details, self.problem, self.notes):
            text.hide()
        self.save_button.setEnabled(True)
        self._pause.start(200)

    def _encode(self) -> None:
        encode, format, target = self.snapshot.encode, self.format, self.chooser.target
        self.lane.start(lambda job: encode(format, target, job.progress), self._show_result)

    def _show_progress(self) -> None:
        self._bar.setVisible(self.lane.is_busy)
        self._bar.setValue(round(100 * self.lane.done))

    def _show_problem(self, message: str) -> None:
        self.bytes.setText("–")
        self.problem.setText(message)
        self.problem.show()
        self.save_button.setEnabled(False)
        self.canvas.set_scene(
            Scene(self.snapshot.picture, self.snapshot.levels, caption="Original")
        )

    def _show_result(self, result: Result) -> None:
        self.result_file, report, reference = result, result.report, result.reference
        self.bytes.setText(format_size(report.bytes))
        lines = [f"{report.bytes:,} bytes"]
        if report.source_bytes:
            change = format_change(report.source_bytes, report.bytes)
            lines = [f"{change}: the original is {format_size(report.source_bytes)}"]
        peak = f" (peak {reference.peak:.5g})" if reference.is_deep else ""
        lines.append(f"PSNR {format_psnr(report.psnr)}{peak}  ·  SSIM {report.ssim:.3f}")
        self.details.setText("\n".join(lines))
        self.notes.setText("\n\n".join(map(sentence, report.notes)))
        self.details.show()
        self.notes.show()
        is_rescaled = reference.pixels.dtype != self.snapshot.picture.pixels.dtype
        levels = reference.levels if is_rescaled else self.snapshot.levels
        caption = f"{report.format}, {format_size(report.bytes)}"
        self.canvas.set_scene(Scene(reference, levels, result.decoded, caption=caption))
