"""Timing a real 1400 x 900 window, offscreen unless QT_QPA_PLATFORM says otherwise."""

import os
import statistics
import time

from PySide6.QtCore import QEventLoop, QTimer, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from benchmarks import inputs
from benchmarks.timing import seconds
from imgsvd.gui import MainWindow


class Driver:
    def __init__(self):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        os.environ["XDG_CONFIG_HOME"] = str(inputs.SCRATCH)
        qInstallMessageHandler(lambda *_: None)  # The offscreen plugin lists what it cannot do.
        self.application = QApplication([])
        self.window = MainWindow()
        self.window.resize(1400, 900)
        self.window.show()
        self.document, self.canvas = self.window.document, self.window.workspace.canvas
        self._last_beat = self.longest_stall = 0
        self._heart = QTimer(interval=5, timeout=self._beat)

    def _beat(self):
        now = time.perf_counter()
        self._last_beat, self.longest_stall = now, max(self.longest_stall, now - self._last_beat)

    def stall_during(self, work):
        self._last_beat, self.longest_stall = time.perf_counter(), 0
        self._heart.start()
        work()
        self._heart.stop()
        return self.longest_stall

    def painted(self, action, signal=None):
        """Act, wait for the signal, and let the window paint."""
        signal, loop, heard = signal or self.window.frame_shown, QEventLoop(), []

        def hear(*_):
            heard.append(True)
            loop.quit()

        signal.connect(hear)
        action()
        if not heard:
            loop.exec()
        signal.disconnect(hear)
        self.application.processEvents()

    def until(self, condition):
        loop = QEventLoop()
        poll = QTimer(interval=2, timeout=lambda: condition() and loop.quit())
        poll.start()
        loop.exec()
        poll.stop()

    def settle(self):
        lanes = (*self.document.lanes, self.canvas.frames, self.window.workspace.diagrams.lane)
        self.until(lambda: not any(lane.is_busy for lane in lanes))

    def open(self, name):
        """Seconds to the first compressed picture, and to the exact one."""
        path, start = inputs.path(name), time.perf_counter()
        self.painted(lambda: self.window.open(path), self.window.frame_shown)
        first = time.perf_counter() - start
        self.settle()
        return first, time.perf_counter() - start

    def exported(self, dialog):
        """Wait for an export dialog's file."""
        self.until(lambda: dialog.result_file or dialog.problem.isVisible())
        assert dialog.result_file, dialog.problem.text()

    def median_frame(self, action, values):
        self.settle()
        return statistics.median(
            seconds(lambda v=v: self.painted(lambda: action(v))) for v in values
        )

    def drag(self):
        """The median from moving the slider to the painted frame, there and back."""
        slider = self.window.workspace.rank_bar.slider
        ranks = list(range(2, min(120, slider.maximum())))
        slider.setValue(1)
        return self.median_frame(slider.setValue, [*ranks, *ranks[-2::-1]])
