"""The picture on screen, in every view, with one zoom and position for all of them."""

import math
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QKeySequence,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShortcut,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from imgsvd.gui import theme
from imgsvd.gui.canvas.camera import Camera
from imgsvd.gui.canvas.drawing import Frame, Request, Scene
from imgsvd.gui.canvas.frame_queue import FrameQueue
from imgsvd.gui.canvas.painting import Painting
from imgsvd.gui.canvas.readout import Readout
from imgsvd.gui.state.state import View
from imgsvd.gui.widgets import configure, draw_focus_ring

_GAP = 8
_SMALLEST_CELL = 2
"""In lines of text, for a number to be written in it."""
_ARROWS = {"Left": QPoint(-1, 0), "Right": QPoint(1, 0), "Up": QPoint(0, -1), "Down": QPoint(0, 1)}


class Canvas(QWidget):
    frame_shown = Signal(int)
    zoom_changed = Signal(float)
    pointed = Signal(int, int)
    """The row and column of the pixel under the pointer."""

    def __init__(self) -> None:
        super().__init__()
        configure(self, objectName="canvas", accessibleName="Picture", mouseTracking=True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(280, 120)
        self.scene: Scene | None = None
        self.frame: Frame | None = None
        self.view = View.COMPRESSED
        self.camera = Camera(QSize(1, 1), QSize(1, 1))
        self.frames = FrameQueue(self)
        self.frames.ready.connect(self._show)
        self._split = 0.5
        self._mark: tuple[int, int, int, int] | None = None
        self._grabbed: QPointF | None = None
        self._is_moving_split = False
        self.readout = Readout(self)
        self._read: QPoint | None = None
        # Shortcuts, so that they work wherever the focus is.
        for name, step in _ARROWS.items():
            keys = {"Shift": self._pan, "Ctrl": self._move_reading, "Alt": self._move_divider}
            for modifier, move in keys.items():
                QShortcut(QKeySequence(f"{modifier}+{name}"), self, partial(move, step))

    def clear(self) -> None:
        """Make ready for another picture, which will fit the pane."""
        self.frames.reset()
        self.scene = self.frame = self._mark = None
        self._read_pixel(None)
        self.camera = Camera(self.camera.picture, self.camera.pane)
        self.update()

    def set_scene(self, scene: Scene, view: View | None = None) -> None:
        self.scene, self.view = scene, view or self.view
        self._look(replace(self.camera, picture=QSize(scene.original.width, scene.original.height)))

    def set_view(self, view: View) -> None:
        self.view = view
        self._look(self.camera)

    def set_mark(self, area: tuple[int, int, int, int] | None) -> None:
        self._mark = area
        self.update()

    def zoom_actions(self) -> list[QAction]:
        """In, out, fit and 100 %."""
        wishes = (
            ("Zoom &in", ["Ctrl++", "Ctrl+="], partial(self.zoom_by, 1.5)),
            ("Zoom &out", ["Ctrl+-"], partial(self.zoom_by, 1 / 1.5)),
            ("&Fit", ["Ctrl+0"], self.fit),
            ("&100 %", ["Ctrl+9"], partial(self.zoom_to, 1)),
        )
        actions = []
        for text, keys, run in wishes:
            actions.append(configure(QAction(text, self), shortcuts=list(map(QKeySequence, keys))))
            actions[-1].triggered.connect(lambda _, run=run: run())
        return actions

    def fit(self) -> None:
        self._look(Camera(self.camera.picture, self.camera.pane))

    def zoom_to(self, scale: float, about: QPointF | None = None) -> None:
        self._look(self.camera.zoomed(scale, self.camera.middle if about is None else about))

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """Steps stop at 100 % on their way past it."""
        old, new = self.camera.scale, self.camera.scale * factor
        self.zoom_to(1 if (old - 1) * (new - 1) < 0 else new, about)

    def _panes(self) -> list[QRectF]:
        """In device pixels, as the camera is."""
        width, height = (self.size() * self.devicePixelRatioF()).toTuple()
        if self.view is not View.SIDE_BY_SIDE:
            return [QRectF(0, 0, width, height)]
        picture = self.camera.picture
        if picture.width() * height > 1.6 * picture.height() * width:
            half = (height - _GAP) // 2
            return [QRectF(0, 0, width, half), QRectF(0, height - half, width, half)]
        half = (width - _GAP) // 2
        return [QRectF(0, 0, half, height), QRectF(width - half, 0, half, height)]

    def _look(self, camera: Camera) -> None:
        before, self.camera = self.camera, camera
        self.camera = replace(camera, pane=self._panes()[0].size().toSize())
        if self.camera != before:
            self.update()
            self.zoom_changed.emit(self.camera.scale)
        if scene := self.scene:
            side = scene.decomposition.layout.patch_side if scene.decomposition else 1
            cell = self.camera.scale / self.devicePixelRatioF() / self.fontMetrics().height()
            viewport = self.camera.viewport(side)
            self.frames.ask(Request(scene, viewport, self.view, cell >= _SMALLEST_CELL))

    def _show(self, frame: Frame) -> None:
        self.frame = frame
        self.update()
        self._read_pixel(self._read)
        if frame.after is not None:
            self.frame_shown.emit(frame.request.scene.rank)

    def _read_pixel(self, place: QPoint | None) -> None:
        scene = self.frame and self.frame.request.scene
        whole = QRect(0, 0, scene.original.width, scene.original.height) if scene else QRect()
        self._read = place if place is not None and whole.contains(place) else None
        if scene and self._read is not None:
            self.readout.show_pixel(scene, self._read.y(), self._read.x())
        else:
            self.readout.hide()

    def _pixel_under(self, point: QPointF) -> QPoint:
        place = self.camera.to_picture(point)
        return QPoint(math.floor(place.x()), math.floor(place.y()))

    def _pan(self, step: QPoint) -> None:
        self._look(self.camera.panned(QPointF(-step) * self.camera.pane.height() / 6))

    def _move_divider(self, step: QPoint) -> None:
        self._set_split(self._split + 0.04 * step.x())

    def _set_split(self, share: float) -> None:
        self._split = min(max(share, 0.02), 0.98)
        self.update()

    def _move_reading(self, step: QPoint) -> None:
        """A step is one pixel once pixels can be told apart."""
        stride = max(1, round(8 * self.devicePixelRatioF() / self.camera.scale))
        start = self._pixel_under(self.camera.middle) if self._read is None else self._read
        x, y = (start + step * stride).toTuple()
        width, height = self.camera.picture.toTuple()
        x, y = min(max(x, 0), width - 1), min(max(y, 0), height - 1)
        self._read_pixel(QPoint(x, y))
        self.set_mark((x, y, 1, 1))
        self.pointed.emit(y, x)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.color("canvas"))
            if self.frame is not None:
                place = QRectF(self.rect()), self.devicePixelRatioF(), self._panes()
                painting = Painting(*place, self.camera, self.view, self._split, self._mark)
                painting.paint(painter, self.frame)
            draw_focus_ring(painter, self)

    def _in_pane(self, position: QPointF) -> QPointF:
        point, last = position * self.devicePixelRatioF(), self._panes()[-1]
        return point - last.topLeft() if last.contains(point) else point

    def _is_on_divider(self, position: QPointF) -> bool:
        return self.view is View.SPLIT and abs(position.x() - self.width() * self._split) < 15

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._look(self.camera)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self._look(self.camera)
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.zoom_by(1 + event.value(), self._in_pane(event.position()))
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.25 ** (event.angleDelta().y() / 120), self._in_pane(event.position()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.camera.zoom is None:
            self.zoom_to(1, self._in_pane(event.position()))
        else:
            self.fit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grabbed = event.position()
        self._is_moving_split = self._is_on_divider(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._grabbed = None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position, shapes = event.position(), Qt.CursorShape
        if self._grabbed is None:
            place = self._pixel_under(self._in_pane(position))
            self._read_pixel(place)
            self.pointed.emit(place.y(), place.x())
            if self._mark:
                self.set_mark(None)
            hand = shapes.ArrowCursor if self.camera.zoom is None else shapes.OpenHandCursor
            self.setCursor(shapes.SplitHCursor if self._is_on_divider(position) else hand)
        elif self._is_moving_split:
            self._set_split(position.x() / self.width())
        elif self.camera.zoom is not None:
            self._look(self.camera.panned((position - self._grabbed) * self.devicePixelRatioF()))
            self._grabbed = position

    def leaveEvent(self, event: QEvent) -> None:
        self._read_pixel(None)
