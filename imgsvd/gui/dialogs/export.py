"""Choosing a format and a target, with the real file on view before it is saved."""

import math
from contextlib import suppress
from dataclasses import replace

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QDialog, QProgressBar, QWidget

from imgsvd.base.progress import OpenEnded
from imgsvd.data.picture import Picture
from imgsvd.data.resizing import by_nearest, fitted
from imgsvd.errors import ArgumentError, ImgsvdError
from imgsvd.export.conversion import stays_a_measurement
from imgsvd.export.pipeline import Result
from imgsvd.export.report import Report
from imgsvd.export.size_estimates import estimated_size
from imgsvd.export.target import Target
from imgsvd.formats import AVIF, ISVD, JPEG, NPY, PNG, TIFF, WEBP, WRITABLE, Format
from imgsvd.gui.canvas.canvas import Canvas
from imgsvd.gui.canvas.drawing import Scene
from imgsvd.gui.dialogs.format_chooser import FORMAT_CHOICES, FormatChooser
from imgsvd.gui.dialogs.target_chooser import TargetChooser
from imgsvd.gui.numbers import number_text
from imgsvd.gui.sizing import fit_to_screen, scrolled, tab_in_reading_order
from imgsvd.gui.state.jobs import Job, Lane
from imgsvd.gui.state.preferences import Preferences
from imgsvd.gui.state.snapshot import Snapshot
from imgsvd.gui.state.state import View
from imgsvd.gui.widgets import (
    STRETCH,
    action_button,
    column,
    combo_box,
    configure,
    holder,
    label,
    push_button,
    row,
    segments,
)
from imgsvd.units import LOOKS, format_change, format_look, format_size, sentence


class ExportDialog(QDialog):
    save_asked = Signal()

    def __init__(self, parent: QWidget, snapshot: Snapshot, preferences: Preferences) -> None:
        super().__init__(parent)
        configure(self, objectName="export_dialog", windowTitle="Export")
        self.snapshot, self._preferences = snapshot, preferences
        is_measurement = snapshot.picture.is_measurement or snapshot.subject.is_stack
        self._original = snapshot.picture.shown_frame(snapshot.frame)
        self.result_file: Result | None = None
        self.lane, self._estimating = Lane(self), Lane(self)
        self._estimated_for: object = None
        self.canvas = Canvas()
        self.canvas.set_view(View.SIDE_BY_SIDE)
        self.formats = FormatChooser(
            (TIFF, ISVD, NPY, PNG) if is_measurement else (JPEG, WEBP, AVIF, PNG)
        )
        self.chooser = TargetChooser(snapshot.target, snapshot.highest_rank)
        self.chooser.more.setChecked(snapshot.picture.is_measurement)
        count = snapshot.picture.frames_in_all_series
        self.frames = combo_box(
            "Frames",
            {f"All {count:,} frames": None, f"Only frame {snapshot.frame}": snapshot.frame},
        )
        if count == 1:
            self.frames.hide()
        self.bytes, self.change = label(size="large"), label(role="muted")
        self.look = configure(label(size="medium"), objectName="look_label")
        self.details, self.notes = label(role="muted", wrap=True), label(role="muted", wrap=True)
        self.problem = label(role="problem", wrap=True)
        self.better = push_button("Get a better picture in the same bytes", self._spend_better)
        self._bar = configure(QProgressBar(), textVisible=False, accessibleName="Progress")
        self.save_button = push_button("Save…", self.save_asked.emit, default=True)
        self._lay_out()
        self._choose_at_first()
        tab_in_reading_order(self)
        fit_to_screen(self, 1180, 700)

        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(self._encode)
        self.formats.changed.connect(self._start_over)
        self.chooser.changed.connect(self._start_over)
        self.frames.currentIndexChanged.connect(self._start_over)
        self.lane.changed.connect(self._show_progress)
        self.lane.failed.connect(self._show_problem)
        self.canvas.frames.failed.connect(self.notes.setText)
        self.accepted.connect(self._remember)
        for stop in (self._pause.stop, self.lane.cancel, self._estimating.cancel):
            self.finished.connect(stop)
        self._start_over()
        self._pause.start(0)

    def _lay_out(self) -> None:
        self.ensurePolished()
        canvas, line = self.canvas, self.fontMetrics().height()
        views = QActionGroup(self)
        for text, view in (("Side by side", View.SIDE_BY_SIDE), ("Split", View.SPLIT)):
            action = configure(views.addAction(text), checkable=True, checked=view is canvas.view)
            action.triggered.connect(lambda _, view=view: canvas.set_view(view))
        self.addActions(canvas.zoom_actions())
        zoom = row(segments(views.actions()), STRETCH, *map(action_button, self.actions()[2:]))
        self.change.setAlignment(Qt.AlignmentFlag.AlignBottom)
        self.change.setContentsMargins(0, 0, 0, 5)
        # Of a fixed height, so that the controls below stay put while a file is being made.
        head = holder(
            column(
                row(self.bytes, self.change, STRETCH),
                self.look,
                self.details,
                self._bar,
                STRETCH,
                spacing=2,
            )
        )
        head.setFixedHeight(6 * line + 8)
        choices = column(
            self.frames,
            self.chooser,
            self.formats,
            self.problem,
            self.better,
            self.notes,
            STRETCH,
            margins=(1, 0),
        )
        scroller = scrolled(holder(choices))
        buttons = row(STRETCH, push_button("Cancel", self.reject), self.save_button)
        side = holder(column(head, (scroller, 1), buttons))
        side.setFixedWidth(23 * line)
        self.setLayout(row((column((canvas, 1), zoom), 1), side, margins=(14, 14), spacing=16))

    def _choose_at_first(self) -> None:
        picture = self.snapshot.picture
        [name] = self._preferences.choices("format", [JPEG.name])
        format = FORMAT_CHOICES.get(name, JPEG)
        if picture.meaning.durations:
            format = next(
                (f for f in WRITABLE if picture.origin and f.name == picture.origin.format), WEBP
            )
        elif picture.is_measurement or picture.frames_in_all_series > 1:
            format = TIFF
        else:
            self.chooser.restore(self._preferences, "export")
        self.formats.choose(
            format if format.capacity.alpha != "none" or picture.alpha is None else PNG
        )
        if self.snapshot.has_chosen_rank:
            self.chooser.by_rank.setChecked(True)

    def _remember(self) -> None:
        if not (self.snapshot.picture.is_measurement or self.snapshot.picture.is_stack):
            self.chooser.remember(self._preferences, "export")
            if self.format.is_for_looking:
                self._preferences.set("format", [self.formats.box.currentText()])

    @property
    def target(self) -> Target:
        return replace(self.chooser.target, frame=self.frames.currentData())

    @property
    def format(self) -> Format:
        return self.formats.format

    def _start_over(self) -> None:
        self.lane.cancel()
        self._estimating.cancel()
        self.result_file = None
        self.chooser.offer_look(_has_a_look(self.snapshot.picture, self.format))
        self._clear("Encoding…", f"The {self.format.name} file is being made…")
        self.save_button.setEnabled(True)
        self._pause.start(200)

    def _clear(self, headline: str, placeholder: str) -> None:
        self.bytes.setText(headline)
        for text in (self.change, self.look, self.details, self.notes):
            text.clear()
        self.problem.hide()
        self.better.hide()
        self.canvas.set_scene(Scene(self._original, self.snapshot.levels, placeholder=placeholder))

    def _encode(self) -> None:
        try:
            encode, format, target = self.snapshot.encode, self.format, self.target
        except ArgumentError as error:
            self._show_problem(str(error))
            return
        if (
            self._estimated_for != (wish := (target.look, target.resize, target.frame))
            or not target.look
        ):
            self._estimated_for = wish
            for size in self.formats.sizes.values():
                size.setText(" ")
        original, frame = self._original, 0 if target.frame is not None else self.snapshot.frame

        def work(job: Job) -> tuple[Result, Picture]:
            result = encode(format, target, job.progress)
            shown = result.decoded.shown_frame(min(frame, result.decoded.frame_count - 1))
            size = original.width, original.height
            # The two panes share their zoom, so a resized result is drawn as large as the original.
            is_resized = (shown.width, shown.height) != size
            return result, shown.on_its_scale(by_nearest(shown, size)) if is_resized else shown

        self.lane.start(work, self._show_result)

    def _estimate_others(self) -> None:
        """After the chosen file, which would otherwise wait for a core."""
        target, show = self.target, self._show_estimate
        picture = self.snapshot.picture if target.frame is None else self._original
        formats = [format for format, size in self.formats.sizes.items() if not size.text().strip()]

        def work(job: Job) -> None:
            smaller = fitted(picture, target.resize) if target.resize else picture
            for format in formats:
                with suppress(ImgsvdError):  # A format that cannot hold the picture has no size.
                    size = estimated_size(
                        smaller, format, target.look or 0, OpenEnded(job.progress)
                    )
                    job.post(show, (format, size))

        if target.look:
            self._estimating.start(work, lambda _: None)

    def _show_estimate(self, found: tuple[Format, float]) -> None:
        self.formats.sizes[found[0]].setText(f"≈ {format_size(found[1])}")

    def _spend_better(self) -> None:
        if self.result_file:
            size = self.result_file.report.bytes
            self.chooser.size_box.setText(f"{size // 1000} KB" if size >= 1e4 else f"{size} bytes")
            self.chooser.by_size.click()

    def _show_progress(self) -> None:
        self._bar.setVisible(self.lane.is_busy)
        self._bar.setValue(round(100 * self.lane.done))

    def _show_problem(self, message: str) -> None:
        self._clear("–", "No file")
        self.problem.setText(message)
        self.problem.show()
        self.save_button.setEnabled(False)

    def _show_result(self, made: tuple[Result, Picture]) -> None:
        self.result_file, shown = made
        report = self.result_file.report
        self.bytes.setText(format_size(report.bytes))
        self.bytes.setToolTip(f"{report.bytes:,} bytes")
        if report.source_bytes:
            change = format_change(report.source_bytes, report.bytes)
            self.change.setText(f"{change}, from {format_size(report.source_bytes)}")
        self.look.setText(_verdict(report))
        is_poor = report.look is not None and report.look < LOOKS["fair"]
        self.better.setVisible(is_poor and report.rank is not None and self.format.is_for_looking)
        facts = (
            f"{report.width} × {report.height}",
            report.fidelity if report.psnr == math.inf else f"PSNR {report.fidelity}",
            f"SSIM {report.ssim:.3f}",
        )
        self.details.setText("  ·  ".join(facts))
        self.notes.setText("\n".join(map(sentence, report.notes)))
        if self.format in self.formats.sizes:
            self.formats.sizes[self.format].setText(format_size(report.bytes))
        caption = f"{report.format}, {format_size(report.bytes)}"
        scene = Scene(self._original, self.snapshot.levels, decoded=shown, caption=caption)
        self.canvas.set_scene(scene)
        self._estimate_others()


def _has_a_look(picture: Picture, format: Format) -> bool:
    """Whether a quality in words means anything for this picture in this format."""
    can_lose = format.is_for_looking or format.encoders.stepped or format.encoders.factors
    return bool(can_lose) and not stays_a_measurement(picture, format)


def _verdict(report: Report) -> str:
    if report.exact:
        return "Every value kept"
    if report.look is not None:
        return f"Looks {format_look(report.look)}"
    if report.max_error:
        return f"Off by at most {number_text(report.max_error)}"
    return "Changed only as noted below"
