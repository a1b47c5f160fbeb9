"""Setting titled blocks in rows, at one scale and as large as they fit."""

import bisect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRectF

from imgsvd.gui.diagrams.sheet import CENTRE, SMALL, Sheet

Arrangement = str
"""Blocks' names and the signs between them, with " / " between rows. "|" is a dividing line."""

# In lines of text.
_SIGN, _GAP, _TITLES, _HEADS, _BETWEEN_ROWS = 1.6, 1.1, 2.3, 1.7, 0.7
_WIDEST_CELL, _TALLEST_CELL = 5, 2.1


@dataclass(frozen=True)
class Block:
    title: str
    note: str
    width: float
    height: float
    """The room that it takes at any rank, in cells."""
    draw: Callable[[QRectF], None]
    heads: Sequence[str] = ()
    """The names of its columns."""
    how: str = ""
    """How it is computed."""


@dataclass(frozen=True)
class Layout:
    areas: dict[str, QRectF]
    titles: dict[str, QRectF]
    signs: list[tuple[str, QRectF]]


def arrange(
    sheet: Sheet,
    room: QRectF,
    blocks: Mapping[str, Block],
    arrangements: Sequence[Arrangement],
    is_square: bool,
) -> Layout:
    """The arrangement with the largest cells. Unless `is_square`, they are shaped for numbers."""
    options = [_Rows(sheet, room, blocks, each, is_square) for each in arrangements]
    # An earlier one reads better, and is worth a little size.
    best = max(options, key=lambda each: each.legibility * 0.93 ** options.index(each))
    return best.layout()


def draw_blocks(sheet: Sheet, blocks: Mapping[str, Block], layout: Layout) -> None:
    for name, area in layout.areas.items():
        block, title = blocks[name], layout.titles[name]
        sheet.text(title, block.title, bold=True)
        sheet.text(title.translated(0, sheet.line), block.note, "muted", SMALL)
        if block.how:
            sheet.text(title.translated(0, 1.9 * sheet.line), block.how, "accent", SMALL)
        _draw_heads(sheet, area, block.heads)
        block.draw(area)
    for sign, area in layout.signs:
        if sign == "|":
            sheet.fill(
                sheet.snapped(QRectF(area.center().x(), area.y(), 1, area.height())), "border"
            )
        else:
            sheet.text(area, sign, "muted", 1.4, CENTRE)


def _draw_heads(sheet: Sheet, area: QRectF, heads: Sequence[str]) -> None:
    width, height = area.width() / max(len(heads), 1), 0.8 * sheet.line
    widest = max((sheet.width_of(word) for head in heads for word in head.split()), default=0)
    if widest and (size := min(SMALL, (width - 2) / widest)) >= 0.65:
        for index, head in enumerate(heads):
            for above, word in enumerate(reversed(head.split()), 1):
                box = QRectF(area.x() + index * width, area.y() - above * height - 2, width, height)
                sheet.text(box, word, "muted", size, CENTRE)


class _Rows:
    def __init__(
        self,
        sheet: Sheet,
        room: QRectF,
        blocks: Mapping[str, Block],
        arrangement: Arrangement,
        is_square: bool,
    ) -> None:
        self._sheet, self._room, self._blocks = sheet, room, blocks
        self._rows = [row.split() for row in arrangement.split(" / ")]
        line = sheet.line
        fixed = sum(map(self._above, self._rows)) + _BETWEEN_ROWS * line * (len(self._rows) - 1)
        height = max(room.height() - fixed, 1) / sum(map(self._cells_down, self._rows))
        most = room.width() / max(block.width for block in self._blocks_of(arrangement.split()))
        widths = [most * step / 1000 for step in range(1, 1001)]
        fitting = bisect.bisect(widths, room.width(), key=self._widest_row)
        width = widths[max(fitting - 1, 0)]
        if is_square:
            self.legibility = width = height = min(width, height)
        else:
            width = min(width, _WIDEST_CELL * line)
            height = min(height, 0.8 * width, _TALLEST_CELL * line)
            self.legibility = min(width / 2.4, height)
        self._cell, self._fixed = (width, height), fixed

    def _blocks_of(self, row: list[str]) -> list[Block]:
        return [self._blocks[name] for name in row if name in self._blocks]

    def _cells_down(self, row: list[str]) -> float:
        return max(block.height for block in self._blocks_of(row))

    def _above(self, row: list[str]) -> float:
        words = [len(head.split()) for block in self._blocks_of(row) for head in block.heads]
        has_how = any(block.how for block in self._blocks_of(row))
        return self._sheet.line * (_TITLES + 0.9 * has_how + _HEADS / 2 * max(words, default=0))

    def _slots(self, row: list[str], cell: float) -> list[float]:
        """The width of each block or sign. A title may run on over the sign that follows it."""
        sheet, slots = self._sheet, []
        for name, following in zip(row, [*row[1:], ""], strict=True):
            if block := self._blocks.get(name):
                text = max(
                    sheet.width_of(block.title, 1, True),
                    *(sheet.width_of(each, SMALL) for each in (block.note, block.how)),
                )
                text -= 0.4 * sheet.line * (following not in ("", "|", *self._blocks))
                gap = _GAP * sheet.line * (following in self._blocks)
                slots.append(max(block.width * cell, text) + gap)
            else:
                slots.append((_SIGN + (name == "|")) * sheet.line)
        return slots

    def _widest_row(self, cell: float) -> float:
        return max(sum(self._slots(row, cell)) for row in self._rows)

    def layout(self) -> Layout:
        (width, height), line, result = self._cell, self._sheet.line, Layout({}, {}, [])
        spare = self._room.height() - self._fixed - height * sum(map(self._cells_down, self._rows))
        extra = min(spare / (len(self._rows) + 1), 1.5 * line)
        y = self._room.top() + (spare - extra * (len(self._rows) - 1)) / 2
        for row in self._rows:
            slots, top = self._slots(row, width), y + self._above(row)
            x = self._room.center().x() - sum(slots) / 2
            bottom = top + height * self._cells_down(row)
            for index, (name, slot) in enumerate(zip(row, slots, strict=True)):
                if block := self._blocks.get(name):
                    area = QRectF(x, top, block.width * width, block.height * height)
                    result.areas[name] = self._sheet.snapped(area)
                    result.titles[name] = QRectF(x, y, slot + line, line)
                elif name == "|":
                    result.signs.append((name, QRectF(x, y, slot, bottom - y)))
                else:
                    beside = self._blocks_of(row[max(index - 1, 0) : index + 2])
                    beside += [b for b in self._blocks_of(row) if 3 * b.height > b.width]
                    down = height * min(each.height for each in beside)
                    result.signs.append((name, QRectF(x, top, slot, down)))
                x += slot
            y = bottom + _BETWEEN_ROWS * line + extra
        return result
