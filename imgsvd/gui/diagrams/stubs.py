"""A large factor as its kept part, enlarged, and a broken-off stub for the part that is dropped.

To scale, what a photograph keeps would be a sliver a few pixels wide.
"""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPolygonF

from imgsvd.base.arrays import Array
from imgsvd.gui.diagrams.sheet import CENTRE, RIGHT, SMALL, Sheet
from imgsvd.gui.numbers import number_text, subscript

# In lines of text.
_STUB, _TOOTH = 1.5, 0.25
_TINY = 0.78
_MOST_STEPS = 16
"""More cells along the diagonal would be too small to see."""


def kept_part(
    sheet: Sheet, area: QRectF, *, cuts_rows: bool = False, cuts_columns: bool = False
) -> QRectF:
    """What the stubs leave of the area. It is the same at any rank, so that nothing moves."""
    right = min(_STUB * sheet.line, 0.4 * area.width()) if cuts_columns else 0
    bottom = min(_STUB * sheet.line, 0.4 * area.height()) if cuts_rows else 0
    return sheet.snapped(area.adjusted(0, 0, -right, -bottom))


def frame_kept(sheet: Sheet, kept: QRectF) -> None:
    sheet.outline(kept, "kept", 1.5)


def draw_stub(sheet: Sheet, area: QRectF, kept: QRectF, dropped: int | None = None) -> None:
    """The rest of the area, torn off where it would go on, with the number that is `dropped`."""
    tooth = _TOOTH * sheet.line
    cuts_columns = kept.right() < area.right() - 1
    cuts_rows = kept.bottom() < area.bottom() - 1
    right = _edge(area.topRight(), area.bottomRight(), QPointF(-tooth * cuts_columns, 0), tooth)
    bottom = _edge(area.bottomRight(), area.bottomLeft(), QPointF(0, -tooth * cuts_rows), tooth)
    sheet.shape(QPolygonF([area.topLeft(), *right, *bottom]), "border", 150)
    if dropped is None:
        return
    length = area.height() if cuts_columns else area.width()
    texts = f"{dropped:,} dropped", f"{dropped:,} more", f"+{dropped:,}", ""
    text = next(each for each in texts if sheet.width_of(each, SMALL) <= length)
    if cuts_columns:
        centre = QPointF((kept.right() + area.right() - tooth) / 2 + 1, area.center().y())
        sheet.upright_text(centre, text, "text", SMALL)
    else:
        room = QRectF(kept.bottomLeft(), area.bottomRight()).adjusted(0, 1, 0, -tooth)
        sheet.text(room, text, "text", SMALL, CENTRE)


def _edge(start: QPointF, stop: QPointF, bite: QPointF, tooth: float) -> list[QPointF]:
    """A zigzag, of which every other point is moved by `bite`."""
    count = 2 * max(1, round(QLineF(start, stop).length() / (3 * tooth)))
    step = (stop - start) / count
    return [start + step * index + bite * (index % 2) for index in range(count + 1)]


def log_shares(values: Array, count: int) -> Array:
    """The logarithms of `count` evenly spread values, from 0 to 1 over four decades."""
    chosen = np.linspace(0, len(values) - 1, count).round().astype(int)
    shares = np.maximum(values[chosen] / (values[0] or 1), 1e-4)
    return np.asarray(1 + np.log10(shares) / 4)


def draw_diagonal(sheet: Sheet, area: QRectF, values: Array) -> None:
    """The kept singular values as cells that fade with them, between two triangles of zeros."""
    count = min(len(values), _MOST_STEPS)
    side = area.width() / count
    sheet.fill(area, "blank")
    for index, share in enumerate(log_shares(values, count)):
        cell = QRectF(area.x() + index * side, area.y() + index * side, side, side)
        sheet.fill(sheet.snapped(cell), "positive", round(40 + 215 * share))
    if count > 2:
        quarter = QRectF(area.topLeft(), area.size() / 2)
        for zeros in (
            quarter.translated(quarter.width(), 0),
            quarter.translated(0, quarter.height()),
        ):
            sheet.text(zeros, "0", "pale_ink", 1.2, CENTRE)


def name_ends(sheet: Sheet, area: QRectF, kept: QRectF, values: Array) -> None:
    """The first kept value beside its cell, and the last one under its own, where they fit."""
    first, last = (f"σ{subscript(n)} = {number_text(values[n - 1])}" for n in (1, len(values)))
    top = QRectF(kept.x(), kept.y(), kept.width() - 2, sheet.line)
    if len(values) > 3 and sheet.width_of(first, _TINY) <= 0.72 * kept.width():
        sheet.text(top, first, "ink", _TINY, RIGHT)
    below = QRectF(kept.bottomLeft(), area.bottomRight()).adjusted(0, 1, 0, -_TOOTH * sheet.line)
    if sheet.width_of(last, SMALL) <= below.width():
        sheet.text(below, last, "text", SMALL, CENTRE)


def draw_bars(sheet: Sheet, area: QRectF, values: Array, count: int) -> None:
    """`count` bars from the left, as long as the logarithms of evenly spread values."""
    xs = area.x() + area.width() * np.repeat(log_shares(values, count), 2)
    ys = np.repeat(np.linspace(area.top(), area.bottom(), count + 1), 2)[1:-1]
    sheet.fill(area, "blank")
    # One shape, since bars thinner than two pixels would show seams.
    sheet.shape(QPolygonF([area.topLeft(), *map(QPointF, xs, ys), area.bottomLeft()]), "positive")
