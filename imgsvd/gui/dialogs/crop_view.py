"""The whole picture, with a frame to drag over the part that a crop keeps."""

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from imgsvd.data.picture import Levels, Picture
from imgsvd.data.resizing import Box, by_nearest, crop_area
from imgsvd.data.viewport import Viewport
from imgsvd.gui import theme
from imgsvd.gui.images import to_image
from imgsvd.gui.widgets import configure, draw_focus_ring
from imgsvd.view.display import Display

_LONGEST_SIDE = 1400
_MARGIN = 8
_KEY_STEPS = {
    Qt.Key.Key_Left: -0.05,
    Qt.Key.Key_Up: -0.05,
    Qt.Key.Key_Right: 0.05,
    Qt.Key.Key_Down: 0.05,
}


class CropView(QWidget):
    moved = Signal()

    def __init__(self, picture: Picture, levels: Levels) -> None:
        super().__init__()
        configure(self, objectName="crop_view", accessibleName="Crop", visible=False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.position = 0.5
        self._picture, self._levels = picture, levels
        self._size = self._box = picture.width, picture.height
        self._image: QImage | None = None
        self._grip = QPointF()

    def set_box(self, box: Box | None) -> None:
        """Hidden while there is no box to fill."""
        if box is not None:
            self._box = box
            if self._image is None:
                self._image = _thumbnail(self._picture, self._levels)
            shapes = Qt.CursorShape
            self.setCursor(shapes.OpenHandCursor if self._can_move else shapes.ArrowCursor)
        self.setVisible(box is not None)
        self.update()

    @property
    def _can_move(self) -> bool:
        return crop_area(self._size, self._box, 0) != crop_area(self._size, self._box, 1)

    def _whole(self) -> QRectF:
        # The caption's room is left at both ends, so the picture is level with the one beside it.
        edge = self._caption_height()
        room = QRectF(self.rect()).adjusted(_MARGIN, edge, -_MARGIN, -edge)
        size = QSizeF(*self._size).scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
        whole = QRectF(QPointF(), size)
        whole.moveCenter(room.center())
        return whole

    def _caption_height(self) -> int:
        return self.fontMetrics().height() + 2 * _MARGIN

    def _kept(self, position: float) -> QRectF:
        whole = self._whole()
        scale = whole.width() / self._size[0]
        rows, columns = crop_area(self._size, self._box, position)
        start = whole.topLeft() + QPointF(columns.start, rows.start) * scale
        stop = whole.topLeft() + QPointF(columns.stop, rows.stop) * scale
        return QRectF(start, stop)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._image is None:
            return
        whole, kept = self._whole(), self._kept(self.position)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.color("canvas"))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(whole, self._image)
            painter.fillRect(whole, theme.color("canvas", 170))
            painter.setClipRect(kept)
            painter.drawImage(whole, self._image)
            painter.setClipping(False)
            painter.setPen(QPen(theme.color("accent"), 3, j=Qt.PenJoinStyle.MiterJoin))
            painter.drawRect(kept)
            painter.setPen(theme.color("text"))
            caption = "Drag the frame" if self._can_move else "Nothing is cut off"
            line = QRectF(0, 0, self.width(), self._caption_height())
            painter.drawText(line, Qt.AlignmentFlag.AlignCenter, caption)
            draw_focus_ring(painter, self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A press beside the frame brings the frame there."""
        kept = self._kept(self.position)
        held = event.position() if kept.contains(event.position()) else kept.center()
        self._grip = held - kept.topLeft()
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        first = self._kept(0).topLeft()
        travel = self._kept(1).topLeft() - first
        if not travel.isNull():
            offset = event.position() - self._grip - first
            self._move_to(QPointF.dotProduct(offset, travel) / QPointF.dotProduct(travel, travel))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := _KEY_STEPS.get(Qt.Key(event.key())):
            self._move_to(self.position + step)
        else:
            super().keyPressEvent(event)

    def _move_to(self, position: float) -> None:
        position = min(max(position, 0.0), 1.0)
        if position != self.position:
            self.position = position
            self.update()
            self.moved.emit()


def _thumbnail(picture: Picture, levels: Levels) -> QImage:
    scale = min(1, _LONGEST_SIDE / max(picture.width, picture.height))
    width, height = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    small = picture.on_its_scale(by_nearest(picture, (width, height)))
    whole = Viewport.of(slice(0, height), slice(0, width), 1)
    return to_image(Display(small, whole).original(levels))
