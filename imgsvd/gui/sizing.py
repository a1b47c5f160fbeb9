"""Keeping controls whole and in order, at any size of screen and of text."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtWidgets import (
    QFrame,
    QLayout,
    QMainWindow,
    QScrollArea,
    QSizePolicy,
    QSplitter,
    QTabWidget,
    QWidget,
)

from imgsvd.gui.widgets import configure

Widget = TypeVar("Widget", bound=QWidget)


class _EventWatcher(QObject):
    def __init__(self, widget: QWidget, kinds: tuple[QEvent.Type, ...], run: Callable[[], object]):
        super().__init__(widget)
        self._kinds, self._run = kinds, run
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in self._kinds:
            self._run()
        return False


def on_event(widget: QWidget, run: Callable[[], object], *kinds: QEvent.Type) -> None:
    _EventWatcher(widget, kinds, run)


def as_wide_as(widget: Widget, text: str, padding: int = 4, grows: bool = False) -> Widget:
    """Fix a widget's width by its longest text, whatever the size of text becomes."""

    def fit() -> None:
        set_width = widget.setMinimumWidth if grows else widget.setFixedWidth
        set_width(widget.fontMetrics().horizontalAdvance(text) + padding)

    on_event(widget, fit, QEvent.Type.FontChange)
    fit()
    return widget


class Bar(QFrame):
    """A row of controls. When it is too narrow, it sheds those that a menu has too."""

    def __init__(self, name: str = "bar") -> None:
        self._optional: Sequence[QWidget] = ()
        super().__init__()
        self.setObjectName(name)

    def set_row(self, layout: QLayout, *optional: QWidget) -> None:
        """The first of `optional` is the first to go."""
        self._optional = optional
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest) and self._optional:
            self._shed()
        return super().event(event)

    def _shed(self) -> None:
        layout = self.layout()
        assert layout is not None
        widths = [each.sizeHint().width() + layout.spacing() for each in self._optional]
        hidden = (w for each, w in zip(self._optional, widths, strict=True) if each.isHidden())
        excess = layout.minimumSize().width() + sum(hidden) - self.width()
        for widget, width in zip(self._optional, widths, strict=True):
            if widget.isHidden() != (excess > 0):
                widget.setHidden(excess > 0)
            excess -= width


def scrolled(content: QWidget) -> QScrollArea:
    """For what may not fit a low screen with large text."""
    area = configure(QScrollArea(), widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)

    def fit() -> None:
        bar = area.verticalScrollBar().sizeHint().width()
        area.setMinimumWidth(content.minimumSizeHint().width() + bar)

    on_event(content, fit, QEvent.Type.LayoutRequest, QEvent.Type.Show)
    return area


def tab_in_reading_order(root: QWidget) -> None:
    """Tab follows the layouts, not the order in which the widgets were made."""

    def within(item: QWidget | QLayout) -> Iterator[QWidget]:
        if isinstance(item, QLayout):
            for part in filter(None, map(item.itemAt, range(item.count()))):
                if inner := part.widget() or part.layout():
                    yield from within(inner)
        elif isinstance(item, QTabWidget):
            yield item.tabBar()
            for page in (item.cornerWidget(), *map(item.widget, range(item.count()))):
                yield from within(page) if page else ()
        elif isinstance(item, QMainWindow):
            yield from within(item.centralWidget() or QWidget())
        elif isinstance(item, QSplitter):
            for pane in filter(None, map(item.widget, range(item.count()))):
                yield from within(pane)
        else:
            if item.focusPolicy() & Qt.FocusPolicy.TabFocus:
                yield item
            if inner := item.widget() if isinstance(item, QScrollArea) else item.layout():
                yield from within(inner)

    for first, second in pairwise(within(root)):
        QWidget.setTabOrder(first, second)


def fit_to_screen(window: QWidget, width: int, height: int) -> None:
    """The title bar and the borders come on top, and are unknown until the window is shown."""
    room = window.screen().availableSize() - QSize(16, 44)
    window.resize(room.boundedTo(QSize(width, height)))
