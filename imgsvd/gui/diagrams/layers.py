"""The Layers view: the last layer kept beside the sum, and the leading layers over theirs."""

from dataclasses import replace

from PySide6.QtCore import QRectF

from imgsvd.gui.diagrams.cells import mark_kept
from imgsvd.gui.diagrams.component import (
    aspect_of,
    draw_last_layer,
    draw_layer,
    fitted,
    layer_title,
    vector_room,
)
from imgsvd.gui.diagrams.page import color_key, page, remark
from imgsvd.gui.diagrams.sheet import CENTRE, SMALL, Sheet
from imgsvd.gui.diagrams.subject import Subject
from imgsvd.gui.numbers import counted, number_text, subscript
from imgsvd.view.components import rank_keeping

_MOST_TILES = 12
_GALLERY_SHARE = 0.45


def _formula(subject: Subject) -> str:
    numbers = sorted({1, 2, subject.kept} & set(range(1, subject.kept + 1)))
    terms = [subject.style.term.format(subscript(number)) for number in numbers]
    terms[2:2] = ["…"] * (subject.kept > 3)
    total = subject.style.total.format(frame=subject.frame, subscript=subscript(subject.kept))
    return f"{total} = {' + '.join(['mean'] * subject.is_centred + terms) or '0'}"


def draw_layers(subject: Subject, sheet: Sheet) -> None:
    title = subject.of_channel(_formula(subject))
    body, foot = page(sheet, title, subject.summary, subject.status)
    # Once the rank is past the gallery, moving it changes nothing there.
    key = replace(subject, rank=0, status=""), min(subject.kept, _MOST_TILES + 1)
    top = sheet.part("gallery", key, lambda part: _draw_gallery(subject, part, body))
    _draw_pair(subject, sheet, body.adjusted(0, 0, 0, top - body.bottom() - sheet.line))
    remark(
        sheet,
        color_key(sheet, foot),
        "" if subject.is_on_paper else "Click a layer to stop there.",
        "Each has its own colour scale.",
    )


def _draw_pair(subject: Subject, sheet: Sheet, room: QRectF) -> None:
    line, edge = sheet.line, vector_room(subject, sheet)
    gap, above = 2 * line, 1.3 * line + edge
    width = (room.width() - edge - gap) / 2
    area = fitted(subject, sheet, QRectF(0, room.y() + above, width, room.height() - above))
    # A narrow picture still leaves room for its title.
    step = min(max(area.width(), 12 * line), width) + gap
    area.moveLeft(room.center().x() - (step + area.width() - edge) / 2)
    layer, total = sheet.snapped(area), sheet.snapped(area.translated(step, 0))
    title = QRectF(layer.x() - edge, layer.y() - above, step + edge - line / 2, line)
    sheet.text(title, layer_title(subject), bold=True)
    draw_last_layer(subject, sheet, layer)
    layers = counted(subject.kept, subject.style.layer.lower())
    words = subject.style.total_title.format(frame=subject.frame, layers=layers)
    sheet.text(QRectF(total.x(), title.y(), room.right() - total.x(), line), words, bold=True)
    subject.draw_picture(sheet, total, subject.rank)


def _draw_gallery(subject: Subject, sheet: Sheet, room: QRectF) -> float:
    """At the bottom of the room. Returns its top."""
    shown, line, aspect = subject.shown, sheet.line, aspect_of(subject)
    gap, caption, more = 0.9 * line, 1.3 * line, 2 * line
    across, tallest = (
        room.width() - more + gap,
        max(_GALLERY_SHARE * room.height() / 2 - caption, 8),
    )
    width = min(tallest * aspect, across / 4 - gap)
    slots = min(max(round(across / (max(width, 5.4 * line) + gap)), 2), _MOST_TILES)
    step, first = across / slots, int(subject.is_centred)
    width = max(min(width, step - gap), 2)
    height = width / aspect

    def leading_ranks() -> list[int]:
        ranks = (rank_keeping(shown, subject.channel, n + 1) for n in range(slots - first))
        return [rank for rank in ranks if rank and rank <= subject.ready_rank]

    ranks = sheet.remember(
        "ranks", (shown, subject.channel, slots, subject.ready_rank), leading_ranks
    )
    top = room.bottom() - 2 * (height + caption) - 4
    left = room.center().x() - ((first + len(ranks)) * step - gap + more) / 2

    def tile(slot: int, title: str, color: str) -> QRectF:
        box = QRectF(left + slot * step - gap / 2, top, step, caption)
        sheet.text(box, title, color, SMALL, CENTRE)
        if slot:
            sheet.text(
                QRectF(box.x() - gap / 2, box.bottom(), gap, height), "+", "muted", 1, CENTRE
            )
        return sheet.snapped(QRectF(box.center().x() - width / 2, box.bottom(), width, height))

    if first:
        subject.draw_mean(sheet, tile(0, "mean", "text"))
    for index, rank in enumerate(ranks):
        color = "text" if index < subject.kept else "muted"
        layer = tile(first + index, _size_of(subject, index), color)
        total = sheet.snapped(layer.translated(0, height + 4))
        draw_layer(subject, sheet, layer, index, "tiles")
        subject.draw_picture(sheet, total, rank, is_tile=True)
        below = QRectF(total.center().x() - step / 2, total.bottom(), step, caption)
        sheet.text(below, f"sum of {index + 1}", color, SMALL, CENTRE)
        if index + 1 >= subject.kept:
            mark_kept(sheet, layer | total, across=index < subject.kept)
        sheet.ranks.append((layer | below, rank))
    if len(ranks) < min(shown.channels[subject.channel].shape):
        x = left + (first + len(ranks)) * step - gap
        sheet.text(QRectF(x, top + caption, more, height), "+ …", "muted", 1, CENTRE)
    return top


def _size_of(subject: Subject, index: int) -> str:
    """How much of a layer is added: its σ, or a map's weight in this frame."""
    symbol, value = "σ", subject.shown.singular_values[subject.channel, index]
    if subject.style.has_a_frame_a_row:
        symbol, value = "w", subject.shown.scores(subject.channel, index)[subject.frame]
    return f"{symbol}{subscript(index + 1)} = {number_text(value, 3)}"
