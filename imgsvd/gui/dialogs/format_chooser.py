"""One row of formats: the common ones as buttons over their sizes, and a list for the rest."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import (
    QComboBox,
    QGridLayout,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QWidget,
)

from imgsvd.formats import WRITABLE, Format
from imgsvd.gui.dialogs.side import choice_button
from imgsvd.gui.widgets import column, configure, label, steady

FORMAT_CHOICES = {format.title or format.name: format for format in WRITABLE}
_OTHER = "Other"


class _FormatList(QComboBox):
    """It holds the choice, but names it only if no button does."""

    def __init__(self, common: Sequence[Format]) -> None:
        super().__init__()
        configure(self, objectName="format_box", accessibleName="Format")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.addItems(list(FORMAT_CHOICES))
        self._common = common

    def sizeHint(self) -> QSize:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        text = self.fontMetrics().size(0, _OTHER + " ")
        size = self.style().sizeFromContents(QStyle.ContentsType.CT_ComboBox, option, text, self)
        return QSize(size.width(), super().sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def showPopup(self) -> None:
        self.view().setMinimumWidth(super().sizeHint().width())
        super().showPopup()

    def paintEvent(self, event: QPaintEvent) -> None:
        format, option = FORMAT_CHOICES[self.currentText()], QStyleOptionComboBox()
        self.initStyleOption(option)
        option.currentText = _OTHER if format in self._common else format.name
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)


class FormatChooser(QWidget):
    changed = Signal()

    def __init__(self, common: Sequence[Format]) -> None:
        super().__init__()
        self.box = _FormatList(common)
        self.buttons = {format: self._button(format) for format in common}
        self.sizes = {format: steady(label(" ", "muted")) for format in common}
        self.hint = label(role="muted", wrap=True)
        grid = configure(QGridLayout(), horizontalSpacing=4, verticalSpacing=2)
        for index, format in enumerate(common):
            self.sizes[format].setAlignment(Qt.AlignmentFlag.AlignCenter)
            grid.addWidget(self.buttons[format], 0, index)
            grid.addWidget(self.sizes[format], 1, index)
            grid.setColumnStretch(index, 1)
        grid.addWidget(self.box, 0, len(common))
        self.setLayout(column(grid, self.hint, spacing=4))
        self.box.currentIndexChanged.connect(self._show)
        self.box.currentIndexChanged.connect(self.changed)
        self._show()

    def _button(self, format: Format) -> QToolButton:
        button = choice_button(format.name)
        button.clicked.connect(lambda: self.choose(format))
        return button

    @property
    def format(self) -> Format:
        return FORMAT_CHOICES[self.box.currentText()]

    def choose(self, format: Format) -> None:
        self.box.setCurrentText(format.title or format.name)
        self._show()

    def _show(self) -> None:
        self.hint.setText(self.format.hint)
        for format, button in self.buttons.items():
            button.setChecked(format is self.format)
