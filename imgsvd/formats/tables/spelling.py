"""Numbers as spreadsheets and books spell them."""

import re

_CURRENCY = "$€£¥"
_SPACES = " \u00a0\u202f\u2009'’"
_PLAIN_SIGNS = str.maketrans("−–－．，", "---.,", _CURRENCY)
_EXPONENT = r"(?:[eE][-+]?\d+)?"


def _spelled_with(mark: str) -> re.Pattern[str]:
    grouping = f"[{_SPACES}{'.' if mark == ',' else ','}]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{grouping}\d{{3}})+)"
    return re.compile(rf"[-+]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+){_EXPONENT}")


_BY_MARK = {mark: _spelled_with(mark) for mark in ".,"}
_FRACTION = re.compile(r"([-+]?\d+)/([1-9]\d*)")
_MISSING = re.compile(r"n/?a|nan|null|none|[-+]?inf|[-?.]|#.*[!?]|#n/a", re.IGNORECASE)


def number_of(cell: str, mark: str, *, allows_fractions: bool = False) -> float | None:
    """`mark` is the decimal mark. None if the cell is no number."""
    digits, factor = _bare(cell)
    if allows_fractions and (fraction := _FRACTION.fullmatch(digits)):
        return int(fraction[1]) / int(fraction[2])
    if not _BY_MARK[mark].fullmatch(digits):
        return None
    grouping = _SPACES + ("." if mark == "," else ",")
    return float(digits.translate(str.maketrans(mark, ".", grouping))) / factor


def _bare(cell: str) -> tuple[str, int]:
    """Without a currency, a percent sign or an accountant's brackets, and what to divide it by."""
    digits, factor = cell.translate(_PLAIN_SIGNS).strip().removeprefix("'"), 1
    if digits.startswith("(") and digits.endswith(")"):
        digits, factor = digits[1:-1].strip(), -1
    if digits.endswith("%"):
        digits, factor = digits[:-1].strip(), 100 * factor
    return digits, factor


def marks_of(cell: str) -> str:
    """The decimal marks under which the cell is a number."""
    digits = _bare(cell)[0]
    return "".join(mark for mark, pattern in _BY_MARK.items() if pattern.fullmatch(digits))


def is_number(cell: str) -> bool:
    return bool(marks_of(cell))


def is_missing(cell: str) -> bool:
    return not cell or _MISSING.fullmatch(cell) is not None


def has_a_mark(text: str) -> bool:
    return "." in text or "," in text
