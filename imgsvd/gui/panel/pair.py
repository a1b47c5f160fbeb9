"""Two things above each other or, where that would cramp them, one at a time."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QBoxLayout, QToolButton, QWidget

from imgsvd.gui.sizing import on_event
from imgsvd.gui.widgets import column, configure

_LEAST_LINES = 20


class Pair(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._parts: list[QWidget] = []
        self._chosen, self._layout = 0, column(margins=(0, 2), spacing=0)
        self.swap = configure(QToolButton(self), focusPolicy=Qt.FocusPolicy.TabFocus)
        self.swap.setProperty("role", "link")
        self.setLayout(self._layout)
        self.swap.clicked.connect(self._show_other)
        on_event(self, self._fit, QEvent.Type.Resize, QEvent.Type.FontChange, QEvent.Type.Show)

    def add(self, part: QWidget, stretch: int) -> None:
        """The part's accessible name is what the button offers."""
        self._parts.append(part)
        self._layout.addWidget(part, stretch)
        self.swap.raise_()

    def _show_other(self) -> None:
        self._chosen = 1 - self._chosen
        self._fit()

    def _fit(self) -> None:
        """In a wide panel they stand side by side, and so grow with it."""
        is_wide, ways = self.width() > 1.6 * self.height() + 150, QBoxLayout.Direction
        self._layout.setDirection(ways.LeftToRight if is_wide else ways.TopToBottom)
        shows_both = is_wide or self.height() >= _LEAST_LINES * self.fontMetrics().height()
        for index, part in enumerate(self._parts):
            part.setVisible(shows_both or index == self._chosen)
        self.swap.setVisible(not shows_both)
        self.swap.setText(f"{self._parts[1 - self._chosen].accessibleName()} ›")
        self.swap.adjustSize()
        self.swap.move(*(self.size() - self.swap.size()).toTuple())
