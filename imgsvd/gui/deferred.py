"""What the window starts without, so that it is on screen sooner.

The modules named here are imported inside the functions that use them, after `load_modules`.
"""

import gc
import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from imgsvd.base.lazy import lazy
from imgsvd.gui.sizing import tab_in_reading_order
from imgsvd.gui.widgets import column

_MODULES = (
    "dialogs.batch",
    "dialogs.exporter",
    "diagrams.factors",
    "diagrams.layers",
    "diagrams.points",
    "panel.components_tab",
    "panel.pixel_curve",
    "panel.size_tab",
    "panel.spectrum_tab",
)
# Two threads that import into one package can each wait for the other.
_loading = threading.Lock()


def load_modules() -> None:
    """For any thread. Whatever opens a picture calls it first."""
    with _loading:
        _load_once()


@cache
def _load_once() -> None:
    for name in _MODULES:
        import_module(f"imgsvd.gui.{name}")
    # A full collection over the libraries' objects would be a visible stall.
    gc.freeze()


def load_solver() -> None:
    load_modules()
    import_module("imgsvd.decomposition.solvers.lapack")


def one_a_turn(owner: QObject, *steps: Callable[[], object]) -> None:
    """Let the window breathe between slow steps."""
    if steps:
        steps[0]()
        QTimer.singleShot(6, owner, lambda: one_a_turn(owner, *steps[1:]))


class Deferred(QWidget):
    """Stands in for a widget until it is first shown."""

    def __init__(self, make: Callable[[], QWidget]) -> None:
        super().__init__()
        self._make, self._column = make, column()
        self.setLayout(self._column)

    @lazy
    def content(self) -> QWidget:
        load_modules()
        self._column.addWidget(content := self._make())
        content.show()
        tab_in_reading_order(self.window())
        return content

    def showEvent(self, event: QShowEvent) -> None:
        self.build()

    def build(self) -> None:
        _ = self.content
