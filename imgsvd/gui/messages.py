"""Telling the user things without stopping them: the banner and the status bar."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QProgressBar, QStatusBar

from imgsvd.gui.numbers import counted, number_text
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.jobs import Lane
from imgsvd.gui.widgets import configure, holder, label, push_button, row, steady
from imgsvd.units import format_size


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        configure(self, objectName="banner", visible=False)
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setLayout(row((self.text, 1), push_button("Dismiss", self.hide), margins=(14, 3)))

    def tell(self, message: str) -> None:
        self._show(message, problem=False)

    def warn(self, message: str) -> None:
        self._show(_without_folder(message), problem=True)

    def _show(self, message: str, problem: bool) -> None:
        self.text.setText(message)
        self.setProperty("problem", problem)
        self.style().polish(self)
        self.update()
        self.show()


def _without_folder(message: str) -> str:
    """A message about a file starts with its path, of which the name says enough."""
    path, colon, cause = message.partition(": ")
    return f"{Path(path).name}: {cause}" if colon and Path(path).is_absolute() else message


class StatusBar(QStatusBar):
    """The picture's facts, and the progress of the first busy lane."""

    def __init__(
        self, document: Document, lanes: Sequence[tuple[Lane, Callable[[], None]]]
    ) -> None:
        super().__init__(sizeGripEnabled=False)
        self._document, self._lanes = document, lanes
        self.facts, self._task = steady(label(role="muted")), label(role="muted")
        self._bar = configure(QProgressBar(), textVisible=False, accessibleName="Progress")
        self._bar.setFixedWidth(150)
        self.button = push_button("Cancel", self.cancel)
        self._resume = push_button("Resume", document.resume)
        parts = row(
            (self.facts, 1), self._task, self._bar, self.button, self._resume, margins=(10, 0)
        )
        content = holder(parts)
        # As tall with its buttons as without, so that the picture never jumps.
        self.facts.setContentsMargins(0, 3, 0, 3)
        self.addWidget(content, 1)
        for lane, _ in lanes:
            lane.changed.connect(self._show_work)
        document.watch(self._show_facts, "picture", "decomposition", "is_final")
        document.watch(self._show_work, "asked.method", "asked.color", "is_final")
        self._show_work()

    def cancel(self) -> None:
        next((stop for lane, stop in self._lanes if lane.is_busy), lambda: None)()

    def _show_work(self) -> None:
        lane = next((lane for lane, _ in self._lanes if lane.is_busy), None)
        is_stopped = not (
            lane or self._document.state.picture is None or self._document.state.is_final
        )
        self._task.setText(lane.title if lane else "Stopped before the exact result" * is_stopped)
        self._resume.setVisible(is_stopped)
        self._bar.setVisible(lane is not None)
        self.button.setVisible(lane is not None)
        self._bar.setValue(round(100 * lane.done) if lane else 0)

    def _show_facts(self) -> None:
        document, picture = self._document, self._document.state.picture
        if picture is None:
            return
        facts = [document.state.name, f"{picture.width} × {picture.height}", picture.description]
        if document.state.is_matrix:
            size = f"{counted(picture.height, 'row')} × {counted(picture.width, 'column')}"
            facts = [document.state.name, size, *filter(None, [document.state.labels.credit])]
        if picture.is_deep and not document.state.is_matrix:
            facts.append(f"PSNR’s peak {number_text(picture.peak, 5)}")
        if picture.origin:
            facts.append(f"{picture.origin.format}, {format_size(picture.origin.bytes)}")
        if (
            (shown := document.state.decomposition)
            and document.state.is_final
            and not shown.complete
        ):
            facts.append(f"above 50 megapixels, so only the leading {shown.max_rank:,} ranks")
        if picture.loss:
            facts.append(str(picture.loss))
        self.facts.setText("   ·   ".join([*facts, *picture.conversions, *picture.notes]))
