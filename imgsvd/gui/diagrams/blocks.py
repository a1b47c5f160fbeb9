"""Setting titled blocks in rows, at one scale and as large as they fit."""

import bisect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRectF

from imgsvd.gui.diagrams.sheet import CENTRE, SMALL, Sheet

Arrangement = str
"""Blocks' names and the signs between them, with " / " between rows. "|" is a dividing line.

"S+AV" sets AV under S, within S's row.
"""

# In lines of text.
_SIGN, _GAP, _TITLES, _HEADS, _BETWEEN_ROWS = 1.6, 1.1, 2.3, 1.7, 0.7
_WIDEST_CELL, _TALLEST_CELL = 5, 2.1

_SPACE = "   "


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
    is_compact: bool
    """Whether a block's note and how it is computed share a line."""


def arrange(
    sheet: Sheet,
    room: QRectF,
    blocks: Mapping[str, Block],
    arrangements: Sequence[Arrangement],
    is_square: bool,
) -> Layout:
    """The arrangement with the largest cells. Unless `is_square`, they are shaped for numbers."""
    options = [
        _Rows(sheet, room, blocks, each, is_square, is_compact)
        for each in arrangements
        for is_compact in (False, True)
    ]
    # An earlier one reads better, and is worth a little size.
    best = max(options, key=lambda each: each.legibility * 0.965 ** options.index(each))
    return best.layout()


def draw_blocks(sheet: Sheet, blocks: Mapping[str, Block], layout: Layout) -> None:
    for name, area in layout.areas.items():
        block, title = blocks[name], layout.titles[name]
        sheet.text(title, block.title, bold=True)
        sheet.text(title.translated(0, sheet.line), block.note, "muted", SMALL)
        if block.how:
            how = title.translated(0, 1.9 * sheet.line)
            if layout.is_compact:
                indent = sheet.width_of(block.note + _SPACE, SMALL)
                how = title.adjusted(indent, sheet.line, 0, sheet.line)
            sheet.text(how, block.how, "accent", SMALL)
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


def _largest(most: float, room: float, need: Callable[[float], float]) -> float:
    """The largest cell, up to `most`, whose need is within the room."""
    sizes = [most * step / 1000 for step in range(1, 1001)]
    return sizes[max(bisect.bisect(sizes, room, key=need) - 1, 0)]


class _Rows:
    def __init__(
        self,
        sheet: Sheet,
        room: QRectF,
        blocks: Mapping[str, Block],
        arrangement: Arrangement,
        is_square: bool,
        is_compact: bool,
    ) -> None:
        self._sheet, self._room, self._blocks = sheet, room, blocks
        self._is_compact = is_compact
        self._rows = [row.split() for row in arrangement.split(" / ")]
        line, every = sheet.line, self._blocks_of(arrangement.split())
        most = room.width() / max(block.width for block in every)
        width = _largest(most, room.width(), self._widest_row)
        most = max(room.height(), 1) / max(block.height for block in every)
        height = _largest(most, room.height(), self._height)
        if is_square:
            self.legibility = width = height = min(width, height)
        else:
            width = min(width, _WIDEST_CELL * line)
            height = min(height, 0.8 * width, _TALLEST_CELL * line)
            self.legibility = min(width / 2.4, height)
        self._cell = width, height

    def _pile(self, name: str) -> list[Block]:
        """The blocks at one place in a row, from the top. A sign has none."""
        return [self._blocks[each] for each in name.split("+") if each in self._blocks]

    def _blocks_of(self, row: list[str]) -> list[Block]:
        return [block for name in row for block in self._pile(name)]

    def _above(self, row: list[str]) -> float:
        words = [len(head.split()) for block in self._blocks_of(row) for head in block.heads]
        has_how = any(block.how for block in self._blocks_of(row)) and not self._is_compact
        return self._sheet.line * (_TITLES + 0.9 * has_how + _HEADS / 2 * max(words, default=0))

    def _row_height(self, row: list[str], cell: float) -> float:
        """With the gap under it."""
        fixed = self._above(row) + _BETWEEN_ROWS * self._sheet.line
        return max(sum(fixed + block.height * cell for block in self._pile(name)) for name in row)

    def _height(self, cell: float) -> float:
        rows = sum(self._row_height(row, cell) for row in self._rows)
        return rows - _BETWEEN_ROWS * self._sheet.line

    def _text_width(self, block: Block) -> float:
        notes = [block.note, block.how]
        if self._is_compact and block.how:
            notes = [_SPACE.join(notes)]
        widths = [self._sheet.width_of(note, SMALL) for note in notes]
        return max(self._sheet.width_of(block.title, 1, True), *widths)

    def _slots(self, row: list[str], cell: float) -> list[float]:
        """The width of each block or sign. A title may run on over the sign that follows it."""
        line, slots = self._sheet.line, []
        for name, following in zip(row, [*row[1:], ""], strict=True):
            if pile := self._pile(name):
                text, gap = max(map(self._text_width, pile)), 0.0
                if self._pile(following):
                    gap = _GAP * line
                elif following not in ("", "|"):
                    text -= 0.4 * line
                slots.append(max(max(block.width for block in pile) * cell, text) + gap)
            else:
                slots.append((_SIGN + (name == "|")) * line)
        return slots

    def _widest_row(self, cell: float) -> float:
        return max(sum(self._slots(row, cell)) for row in self._rows)

    def layout(self) -> Layout:
        height, result = self._cell[1], Layout({}, {}, [], self._is_compact)
        spare = self._room.height() - self._height(height)
        extra = min(spare / (len(self._rows) + 1), 1.5 * self._sheet.line)
        y = self._room.top() + (spare - extra * (len(self._rows) - 1)) / 2
        for row in self._rows:
            self._place_row(row, y, result)
            y += self._row_height(row, height) + extra
        return result

    def _place_row(self, row: list[str], y: float, result: Layout) -> None:
        (width, height), line = self._cell, self._sheet.line
        slots, above = self._slots(row, width), self._above(row)
        x = last_edge = self._room.center().x() - sum(slots) / 2
        for index, (name, slot) in enumerate(zip(row, slots, strict=True)):
            if pile := self._pile(name):
                top = y
                for each, block in zip(name.split("+"), pile, strict=True):
                    area = QRectF(x, top + above, block.width * width, block.height * height)
                    result.areas[each] = self._sheet.snapped(area)
                    result.titles[each] = QRectF(x, top, slot + line, line)
                    top = area.bottom() + _BETWEEN_ROWS * line
                last_edge = x + pile[0].width * width
            elif name == "|":
                down = self._row_height(row, height) - _BETWEEN_ROWS * line
                result.signs.append((name, QRectF(x, y, slot, down)))
            else:
                # Midway between the blocks, even where a long title has pushed them apart.
                left = last_edge if index else x
                down = height * self._sign_height(row, index)
                result.signs.append((name, QRectF(left, y + above, x + slot - left, down)))
            x += slot

    def _sign_height(self, row: list[str], index: int) -> float:
        """In cells: the lowest of its neighbours and of the row's blocks that are no strips."""
        tops = {place: self._pile(name)[0] for place, name in enumerate(row) if self._pile(name)}
        return min(
            block.height
            for place, block in tops.items()
            if abs(place - index) == 1 or 3 * block.height > block.width
        )
