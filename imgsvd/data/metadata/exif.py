"""EXIF tags: finding the few that matter, and writing only those that are safe to pass on."""

import io
from dataclasses import dataclass, field, replace

import numpy as np

from imgsvd.data.metadata import xmp
from imgsvd.data.metadata.directories import (
    BYTE,
    LITTLE_TIFF,
    RATIONAL,
    SHORT,
    TEXT,
    Bytes,
    Directory,
    Entry,
    Reader,
    Writer,
    entry,
    number_of,
    text_entry,
    text_of,
)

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
_SAFE_MAIN = {271, 272, 306, 40093, ARTIST, COPYRIGHT}  # Make, model, date and Windows's author.
_SAFE_CAPTURE = {
    *(36864, 36867, 36868),  # EXIF's version, and the dates taken and digitised
    *(36880, 36881, 36882, 37520, 37521, 37522),  # time zones and fractions of a second
    *(33434, 33437, 34855, 37380),  # exposure time, aperture, ISO and exposure bias
    *(37386, 41989, 42035, 42036),  # focal lengths, and the lens's make and model
}
# They describe the coding, or point to other directories, and each writer has its own.
_NOT_CONTENT = {
    *(256, 257, 258, 259, 262, 277, 284, 530, 531),  # size and arrangement
    *(_ORIENTATION, _X_RESOLUTION, _Y_RESOLUTION, _RESOLUTION_UNIT),
    *(XMP, _IPTC, _CAPTURE_DIRECTORY, _GPS_DIRECTORY, _INTEROPERABILITY_DIRECTORY),
    *(36864, 37121, 40960, _COLOR_SPACE, 40962, 40963),  # versions, components and size
}
KEPT_IN_MAIN = _SAFE_MAIN | _ANY_PERSONAL | _NOT_CONTENT
_NAMES = dict.fromkeys(_SAFE_MAIN | _SAFE_CAPTURE, "EXIF tags")
_NAMES |= {tag: name for name, tags in _PERSONAL.items() for tag in tags}
_NAMES |= {37500: "maker notes", 42033: "serial numbers", 42037: "serial numbers"}
_USER_COMMENT, _UNICODE = 37510, b"UNICODE\0"
# With this many bytes a tag at most, all of them fit in one JPEG segment.
_LONGEST_SAFE_VALUE = 2_500


@dataclass
class Tags:
    main: Directory = field(default_factory=dict)
    capture: Directory = field(default_factory=dict)
    gps: Directory = field(default_factory=dict)
    properties: xmp.Properties = field(default_factory=dict)
    has_location: bool = False
    has_thumbnail: bool = False
    is_adobe_rgb: bool = False

    @property
    def orientation(self) -> int:
        value = number_of(self.main, _ORIENTATION)
        return int(value) if value in range(1, 9) else 1

    @property
    def dpi(self) -> tuple[float, float] | None:
        scale = {0: 1.0, 2: 1.0, 3: 2.54}.get(int(number_of(self.main, _RESOLUTION_UNIT)))
        x, y = number_of(self.main, _X_RESOLUTION), number_of(self.main, _Y_RESOLUTION)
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
            elif not tag or text_of(self.main, tag) != text:
                self.properties.setdefault(name, texts)

    def contents(self) -> dict[object, str]:
        """What a report calls each tag and property, by what tells it from the others."""
        found: dict[object, str] = {}
        for directory in (self.main, self.capture):
            for tag in directory.keys() - _NOT_CONTENT:
                is_blank = not text_of(directory, tag).removeprefix("ASCII").strip()
                if not (is_blank and tag in _ANY_PERSONAL):
                    found["tag", tag] = _NAMES.get(tag, "other EXIF tags")
        for name in self.properties:
            if group := xmp.group_of(name):
                found["xmp", name] = group
        if self.has_thumbnail:
            found["thumbnail"] = "thumbnail"
        return found

    def sifted(self, *, keeps_personal: bool = False) -> "Tags":
        """Only the tags that may be passed on."""
        more = _ANY_PERSONAL if keeps_personal else set()
        return Tags(
            _only(self.main, _SAFE_MAIN | more),
            _only(self.capture, _SAFE_CAPTURE | more),
            _only(self.gps, set(range(32)) if keeps_personal else set()),
            xmp.sifted(self.properties, keeps_personal=keeps_personal),
            has_location=self.has_location and keeps_personal,
        )

    @property
    def packet(self) -> bytes | None:
        """The properties as XMP."""
        return xmp.to_packet(self.properties)

    def with_layout(self, dpi: tuple[float, float] | None, orientation: int = 1) -> "Tags":
        """With the tags that say how large the pixels are and how they are to be turned."""
        main = dict(self.main)
        if orientation != 1:
            main[_ORIENTATION] = entry(SHORT, orientation)
        if dpi:
            for tag, dots in zip((_X_RESOLUTION, _Y_RESOLUTION), dpi, strict=True):
                main[tag] = entry(RATIONAL, round(dots * 1000), 1000)
            main[_RESOLUTION_UNIT] = entry(SHORT, 2)
        return replace(self, main=main)

    def holding_xmp(self) -> "Tags":
        """For TIFF and .isvd, where the packet is a tag."""
        packet = self.packet
        return replace(self, main=self.main | {XMP: entry(BYTE, *packet)}) if packet else self

    def to_block(self) -> bytes | None:
        """An EXIF block, with its prefix, or None if there is nothing to say."""
        if not (self.main or self.capture or self.gps):
            return None
        file = io.BytesIO()
        Writer(file, LITTLE_TIFF).add_page(self.main, self.subdirectories("<"))
        return PREFIX + file.getvalue()

    def subdirectories(self, order: str) -> dict[int, Directory]:
        """By the tags that point to them, for a file in this byte order."""
        capture = self.capture if order == "<" else _with_comment_swapped(self.capture)
        found = {_CAPTURE_DIRECTORY: capture, _GPS_DIRECTORY: self.gps}
        return {tag: directory for tag, directory in found.items() if directory}


def _with_comment_swapped(capture: Directory) -> Directory:
    """A Unicode comment is in its file's byte order, although it is stored as plain bytes."""
    stored = capture[_USER_COMMENT].words.tobytes() if _USER_COMMENT in capture else b""
    if not stored.startswith(_UNICODE):
        return capture
    units = np.frombuffer(stored, "u2", (len(stored) - len(_UNICODE)) // 2, len(_UNICODE))
    swapped = entry(capture[_USER_COMMENT].type, *_UNICODE, *units.byteswap().tobytes())
    return capture | {_USER_COMMENT: swapped}


def read_tags(block: Bytes | None) -> Tags:
    """Whatever can be read of an EXIF block or a TIFF file."""
    block = block or b""
    while block[:6] == PREFIX:
        block = block[6:]
    reader = Reader(block)
    main = reader.first_directory()
    has_thumbnail = bool(reader.following)
    gps = reader.directory(int(number_of(main, _GPS_DIRECTORY)))
    capture = reader.directory(int(number_of(main, _CAPTURE_DIRECTORY)))
    if block[:2] == b"MM":
        capture = _with_comment_swapped(capture)
    tags = Tags(main, capture, gps, has_thumbnail=has_thumbnail)
    tags.has_location = _LATITUDE in gps or _LONGITUDE in gps
    rules = text_of(reader.directory(int(number_of(capture, _INTEROPERABILITY_DIRECTORY))), 1)
    space = number_of(capture, _COLOR_SPACE)
    tags.is_adobe_rgb = space == 2 or (space != 1 and rules == "R03")
    if XMP in main:
        tags.add_xmp(main[XMP].words.tobytes())
    if _IPTC in main:
        tags.add_older(xmp.read_iptc(main[_IPTC].words.tobytes()))
    return tags


def read_boxed_tags(payload: bytes) -> Tags:
    """AVIF and JPEG XL put the block's offset in front of it."""
    return read_tags(payload[4 + int.from_bytes(payload[:4]) :])


def _only(directory: Directory, wanted: set[int]) -> Directory:
    """The wanted tags. Too long a text is cut short, and any other long value is dropped."""
    kept = {tag: directory[tag] for tag in wanted & directory.keys()}
    for tag, (kind, words) in kept.items():
        if kind == TEXT:
            text = words[: _LONGEST_SAFE_VALUE - 1].tobytes().rstrip(b"\0")
            kept[tag] = Entry(kind, np.frombuffer(text + b"\0", np.uint8))
    return {tag: each for tag, each in kept.items() if each.words.nbytes <= _LONGEST_SAFE_VALUE}
