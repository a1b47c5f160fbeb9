"""Ultra HDR: a second JPEG that brightens the first, listed in its multi-picture index."""

import struct

import numpy as np

from imgsvd.data.dataset import turned
from imgsvd.data.metadata import directories, xmp
from imgsvd.data.picture import Picture
from imgsvd.data.resizing import fitted
from imgsvd.formats.jpeg import reader
from imgsvd.formats.jpeg.segments import (
    EXIF,
    ICC,
    ISO_GAIN_MAP,
    JFIF,
    START,
    XMP_PREFIX,
    bodies,
    coded,
    profile_of,
    segment,
    segments,
    tags_of,
)
from imgsvd.formats.jpeg.writer import polish, write

_QUALITY = 80
_UNDONE_BY = {6: 8, 8: 6}
"""Every other orientation undoes itself."""
_CONTAINER = (
    '<Container:Directory xmlns:Container="http://ns.google.com/photos/1.0/container/" '
    'xmlns:Item="http://ns.google.com/photos/1.0/container/item/"><rdf:Seq>{}</rdf:Seq>'
    "</Container:Directory>"
)
_ITEM = '<rdf:li rdf:parseType="Resource"><Container:Item Item:Mime="image/jpeg" {}/></rdf:li>'


def with_gain_map(data: bytes, picture: Picture) -> bytes:
    """It is described as its source described it: in XMP, by ISO 21496-1, or both."""
    parts = segments(data)
    second = _second_picture(picture, tags_of(parts).orientation)
    second_parts = segments(second)
    kept = [p for p in parts if p.marker >= JFIF and not p.body.startswith(XMP_PREFIX)]
    head = START + b"".join(segment(part.marker, part.body) for part in kept)
    properties, listing = picture.metadata.tags.properties, ""
    if any(bodies(second_parts, EXIF, XMP_PREFIX)):
        kinds = 'Item:Semantic="Primary"', f'Item:Semantic="GainMap" Item:Length="{len(second)}"'
        listing = _CONTAINER.format("".join(map(_ITEM.format, kinds)))
        properties = {"hdrgm:Version": ["1.0"], **properties}
    if packet := xmp.to_packet(properties, listing):
        head += segment(EXIF, XMP_PREFIX + packet)
    for description in bodies(second_parts, ICC, ISO_GAIN_MAP):
        head += segment(ICC, ISO_GAIN_MAP + description[:4])  # Only the versions.
    rest = coded(data, parts)
    length = len(head) + len(_index(0, 0, 0)) + len(rest)
    return head + _index(length, len(second), length - len(head) - 8) + rest + second


def _second_picture(picture: Picture, orientation: int) -> bytes:
    """At a quarter of the picture's size, and lying as the first one does in its file."""
    gain_map = picture.metadata.gain_map
    assert gain_map is not None
    parts = segments(gain_map.jpeg)
    pixels = np.squeeze(reader.decode(gain_map.jpeg, parts))
    pixels = turned(turned(pixels, gain_map.orientation), _UNDONE_BY.get(orientation, orientation))
    whole = Picture(np.ascontiguousarray(pixels), icc=profile_of(parts))
    small = fitted(whole, max(picture.width, picture.height, 4) // 4)
    data = polish(write(small, _QUALITY, full_chroma=False))
    said = reader.all_tags_of(parts).properties
    packet = xmp.to_packet({name: said[name] for name in said if name.startswith("hdrgm:")})
    head = [segment(EXIF, XMP_PREFIX + packet)] if packet else []
    head += [segment(ICC, ISO_GAIN_MAP + body) for body in bodies(parts, ICC, ISO_GAIN_MAP)]
    after_jfif = segments(data)[1].start
    return b"".join([data[:after_jfif], *head, data[after_jfif:]])


def _index(first_length: int, second_length: int, second_offset: int) -> bytes:
    entries = struct.pack("<III4xIII4x", 0x30000, first_length, 0, 0, second_length, second_offset)
    tags = {
        0xB000: directories.entry(7, *b"0100"),
        0xB001: directories.entry(directories.LONG, 2),
        0xB002: directories.entry(7, *entries),
    }
    head = directories.LITTLE_TIFF
    return segment(ICC, b"MPF\0" + head + b"\x08\0\0\0" + directories.pack(tags, 8, head))
