"""The Layers view: the last layer kept beside the sum, and the leading layers over theirs."""

from dataclasses import replace

from PySide6.QtCore import QRectF

from imgsvd.core.view.components import rank_keeping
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

_MOST_TILES = 12
_GALLERY_SHARE = 0.45


def draw_layers(subject: Subject, sheet: Sheet) -> None:
    terms = [
        f"σ{n} u{n} v{n}′"
        for n in map(subscript, sorted({1, min(2, subject.kept) or 1, subject.kept or 1}))
    ]
    terms[2:2] = ["…"] * (subject.kept > 3)
    total = " + ".join(["mean"] * subject.is_centred + terms[: subject.kept]) or "0"
    title = subject.of_channel(f"A{subscript(subject.kept)} = {total}")
    body, foot = page(sheet, title, subject.summary, subject.status)
    # Once the rank is past the gallery, moving it changes nothing there.
    key = replace(subject, rank=0, status=""), min(subject.kept, _MOST_TILES + 1)
    top = sheet.part("gallery", key, lambda part: _draw_gallery(subject, part, body))
    _draw_pair(subject, sheet, body.adjusted(0, 0, 0, top - body.bottom() - 0.7 * sheet.line))
    remark(sheet, color_key(sheet, foot), "Colours are scaled for each layer.")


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
    words = f"Sum of {counted(subject.kept, 'layer')}"
    if subject.spans_frames:
        words = f"Frame {subject.frame} from {counted(subject.kept, 'map')}"
    elif subject.channel_name:
        words = "Sum, all channels"
    sheet.text(QRectF(total.x(), title.y(), room.right() - total.x(), line), words, bold=True)
    subject.draw_picture(sheet, total, subject.rank, "result")


def _draw_gallery(subject: Subject, sheet: Sheet, room: QRectF) -> float:
    """At the bottom of the room. Returns its top."""
    shown, line, aspect = subject.shown, sheet.line, aspect_of(subject)
    gap, caption = 0.9 * line, 1.3 * line
    tallest = max((_GALLERY_SHARE * room.height() - 2 * caption) / 2, 8)
    width = min(tallest * aspect, room.width() / 4 - gap)
    count = min(int((room.width() + gap) / (max(width, 4.6 * line) + gap) + 0.5), _MOST_TILES)
    step = (room.width() + gap) / max(count, 1)
    width = min(width, step - gap)
    height = width / aspect

    def leading_ranks() -> list[int]:
        ranks = (rank_keeping(shown, subject.channel, n) for n in range(1, count + 1))
        return [rank for rank in ranks if rank and rank <= subject.ready_rank]

    key = shown, subject.channel, count, subject.ready_rank
    ranks, top = sheet.remember("ranks", key, leading_ranks), room.bottom() - 2 * (height + caption)
    left = room.center().x() - (len(ranks) * step - gap) / 2
    for index, rank in enumerate(ranks):
        slot = QRectF(left + index * step, top, step - gap, 2 * (height + caption))
        layer = sheet.snapped(QRectF(slot.center().x() - width / 2, top + caption, width, height))
        total = sheet.snapped(layer.translated(0, height + caption))
        draw_layer(subject, sheet, layer, index, "tiles")
        subject.draw_picture(sheet, total, rank, ("tile", index))
        value = number_text(shown.singular_values[subject.channel, index], 3)
        captions = (layer, f"σ{subscript(index + 1)} {value}"), (total, f"rank {rank}")
        for area, text in captions:
            box = QRectF(slot.x() - gap / 2, area.y() - caption, step, caption)
            sheet.text(box, text, "text" if index < subject.kept else "muted", SMALL, CENTRE)
            if index + 1 >= subject.kept:
                mark_kept(sheet, area, across=index < subject.kept)
        if index:
            sheet.text(QRectF(slot.x() - gap, layer.y(), gap, height), "+", "muted", 1, CENTRE)
        sheet.ranks.append((slot, rank))
    return top
