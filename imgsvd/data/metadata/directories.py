"""TIFF's directories of tags, of which an EXIF block is made too.

Pillow's parser reports damage through `warnings`, which one thread cannot silence for itself.
Here a damaged entry is skipped, and a kept one is copied without being interpreted.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.data.metadata import xmp
from imgsvd.formats.content import Content

TEXT, SHORT, LONG, RATIONAL, _UTF8 = 2, 3, 4, 5, 129
_WORDS = {1: "u1", 2: "u1", 3: "u2", 4: "u4", 5: "u4", 7: "u1", 8: "i2", 9: "i4", 10: "i4"}
_WORDS |= {11: "f4", 12: "f8", 13: "u4", 16: "u8", 18: "u8", _UTF8: "u1"}
_WORDS_PER_VALUE = {5: 2, 10: 2}


class Entry(NamedTuple):
    type: int
    words: Array


Directory = dict[int, Entry]


class Reader:
    """`following` is where the directory after the last one read begins, or 0."""

    def __init__(self, block: Content) -> None:
        self._block, self.following = block, 0
        self._order = "<" if block[:2] == b"II" else ">"
        self._is_big = block[2:4] in (b"+\0", b"\0+")
        self._offset = struct.Struct(self._order + ("Q" if self._is_big else "I"))

    def first_directory(self) -> Directory:
        size = self._offset.size
        if self._block[:2] not in (b"II", b"MM") or len(self._block) < 2 * size:
            return {}
        return self.directory(self._offset.unpack_from(self._block, size)[0])

    def directory(self, start: int) -> Directory:
        entries: Directory = {}
        if not 0 < start < len(self._block):
            return entries
        counter = struct.Struct(self._order + ("Q" if self._is_big else "H"))
        row = struct.Struct(self._order + ("HHQQ" if self._is_big else "HHII"))
        with suppress(struct.error):
            length = min(counter.unpack_from(self._block, start)[0], 1000)
            for index in range(length):
                position = start + counter.size + index * row.size
                tag, kind, count, offset = row.unpack_from(self._block, position)
                if kind not in _WORDS or not count:
                    continue
                word = np.dtype(self._order + _WORDS[kind])
                count *= _WORDS_PER_VALUE.get(kind, 1)
                if count * word.itemsize <= self._offset.size:
                    offset = position + row.size - self._offset.size
                if offset + count * word.itemsize <= len(self._block):
                    words = np.frombuffer(self._block, word, count, offset)
                    entries[tag] = Entry(TEXT if kind == _UTF8 else kind, words)
            self.following = self._offset.unpack_from(
                self._block, start + counter.size + length * row.size
            )[0]
        return entries


def pages(tiff: Content) -> Iterator[Directory]:
    reader, seen = Reader(tiff), set()
    yield reader.first_directory()
    while (start := reader.following) and start not in seen:
        seen.add(start)
        yield reader.directory(start)


def text_entry(text: str) -> Entry:
    return Entry(TEXT, np.frombuffer(text.encode() + b"\0", np.uint8))


def text_of(directory: Directory, tag: int) -> str:
    return (
        xmp.as_text(directory[tag].words.tobytes().replace(b"\0", b"")) if tag in directory else ""
    )


def entry(kind: int, *words: int) -> Entry:
    return Entry(kind, np.array(words, _WORDS[kind]))


def number_of(directory: Directory, tag: int) -> float:
    """A tag's first value, or 0 if it has none."""
    if tag not in directory:
        return 0
    kind, words = directory[tag]
    divisor = float(words[1]) if kind in _WORDS_PER_VALUE else 1.0
    return float(words[0]) / divisor if divisor and np.isfinite(words[0]) else 0


def pack(directory: Directory, start: int, order: str, following: int = 0) -> bytes:
    """A directory that will lie at `start`, followed by its longer values."""
    rows, values = struct.pack(order + "H", len(directory)), b""
    values_start = start + 2 + 12 * len(directory) + 4
    for tag, (kind, words) in sorted(directory.items()):
        value = words.astype(order + _WORDS[kind]).tobytes()
        rows += struct.pack(order + "HHI", tag, kind, len(words) // _WORDS_PER_VALUE.get(kind, 1))
        if len(value) <= 4:
            rows += value.ljust(4, b"\0")
        else:
            rows += struct.pack(order + "I", values_start + len(values))
            values += value + bytes(len(value) % 2)
    return rows + struct.pack(order + "I", following) + values
