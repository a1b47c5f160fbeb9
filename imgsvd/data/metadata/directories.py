"""TIFF's directories of tags, of which an EXIF block is made too.

Pillow's parser reports damage through `warnings`, which one thread cannot silence for itself.
Here a damaged entry is skipped, and a kept one is copied without being interpreted.
"""

import io
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, NamedTuple, Protocol

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.data.metadata import xmp

BYTE, TEXT, SHORT, LONG, RATIONAL, DOUBLE, _LONG8, _UTF8 = 1, 2, 3, 4, 5, 12, 16, 129
LITTLE_TIFF, BIG_TIFF = b"II*\0", b"II+\0"
_MOST_ENTRIES, _LONGEST_VALUE = 1000, 1 << 26
_WORDS = {1: "u1", 2: "u1", 3: "u2", 4: "u4", 5: "u4", 7: "u1", 8: "i2", 9: "i4", 10: "i4"}
_WORDS |= {11: "f4", 12: "f8", 13: "u4", 16: "u8", 18: "u8", _UTF8: "u1"}
_WORDS_PER_VALUE = {5: 2, 10: 2}


class Entry(NamedTuple):
    type: int
    words: Array


Directory = dict[int, Entry]


class Bytes(Protocol):
    """Bytes in memory, or a file that is sliced like them."""

    def __len__(self) -> int: ...
    def __getitem__(self, run: slice, /) -> bytes: ...


class _Dialect:
    """The byte order and the widths of a TIFF or a BigTIFF, from its first four bytes."""

    def __init__(self, start: bytes) -> None:
        self.order = "<" if start[:2] == b"II" else ">"
        is_big = start[2:4] in (b"+\0", b"\0+")
        self.offset = struct.Struct(self.order + ("Q" if is_big else "I"))
        self.counter = struct.Struct(self.order + ("Q" if is_big else "H"))
        self.row = struct.Struct(self.order + ("HHQQ" if is_big else "HHII"))
        self.pointer_type = _LONG8 if is_big else LONG

    def link_within(self, directory: Directory) -> int:
        """Where a directory has the place of the next."""
        return self.counter.size + len(directory) * self.row.size


class Reader:
    """`following` is where the directory after the last one read begins, or 0."""

    def __init__(self, block: Bytes) -> None:
        self._block, self._dialect = block, _Dialect(block[:4])
        self.following = 0

    def first_directory(self) -> Directory:
        offset = self._dialect.offset
        if self._block[:2] not in (b"II", b"MM") or len(self._block) < 2 * offset.size:
            return {}
        return self.directory(self._number(offset, offset.size))

    def directory(self, start: int) -> Directory:
        entries: Directory = {}
        self.following = 0
        if not 0 < start < len(self._block):
            return entries
        dialect = self._dialect
        with suppress(struct.error):
            length = min(self._number(dialect.counter, start), _MOST_ENTRIES)
            first = start + dialect.counter.size
            end = first + length * dialect.row.size
            rows = self._block[first:end]
            for position in range(0, end - first, dialect.row.size):
                tag, kind, count, offset = dialect.row.unpack_from(rows, position)
                if kind not in _WORDS or not count:
                    continue
                word = np.dtype(dialect.order + _WORDS[kind])
                size = count * _WORDS_PER_VALUE.get(kind, 1) * word.itemsize
                if size <= dialect.offset.size:
                    offset = first + position + dialect.row.size - dialect.offset.size
                if offset + size <= len(self._block) and size <= _LONGEST_VALUE:
                    words = np.frombuffer(self._block[offset : offset + size], word)
                    entries[tag] = Entry(TEXT if kind == _UTF8 else kind, words)
            self.following = self._number(dialect.offset, end)
        return entries

    def _number(self, field: struct.Struct, start: int) -> int:
        return int(field.unpack(self._block[start : start + field.size])[0])


def pages(tiff: Bytes) -> Iterator[Directory]:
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


def entry(kind: int, *words: float) -> Entry:
    return Entry(kind, np.array(words, _WORDS[kind]))


def entry_of_bytes(kind: int, data: bytes) -> Entry:
    """The reverse of `bytes_of`."""
    word = np.dtype("<" + _WORDS[kind])
    return Entry(kind, np.frombuffer(data, word, len(data) // word.itemsize))


def bytes_of(value: Entry) -> bytes:
    return value.words.astype("<" + _WORDS[value.type]).tobytes()


def number_of(directory: Directory, tag: int) -> float:
    """A tag's first value, or 0 if it has none."""
    if tag not in directory:
        return 0
    kind, words = directory[tag]
    divisor = float(words[1]) if kind in _WORDS_PER_VALUE else 1.0
    return float(words[0]) / divisor if divisor and np.isfinite(words[0]) else 0


def pack(directory: Directory, start: int, head: bytes) -> bytes:
    """A directory that will lie at `start`, and its longer values. `head` begins its file."""
    dialect = _Dialect(head)
    rows, values = [dialect.counter.pack(len(directory))], bytearray()
    values_start = start + dialect.link_within(directory) + dialect.offset.size
    for tag, (kind, words) in sorted(directory.items()):
        value = words.astype(dialect.order + _WORDS[kind]).tobytes()
        count = len(words) // _WORDS_PER_VALUE.get(kind, 1)
        row = dialect.row.pack(tag, kind, count, values_start + len(values))
        if len(value) <= dialect.offset.size:
            row = row[: -dialect.offset.size] + value.ljust(dialect.offset.size, b"\0")
        else:
            values += value + bytes(len(value) % 2)
        rows.append(row)
    return b"".join([*rows, bytes(dialect.offset.size), values])


class Writer:
    """Writes pages to an empty file. `head` is its first four bytes, which name its dialect."""

    def __init__(self, file: IO[bytes], head: bytes) -> None:
        self._file, self._head, self._dialect = file, head, _Dialect(head)
        size = self._dialect.offset.size
        widths = struct.pack(self._dialect.order + "HH", size, 0) if size == 8 else b""
        file.write(head + widths + bytes(size))
        self._link = size

    def add_data(self, segments: Iterable[bytes]) -> tuple[Entry, Entry]:
        """Write a page's strips or tiles. Gives the entries of their places and their lengths."""
        places, lengths = [], []
        for segment in segments:
            places.append(self._file.tell() if len(segment) else 0)
            lengths.append(self._file.write(segment))
        kind = self._dialect.pointer_type
        return entry(kind, *places), entry(kind, *lengths)

    def add_page(self, tags: Directory, subdirectories: dict[int, Directory]) -> None:
        pointers = {
            tag: entry(self._dialect.pointer_type, self._add(directory))
            for tag, directory in subdirectories.items()
        }
        tags = tags | pointers
        start = self._add(tags)
        self._file.seek(self._link)
        self._file.write(self._dialect.offset.pack(start))
        self._file.seek(0, io.SEEK_END)
        self._link = start + self._dialect.link_within(tags)

    def _add(self, directory: Directory) -> int:
        self._file.write(bytes(self._file.tell() % 2))
        start = self._file.tell()
        self._file.write(pack(directory, start, self._head))
        return start
