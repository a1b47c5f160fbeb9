"""Putting a frame on the canvas, with its captions and keys."""

from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from imgsvd.gui.canvas import overlays
from imgsvd.gui.canvas.camera import Camera
from imgsvd.gui.canvas.drawing import Frame
from imgsvd.gui.state.state import View


@dataclass(frozen=True)
class Painting:
    """`area` is in logical pixels, and `panes` in device pixels, `ratio` to a logical one."""

    area: QRectF
    ratio: float
    panes: list[QRectF]
    camera: Camera
    view: View
    split: float
    mark: tuple[int, int, int, int] | None

    def paint(self, painter: QPainter, frame: Frame) -> None:
        scene, ratio = frame.request.scene, self.ratio
        panes = self.panes
        left, right = panes[0], panes[-1]
        # Each holds an image, the pane that places it, the part that shows it and its caption.
        if frame.before is None or not (frame.after or scene.placeholder):
            caption = scene.caption if frame.after or not scene.has_result else "Original"
            halves = [(frame.after or frame.before, right, right, caption)]
        else:
            parts = [left, right]
            if self.view is View.SPLIT:
                x = round(left.width() * self.split)
                parts = [left.adjusted(0, 0, x - left.width(), 0), left.adjusted(x, 0, 0, 0)]
            halves = [
                (frame.before, left, parts[0], scene.rival_caption or "Original"),
                (frame.after, right, parts[1], scene.caption),
            ]
        for image, pane, part, _ in halves:
            if image is None:
                overlays.draw_placeholder(painter, _scaled(part, 1 / ratio), scene.placeholder)
            else:
                self._paint_image(painter, image, frame, pane, part)

        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        is_split = self.view is View.SPLIT and len(halves) == 2
        for index, (_, pane, part, caption) in enumerate(halves):
            overlays.draw_caption(
                painter, _scaled(part, 1 / ratio), caption, is_split and index == 1
            )
            if self.mark:
                area = self.camera.to_pane(*self.mark).translated(pane.topLeft())
                overlays.draw_mark(painter, _scaled(area & pane, 1 / ratio))
        if is_split:
            shown = _scaled(self._picture_area() & left, 1 / ratio)
            overlays.draw_divider(painter, self.area.width() * self.split, shown)
        if frame.error_limit is not None:
            overlays.draw_error_scale(
                painter, self.area, frame.error_limit, scene.signed_channel is not None
            )

    def _picture_area(self) -> QRectF:
        return self.camera.to_pane(0, 0, self.camera.picture.width(), self.camera.picture.height())

    def _paint_image(
        self, painter: QPainter, image: QImage, frame: Frame, pane: QRectF, part: QRectF
    ) -> None:
        rows, columns = frame.request.viewport.rows, frame.request.viewport.columns
        size = columns.stop - columns.start, rows.stop - rows.start
        target = self.camera.to_pane(columns.start, rows.start, *size).translated(pane.topLeft())
        painter.save()
        ratio = self.ratio
        painter.scale(1 / ratio, 1 / ratio)
        painter.setClipRect((self._picture_area().translated(pane.topLeft()) & part).toRect())
        if image.hasAlphaChannel():
            painter.fillRect(target, overlays.chequerboard())
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.camera.scale < 1)
        painter.drawImage(target, image)
        if frame.numbers is not None:
            values = frame.numbers[image is frame.after]
            area = self.camera.to_pane(columns.start, rows.start, *values.shape[::-1])
            painter.scale(ratio, ratio)
            cells = _scaled(area.translated(pane.topLeft()), 1 / ratio)
            overlays.draw_numbers(painter, cells, values, image)
        painter.restore()


def _scaled(area: QRectF, factor: float) -> QRectF:
    return QRectF(area.topLeft() * factor, area.size() * factor)
