"""The window. Qt appears nowhere else in the package."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from imgsvd.gui.window import MainWindow

__all__ = ["MainWindow"]


def __getattr__(name: str) -> object:
    # Deferred, so that the launcher can explain a missing Qt library.
    if name != "MainWindow":
        raise AttributeError(f"module 'imgsvd.gui' has no attribute {name!r}")
    from imgsvd.gui.window import MainWindow

    return MainWindow
