"""A table as points on equal axes, with its principal axes, beside its first rows."""

import math
from functools import partial, reduce

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF

from imgsvd.base.arrays import Array
from imgsvd.gui.diagrams.blocks import Block, arrange, draw_blocks
from imgsvd.gui.diagrams.cells import draw_cells
from imgsvd.gui.diagrams.page import dot_key, page, remark
from imgsvd.gui.diagrams.sheet import CENTRE, RIGHT, SMALL, Sheet
from imgsvd.gui.diagrams.subject import Subject
from imgsvd.gui.numbers import counted, number_texts, round_number_from, subscript
from imgsvd.gui.theme import GROUP_COLORS
from imgsvd.view.matrices import Matrices
from imgsvd.view.points import Plane, plane_of
from imgsvd.view.values import stored_values, values_at_rank

_MOST_LISTED_COLUMNS = 6
_MOST_ARROWS, _SHORTEST_ARROW = 4, 0.1


def draw_points(subject: Subject, sheet: Sheet) -> None:
    matrices, labels = subject.matrices(sheet), subject.labels
    rows, columns = matrices.shape
    title = f"{rows:,} points in {columns} dimensions, from {counted(subject.kept, 'component')}"
    body, foot = page(sheet, title, subject.summary, subject.status)
    if columns <= _MOST_LISTED_COLUMNS:
        width = min(0.38 * body.width(), 19 * sheet.line)
        _draw_rows(subject, sheet, body.adjusted(body.width() - width, 0, 0, 0))
        body = body.adjusted(0, 0, -width - sheet.line, 0)
    _Plot(subject, sheet, body, matrices).draw()
    names = labels.group_names or ("original",)
    colors = GROUP_COLORS if labels.groups else ("accent",)
    keys = [(name, color, False) for name, color in zip(names, colors, strict=False)]
    foot = dot_key(sheet, foot, [*keys, ("rebuilt", "text", True)])
    sampled = f"{len(matrices.rows):,} of the points are drawn." * (len(matrices.rows) < rows)
    meaning = "λ = σ² / (n − 1) is the variance along an axis." * subject.is_centred
    remark(sheet, foot, *filter(None, [sampled, meaning, labels.credit, " "]))


def _draw_rows(subject: Subject, sheet: Sheet, room: QRectF) -> None:
    picture, heads = subject.shown.picture, subject.labels.columns
    count = min(picture.height, 12 if picture.width == 2 else 5)
    shape, part = (count, picture.width), (slice(0, count), slice(0, picture.width))
    note = f"{picture.height:,} × {picture.width}" + f", first {count} rows" * (
        count < picture.height
    )

    def block(title: str, name: str, values: Array) -> Block:
        key = subject.shown, subject.rank
        draw = partial(draw_cells, sheet, shape=shape, values=lambda: values, name=name, key=key)
        return Block(title, note, picture.width, count, draw, heads)

    blocks = {
        "A": block("Table", "rows", stored_values(picture, *part)[0]),
        "Ak": block("Rebuilt", "rebuilt", values_at_rank(subject.shown, subject.rank, 0, *part)[0]),
    }
    draw_blocks(sheet, blocks, arrange(sheet, room, blocks, ("A Ak", "A / Ak"), False))


class _Plot:
    def __init__(self, subject: Subject, sheet: Sheet, room: QRectF, matrices: Matrices) -> None:
        self._subject, self._sheet, self._matrices = subject, sheet, matrices
        self._plane: Plane = plane_of(matrices, subject.kept)
        self._area = sheet.snapped(room.adjusted(3.8 * sheet.line, 2, 0, -2.6 * sheet.line))
        # The points at rank 1 count too, so that the axes stay put at every rank.
        every = np.concatenate([self._plane.points, plane_of(matrices, 1).rebuilt])
        low, high = every.min(axis=0), every.max(axis=0)
        self._middle, size = (low + high) / 2, np.array(self._area.size().toTuple())
        self._unit = float(np.max((high - low) * 1.18 / size)) or 0.01
        """Data units in a pixel, the same both ways."""
        self._occupied: list[QPointF] = []
        self._taken: list[QRectF] = []

    def _place(self, point: Array) -> QPointF:
        x, y = (point - self._middle) / self._unit
        return self._area.center() + QPointF(x, -y)

    def draw(self) -> None:
        sheet, plane, groups = self._sheet, self._plane, self._subject.labels.groups
        self._draw_grid()
        is_whole = np.isfinite(self._matrices.as_stored).all(axis=1)
        points, rebuilt = (
            list(map(self._place, each[is_whole])) for each in (plane.points, plane.rebuilt)
        )
        self._occupied = points + rebuilt
        self._draw_principal_axes()
        radius = sheet.line * (0.34 if len(points) < 40 else 0.22)
        moved = [line for line in map(QLineF, points, rebuilt) if line.length() > 0.5]
        sheet.lines(moved, "faint")
        sheet.dots([line.p2() for line in moved], "text", 0.8 * radius, hollow=True)
        for group, color in enumerate(GROUP_COLORS if groups else ("accent",)):
            rows = zip(points, self._matrices.rows[is_whole], strict=True)
            sheet.dots([p for p, row in rows if not groups or groups[row] == group], color, radius)
        if plane.columns is not None:
            self._draw_columns(plane.columns)

    def _draw_grid(self) -> None:
        sheet, area, line = self._sheet, self._area, self._sheet.line
        step = round_number_from(4.5 * line * self._unit)
        for axis, length in enumerate(area.size().toTuple()):
            low, high = self._middle[axis] + np.array([-0.5, 0.5]) * length * self._unit
            ticks = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
            for tick, text in zip(ticks, number_texts(ticks, 6), strict=True):
                x, y = self._place(np.array([tick, tick])).toTuple()
                if axis:
                    rule = QRectF(area.x(), y, area.width(), 1)
                    box = QRectF(area.x() - 4 * line - 5, y - line / 2, 4 * line, line)
                else:
                    rule = QRectF(x, area.y(), 1, area.height())
                    box = QRectF(x - 3 * line, area.bottom() + 3, 6 * line, line)
                sheet.fill(sheet.snapped(rule), "line")
                sheet.text(box, text, "muted", SMALL, RIGHT if axis else CENTRE)
        sheet.outline(area)
        names = "score on component 1", "score on component 2"
        own = self._subject.labels.columns or ("column 0", "column 1")
        across, up = own if self._plane.columns is None else names
        below = QRectF(area.x(), area.bottom() + 1.3 * line, area.width(), line)
        sheet.text(below, across, "muted", align=CENTRE)
        sheet.upright_text(QPointF(area.x() - 3.2 * line, area.center().y()), up, "muted")

    def _draw_principal_axes(self) -> None:
        sheet, subject, matrices = self._sheet, self._subject, self._matrices
        symbol, values = (
            ("λ", matrices.eigenvalues) if subject.is_centred else ("σ", matrices.values)
        )
        for index, text in enumerate(number_texts(values[:2], 4)):
            is_kept = index < subject.kept
            color = "text" if is_kept else "faint"
            if (line := self._across_plot(self._plane.axes[index])) is not None:
                sheet.lines([line], color, 1.5 if is_kept else 1, dashed=not is_kept)
                words = f"{symbol}{subscript(index + 1)} = {text}"
                size = QSizeF(sheet.width_of(words, 1, True) + 8, sheet.line + 4)
                places = [
                    self._inside(QRectF(end + QPointF(x * size.width(), y * size.height()), size))
                    for end in (line.p2(), line.p1())
                    for x, y in ((0, -1), (-1, -1), (0, 0), (-1, 0))
                ]
                sheet.fill(box := self._claim(places), "base", 225)
                sheet.text(box, words, "text" if is_kept else "muted", 1, CENTRE, bold=True)

    def _inside(self, box: QRectF) -> QRectF:
        room = self._area.adjusted(3, 3, -3 - box.width(), -3 - box.height())
        x, y = (
            min(max(box.x(), room.left()), room.right()),
            min(max(box.y(), room.top()), room.bottom()),
        )
        return QRectF(QPointF(x, y), box.size())

    def _claim(self, places: list[QRectF]) -> QRectF:
        """The first of the places that hide the fewest points."""

        def hidden(box: QRectF) -> int:
            taken = sum(map(box.intersects, self._taken))
            return 1000 * taken + sum(map(box.adjusted(-5, -5, 5, 5).contains, self._occupied))

        self._taken.append(min(places, key=hidden))
        return self._taken[-1]

    def _across_plot(self, direction: Array) -> QLineF | None:
        """The part of a line through the centre that lies in the plot."""
        half = np.array(self._area.size().toTuple()) / 2 * self._unit
        offset, direction = self._middle - self._plane.centre, np.where(direction, direction, 1e-12)
        ends = np.sort([(offset - half) / direction, (offset + half) / direction], axis=0)
        first, last = ends[0].max(), ends[1].min()
        if first >= last:
            return None
        return QLineF(*(self._place(self._plane.centre + t * direction) for t in (first, last)))

    def _draw_columns(self, directions: Array) -> None:
        """In a free corner, an arrow for each named column that counts: the way it grows."""
        sheet, line, heads = self._sheet, self._sheet.line, self._subject.labels.columns
        if not heads:
            return
        lengths = np.hypot(*directions.T)
        longest = np.argsort(-lengths, kind="stable")[:_MOST_ARROWS]
        chosen = longest[lengths[longest] > _SHORTEST_ARROW * lengths.max()]
        places = self._subject.matrices(sheet).columns
        names = [heads[place] for place in places[chosen]]
        arrows = [QLineF(QPointF(), QPointF(x, -y) * 4.5 * line) for x, y in directions[chosen]]
        labels: list[QRectF] = []
        for name, arrow in zip(names, arrows, strict=True):
            box = QRectF(arrow.x2() + 3, arrow.y2() - line, sheet.width_of(name, SMALL), line)
            box.translate((-box.width() - 6) * (arrow.dx() < 0), line * (arrow.dy() > line / 2))
            labels.append(box)
        if not labels:
            return
        whole, area = reduce(QRectF.united, labels, QRectF(-3, -3, 6, 6)), self._area
        corners = area.bottomLeft(), area.bottomRight(), area.topLeft(), area.topRight()
        shift = self._claim(
            [self._inside(QRectF(each, whole.size())) for each in corners]
        ).topLeft()
        shift -= whole.topLeft()
        sheet.fill(whole.translated(shift), "base", 225)
        for name, arrow, box in zip(names, arrows, labels, strict=True):
            barbs = (QLineF.fromPolar(6, arrow.angle() + turn) for turn in (155, -155))
            strokes = [arrow, *(each.translated(arrow.p2()) for each in barbs)]
            sheet.lines([each.translated(shift) for each in strokes], "accent", 1.2)
            sheet.text(box.translated(shift), name, "accent", SMALL)
