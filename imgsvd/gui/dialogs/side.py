"""What the columns of choices in the export dialog and in a batch have in common."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QStyle, QToolButton, QWidget

from imgsvd.gui.widgets import configure


def choice_button(text: str) -> QToolButton:
    """One of a row of buttons that share its width."""
    button = configure(QToolButton(), text=text, checkable=True)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.setProperty("role", "plain")
    button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return button


def side_width(choices: QWidget) -> int:
    """Measured, since the padding in a column of choices does not shrink with the text."""
    choices.ensurePolished()
    scroll_bar = choices.style().pixelMetric(QStyle.PixelMetric.PM_ScrollBarExtent)
    return max(23 * choices.fontMetrics().height(), choices.minimumSizeHint().width() + scroll_bar)


def reveal(scroller: QScrollArea, widget: QWidget) -> None:
    """Scroll to what has just opened, once the layouts have made room for it."""
    QTimer.singleShot(50, scroller, lambda: scroller.ensureWidgetVisible(widget, 0, 0))
