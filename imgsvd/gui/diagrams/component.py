"""One component: a layer with its two vectors, a stack's map, or the basis patches."""

import math
from collections.abc import Hashable

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QImage

from imgsvd.base.arrays import Array
from imgsvd.gui.diagrams.cells import draw_cells, reach_of, signed_image
from imgsvd.gui.diagrams.page import color_key
from imgsvd.gui.diagrams.sheet import CENTRE, SMALL, Sheet
from imgsvd.gui.diagrams.subject import Subject
from imgsvd.gui.numbers import number_text
from imgsvd.view.components import Layers, basis_patches


def draw_component(subject: Subject, sheet: Sheet) -> None:
    """For the side panel."""
    whole, line = QRectF(QPointF(), sheet.size).adjusted(1, 0, -1, 0), sheet.line
    body = whole.adjusted(0, 2 * line, 0, -1.5 * line)
    if subject.shown.layout.patch_side > 1:
        title = f"{subject.kept} of {len(subject.shown.channels[0].values)} basis patches kept"
        _draw_basis(subject, sheet, body)
    else:
        title = layer_title(subject)
        edge = vector_room(subject, sheet)
        area = fitted(subject, sheet, body.adjusted(edge, edge, -edge, -edge / 2))
        draw_last_layer(subject, sheet, area)
    sheet.text(
        QRectF(whole.x(), 0, whole.width(), 1.6 * line),
        subject.of_channel(title) if subject.is_on_paper else title,
    )
    color_key(sheet, QRectF(whole.x(), whole.bottom() - line, whole.width(), line))


def layer_title(subject: Subject) -> str:
    if not subject.kept:
        return "No layer of this channel is kept yet"
    value = number_text(subject.shown.singular_values[subject.channel, subject.kept - 1])
    return f"{subject.style.layer} {subject.kept},  σ = {value}"


def aspect_of(subject: Subject) -> float:
    """Width over height. A matrix gets wide cells, and no picture is drawn as a hairline."""
    picture = subject.shown.picture
    if subject.is_matrix:
        return min(max(2 * picture.width / picture.height, 0.5), 3)
    return min(max(picture.width / picture.height, 0.2), 8)


def fitted(subject: Subject, sheet: Sheet, room: QRectF) -> QRectF:
    size = QSizeF(aspect_of(subject), 1).scaled(
        room.size().expandedTo(QSizeF(1, 1)), Qt.AspectRatioMode.KeepAspectRatio
    )
    area = QRectF(QPointF(), size)
    area.moveCenter(room.center())
    return sheet.snapped(area)


def vector_room(subject: Subject, sheet: Sheet) -> float:
    """What `draw_last_layer` needs to the left of its area and above it."""
    return 1.4 * sheet.line * subject.style.is_the_picture


def _layers(subject: Subject, sheet: Sheet, area: QRectF, slot: str) -> Layers:
    wish = subject.shown, subject.channel, subject.viewport(sheet, area)
    return sheet.remember(("layers", slot), wish, lambda: Layers(*wish))


def draw_layer(subject: Subject, sheet: Sheet, area: QRectF, index: int, slot: str) -> None:
    picture, layers = subject.shown.picture, _layers(subject, sheet, area, slot)

    def values() -> Array:
        return subject.cropped(layers.image(index), subject.viewport(sheet, area))

    name: Hashable = "layer", slot, index if slot == "tiles" else None
    draw_cells(
        sheet,
        area,
        (picture.height, picture.width),
        values,
        name,
        (layers, index),
        3 * (slot != "tiles"),
    )
    if subject.shown.layout.patch_side > 1:
        side = min(area.width(), area.height(), 12 * sheet.line) / 3
        inset = sheet.snapped(QRectF(area.x() + 4, area.y() + 4, side, side))
        sheet.image(inset, _patch_images(subject, sheet, inset, slot)[index])
        sheet.outline(inset, "ink")


def draw_last_layer(subject: Subject, sheet: Sheet, area: QRectF) -> None:
    """u runs down the left of its product with v, and v along the top."""
    if not subject.kept:
        sheet.outline(area)
        return
    draw_layer(subject, sheet, area, subject.kept - 1, "last")
    if edge := vector_room(subject, sheet):
        u, v = _layers(subject, sheet, area, "last").vectors(subject.kept - 1)
        left, top, thickness = area.x() - edge, area.y() - edge, edge - 5
        strips = (
            ("u", QRectF(left, area.y(), thickness, area.height()), u[:, None]),
            ("v′", QRectF(area.x(), top, area.width(), thickness), v[None]),
        )
        for name, strip, values in strips:
            strip = sheet.snapped(strip)
            sheet.image(strip, signed_image(values, reach_of(values), sheet.pixels(strip)))
            sheet.outline(strip)
            end = strip.bottomLeft() if name == "u" else strip.topRight()
            sheet.text(QRectF(end, QSizeF(thickness + 2, thickness)), name, "muted", SMALL, CENTRE)


def _patch_images(subject: Subject, sheet: Sheet, area: QRectF, slot: str) -> list[QImage]:
    def make() -> list[QImage]:
        patches = basis_patches(subject.shown, subject.channel)
        return [signed_image(each, reach_of(each), sheet.pixels(area)) for each in patches]

    return sheet.remember(("basis", slot), (subject.shown, subject.channel, area.size()), make)


def _draw_basis(subject: Subject, sheet: Sheet, room: QRectF) -> None:
    count = len(subject.shown.channels[subject.channel].values)

    def cell_for(columns: int) -> int:
        return int(min(room.width() / columns, room.height() / math.ceil(count / columns)))

    columns = max((8, 11, 13, 16), key=cell_for)
    cell = max(cell_for(columns), 8)
    left, side = round(room.center().x() - columns * cell / 2), cell - 5
    for index, image in enumerate(_patch_images(subject, sheet, QRectF(0, 0, side, side), "all")):
        down, across = divmod(index, columns)
        area = sheet.snapped(QRectF(left + across * cell + 2, room.y() + down * cell, side, side))
        sheet.image(area, image)
        if index < subject.kept:
            sheet.outline(area, "kept", 1.5)
        else:
            sheet.fill(area, "window", 150)
