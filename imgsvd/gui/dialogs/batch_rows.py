"""Drawing a batch's rows, with each name whole and its status across the row beneath it."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QPointF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QTextLayout, QTextOption
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTreeWidget

from imgsvd.gui import theme

Index = QModelIndex | QPersistentModelIndex
_PADDING = 5


class NameAndStatus(QStyledItemDelegate):
    """The name is in the first column, and the status in a hidden one."""

    def __init__(self, tree: QTreeWidget, status_column: int) -> None:
        super().__init__(tree)
        self._tree, self._status_column = tree, status_column

    def _texts(self, index: Index) -> list[QTextLayout]:
        tree = self._tree
        name = index.sibling(index.row(), 0).data()
        texts = [_wrapped(name, tree.font(), tree.columnWidth(0) - 2 * _PADDING)]
        if status := index.sibling(index.row(), self._status_column).data():
            texts.append(_wrapped(status, tree.font(), tree.viewport().width() - 2 * _PADDING))
        return texts

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        if index.column():
            return super().sizeHint(option, index) + QSize(_PADDING, 0)
        height = sum(text.boundingRect().height() for text in self._texts(index))
        return QSize(self._tree.columnWidth(0), round(height) + 2 * _PADDING)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        """A cell's ground, and its figure level with the name."""
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, theme.color("selected"))
        if option.state & QStyle.StateFlag.State_HasFocus and self._tree.hasFocus():
            painter.fillRect(0, option.rect.top(), 2, option.rect.height(), theme.color("accent"))
        if index.column() and (text := index.data()):
            painter.setPen(_color(index, "text"))
            area = option.rect.adjusted(_PADDING, _PADDING, 0, 0)
            painter.drawText(area, Qt.AlignmentFlag.AlignTop, text)

    def draw_texts(self, painter: QPainter, corner: QPoint, index: Index) -> None:
        """After the row's cells, since the status runs under them."""
        status = index.sibling(index.row(), self._status_column)
        colors = _color(index, "text"), _color(status, "muted")
        place = QPointF(corner) + QPointF(_PADDING, _PADDING)
        for text, color in zip(self._texts(index), colors, strict=False):
            painter.setPen(color)
            text.draw(painter, place)
            place += QPointF(0, text.boundingRect().height())


def _color(index: Index, usual: str) -> QColor:
    """A cell with a colour of its own reports a problem."""
    return theme.color("problem" if index.data(Qt.ItemDataRole.ForegroundRole) else usual)


def _wrapped(text: str, font: QFont, width: int) -> QTextLayout:
    """Broken inside a word if need be, since a file's name may have no spaces."""
    layout, option = QTextLayout(text, font), QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    layout.beginLayout()
    top = 0.0
    while (line := layout.createLine()).isValid():
        line.setLineWidth(width)
        line.setPosition(QPointF(0, top))
        top += line.height()
    layout.endLayout()
    return layout
