"""Finding the numbers among a spreadsheet's titles, names and notes."""

from dataclasses import dataclass
from itertools import pairwise

from imgsvd.errors import ReadError
from imgsvd.formats.tables.rows import Row
from imgsvd.formats.tables.spelling import is_missing, is_number

_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}
_YEARS = range(1800, 2200)


@dataclass(frozen=True)
class Structure:
    first_row: int
    """The number of the first row of values."""
    width: int
    numeric: list[int]
    """The columns that hold the values."""
    textual: list[int]
    names: list[str]
    """Of all columns. Empty if they have none."""
    notes: tuple[str, ...] = ()

    def title_of(self, column: int) -> str:
        name = self.names[column] if column < len(self.names) else ""
        return f"column {column + 1}" + (f" (“{name}”)" if name else "")


def structure_of(rows: list[Row]) -> Structure:
    """From a table's first rows."""
    body = [row for row in rows if any(map(is_number, row.cells))]
    if not body:
        raise ReadError("It holds no numbers. A table needs a column of them.")
    width = sorted(len(row.cells) for row in body)[len(body) // 2]
    numeric, textual = _kinds_of_columns(body, width)
    start = _start_of_values(rows, numeric)
    notes: tuple[str, ...] = ()
    if start + 1 < len(rows) and _names_by_number(rows[start], rows[:start], numeric, textual):
        notes, start = (f"row {rows[start].number} taken as the names of the columns",), start + 1
    names = _names(rows[:start], numeric, width)
    # pandas and R number the rows in a first column that has no name.
    named = [column for column in numeric if names and names[column]]
    if named and numeric == [0, *named]:
        numeric, notes = named, (*notes, "column 1 has no name, and numbers the rows")
    empty = (name for at, name in enumerate(names) if name and at not in numeric + textual)
    notes += tuple(f"the column “{name}” has no values, and is passed over" for name in empty)
    return Structure(rows[start].number, width, numeric, textual, names, notes)


def _kinds_of_columns(body: list[Row], width: int) -> tuple[list[int], list[int]]:
    """A column is what most of its cells are. One that is empty is neither."""
    numeric, textual = [], []
    for column in range(width):
        cells = [cell for row in body if not is_missing(cell := row.cell(column))]
        numbers = sum(map(is_number, cells))
        if numbers and 2 * numbers >= len(cells):
            numeric.append(column)
        elif cells:
            textual.append(column)
    if not numeric:
        raise ReadError("It has no column of numbers.")
    return numeric, textual


def _start_of_values(rows: list[Row], numeric: list[int]) -> int:
    """Rows of values with a fault in them are no titles, or they would be dropped unseen."""

    def holds_values(row: Row) -> bool:
        cells = [cell for column in numeric if (cell := row.cell(column)) and cell != "-"]
        words = sum(not (is_number(cell) or is_missing(cell)) for cell in cells)
        return bool(cells) and 2 * words <= len(cells)

    is_whole = (all(is_number(row.cell(column)) for column in numeric) for row in rows)
    start = next((index for index, whole in enumerate(is_whole) if whole), len(rows))
    while start and holds_values(rows[start - 1]) and not _is_a_setting(rows[start - 1], numeric):
        start -= 1
    return min(start, len(rows) - 1)


def _is_a_setting(row: Row, numeric: list[int]) -> bool:
    """Such as "Year:,2024" above a wider table."""
    return row.cell(0).endswith(":") and not row.cell(numeric[-1])


def _names_by_number(row: Row, above: list[Row], numeric: list[int], textual: list[int]) -> bool:
    """Whether the row names the columns by years, wavelengths or positions."""
    if any(_is_full(each, numeric) for each in above):
        return False
    cells = [row.cell(column) for column in numeric]
    has_corner = not is_number(cells[0]) and (numeric[0] == 0)
    try:
        numbers = [float(cell.replace(",", ".")) for cell in cells[has_corner:]]
    except ValueError:
        return False
    steps = {round(after - before, 6) for before, after in pairwise(numbers)}
    if not steps or min(steps) <= 0:
        return False
    is_counting = steps == {1} and numbers[0] in (0, 1)
    is_measured = numbers[0] in _YEARS or (numbers[0] >= 100 and len(numbers) >= 3)
    if has_corner:
        return is_measured or (is_counting and not cells[0])
    has_blank_corner = textual[:1] == [0] and not row.cell(0)
    return bool(textual) and ((is_measured and len(steps) == 1) or has_blank_corner)


def _is_full(row: Row, numeric: list[int]) -> bool:
    filled = sum(bool(row.cell(column)) for column in numeric)
    return 2 * filled > len(numeric) or filled == len(numeric[1:]) > 0 == len(row.cell(0))


def _names(above: list[Row], numeric: list[int], width: int) -> list[str]:
    """Of the full rows just above the values the first counts, since units often follow it."""
    header = None
    for row in reversed(above):
        if not _is_full(row, numeric) or (header and header.number > row.number + 1):
            break
        header = row
    if header is None:
        return []
    names = [cell.strip() for cell in header.cells]
    names[0] = names[0].removeprefix("#").strip()
    if len(names) == width - 1 > 1:  # R gives the column of row names no heading.
        names.insert(0, "")
    return (names + [""] * width)[:width]


def is_a_footer(row: Row, structure: Structure) -> bool:
    """Whether a row at the table's end is a note or a sum, and no sample."""
    first, *others = (cell for cell in map(str.strip, row.cells) if cell)
    if first.lower().rstrip(":") in _SUMMARIES:
        return True
    is_a_sentence = (" " in first and not is_number(first)) or first == "```"
    return is_a_sentence and not others and structure.width > 1
