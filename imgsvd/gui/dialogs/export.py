"""Choosing a format and a target, with the real file on view before it is saved."""

import math
from dataclasses import replace

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QDialog, QProgressBar, QWidget

from imgsvd.data.picture import Picture
from imgsvd.data.resizing import box_of, by_nearest
from imgsvd.errors import ArgumentError
from imgsvd.export.conversion import stays_a_measurement
from imgsvd.export.framing import in_its_box
from imgsvd.export.pipeline import Result
from imgsvd.export.report import Report
from imgsvd.export.target import Target
from imgsvd.formats import AVIF, ISVD, JPEG, NPY, PNG, TIFF, WEBP, Format
from imgsvd.gui.canvas.canvas import Canvas
from imgsvd.gui.canvas.drawing import Scene
from imgsvd.gui.dialogs.crop_view import CropView
from imgsvd.gui.dialogs.format_chooser import FORMAT_CHOICES, FormatChooser
from imgsvd.gui.dialogs.format_sizes import FormatSizes
from imgsvd.gui.dialogs.presets import Preset, PresetBar
from imgsvd.gui.dialogs.side import reveal, side_width
from imgsvd.gui.dialogs.suitable_format import is_drawn, suitable_format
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
        self.lane = Lane(self)
        self.canvas, self._view = Canvas(), View.SIDE_BY_SIDE
        self.crop_view = CropView(self._original, snapshot.levels)
        self.presets = PresetBar()
        self.formats = FormatChooser(
            (TIFF, ISVD, NPY, PNG) if is_measurement else (JPEG, WEBP, AVIF, PNG)
        )
        self._sizes = FormatSizes(self, self.formats)
        self.chooser = TargetChooser(snapshot.target, snapshot.highest_rank)
        self.chooser.more.setChecked(snapshot.picture.is_measurement)
        count = snapshot.picture.frames_in_all_series
        self.frames = combo_box(
            "Frames",
            {f"All {count:,} frames": None, f"Only frame {snapshot.frame}": snapshot.frame},
        )
        if count == 1:
            self.frames.hide()
        self._is_plain_picture = count == 1 and not snapshot.picture.is_measurement
        if not self._is_plain_picture:
            self.presets.hide()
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
        self.crop_view.moved.connect(self._start_over)
        self.presets.chosen.connect(self._fill_in)
        self.frames.currentIndexChanged.connect(self._start_over)
        self.lane.changed.connect(self._show_progress)
        self.lane.failed.connect(self._show_problem)
        self.canvas.frames.failed.connect(self.notes.setText)
        self.accepted.connect(self._remember)
        for stop in (self._pause.stop, self.lane.cancel, self._sizes.lane.cancel):
            self.finished.connect(stop)
        self._start_over()
        self._pause.start(0)

    def _lay_out(self) -> None:
        self.ensurePolished()
        canvas, line = self.canvas, self.fontMetrics().height()
        views = QActionGroup(self)
        for text, view in (("Side by side", View.SIDE_BY_SIDE), ("Split", View.SPLIT)):
            action = configure(views.addAction(text), checkable=True, checked=view is self._view)
            action.triggered.connect(lambda _, view=view: self._choose_view(view))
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
        head.setFixedHeight(5 * line + 8)
        choices = column(
            self.presets,
            self.frames,
            self.chooser,
            self.formats,
            self.problem,
            self.better,
            self.notes,
            self.chooser.extras,
            STRETCH,
            margins=(1, 0),
        )
        content = holder(choices)
        scroller = scrolled(content)
        self.chooser.more.clicked.connect(lambda: reveal(scroller, self.chooser.extras))
        buttons = row(STRETCH, push_button("Cancel", self.reject), self.save_button)
        side = holder(column(head, (scroller, 1), buttons))
        preview = column((row((self.crop_view, 1), (canvas, 1), spacing=2), 1), zoom)
        self.setLayout(row((preview, 1), side, margins=(14, 14), spacing=16))
        side.setFixedWidth(side_width(content))

    def _choose_view(self, view: View) -> None:
        self._view = view
        # The picture under the crop's frame is already the original's side.
        is_alone = view is View.SIDE_BY_SIDE and not self.crop_view.isHidden()
        self.canvas.set_view(View.COMPRESSED if is_alone else view)

    def _choose_at_first(self) -> None:
        [name] = self._preferences.choices("format", [JPEG.name])
        self.formats.choose(suitable_format(self.snapshot.picture, FORMAT_CHOICES.get(name, JPEG)))
        if self._is_plain_picture:
            self.chooser.restore(self._preferences, "export")
        if self.snapshot.has_chosen_rank:
            self.chooser.by_rank.setChecked(True)

    def _remember(self) -> None:
        """A preset is for one occasion, and a screenshot's format would not suit a photograph."""
        if self._is_plain_picture and self.presets.marked is None:
            self.chooser.remember(self._preferences, "export")
            if self.format.is_for_looking and not is_drawn(self.snapshot.picture):
                self._preferences.set("format", [self.formats.box.currentText()])

    def _format_for(self, preset: Preset) -> Format:
        return preset.format or suitable_format(self.snapshot.picture)

    def _fill_in(self, preset: Preset) -> None:
        self.formats.choose(self._format_for(preset))
        self.chooser.fill_in(preset)

    @property
    def target(self) -> Target:
        return replace(
            self.chooser.target,
            frame=self.frames.currentData(),
            crop_position=self.crop_view.position,
        )

    @property
    def format(self) -> Format:
        return self.formats.format

    def _start_over(self) -> None:
        self.lane.cancel()
        self._sizes.lane.cancel()
        self.result_file = None
        keeps_values = stays_a_measurement(self.snapshot.picture, self.format)
        self.chooser.suit(self.format, keeps_values=keeps_values)
        preset = self.chooser.preset
        self.presets.mark(preset if preset and self.format is self._format_for(preset) else None)
        self._show_crop()
        self._clear("Encoding…", f"The {self.format.name} file is being made…")
        self.save_button.setEnabled(True)
        self._pause.start(200)

    def _show_crop(self) -> None:
        try:
            target = self.target
        except ArgumentError:
            return  # A size is being typed, and the last frame stays meanwhile.
        self.crop_view.set_box(box_of(target.resize) if target.crop and target.resize else None)
        self._choose_view(self._view)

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
        look = self.chooser.asked_look if self._is_plain_picture else target.look
        is_png_lossless = not self.chooser.palette_box.isChecked()
        self._sizes.ask_for(target, look, is_png_lossless)
        whole, frame = self._original, 0 if target.frame is not None else self.snapshot.frame

        def work(job: Job) -> tuple[Result, Picture, Picture]:
            result = encode(format, target, job.progress)
            original = whole.on_its_scale(in_its_box(whole, target)) if target.crop else whole
            shown = result.decoded.shown_frame(min(frame, result.decoded.frame_count - 1))
            size = original.width, original.height
            # The two panes share their zoom, so a resized result is drawn as large as the original.
            if (shown.width, shown.height) != size:
                shown = shown.on_its_scale(by_nearest(shown, size))
            return result, original, shown

        self.lane.start(work, self._show_result)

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

    def _show_result(self, made: tuple[Result, Picture, Picture]) -> None:
        self.result_file, original, shown = made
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
        self._sizes.show_exact(self.format, report.bytes)
        caption = f"{report.format}, {format_size(report.bytes)}"
        scene = Scene(original, self.snapshot.levels, decoded=shown, caption=caption)
        self.canvas.set_scene(scene)
        # After the chosen file, which would otherwise wait for a core.
        is_whole = self.frames.currentData() is None
        self._sizes.estimate_others(self.snapshot.picture if is_whole else self._original)


def _verdict(report: Report) -> str:
    if report.exact:
        return "Every value kept"
    if report.look is not None:
        return f"Looks {format_look(report.look)}"
    if report.max_error:
        return f"Off by at most {number_text(report.max_error)}"
    return "Changed only as noted below"
