"""Cutting text into rows of cells, at whichever separator it uses."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.errors import LimitError, ReadError
from imgsvd.formats.tables.spelling import is_number

MAX_ROWS, MAX_COLUMNS = 1_000_000, 10_000
_SPACE = " "
_SEPARATORS = ("\t", ";", ",", "|", _SPACE)
_DECLARED = re.compile(r'"?sep=(.)"?[,;]*\n')
_TRIED_ROWS, _TRIED_CELLS = 200, 50


@dataclass(frozen=True)
class Row:
    number: int
    """As a spreadsheet counts them: from 1, and with the empty ones."""
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""


class TextRows:
    """Those that are not empty. They can be gone through more than once."""

    def __init__(self, text: str) -> None:
        declared = _DECLARED.match(text)
        self._text = text[declared.end() - 1 :] if declared else text
        self.separator = declared[1] if declared else max(_SEPARATORS, key=self._fitness)

    def __iter__(self) -> Iterator[Row]:
        return self._cut_at(self.separator)

    def as_plain_numbers(self, first: int) -> Array | None:
        """From that row on, if nothing but numbers with a decimal point follow. numpy is quick."""
        separator = None if self.separator == _SPACE else self.separator
        if '"' in self._text:
            return None
        try:
            lines = io.StringIO(self._text)
            values = np.loadtxt(
                lines, delimiter=separator, comments=None, skiprows=first - 1, ndmin=2
            )
        except ValueError:
            return None
        return values if np.isfinite(values).all() else None

    def _cut_at(self, separator: str) -> Iterator[Row]:
        lines: Iterator[str] = (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", self._text))
        if separator == _SPACE:
            lines = (line.replace("\t", _SPACE).strip().removeprefix("# ") for line in lines)
        number = 0
        try:
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
            for number, cells in enumerate(reader, 1):
                if any(cell.strip() for cell in cells):
                    yield Row(number, cells)
        except csv.Error:
            raise ReadError(
                f"Row {number + 1} has a cell that does not end. Look for a stray quotation mark."
            ) from None

    def _fitness(self, separator: str) -> tuple[float, bool]:
        """The right one leaves the most digits in numbers, and rows of one length."""
        rows: list[list[str]] = []
        with suppress(ReadError):
            rows.extend(row.cells for row in islice(self._cut_at(separator), _TRIED_ROWS))
        digits_in_numbers = all_digits = 0
        lengths = Counter[int]()
        for cells in rows:
            digits = {cell: sum(map(str.isdigit, cell)) for cell in cells[:_TRIED_CELLS]}
            in_numbers = sum(count for cell, count in digits.items() if is_number(cell))
            digits_in_numbers += in_numbers
            all_digits += sum(digits.values())
            lengths[len(cells)] += bool(in_numbers)
        if not digits_in_numbers:
            return 0, False
        [(length, count)] = lengths.most_common(1)
        return digits_in_numbers / all_digits * count / lengths.total(), length > 1


def check_size(rows: int, columns: int) -> None:
    for count, most, name in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > most:
            raise LimitError(f"It has more than {most:,} {name}, the limit. Give a part of it.")
