"""The files of a batch, with what has become of each."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QHeaderView, QStyleOptionViewItem, QTreeWidget, QTreeWidgetItem

from imgsvd.base.saving import HOW_TO_OVERWRITE
from imgsvd.export.batch import Outcome
from imgsvd.export.batch_names import Input
from imgsvd.gui import theme
from imgsvd.gui.dialogs.batch_clock import WAITING
from imgsvd.gui.dialogs.batch_rows import Index, NameAndStatus
from imgsvd.gui.widgets import configure
from imgsvd.units import format_change, format_look, format_size, sentence

_COLUMNS = ("File", "Before", "After", "Saving", "Looks", "Status")
_STATUS = len(_COLUMNS) - 1


def with_sizes(inputs: list[Input]) -> dict[Input, int]:
    """For a worker, since a network drive may be slow to answer."""
    sizes = dict.fromkeys(inputs, 0)
    for each in inputs:
        with suppress(OSError, ValueError):
            sizes[each] = each.path.stat().st_size
    return sizes


class BatchList(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        configure(
            self,
            rootIsDecorated=False,
            alternatingRowColors=True,
            accessibleName="Files",
        )
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.setHeaderLabels(list(_COLUMNS))
        self._rows = NameAndStatus(self, _STATUS)
        self.setItemDelegate(self._rows)
        self.setVerticalScrollMode(QTreeWidget.ScrollMode.ScrollPerPixel)
        self.hideColumn(_STATUS)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        # A tree does not ask again how tall its rows are when a column's width changes.
        self.header().sectionResized.connect(lambda: self.scheduleDelayedItemsLayout())
        self._followed_to = 0
        self.sizes: dict[Input, int] = {}
        self._items: dict[Path, QTreeWidgetItem] = {}

    def drawRow(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().drawRow(painter, option, index)
        self._rows.draw_texts(painter, option.rect.topLeft(), index)

    def add(self, sizes: dict[Input, int]) -> None:
        for each, size in sizes.items():
            if each.path not in self._items:
                item = self._items[each.path] = QTreeWidgetItem(
                    self, [str(each.name), format_size(size)]
                )
                item.setData(0, Qt.ItemDataRole.UserRole, str(each.path))
                self.sizes[each] = size

    def path_of(self, item: QTreeWidgetItem) -> Path:
        return Path(item.data(0, Qt.ItemDataRole.UserRole))

    def remove_selected(self) -> None:
        for item in self.selectedItems():
            del self._items[self.path_of(item)]
            self.takeTopLevelItem(self.indexOfTopLevelItem(item))
        self.sizes = {each: size for each, size in self.sizes.items() if each.path in self._items}

    def start(self) -> None:
        self.mark(WAITING)
        self.scrollToTop()
        self._followed_to = 0

    def mark(self, status: str, *, only_unfinished: bool = False) -> None:
        for item in self._items.values():
            if not (only_unfinished and item.text(2)):
                self._fill(item, ["", "", "", status])

    def show_activity(self, path: Path, activity: str) -> None:
        item = self._items[path]
        if item.text(_STATUS) != activity:
            is_new = item.text(_STATUS) == WAITING
            self._fill(item, ["", "", "", activity])
            if is_new:
                self._follow(item)

    def _follow(self, item: QTreeWidgetItem) -> None:
        """Keep the work in sight, unless the user has scrolled away from it."""
        bar = self.verticalScrollBar()
        if bar.value() == self._followed_to:
            self.scrollToItem(item)
            self._followed_to = bar.value()

    def show_outcome(self, outcome: Outcome) -> None:
        item, report = self._items[outcome.task.source], outcome.report
        if report and report.path and report.source_bytes:
            quality = report.fidelity if report.look is None else format_look(report.look)
            is_renamed = report.path.name != outcome.task.source.name
            saved = f"Saved as {report.path.name}." if is_renamed else "Saved."
            status = " ".join([saved, *map(sentence, report.notes)])
            change = format_change(report.source_bytes, report.bytes)
            self._fill(item, [format_size(report.bytes), change, quality, status])
        else:
            error = (outcome.error or "").removeprefix(f"{outcome.task.source}: ")
            self._fill(item, [*"–––", error.replace(HOW_TO_OVERWRITE, "(Replace earlier results)")])
        if report is None or report.grew:
            item.setForeground(3 if report else _STATUS, theme.color("problem"))

    def _fill(self, item: QTreeWidgetItem, cells: list[str]) -> None:
        for index, text in enumerate(cells, 2):
            item.setText(index, text)
            item.setData(index, Qt.ItemDataRole.ForegroundRole, None)
        # A screen reader passes over the hidden column.
        item.setData(0, Qt.ItemDataRole.AccessibleDescriptionRole, cells[-1])
        self.viewport().update()
