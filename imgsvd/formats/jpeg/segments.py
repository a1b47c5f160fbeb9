"""The segments of a JPEG file."""

import re
import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from imgsvd.data.metadata import exif
from imgsvd.formats.damage import CutShortError, DamageError

START, XMP_PREFIX, ICC_PREFIX = b"\xff\xd8", b"http://ns.adobe.com/xap/1.0/\0", b"ICC_PROFILE\0"
JFIF, EXIF, ICC, PHOTOSHOP, ADOBE, SCAN, END = 0xE0, 0xE1, 0xE2, 0xED, 0xEE, 0xDA, 0xD9
STAMP, COMMENT = 0xEF, 0xFE
ISO_GAIN_MAP = b"urn:iso:std:iso:ts:21496:-1\0"
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
# Stuffed bytes and restart markers belong to a scan's data.
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")
_MAY_FOLLOW_A_SCAN = {0xC4, 0xCC, 0xDB, 0xDC, 0xDD, SCAN, 0xFE, *range(0xE0, 0xF0)}


class Segment(NamedTuple):
    marker: int
    start: int
    body: bytes


class FrameHeader(NamedTuple):
    marker: int
    bits: int
    height: int
    width: int
    channels: int


def segment(marker: int, body: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def segments(content: bytes, position: int = 0) -> list[Segment]:
    """One picture's segments. The last is its end, whether a marker says so or the data stops."""
    found: list[Segment] = []
    position, has_scan = position + len(START), False
    while match := _MARKER.search(content, position):
        start, marker = match.start(), match[0][1]
        position = start + 2 + int.from_bytes(content[start + 2 : start + 4])
        if marker == END or (
            has_scan and (marker not in _MAY_FOLLOW_A_SCAN or position > len(content))
        ):
            return [*found, Segment(END, start, b"")]
        found.append(Segment(marker, start, content[start + 4 : position]))
        has_scan |= marker == SCAN
    if not has_scan:
        raise CutShortError
    return [*found, Segment(END, len(content), b"")]


def bodies(parts: list[Segment], marker: int, prefix: bytes) -> Iterator[bytes]:
    return (
        p.body[len(prefix) :] for p in parts if p.marker == marker and p.body.startswith(prefix)
    )


def frame_of(parts: list[Segment]) -> FrameHeader:
    for marker, _, body in parts:
        if marker in _FRAMES:
            return FrameHeader(marker, *struct.unpack_from(">BHHB", body))
    raise DamageError("it holds no picture")


def coded(content: bytes, parts: list[Segment]) -> bytes:
    """The tables and scans, without comments or any program's segments."""
    pieces = [
        content[part.start : following.start]
        if part.marker == SCAN
        else segment(part.marker, part.body)
        for part, following in pairwise(parts)
        if part.marker < JFIF
    ]
    return b"".join([*pieces, bytes([0xFF, END])])


def channel_notes(parts: list[Segment]) -> bytes:
    """The two segments that say how the channels are to be read. JFIF loses its thumbnail."""
    jfif = next(bodies(parts, JFIF, b"JFIF\0"), b"")
    adobe = next(bodies(parts, ADOBE, b"Adobe"), b"")
    notes = segment(JFIF, b"JFIF\0\1" + jfif[1:7] + b"\0\0") if jfif else b""
    return notes + (segment(ADOBE, b"Adobe" + adobe[:7]) if adobe else b"")


def tags_of(parts: list[Segment]) -> exif.Tags:
    return exif.read_tags(next(bodies(parts, EXIF, exif.PREFIX), None))


def profile_of(parts: list[Segment]) -> bytes:
    # Each part begins with its number and the count.
    return b"".join(part[2:] for part in sorted(bodies(parts, ICC, ICC_PREFIX)))
