"""Small widgets and layouts in the window's style."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction, QFont
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

Box = TypeVar("Box", bound=QBoxLayout)
Widget = TypeVar("Widget", bound=QWidget)
STRETCH = None
Item = QWidget | QLayout | tuple[QWidget | QLayout, int] | int | None


def configure(widget: Widget, **properties: object) -> Widget:
    """Set Qt properties by name. The constructors' type stubs leave out the inherited ones."""
    for name, value in properties.items():
        getattr(widget, f"set{name[0].upper()}{name[1:]}")(value)
    return widget


def label(text: str = "", role: str = "", size: float = 1, wrap: bool = False) -> QLabel:
    """Always plain text, so that a file's name can never act as markup."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    if size != 1:
        font = widget.font()
        font.setPointSizeF(font.pointSizeF() * size)
        font.setWeight(QFont.Weight.DemiBold)
        widget.setFont(font)
    return widget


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


def combo_box(name: str, choices: dict[str, object]) -> QComboBox:
    box = configure(QComboBox(), accessibleName=name, focusPolicy=Qt.FocusPolicy.TabFocus)
    box.setObjectName(f"{name.lower()}_box")
    for text, value in choices.items():
        box.addItem(text, value)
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


def holder(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget
