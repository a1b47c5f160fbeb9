"""Asking where a file should go, and writing the files one after another."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from imgsvd.base.progress import Progress
from imgsvd.base.saving import Destination
from imgsvd.gui.state.jobs import Job, Lane
from imgsvd.gui.state.preferences import Preferences
from imgsvd.gui.widgets import open_dialog
from imgsvd.units import format_size

if TYPE_CHECKING:
    from imgsvd.export.pipeline import Result
    from imgsvd.gui.state.snapshot import Snapshot

Make = Callable[[Progress], "tuple[bytes | Result, str]"]
"""For a worker. Returns a file's bytes or an export, and what to tell the user about it."""


class Saver(QObject):
    done = Signal(str)
    failed = Signal(str)

    def __init__(self, window: QWidget, preferences: Preferences) -> None:
        super().__init__(window)
        self._window, self._preferences = window, preferences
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

    def ask_where(
        self,
        snapshot: "Snapshot",
        ending: str,
        kinds: dict[str, str],
        maker_for: Callable[[Path], Make],
        parent: QWidget | None = None,
        also_accepted: Sequence[str] = (),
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
            make = maker_for(path)

            def work(job: Job) -> str:
                from imgsvd.export.pipeline import Place
                from imgsvd.formats import format_for
                from imgsvd.formats.opening import files_of

                place = Destination(
                    path, overwrite=is_confirmed, sources=files_of(snapshot.picture)
                )
                made, summary = make(job.progress)
                job.progress(1)
                if isinstance(made, bytes):
                    place.save(made)
                else:
                    Place(path, format_for(path), snapshot.picture, overwrite=is_confirmed).save(
                        made
                    )
                size = len(made) if isinstance(made, bytes) else made.report.bytes
                return f"Saved {path.name}: {format_size(size)}{summary or '.'}"

            self._queue.append((work, path))
            self._save_next()

        dialog.fileSelected.connect(chosen)
        open_dialog(dialog)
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
