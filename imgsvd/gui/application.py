"""The process around the window."""

import ctypes
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QColorSpace, QFileOpenEvent, QSurfaceFormat
from PySide6.QtWidgets import QApplication

from imgsvd import __version__
from imgsvd.base.saving import ending_signals, leave
from imgsvd.gui.window import MainWindow


class Application(QApplication):
    def __init__(self) -> None:
        # Frames are in sRGB. Unless told so, macOS shows them oversaturated on a wide-gamut screen.
        surface = QSurfaceFormat.defaultFormat()
        surface.setColorSpace(QColorSpace(QColorSpace.NamedColorSpace.SRgb))
        QSurfaceFormat.setDefaultFormat(surface)
        super().__init__(["imgsvd"])
        self.setApplicationName("imgsvd")
        self.setApplicationVersion(__version__)
        self.setDesktopFileName("imgsvd")

    def run(self, paths: Sequence[str]) -> int:
        self.window = MainWindow()
        self.setWindowIcon(self.window.windowIcon())
        self.window.show()
        if paths:
            self.window.opener.open_paths([Path(path) for path in paths])
        # Python sees a signal only while it runs, so a timer wakes it now and then.
        for number in ending_signals():
            signal.signal(number, self._interrupt)
        heartbeat = QTimer(self)
        heartbeat.timeout.connect(lambda: None)
        heartbeat.start(250)
        status = self.exec()
        # Windows renders a copied picture only on request, so hand it over before leaving.
        if sys.platform == "win32":
            ctypes.windll.ole32.OleFlushClipboard()
        return status

    def _interrupt(self, number: int, _: object) -> None:
        self.window.preferences.flush()
        leave(128 + number)

    def event(self, event: QEvent) -> bool:
        """macOS hands over files by an event, not as arguments."""
        if isinstance(event, QFileOpenEvent):
            # It also sends what started the program, such as the launcher's own path.
            if os.path.realpath(event.file()) not in map(os.path.realpath, sys.argv):
                self.window.opener.open_paths([Path(event.file())])
            return True
        return super().event(event)
