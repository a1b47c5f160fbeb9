"""From text to a table. Whatever could be read in two ways is refused, with its place."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice
from operator import itemgetter

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.memory import require_memory
from imgsvd.data.dataset import Dataset, Kind
from imgsvd.data.meaning import Meaning
from imgsvd.data.metadata.record import Attachment, Metadata
from imgsvd.errors import ReadError
from imgsvd.formats.tables.literals import Literal, literal_in
from imgsvd.formats.tables.rows import MAX_ROWS, Row, TextRows, check_size
from imgsvd.formats.tables.spelling import has_a_mark, is_missing, marks_of, number_of
from imgsvd.formats.tables.structure import Structure, is_a_footer, structure_of

_LONGEST_LITERAL = 1 << 22
_LEADING_CELLS, _LEAST_LEADING_ROWS = 20_000, 8
_BLOCK_CELLS = 200_000
_MOST_FOOTERS = 10


def table_of(text: str) -> Dataset:
    """Its values are (rows, columns) of float64."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    if len(text) <= _LONGEST_LITERAL and (literal := literal_in(text)):
        return Dataset(_values_of_literal(literal), "YX", Kind.TABLE)
    _check_length(text)
    rows = TextRows(text)
    structure = structure_of(_leading(rows))
    texts = {column: list[str]() for column in structure.textual}
    footers: list[Row] = []
    values = _all_at_once(rows, structure)
    if values is None:
        mark, blocks = _decimal_mark(rows, structure), []
        for block in _blocks(_body(rows, structure, footers), structure):
            blocks.append(_values(block, structure, mark))
            for column, cells in texts.items():
                cells += (row.cell(column) for row in block)
        values = np.concatenate(blocks)
    check_size(*values.shape)
    naming = min(texts, key=lambda column: _as_groups(texts[column]), default=None)
    names = tuple(structure.names[column] for column in structure.numeric if structure.names)
    meaning = Meaning(column_names=names, row_names=() if naming is None else tuple(texts[naming]))
    unused = (Attachment(structure.title_of(column)) for column in texts if column != naming)
    skipped = (f"row {row.number} taken as a note or a sum, and passed over" for row in footers)
    return Dataset(
        values,
        "YX",
        Kind.TABLE,
        meaning=meaning,
        metadata=Metadata(attachments=tuple(unused)),
        notes=(*structure.notes, *skipped),
    )


def _all_at_once(rows: TextRows, structure: Structure) -> Array | None:
    # Between semicolons a point may separate thousands.
    plain = None if rows.separator == ";" else rows.as_plain_numbers(structure.first_row)
    if plain is None or plain.shape[1] != structure.width:
        return None
    return plain[:, structure.numeric]


def _as_groups(cells: list[str]) -> float:
    """Lowest for the column that makes the fewest groups, if it makes more than one."""
    count = len(set(cells))
    return count if count > 1 else math.inf


def _check_length(text: str) -> None:
    """Before any parsing, so that too long a table is refused at once."""
    if text.count("\n") > MAX_ROWS:
        filled = re.finditer(r"\d[^\n]*", text)
        check_size(sum(1 for _ in islice(filled, 2 * MAX_ROWS)) - 2 * _MOST_FOOTERS, 1)
    require_memory(8 * len(text), "Reading this table")


def _leading(rows: TextRows) -> list[Row]:
    leading, cells = [], 0
    for row in rows:
        check_size(1, sum(1 for cell in row.cells if cell) - _MOST_FOOTERS)
        leading.append(row)
        cells += len(row.cells)
        if cells > _LEADING_CELLS and len(leading) >= _LEAST_LEADING_ROWS:
            break
    return leading


def _body(rows: TextRows, structure: Structure, footers: list[Row]) -> Iterator[Row]:
    """The rows of values. Those after them that are notes or sums are added to `footers`."""
    for row in dropwhile(lambda row: row.number < structure.first_row, rows):
        # Most rows are passed at a glance.
        is_suspect = footers or not row.cells[0][-1:].isdigit()
        if is_suspect and row.number > structure.first_row and is_a_footer(row, structure):
            footers.append(row)
            continue
        yield from footers
        footers.clear()
        yield row


def _blocks(rows: Iterator[Row], structure: Structure) -> Iterator[list[Row]]:
    while block := list(islice(rows, _BLOCK_CELLS // structure.width + 1)):
        yield block


def _decimal_mark(rows: TextRows, structure: Structure) -> str:
    """The first cell that can be read in only one way settles it for all."""
    doubtful: tuple[Row, int] | None = None
    for row in _body(rows, structure, []):
        if not has_a_mark("".join(row.cells)):
            continue
        for column in structure.numeric:
            if has_a_mark(cell := row.cell(column)):
                if len(marks := marks_of(cell)) == 1:
                    return marks
                doubtful = doubtful or ((row, column) if marks else None)
    if doubtful is None:
        return "."
    row, column = doubtful
    # Semicolons separate cells where the decimal mark is a comma.
    usual = "," if rows.separator == ";" else "."
    if usual in row.cell(column):
        return usual
    raise ReadError(
        f"Row {row.number}, {structure.title_of(column)} holds “{row.cell(column)}”, which may be "
        "a decimal or have a separator of thousands. Save it without separators of thousands, "
        "or with another number of decimals."
    )


def _values(block: list[Row], structure: Structure, mark: str) -> Array:
    shape = len(block), len(structure.numeric)
    if {len(row.cells) for row in block} == {structure.width}:
        columns = (map(itemgetter(at), (row.cells for row in block)) for at in structure.numeric)
        plain = _plainly([cell for column in columns for cell in column], mark)
        if plain is not None:
            return plain.reshape(shape[::-1]).T
    for row in block:
        _require_within(row, structure)
    cells = ((row, column) for row in block for column in structure.numeric)
    return np.fromiter((_number(*cell, structure, mark) for cell in cells), float).reshape(shape)


def _plainly(cells: list[str], mark: str) -> Array | None:
    """Ten times as fast, for cells that have nothing but digits, a sign and the mark."""
    joined = "\n".join(cells)
    if re.search(rf"[^-+\deE{mark} \n]", joined):
        return None
    try:
        numbers = np.fromiter(map(float, joined.replace(",", ".").split("\n")), float)
    except ValueError:
        return None
    return numbers if len(numbers) == len(cells) and np.isfinite(numbers).all() else None


def _require_within(row: Row, structure: Structure) -> None:
    for column in range(structure.width, len(row.cells)):
        if row.cell(column):
            raise ReadError(
                f"Row {row.number}, column {column + 1} holds “{row.cell(column)[:40]}”, where "
                "the other rows have ended. Give every row the same number of cells."
            )


def _number(
    row: Row, column: int, structure: Structure, mark: str, allows_fractions: bool = False
) -> float:
    cell = row.cell(column)
    number = number_of(cell, mark, allows_fractions=allows_fractions)
    if number is not None and math.isfinite(number):
        return number
    place = f"Row {row.number}, {structure.title_of(column)}"
    if is_missing(cell):
        problem = f"holds “{cell}”, a missing value" if cell else "is empty"
        raise ReadError(f"{place} {problem}. Fill it in, or remove the row.")
    if number is None and marks_of(cell):
        raise ReadError(
            f"{place} holds “{cell}”, but earlier cells have “{mark}” as their decimal mark. "
            "Use one mark throughout."
        )
    raise ReadError(f"{place} holds “{cell[:40]}”, which is no number. Correct it.")


def _values_of_literal(literal: Literal) -> Array:
    rows = [Row(number, cells) for number, cells in enumerate(literal.rows, 1)]
    if not rows:
        raise ReadError("It holds no numbers.")
    width = max(len(row.cells) for row in rows)
    check_size(len(rows), width)
    structure = Structure(1, width, list(range(width)), [], [])

    def numbers(row: Row) -> Iterable[float]:
        return [_number(row, at, structure, ".", allows_fractions=True) for at in range(width)]

    return np.asarray(np.array(list(map(numbers, rows))) * literal.factor)
