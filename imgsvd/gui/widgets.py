"""Small widgets and layouts in the window's style."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from PySide6.QtCore import QRectF, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QAction, QKeyEvent, QPainter, QPen
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QDialog,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from imgsvd.gui import theme

Box = TypeVar("Box", bound=QBoxLayout)
Widget = TypeVar("Widget")
STRETCH = None
Item = QWidget | QLayout | tuple[QWidget | QLayout, int] | int | None


def configure(widget: Widget, **properties: object) -> Widget:
    """Set Qt properties by name. The constructors' type stubs leave out the inherited ones."""
    for name, value in properties.items():
        getattr(widget, f"set{name[0].upper()}{name[1:]}")(value)
    return widget


def label(text: str = "", role: str = "", size: str = "", wrap: bool = False) -> QLabel:
    """Always plain text, so that a file's name can never act as markup."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    widget.setProperty("size_name", size)
    return widget


def draw_focus_ring(painter: QPainter, widget: QWidget) -> None:
    """For a widget that draws itself. As elsewhere, only the keyboard brings the ring."""
    by_keyboard = widget.window().testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
    if widget.hasFocus() and by_keyboard:
        painter.setPen(QPen(theme.color("accent"), 3, j=Qt.PenJoinStyle.MiterJoin))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(QRectF(widget.rect()).adjusted(1.5, 1.5, -1.5, -1.5))


def steady(widget: QLabel) -> QLabel:
    """Keep a label's changing text from pushing its neighbours about."""
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return widget


def push_button(text: str, on_click: Callable[[], object], default: bool = False) -> QPushButton:
    button = QPushButton(text, autoDefault=False, default=default)
    # A click leaves the focus where it is, so that Space and the arrows keep their meaning.
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.clicked.connect(lambda: on_click())
    return button


def action_button(action: QAction, role: str = "plain") -> QToolButton:
    button = configure(QToolButton(), focusPolicy=Qt.FocusPolicy.TabFocus)
    button.setProperty("role", role)
    button.setDefaultAction(action)
    return button


def segments(actions: Iterable[QAction]) -> QHBoxLayout:
    """Joined buttons, of which one is chosen."""
    buttons = [action_button(action, "segment") for action in actions]
    buttons[0].setProperty("place", "first")
    buttons[-1].setProperty("place", "last")
    return row(*buttons, spacing=0)


def check_box(action: QAction) -> QCheckBox:
    box = configure(QCheckBox(action.iconText()), toolTip=action.toolTip())
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    box.clicked.connect(action.trigger)
    action.toggled.connect(box.setChecked)
    action.enabledChanged.connect(box.setEnabled)
    return box


def combo_box(name: str, choices: Mapping[str, object]) -> QComboBox:
    box = configure(QComboBox(), accessibleName=name, focusPolicy=Qt.FocusPolicy.TabFocus)
    box.setObjectName(f"{name.lower()}_box")
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    fill_box(box, choices, None)
    return box


def row(*items: Item, margins: tuple[int, int] = (0, 0), spacing: int = 8) -> QHBoxLayout:
    """An item is a widget or layout, alone or with its stretch, a gap in pixels, or STRETCH."""
    return _filled(QHBoxLayout(), items, margins, spacing)


def column(*items: Item, margins: tuple[int, int] = (0, 0), spacing: int = 8) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, margins, spacing)


def _filled(box: Box, items: tuple[Item, ...], margins: tuple[int, int], spacing: int) -> Box:
    box.setContentsMargins(*margins, *margins)
    box.setSpacing(spacing)
    for item in items:
        part, stretch = item if isinstance(item, tuple) else (item, 0)
        if part is None:
            box.addStretch(1)
        elif isinstance(part, int):
            box.addSpacing(part)
        elif isinstance(part, QLayout):
            box.addLayout(part, stretch)
        else:
            box.addWidget(part, stretch)
    return box


def throttled(parent: QWidget, redraw: Callable[[], None], interval: int) -> Callable[[], None]:
    """Redraw soon, and at most once in `interval` ms, so that the picture is never kept waiting."""
    timer = QTimer(parent, singleShot=True, interval=interval)
    timer.timeout.connect(redraw)
    return lambda: None if timer.isActive() else timer.start()


def fill_box(box: QComboBox, choices: Mapping[str, object], chosen: object) -> None:
    """Show a choice without announcing it."""
    with QSignalBlocker(box):
        if list(choices) != [box.itemText(index) for index in range(box.count())]:
            box.clear()
            for text, value in choices.items():
                box.addItem(text, value)
        values = list(choices.values())
        box.setCurrentIndex(values.index(chosen) if chosen in values else 0)


def is_plain(event: QKeyEvent) -> bool:
    """Whether no key is held with it. macOS reports every arrow as one of the keypad's."""
    return not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier


def open_dialog(dialog: QDialog) -> None:
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def holder(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget
