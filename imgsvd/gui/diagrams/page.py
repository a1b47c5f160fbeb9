"""What surrounds a diagram: its heading, and a foot with the colour key."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from imgsvd.gui.diagrams.sheet import LEFT, RIGHT, SMALL, Sheet
from imgsvd.gui.images import SIGNED_SCALE, colored


def page(sheet: Sheet, title: str, summary: str, status: str) -> tuple[QRectF, QRectF]:
    """Write the heading, and return the room for the body and for the foot."""
    line = sheet.line
    margin = min(1.3 * line, sheet.size.height() / 45)
    whole = QRectF(QPointF(), sheet.size).adjusted(line, margin, -line, -margin)
    first = QRectF(whole.left(), whole.top(), whole.width(), 1.5 * line)
    sheet.text(first, title, size=1.25, bold=True)
    sheet.text(
        first.translated(0, 1.3 * line), "  ·  ".join(filter(None, [status, summary])), "muted"
    )
    foot = QRectF(whole.left(), whole.bottom() - line, whole.width(), line)
    return whole.adjusted(0, 2.7 * line + margin / 2, 0, -line - margin / 2), foot


def color_key(sheet: Sheet, foot: QRectF, low: str = "negative", high: str = "positive") -> QRectF:
    """At the left of the foot. Returns the rest of it."""
    ramp = sheet.remember("key", 0, lambda: colored(np.linspace(0, 1, 256)[None], SIGNED_SCALE))
    sheet.text(foot, low, "muted", SMALL)
    left = foot.left() + sheet.width_of(low, SMALL) + 6
    bar = sheet.snapped(QRectF(left, foot.center().y() - 4, 4.5 * sheet.line, 8))
    sheet.image(bar, ramp)
    sheet.outline(bar)
    rest = foot.adjusted(bar.right() + 6 - foot.left(), 0, 0, 0)
    sheet.text(rest, high, "muted", SMALL)
    return rest.adjusted(sheet.width_of(high, SMALL) + sheet.line, 0, 0, 0)


def dot_key(sheet: Sheet, foot: QRectF, entries: Sequence[tuple[str, str, bool]]) -> QRectF:
    """Each entry is a name, a colour and whether its dot is hollow. Returns the room left."""
    for name, color, hollow in entries:
        sheet.dots([QPointF(foot.left() + 4, foot.center().y())], color, 3.5, hollow)
        sheet.text(foot.adjusted(13, 0, 0, 0), name, "muted", SMALL, LEFT)
        foot = foot.adjusted(13 + sheet.width_of(name, SMALL) + sheet.line, 0, 0, 0)
    return foot


def remark(sheet: Sheet, foot: QRectF, *sentences: str) -> None:
    """As many of the sentences as fit."""
    texts = [" ".join(filter(None, sentences[:count])) for count in range(len(sentences), 0, -1)]
    fitting = (text for text in texts if sheet.width_of(text, SMALL) <= foot.width())
    sheet.text(foot, next(fitting, texts[-1]), "muted", SMALL, RIGHT)
