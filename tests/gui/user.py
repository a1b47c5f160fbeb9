"""Drives the real window with real events."""

import threading
import warnings

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QWidget

from imgsvd.gui.images import to_array

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class User:
    def __init__(self, window, qtbot):
        # Zarr and Dask keep theirs from earlier tests.
        self._earlier_threads = set(threading.enumerate())
        self.window, self.qtbot = window, qtbot
        self.document, self.canvas = window.document, window.workspace.canvas
        self.diagrams = window.workspace.diagrams

    def __getitem__(self, name):
        return self.window.findChild(QWidget, name)

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)

    def wait_for_workers(self):
        self.wait(lambda: set(threading.enumerate()) <= self._earlier_threads)

    def settle(self):
        lanes = (*self.document.lanes, self.canvas.frames, self.diagrams.lane)
        self.wait(lambda: not any(lane.is_busy for lane in lanes))

    def open(self, path):
        self.window.open(path)
        self.settle()

    def press(self, keys):
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)
        QTest.keySequence(self.window.windowHandle(), QKeySequence(keys))

    def choose(self, text, settles=True):
        """A menu's entry, by its text."""
        actions = self.window.findChildren(QAction)
        [action] = [each for each in actions if each.text().replace("&", "") == text]
        assert action.isEnabled()
        action.trigger()
        if settles:
            self.settle()

    def diagram_lines(self):
        self.settle()
        assert self.diagrams.isVisible()
        return self.diagrams.accessibleDescription().split("\n")

    def type_into(self, widget, text):
        widget.selectAll()
        QTest.keyClicks(widget, text)
        QTest.keyClick(widget, Qt.Key.Key_Return)

    def click(self, button):
        QTest.mouseClick(button, LEFT, pos=QPoint(8, button.height() // 2))

    def drag(self, widget, *points):
        QTest.mouseMove(widget, points[0])
        QTest.mousePress(widget, LEFT, pos=points[0])
        for point in points[1:]:
            QTest.qWait(15)
            QTest.mouseMove(widget, point)
        QTest.mouseRelease(widget, LEFT, pos=points[-1])

    def wheel(self, point, notches):
        turn = QPoint(), QPoint(0, 120 * notches), Qt.MouseButton.NoButton, NO_KEYS
        event = QWheelEvent(point, point, *turn, Qt.ScrollPhase.NoScrollPhase, False)
        QApplication.sendEvent(self.canvas, event)

    def drop(self, *things, onto=None):
        offer = things[0]
        if not isinstance(offer, QMimeData):
            offer = QMimeData()
            offer.setUrls([t if isinstance(t, QUrl) else QUrl.fromLocalFile(t) for t in things])
        onto = onto or self.window
        point = onto.mapTo(self.window, onto.rect().center())
        details = Qt.DropAction.CopyAction, offer, LEFT, NO_KEYS
        # Older Qt has only this constructor, which newer Qt deprecates.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            entering = QDragEnterEvent(point, *details)
        for event in (entering, QDropEvent(QPointF(point), *details)):
            QApplication.sendEvent(self.window.windowHandle(), event)

    def dialog(self, kind):
        def shown():
            return [each for each in self.window.findChildren(kind) if each.isVisible()]

        self.wait(shown)
        return shown()[0]

    def choose_file(self, path):
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def save_as(self, path):
        self.choose_file(path)
        self.wait(lambda: not self.window.saver.is_saving)

    def screen(self):
        """What the canvas paints where the picture is, without its caption."""
        self.settle()
        camera, size = self.canvas.camera, self.canvas.camera.picture
        area = camera.to_pane(0, 0, size.width(), size.height()).toRect()
        return to_array(self.canvas.grab().toImage().copy(area))[..., :3].astype(int)
