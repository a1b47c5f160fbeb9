"""One setting for many files."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QCheckBox, QDialog, QFileDialog, QLineEdit, QProgressBar, QWidget

from imgsvd.base.progress import Cancelled
from imgsvd.errors import ArgumentError
from imgsvd.export import batch
from imgsvd.export.batch_names import Input, find_inputs, name_results
from imgsvd.export.target import Target
from imgsvd.gui.dialogs.batch_clock import BatchClock
from imgsvd.gui.dialogs.batch_list import BatchList, with_sizes
from imgsvd.gui.dialogs.format_chooser import FORMAT_CHOICES
from imgsvd.gui.dialogs.presets import Preset, PresetBar
from imgsvd.gui.dialogs.side import reveal, side_width
from imgsvd.gui.dialogs.target_chooser import TargetChooser
from imgsvd.gui.sizing import fit_to_screen, scrolled, tab_in_reading_order
from imgsvd.gui.state.jobs import Job, Lane
from imgsvd.gui.state.preferences import Preferences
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
from imgsvd.units import format_size

_OWN_FORMAT = "Same as each file"
_OWN_FORMAT_HINT = "HEIC and others that cannot be written become JPEG, or PNG if transparent."


class BatchDialog(QDialog):
    """It shows itself once the files are listed."""

    inspected = Signal(object)
    stacked = Signal(object)
    refused = Signal(str)

    def __init__(
        self, parent: QWidget, paths: Sequence[Path], shown: Target, preferences: Preferences
    ) -> None:
        super().__init__(parent)
        configure(
            self, objectName="batch_dialog", windowTitle="Compress many files", acceptDrops=True
        )
        self._first, self._stopping, self._preferences = paths[0], threading.Event(), preferences
        self.outcomes: list[batch.Outcome] = []
        self.lane, self.table = Lane(self), BatchList()
        self._clock, self._ticks = BatchClock({}), QTimer(self, interval=250)
        self.formats = combo_box("Format", dict.fromkeys([_OWN_FORMAT, *FORMAT_CHOICES]))
        self._hint = label(_OWN_FORMAT_HINT, "muted", wrap=True)
        self.presets = PresetBar()
        self.chooser = TargetChooser(shown, None)
        self.chooser.restore(preferences, "batch")
        home = paths[0] if paths[0].is_dir() else paths[0].parent
        self.folder = configure(
            QLineEdit(str(home.absolute() / "compressed")), accessibleName="Output folder"
        )
        self.replace = QCheckBox("Re&place earlier results")
        self.summary = label(wrap=True)
        self._bar = configure(
            QProgressBar(), textVisible=False, visible=False, accessibleName="Progress"
        )
        self.start_button = push_button("Compress", self._start, default=True)
        self.cancel_button = push_button("Close", self.reject)
        self.show_button = configure(
            push_button("Show in folder", self._show_folder), enabled=False
        )
        self.remove_button = push_button("Remove", self._remove)
        self.stack_button = push_button("Open as a stack", self._stack)
        self.stack_button.setToolTip("Pictures of one size become the frames of one stack")
        self._lay_out()

        self.formats.currentTextChanged.connect(self._show_choices)
        self.chooser.changed.connect(self._show_choices)
        self.presets.chosen.connect(self._fill_in)
        self._show_choices()
        self.table.itemActivated.connect(lambda item: self.inspected.emit(self.table.path_of(item)))
        self.lane.changed.connect(self._show_progress)
        self._ticks.timeout.connect(self._show_activity)
        self.lane.failed.connect(self._give_up)
        self.finished.connect(self.deleteLater)
        self.add(paths)

    def _lay_out(self) -> None:
        where = row((self.folder, 1), push_button("Choose…", self._ask_for_folder))
        format = row(label("Format"), (self.formats, 1))
        self._choices = holder(
            column(
                self.presets,
                self.chooser,
                format,
                self._hint,
                4,
                label("Save into"),
                where,
                self.replace,
                self.chooser.extras,
                STRETCH,
            )
        )
        buttons = row(self.show_button, STRETCH, self.cancel_button, self.start_button)
        scroller = scrolled(self._choices)
        self.chooser.more.clicked.connect(lambda: reveal(scroller, self.chooser.extras))
        side = holder(column((scroller, 1), self._bar, self.summary, buttons))
        hint = label("Double-click a file to open it.", "muted", wrap=True)
        self._editing = holder(
            row(
                push_button("Add…", self._ask_for_files),
                self.remove_button,
                self.stack_button,
                (hint, 1),
            )
        )
        self.setLayout(
            row((column((self.table, 1), self._editing), 1), side, margins=(14, 14), spacing=16)
        )
        side.setFixedWidth(side_width(self._choices))
        tab_in_reading_order(self)
        fit_to_screen(self, 1240, 520)

    @property
    def _output(self) -> Path:
        """A folder typed without its place lies beside the inputs, not where the program began."""
        return self._first.absolute().parent / Path(self.folder.text().strip()).expanduser()

    def add(self, paths: Sequence[Path]) -> None:
        output = self._output
        if paths and not self.lane.is_busy:
            self.lane.start(lambda _: with_sizes(find_inputs(paths, output)), self._show_added)

    def _show_added(self, sizes: dict[Input, int]) -> None:
        self.table.add(sizes)
        self._count()
        if not (sizes or self.isVisible()):
            self.refused.emit(f"{self._first}: The folder holds no files.")
            self.deleteLater()
        elif not self.isVisible():
            self._show_progress()  # A disabled button would not take the focus.
            self.show()
            self.start_button.setFocus()

    def _remove(self) -> None:
        self.table.remove_selected()
        self._count()

    def _stack(self) -> None:
        if paths := [each.path for each in self.table.sizes]:
            self.stacked.emit(paths)
            self.close()

    def _count(self) -> None:
        sizes = self.table.sizes
        files = "file" if len(sizes) == 1 else "files"
        self.summary.setText(f"{len(sizes)} {files}, {format_size(sum(sizes.values()))}.")

    def _fill_in(self, preset: Preset) -> None:
        format = preset.format
        self.formats.setCurrentText((format.title or format.name) if format else _OWN_FORMAT)
        self.chooser.fill_in(preset)

    def _show_choices(self) -> None:
        format = FORMAT_CHOICES.get(self.formats.currentText())
        self._hint.setText(format.hint if format else _OWN_FORMAT_HINT)
        self.chooser.suit(format)
        preset = self.chooser.preset
        self.presets.mark(preset if preset and preset.format is format else None)

    def _ask_for_files(self) -> None:
        self.add(
            [
                Path(name)
                for name in QFileDialog.getOpenFileNames(self, "Add", str(self._first.parent))[0]
            ]
        )

    def _ask_for_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Save into", str(self._output.parent)):
            self.folder.setText(name)

    def _show_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self._written_to))

    def _start(self) -> None:
        try:
            target, total = self.chooser.target, self.chooser.total
        except ArgumentError as error:
            self.summary.setText(str(error))
            return
        inputs, output = list(self.table.sizes), self._output
        format, overwrite = FORMAT_CHOICES.get(self.formats.currentText()), self.replace.isChecked()
        stopping, show_outcome = self._stopping, self._show_outcome
        clock = BatchClock({each.path: size for each, size in self.table.sizes.items()})

        def work(job: Job) -> None:
            # Unlike cancelling the job, this lets the last outcomes through.
            def watch(done: float) -> None:
                job.progress(done)
                if stopping.is_set():
                    raise Cancelled

            tasks = name_results(inputs, output, format)
            with suppress(Cancelled):
                for outcome in batch.run(
                    tasks,
                    target,
                    overwrite=overwrite,
                    total=total,
                    progress=watch,
                    measuring=clock.measuring,
                    writing=clock.writing,
                ):
                    job.post(show_outcome, outcome)

        if self.presets.marked is None:
            self.chooser.remember(self._preferences, "batch")
        self.outcomes, self._written_to = [], output
        self._stopping.clear()
        self.table.start()
        self._clock = clock
        self._show_activity()
        self._ticks.start()
        self.lane.start(work, self._sum_up)

    def _sum_up(self, _: None) -> None:
        self._ticks.stop()
        self.table.mark("Cancelled", only_unfinished=True)
        self.summary.setText("Cancelled. " * self._stopping.is_set() + batch.summary(self.outcomes))

    def _give_up(self, message: str) -> None:
        self._ticks.stop()
        self.table.mark("", only_unfinished=True)
        self.summary.setText(message)

    def _show_outcome(self, outcome: batch.Outcome) -> None:
        self.outcomes.append(outcome)
        self.table.show_outcome(outcome)
        self.show_button.setEnabled(self.show_button.isEnabled() or outcome.report is not None)
        self._clock.finish(outcome.task.source, has_failed=outcome.report is None)

    def _show_activity(self) -> None:
        for path, activity in self._clock.activities().items():
            self.table.show_activity(path, activity)
        self._bar.setValue(round(100 * self._clock.share_done))
        if not self._stopping.is_set():
            self.summary.setText(self._clock.summary)

    def _show_progress(self) -> None:
        is_busy = self.lane.is_busy
        self._bar.setVisible(is_busy)
        for widget in (self._choices, self._editing, self.start_button):
            widget.setEnabled(not is_busy)
        self.cancel_button.setText("Cancel" if is_busy else "Close")

    def reject(self) -> None:
        """Esc and the button stop a running batch, and close an idle one."""
        if self.lane.is_busy:
            self._stopping.set()
            self.summary.setText("Stopping…")
        else:
            super().reject()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.setAccepted(event.mimeData().hasUrls() and not self.lane.is_busy)

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.add([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """In the list, Enter opens a file and must not also start the batch."""
        if event.key() == Qt.Key.Key_Escape or not self.table.hasFocus():
            super().keyPressEvent(event)
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.remove_button.click()
