"""Tables of numbers as text: CSV and TSV files, and matrices as people copy them."""

import re
from pathlib import Path

from imgsvd.data.dataset import Dataset
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.record import Format

_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff")


def open_table(source: ByteSource) -> Dataset:
    from imgsvd.formats.tables.reader import table_of

    return table_of(_text_of(source.whole()))


def is_table(start: bytes, path: Path | None) -> bool:
    """Text has no signature, so a file must be named as a table, and other text hold numbers."""
    text = _text_of(start)
    if re.search(r"[\0-\x08\x0e-\x19]", text):
        return False
    if path:
        return path.suffix.lower() in TABLE.extensions
    return re.search(r"\d", text) is not None


def _text_of(content: bytes) -> str:
    if content.startswith(_WIDE_MARKS):
        return content.decode("utf-16", "replace")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:  # As Excel saves it in Western countries.
        return content.decode("cp1252", "replace")


TABLE = Format("CSV", (".csv", ".tsv", ".txt"), open=open_table)
