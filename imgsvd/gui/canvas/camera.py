"""Zoom and position, in device pixels."""

import math
from dataclasses import dataclass, replace

from PySide6.QtCore import QPointF, QRectF, QSize

from imgsvd.data.viewport import Viewport

_CLOSEST = 160


@dataclass(frozen=True)
class Camera:
    """Looks at a picture through a pane. With no `zoom`, the picture fits."""

    picture: QSize
    pane: QSize
    zoom: float | None = None
    centre: QPointF | None = None

    @property
    def fitting_scale(self) -> float:
        across = max(1, self.pane.width()) / self.picture.width()
        scale = min(across, max(1, self.pane.height()) / self.picture.height())
        # A grid of cells needs a margin, or two side by side read as one.
        return min(scale * (0.9 if scale > 24 else 1), _CLOSEST)

    @property
    def scale(self) -> float:
        return self.zoom or self.fitting_scale

    @property
    def origin(self) -> QPointF:
        """The picture's corner in the pane: on a whole pixel, so that 100 % is exact."""
        centre = self.centre or QPointF(self.picture.width() / 2, self.picture.height() / 2)
        left = self._offset(self.pane.width(), self.picture.width(), centre.x())
        return QPointF(left, self._offset(self.pane.height(), self.picture.height(), centre.y()))

    def _offset(self, pane: int, length: int, centre: float) -> int:
        spare = pane - length * self.scale
        return round(
            spare / 2 if spare >= 0 else min(0, max(spare, pane / 2 - centre * self.scale))
        )

    def to_pane(self, left: float, top: float, width: float, height: float) -> QRectF:
        x, y = self.origin.x() + left * self.scale, self.origin.y() + top * self.scale
        size = (max(1, round(length * self.scale)) for length in (width, height))
        return QRectF(round(x), round(y), *size)

    def to_picture(self, point: QPointF) -> QPointF:
        return (point - self.origin) / self.scale

    @property
    def middle(self) -> QPointF:
        return QPointF(self.pane.width() / 2, self.pane.height() / 2)

    def zoomed(self, scale: float, about: QPointF) -> "Camera":
        """Change the scale, holding still what lies under a point of the pane."""
        scale = min(max(scale, min(self.fitting_scale, 1)), _CLOSEST)
        if math.isclose(scale, self.fitting_scale):
            return Camera(self.picture, self.pane)
        centre = self.to_picture(about) + (self.middle - about) / scale
        return replace(self, zoom=scale, centre=centre)

    def panned(self, by: QPointF) -> "Camera":
        return replace(self, centre=self.to_picture(self.middle - by))

    def viewport(self, patch_side: int) -> Viewport:
        first, last = self.to_picture(QPointF()), self.to_picture(self.middle * 2)
        rows = _covered(first.y(), last.y(), self.picture.height())
        columns = _covered(first.x(), last.x(), self.picture.width())
        return Viewport.of(rows, columns, self.scale, patch_side)


def _covered(first: float, last: float, length: int) -> slice:
    start = min(max(0, math.floor(first)), length - 1)
    return slice(start, min(length, max(start + 1, math.ceil(last))))
