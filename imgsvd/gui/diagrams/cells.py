"""A matrix as coloured cells, with its numbers where they fit."""

from collections.abc import Callable, Hashable

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage

from imgsvd.base.arrays import Array
from imgsvd.data.picture import Levels
from imgsvd.gui.diagrams.sheet import CENTRE, Sheet
from imgsvd.gui.images import SIGNED_SCALE, through_map, to_image
from imgsvd.gui.numbers import number_texts
from imgsvd.view.matrices import spread
from imgsvd.view.packing import stretch

Tones = tuple[Levels, str | None]
"""Black and white, and a colour map."""

_SMALLEST_TEXT = 0.7
_PALE = 0.55
"""How much of the colour scale is used under numbers."""


def reach_of(values: Array) -> float:
    """The value that gets the fullest colour. A few peaks would leave a large matrix blank."""
    if values.size > 4096:
        sample = np.abs(values.ravel()[:: values.size // 2048 | 1])
        if reach := float(np.partition(sample, -len(sample) // 100)[-len(sample) // 100]):
            return reach
    return float(np.abs(values).max(initial=0)) or 1.0


def signed_image(values: Array, reach: float, size: tuple[int, int]) -> QImage:
    for axis in (0, 1):  # Shrinking first leaves less to colour.
        if values.shape[axis] > size[axis]:
            values = values.take(spread(values.shape[axis], size[axis]), axis)
    indices = (values * (127.5 / reach)).clip(-128, 127) + 128
    return _enlarged(SIGNED_SCALE.take(indices.astype(np.uint8)), size)


def _enlarged(packed: Array, size: tuple[int, int]) -> QImage:
    """Here, since a viewer of SVG or PDF would blur the cells."""
    for axis in (1, 0):
        if packed.shape[axis] != size[axis]:
            packed = packed.take(spread(packed.shape[axis], size[axis]), axis)
    return to_image(packed)


def draw_cells(
    sheet: Sheet,
    area: QRectF,
    shape: tuple[int, int],
    values: Callable[[], Array],
    name: Hashable,
    key: object,
    digits: int = 3,
    tones: Tones | None = None,
    kept: tuple[float, float] | None = None,
) -> None:
    """`values` gives the matrix of this `shape`, or a sample. It is called when `key` changes.

    With no `digits` there are no numbers. With `tones` the values are pixels.
    `kept` is the share of the rows and of the columns to frame.
    """
    width, height = area.width() / shape[1], area.height() / shape[0]

    def make() -> tuple[QImage, list[str], float]:
        matrix = values()
        if tones:
            pixels = through_map(stretch(matrix[None], tones[0]), tones[1])
            return _enlarged(pixels, sheet.pixels(area)), [], 0
        texts, size = _fitting_texts(sheet, matrix, width, height, digits)
        matrix = np.nan_to_num(matrix) if np.isnan(matrix.sum()) else matrix
        reach = reach_of(matrix) / (_PALE if texts else 1)
        return signed_image(matrix, reach, sheet.pixels(area)), texts, size

    image, texts, size = sheet.remember(name, (key, area.size(), sheet.line, tones), make)
    sheet.image(area, image)
    _draw_grid(sheet, area, shape)
    sheet.outline(area)
    if kept:
        # Numbers stay legible only on a light ground.
        mark_kept(sheet, area, *kept, "blank" if texts else "base")
    down, across = np.rint(np.multiply(kept or 1, shape))
    for index, text in enumerate(texts):
        row, column = divmod(index, shape[1])
        box = QRectF(area.x() + column * width, area.y() + row * height, width, height)
        sheet.text(box, text, "ink" if row < down and column < across else "pale_ink", size, CENTRE)


def _fitting_texts(
    sheet: Sheet, matrix: Array, width: float, height: float, digits: int
) -> tuple[list[str], float]:
    """The numbers and their size. A digit is given up before they are."""
    if digits and min(width, height) >= _SMALLEST_TEXT * sheet.line:
        for count, least in ((digits, 0.85), (digits - 1, 0.85), (digits, 0), (digits - 1, 0)):
            if count < digits and np.abs(matrix).max() >= 1:
                continue
            texts = number_texts(matrix, count)
            widest = sheet.width_of(max(texts, key=len))
            size = min(1.1, (width - 6) / widest, height / sheet.line)
            if size >= max(least, _SMALLEST_TEXT):
                return texts, size
    return [], 0


def _draw_grid(sheet: Sheet, area: QRectF, shape: tuple[int, int]) -> None:
    width, height = area.width() / shape[1], area.height() / shape[0]
    if min(width, height) >= 9:
        for x in area.x() + width * np.arange(1, shape[1]):
            sheet.fill(sheet.snapped(QRectF(x, area.y(), 1, area.height())), "ink", 28)
        for y in area.y() + height * np.arange(1, shape[0]):
            sheet.fill(sheet.snapped(QRectF(area.x(), y, area.width(), 1)), "ink", 28)


def mark_kept(
    sheet: Sheet, area: QRectF, down: float = 1, across: float = 1, ground: str = "base"
) -> None:
    """Frame this share of the rows and columns, and dim the rest."""
    corner = area.topLeft() + QPointF(area.width() * across, area.height() * down)
    kept = sheet.snapped(QRectF(area.topLeft(), corner))
    for rest in (
        QRectF(kept.topRight(), area.bottomRight()),
        QRectF(kept.bottomLeft(), QPointF(kept.right(), area.bottom())),
    ):
        sheet.fill(rest, ground, 170)
    if down and across:
        sheet.outline(
            kept,
            "ink" if ground == "blank" else "kept",
            1.5 if min(kept.width(), kept.height()) > 12 else 1,
        )
