"""The process around the window."""

import gc
import signal
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from imgsvd import __version__
from imgsvd.files.saving import stop_saving
from imgsvd.gui.window import MainWindow


class Application(QApplication):
    def __init__(self) -> None:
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
        # Python sees Ctrl-C only while it runs, so a timer wakes it now and then.
        signal.signal(signal.SIGINT, lambda *_: self.window.close())
        heartbeat = QTimer(self)
        heartbeat.timeout.connect(lambda: None)
        heartbeat.start(250)
        # A full collection over the libraries' objects would be a visible stall.
        gc.freeze()
        status = self.exec()
        stop_saving()
        return status

    def event(self, event: QEvent) -> bool:
        """macOS hands over files by an event, not as arguments."""
        if isinstance(event, QFileOpenEvent):
            self.window.opener.open_paths([Path(event.file())])
            return True
        return super().event(event)
