"""Matrices as Python, MATLAB, LaTeX and textbooks write them."""

import re
from dataclasses import dataclass

_OPENING, _CLOSING = r"\[{(⎡⎢⎣⎛⎜⎝│|", r"\]})⎤⎥⎦⎞⎟⎠│|"
_NAME = re.compile(r"\A\s*\w+\s*=")
_CALL = re.compile(r"\A\s*[\w.]+\((?=\s*\[)(?>(.*\]))[^\]]*\)", re.DOTALL)
_LATEX = re.compile(r"(?>.*?\\begin\{(?:\w*matrix\}|array\}\{\w*\}))(.*?)\\end\{", re.DOTALL)
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}")
_COMMON_FACTOR = re.compile(r"\A\s*(1\.0e[-+]\d+)\s*\*")
_BRACKETED = re.compile(rf"[{_OPENING}\s]+[-+−–.\d].*[{_CLOSING}]", re.DOTALL)
_ROW_END = re.compile(rf"[{_CLOSING};]|\n")
_CELL_END = re.compile(rf"[\s,&{_OPENING}]+")


@dataclass(frozen=True)
class Literal:
    rows: list[list[str]]
    factor: float = 1


def literal_in(text: str) -> Literal | None:
    """None if the text is no matrix in any of these notations."""
    if latex := _LATEX.match(text):
        body = _LATEX_FRACTION.sub(r"\1/\2", " ".join(latex[1].split()))
        return Literal(_rows(body.replace("\\\\", ";")))
    body, is_named = _NAME.subn("", text)
    if call := _CALL.match(body):
        body = call[1]
    body = body.strip().removesuffix(";")
    if common := _COMMON_FACTOR.match(body):  # MATLAB prints it above the rest.
        return Literal(_rows(body[common.end() :]), float(common[1]))
    if _BRACKETED.fullmatch(body) and not _is_an_accountants(body):
        # In nested brackets only they end a row, since numpy wraps long rows.
        is_nested = re.match(r"[\[{(]\s*[\[{(]", body)
        return Literal(_rows(body.replace("\n", " ") if is_nested else body))
    is_one_line = "\n" not in body and ";" in body and re.search(r"\d[\s,]+[-+−\d]", body)
    is_printed = is_named and re.match(r"[-+.\d]+\s", body)
    return Literal(_rows(body)) if is_one_line or is_printed else None


def _is_an_accountants(body: str) -> bool:
    """Whether its first brackets only make one cell negative."""
    return re.match(r"\([\d.,]+\)\s*[,;\t]\s*[^(\s]", body) is not None


def _rows(body: str) -> list[list[str]]:
    rows = ([cell for cell in _CELL_END.split(row) if cell] for row in _ROW_END.split(body))
    return [row for row in rows if row]
