"""One setting for many files."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QFileDialog,
    QHeaderView,
    QLineEdit,
    QProgressBar,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from imgsvd.export import batch
from imgsvd.export.plan import Input, find_inputs, plan
from imgsvd.export.target import Target
from imgsvd.files.saving import HOW_TO_OVERWRITE
from imgsvd.gui import theme
from imgsvd.gui.dialogs.export import FORMAT_CHOICES
from imgsvd.gui.dialogs.target_chooser import TargetChooser
from imgsvd.gui.state.jobs import Job, Lane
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
from imgsvd.progress import Cancelled
from imgsvd.units import format_change, format_psnr, format_size, sentence

_COLUMNS = ("File", "Before", "After", "Saving", "PSNR", "Status")
_OWN_FORMAT = "Same as each file"
_OWN_FORMAT_HINT = "HEIC and others that cannot be written become JPEG, or PNG if transparent."


class BatchDialog(QDialog):
    """It shows itself once the files are listed."""

    inspected = Signal(object)
    refused = Signal(str)

    def __init__(self, parent: QWidget, paths: Sequence[Path], shown: Target) -> None:
        super().__init__(parent)
        configure(self, objectName="batch_dialog", windowTitle="Compress many files")
        self._paths, self._stopping = paths, threading.Event()
        self._inputs: list[Input] = []
        self._items: dict[Path, QTreeWidgetItem] = {}
        self.outcomes: list[batch.Outcome] = []
        self.lane = Lane(self)
        self.table = configure(
            QTreeWidget(), rootIsDecorated=False, uniformRowHeights=True, accessibleName="Files"
        )
        self.table.setHeaderLabels(_COLUMNS)
        self.table.setAlternatingRowColors(True)
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        for index, width in enumerate((200, 80, 80, 110, 70)):
            self.table.setColumnWidth(index, width)
        self.formats = combo_box("Format", dict.fromkeys([_OWN_FORMAT, *FORMAT_CHOICES]))
        self._hint = label(_OWN_FORMAT_HINT, "muted", wrap=True)
        self.chooser = TargetChooser(shown, rank_is_fixed=False)
        self.chooser.by_size.setChecked(True)
        home = paths[0] if paths[0].is_dir() else paths[0].parent
        self.folder = configure(
            QLineEdit(str(home.absolute() / "compressed")), accessibleName="Output folder"
        )
        self.replace = QCheckBox("Re&place earlier results")
        self.summary, self._detail = label(wrap=True), label(role="muted", wrap=True)
        self._bar = configure(
            QProgressBar(), textVisible=False, visible=False, accessibleName="Progress"
        )
        self.start_button = push_button("Compress", self._start, default=True)
        self.cancel_button = push_button("Close", self.reject)
        self._lay_out()

        self.formats.currentTextChanged.connect(self._show_hint)
        self.table.itemActivated.connect(self._inspect)
        self.table.currentItemChanged.connect(self._show_detail)
        self.lane.changed.connect(self._show_progress)
        self.lane.failed.connect(self.summary.setText)
        self.finished.connect(self.deleteLater)
        output = self._output
        self.lane.start(lambda _: find_inputs(paths, output), self._show_first_list)

    def _lay_out(self) -> None:
        where = row((self.folder, 1), push_button("Choose…", self._ask_for_folder))
        format = row(label("Format"), (self.formats, 1))
        choices = (format, self._hint, self.chooser, 8, label("Save into"), where, self.replace)
        self._choices = holder(column(*choices))
        buttons = row(STRETCH, self.cancel_button, self.start_button)
        side = holder(column(self._choices, STRETCH, self._bar, self.summary, buttons))
        side.setFixedWidth(300)
        listing = column((self.table, 1), self._detail)
        self.setLayout(row((listing, 1), side, margins=(14, 14), spacing=16))
        self.resize(1080, 520)

    @property
    def _output(self) -> Path:
        """A folder typed without its place lies beside the inputs, not where the program began."""
        return self._paths[0].absolute().parent / Path(self.folder.text().strip()).expanduser()

    def _show_first_list(self, inputs: list[Input]) -> None:
        if inputs:
            self._inputs = inputs
            self._show_list("")
            self.show()
            self.start_button.setFocus()
        else:
            self.refused.emit(f"{self._paths[0]}: The folder holds no files.")
            self.deleteLater()

    def _show_list(self, status: str) -> None:
        inputs = self._inputs
        self.table.clear()
        self._items = {
            each.path: QTreeWidgetItem([str(each.name), *[""] * 4, status]) for each in inputs
        }
        for path, item in self._items.items():
            item.setData(0, Qt.ItemDataRole.UserRole, str(path))
        self.table.addTopLevelItems(list(self._items.values()))
        self.summary.setText(f"{len(inputs)} {'file' if len(inputs) == 1 else 'files'}.")
        self._show_detail(None)

    def _show_hint(self, name: str) -> None:
        self._hint.setText(
            FORMAT_CHOICES[name].hint if name in FORMAT_CHOICES else _OWN_FORMAT_HINT
        )

    def _show_detail(self, item: QTreeWidgetItem | None) -> None:
        status = item.text(len(_COLUMNS) - 1) if item else ""
        self._detail.setText(status or "Double-click a file to inspect it in the main window.")

    def _inspect(self, item: QTreeWidgetItem) -> None:
        self.inspected.emit(Path(item.data(0, Qt.ItemDataRole.UserRole)))

    def _ask_for_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Save into", str(self._output.parent)):
            self.folder.setText(name)

    def _start(self) -> None:
        inputs, output, target = self._inputs, self._output, self.chooser.target
        choice, overwrite = FORMAT_CHOICES.get(self.formats.currentText()), self.replace.isChecked()
        stopping, show_outcome = self._stopping, self._show_outcome

        def work(job: Job) -> None:
            # Unlike cancelling the job, this lets the last outcomes through.
            def watch(done: float) -> None:
                job.progress(done)
                if stopping.is_set():
                    raise Cancelled

            tasks = plan(inputs, output, choice)
            with suppress(Cancelled):
                for outcome in batch.run(tasks, target, overwrite=overwrite, progress=watch):
                    job.post(show_outcome, outcome)

        self.outcomes = []
        self._stopping.clear()
        self._show_list("Waiting")
        self.lane.start(work, self._sum_up)

    def _sum_up(self, _: None) -> None:
        for item in self._items.values():
            if not item.text(1):
                item.setText(len(_COLUMNS) - 1, "Cancelled")
        self.summary.setText("Cancelled. " * self._stopping.is_set() + batch.summary(self.outcomes))

    def _show_outcome(self, outcome: batch.Outcome) -> None:
        self.outcomes.append(outcome)
        item, report = self._items[outcome.task.source], outcome.report
        if report and report.path and report.source_bytes:
            cells = [format_size(report.source_bytes), format_size(report.bytes)]
            cells += [format_change(report.source_bytes, report.bytes), format_psnr(report.psnr)]
            cells.append(" ".join([f"Saved as {report.path.name}.", *map(sentence, report.notes)]))
        else:
            error = (outcome.error or "").removeprefix(f"{outcome.task.source}: ")
            cells = [*["–"] * 4, error.replace(HOW_TO_OVERWRITE, "(Replace earlier results)")]
        for index, text in enumerate(cells, 1):
            item.setText(index, text)
        if report is None or report.grew:
            item.setForeground(3 if report else 5, theme.color("problem"))
        self.summary.setText(f"{len(self.outcomes)} of {len(self._items)} done.")

    def _show_progress(self) -> None:
        is_busy = self.lane.is_busy
        self._bar.setVisible(is_busy)
        self._bar.setValue(100 * len(self.outcomes) // max(1, len(self._items)))
        self._choices.setEnabled(not is_busy)
        self.start_button.setEnabled(not is_busy)
        self.cancel_button.setText("Cancel" if is_busy else "Close")

    def reject(self) -> None:
        """Esc and the button stop a running batch, and close an idle one."""
        if self.lane.is_busy:
            self._stopping.set()
            self.summary.setText("Stopping…")
        else:
            super().reject()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """In the list, Enter inspects a file and must not also start the batch."""
        if event.key() == Qt.Key.Key_Escape or not self.table.hasFocus():
            super().keyPressEvent(event)
