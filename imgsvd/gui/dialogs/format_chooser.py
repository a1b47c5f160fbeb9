"""The common formats as buttons, each over its size, and every format in a list."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget

from imgsvd.formats import WRITABLE, Format
from imgsvd.gui.widgets import column, combo_box, configure, label, row, steady

FORMAT_CHOICES = {format.title or format.name: format for format in WRITABLE}


class FormatChooser(QWidget):
    changed = Signal()

    def __init__(self, common: Sequence[Format]) -> None:
        super().__init__()
        self.box = combo_box("Format", dict.fromkeys(FORMAT_CHOICES))
        self.buttons = {format: self._button(format) for format in common}
        self.sizes = {format: steady(label(" ", "muted")) for format in common}
        self.hint = label(role="muted", wrap=True)
        for size in self.sizes.values():
            size.setAlignment(Qt.AlignmentFlag.AlignCenter)
        cells = ((column(self.buttons[f], self.sizes[f], spacing=2), 1) for f in common)
        listing = row(label("Format"), (self.box, 1))
        self.setLayout(column(listing, row(*cells, spacing=4), self.hint, spacing=6))
        self.box.currentIndexChanged.connect(self._show)
        self.box.currentIndexChanged.connect(self.changed)
        self._show()

    def _button(self, format: Format) -> QToolButton:
        button = configure(
            QToolButton(), text=format.name, checkable=True, focusPolicy=Qt.FocusPolicy.TabFocus
        )
        button.setProperty("role", "plain")
        button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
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
