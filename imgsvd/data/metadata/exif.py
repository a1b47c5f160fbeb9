"""EXIF tags: finding the few that matter, and writing only those that are safe to pass on."""

import struct
from dataclasses import dataclass, field, replace

import numpy as np

from imgsvd.data.metadata import xmp
from imgsvd.data.metadata.directories import (
    LONG,
    RATIONAL,
    SHORT,
    TEXT,
    Directory,
    Entry,
    Reader,
    entry,
    number_of,
    pack,
    text_entry,
    text_of,
)
from imgsvd.data.picture import Picture
from imgsvd.formats.content import Content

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
# With this many bytes a tag at most, all of them fit in one JPEG segment.
_LONGEST_SAFE_VALUE = 2_500

_EMPTY_BLOCK = b"II*\0\0\0\0\0"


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

    @property
    def personal_names(self) -> list[str]:
        directories = self.main, self.capture
        texts = {
            name: [text_of(d, t) for d in directories for t in tags]
            for name, tags in _PERSONAL.items()
        }
        return [
            name
            for name, pattern in xmp.PERSONAL.items()
            if any(map(pattern.match, self.properties))
            or any(text.removeprefix("ASCII").strip() for text in texts.get(name, []))
        ]

    def sifted(self, *, keeps_personal: bool = False) -> "Tags":
        """Only the tags that may be passed on."""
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
        reader = Reader(tiff)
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
    reader = Reader(block)
    main = reader.first_directory()
    gps = reader.directory(int(number_of(main, _GPS_DIRECTORY)))
    capture = reader.directory(int(number_of(main, _CAPTURE_DIRECTORY)))
    tags = Tags(main, capture, gps, has_location=_LATITUDE in gps or _LONGITUDE in gps)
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


def tags_to_write(picture: Picture, *, with_dpi: bool, orientation: int = 1) -> Tags:
    """`orientation` is not 1 only if the source's coded picture is kept, which is not turned."""
    # A caller may have built the picture, so its tags are sifted again.
    tags = read_tags(picture.exif).sifted(keeps_personal=picture.keeps_personal)
    if orientation != 1:
        tags.main[_ORIENTATION] = entry(SHORT, orientation)
    if picture.dpi and with_dpi:
        dpi = picture.dpi[:: -1 if orientation > 4 else 1]
        for tag, dots in zip((_X_RESOLUTION, _Y_RESOLUTION), dpi, strict=True):
            tags.main[tag] = entry(RATIONAL, round(dots * 1000), 1000)
        tags.main[_RESOLUTION_UNIT] = entry(SHORT, 2)
    return tags


def _only(directory: Directory, wanted: set[int]) -> Directory:
    """The wanted tags. Too long a text is cut short, and any other long value is dropped."""
    kept = {tag: directory[tag] for tag in wanted & directory.keys()}
    for tag, (kind, words) in kept.items():
        if kind == TEXT:
            text = words[: _LONGEST_SAFE_VALUE - 1].tobytes().rstrip(b"\0")
            kept[tag] = Entry(kind, np.frombuffer(text + b"\0", np.uint8))
    return {tag: each for tag, each in kept.items() if each.words.nbytes <= _LONGEST_SAFE_VALUE}
