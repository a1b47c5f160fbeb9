"""EXIF tags: finding the few that matter, and writing only those that are safe to pass on.

Pillow's parser reports damage through `warnings`, which one thread cannot silence for itself.
Here a damaged entry is skipped, and a kept one is copied without being interpreted.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from imgsvd.files.content import Content
from imgsvd.files.metadata import xmp
from imgsvd.picture import Array, Picture

PREFIX = b"Exif\0\0"
ARTIST, COPYRIGHT = 315, 33432

_ORIENTATION, _X_RESOLUTION, _Y_RESOLUTION, _RESOLUTION_UNIT = 274, 282, 283, 296
XMP, _IPTC, _CAPTURE_DIRECTORY, _GPS_DIRECTORY = 700, 33723, 34665, 34853
_COLOR_SPACE, _INTEROPERABILITY_DIRECTORY = 40961, 40965
_PERSONAL = {
    "caption": {270, 37510, 40091, 40092, 40095},
    "keywords": {40094},
    "rating": {18246, 18249},
}
_ANY_PERSONAL = {tag for tags in _PERSONAL.values() for tag in tags}
_LATITUDE, _LONGITUDE = 2, 4
_SAFE_MAIN = {
    271,
    272,
    306,
    ARTIST,
    COPYRIGHT,
    40093,
}  # Also make, model, date and Windows's author.
_SAFE_CAPTURE = {
    *(36864, 36867, 36868),  # EXIF's version, and the dates taken and digitised
    *(36880, 36881, 36882, 37520, 37521, 37522),  # time zones and fractions of a second
    *(33434, 33437, 34855, 37380),  # exposure time, aperture, ISO and exposure bias
    *(37386, 41989, 42035, 42036),  # focal lengths, and the lens's make and model
}
# With this many bytes a tag at most, all of them fit in one JPEG segment.
_LONGEST_SAFE_VALUE = 2_500

_TEXT, _SHORT, LONG, _RATIONAL, _UTF8 = 2, 3, 4, 5, 129
_WORDS = {1: "u1", 2: "u1", 3: "u2", 4: "u4", 5: "u4", 7: "u1", 8: "i2", 9: "i4", 10: "i4"}
_WORDS |= {11: "f4", 12: "f8", 13: "u4", 16: "u8", 18: "u8", _UTF8: "u1"}
_WORDS_PER_VALUE = {5: 2, 10: 2}
_EMPTY_BLOCK = b"II*\0\0\0\0\0"


class Entry(NamedTuple):
    type: int
    words: Array


Directory = dict[int, Entry]


@dataclass
class Tags:
    main: Directory = field(default_factory=dict)
    capture: Directory = field(default_factory=dict)
    gps: Directory = field(default_factory=dict)
    properties: xmp.Properties = field(default_factory=dict)
    has_location: bool = False
    is_adobe_rgb: bool = False

    @property
    def orientation(self) -> int:
        value = _number(self.main, _ORIENTATION)
        return int(value) if value in range(1, 9) else 1

    @property
    def dpi(self) -> tuple[float, float] | None:
        scale = {0: 1.0, 2: 1.0, 3: 2.54}.get(int(_number(self.main, _RESOLUTION_UNIT)))
        x, y = _number(self.main, _X_RESOLUTION), _number(self.main, _Y_RESOLUTION)
        return (x * scale, y * scale) if scale and x and y else None

    def add_xmp(self, packet: bytes | str | None) -> None:
        self.properties |= xmp.read(packet)
        data = packet.encode() if isinstance(packet, str) else packet or b""
        self.has_location |= b"GPSLatitude" in data or b"GpsLatitude" in data

    def add_older(self, properties: xmp.Properties) -> None:
        """From IPTC or PNG text. Credits become tags, which take less room than XMP."""
        for name, texts in properties.items():
            tag, text = {"dc:creator": ARTIST, "dc:rights": COPYRIGHT}.get(name), "; ".join(texts)
            if tag and tag not in self.main and name not in self.properties:
                self.main[tag] = text_entry(text)
            elif not tag or _text(self.main, tag) != text:
                self.properties.setdefault(name, texts)

    @property
    def personal_names(self) -> list[str]:
        directories = self.main, self.capture
        texts = {
            name: [_text(d, t) for d in directories for t in tags]
            for name, tags in _PERSONAL.items()
        }
        return [
            name
            for name, pattern in xmp.PERSONAL.items()
            if any(map(pattern.match, self.properties))
            or any(text.removeprefix("ASCII").strip() for text in texts.get(name, []))
        ]

    def sifted(self, *, keeps_personal: bool = False) -> "Tags":
        more = _ANY_PERSONAL if keeps_personal else set()
        return Tags(
            _only(self.main, _SAFE_MAIN | more),
            _only(self.capture, _SAFE_CAPTURE | more),
            _only(self.gps, set(range(32)) if keeps_personal else set()),
            xmp.sifted(self.properties, keeps_personal=keeps_personal),
        )

    def holding_xmp(self, packet: bytes | None) -> "Tags":
        """For TIFF and .isvd, where the packet is a tag."""
        return replace(self, main=self.main | ({XMP: entry(1, *packet)} if packet else {}))

    def to_block(self) -> bytes | None:
        """An EXIF block, with its prefix, or None if there is nothing to say."""
        if not (self.main or self.capture or self.gps):
            return None
        return PREFIX + self.added_to(_EMPTY_BLOCK)

    def added_to(self, tiff: bytes) -> bytes:
        """A TIFF whose first directory has these tags too."""
        order = "<" if tiff[:2] == b"II" else ">"
        reader = _Reader(tiff)
        main = reader.first_directory() | self.main
        tail = bytes(len(tiff) % 2)
        for tag, directory in ((_CAPTURE_DIRECTORY, self.capture), (_GPS_DIRECTORY, self.gps)):
            if directory:
                main[tag] = entry(LONG, len(tiff) + len(tail))
                tail += pack(directory, len(tiff) + len(tail), order)
        start = len(tiff) + len(tail)
        header = tiff[:4] + struct.pack(order + "I", start)
        return b"".join(
            [header, memoryview(tiff)[8:], tail, pack(main, start, order, reader.following)]
        )


def read_tags(block: Content | None) -> Tags:
    """Whatever can be read of an EXIF block or a TIFF file."""
    block = block or b""
    while block[:6] == PREFIX:
        block = block[6:]
    reader = _Reader(block)
    main = reader.first_directory()
    gps = reader.directory(int(_number(main, _GPS_DIRECTORY)))
    capture = reader.directory(int(_number(main, _CAPTURE_DIRECTORY)))
    tags = Tags(main, capture, gps, has_location=_LATITUDE in gps or _LONGITUDE in gps)
    rules = _text(reader.directory(int(_number(capture, _INTEROPERABILITY_DIRECTORY))), 1)
    space = _number(capture, _COLOR_SPACE)
    tags.is_adobe_rgb = space == 2 or (space != 1 and rules == "R03")
    if XMP in main:
        tags.add_xmp(main[XMP].words.tobytes())
    if _IPTC in main:
        tags.add_older(xmp.read_iptc(main[_IPTC].words.tobytes()))
    return tags


def read_boxed_tags(payload: bytes) -> Tags:
    """AVIF and JPEG XL put the block's offset in front of it."""
    return read_tags(payload[4 + int.from_bytes(payload[:4]) :])


def tags_to_write(picture: Picture, *, with_dpi: bool, orientation: int = 1) -> Tags:
    """`orientation` is that of coded data that is used again."""
    # A caller may have built the picture, so its tags are sifted again.
    tags = read_tags(picture.exif).sifted(keeps_personal=picture.keeps_personal)
    if orientation != 1:
        tags.main[_ORIENTATION] = entry(_SHORT, orientation)
    if picture.dpi and with_dpi:
        dpi = picture.dpi[:: -1 if orientation > 4 else 1]
        for tag, dots in zip((_X_RESOLUTION, _Y_RESOLUTION), dpi, strict=True):
            tags.main[tag] = entry(_RATIONAL, round(dots * 1000), 1000)
        tags.main[_RESOLUTION_UNIT] = entry(_SHORT, 2)
    return tags


class _Reader:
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
                    entries[tag] = Entry(_TEXT if kind == _UTF8 else kind, words)
            self.following = self._offset.unpack_from(
                self._block, start + counter.size + length * row.size
            )[0]
        return entries


def pages(tiff: Content) -> Iterator[Directory]:
    reader, seen = _Reader(tiff), set()
    yield reader.first_directory()
    while (start := reader.following) and start not in seen:
        seen.add(start)
        yield reader.directory(start)


def text_entry(text: str) -> Entry:
    return Entry(_TEXT, np.frombuffer(text.encode() + b"\0", np.uint8))


def _text(directory: Directory, tag: int) -> str:
    return (
        xmp.as_text(directory[tag].words.tobytes().replace(b"\0", b"")) if tag in directory else ""
    )


def entry(kind: int, *words: int) -> Entry:
    return Entry(kind, np.array(words, _WORDS[kind]))


def _number(directory: Directory, tag: int) -> float:
    """A tag's first value, or 0 if it has none."""
    if tag not in directory:
        return 0
    kind, words = directory[tag]
    divisor = float(words[1]) if kind in _WORDS_PER_VALUE else 1.0
    return float(words[0]) / divisor if divisor and np.isfinite(words[0]) else 0


def _only(directory: Directory, wanted: set[int]) -> Directory:
    kept = {tag: directory[tag] for tag in wanted & directory.keys()}
    for tag, (kind, words) in kept.items():
        if kind == _TEXT:
            text = words[: _LONGEST_SAFE_VALUE - 1].tobytes().rstrip(b"\0")
            kept[tag] = Entry(kind, np.frombuffer(text + b"\0", np.uint8))
    return {tag: each for tag, each in kept.items() if each.words.nbytes <= _LONGEST_SAFE_VALUE}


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
