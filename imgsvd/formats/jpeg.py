"""JPEG: its record, and writing it."""

import io
import struct
from dataclasses import replace
from functools import partial
from typing import Any

from imgsvd.base.parallel import strips
from imgsvd.data.metadata import directories, exif, xmp
from imgsvd.data.picture import Picture
from imgsvd.data.resizing import fitted
from imgsvd.formats.jpeg_reader import read
from imgsvd.formats.jpeg_segments import (
    EXIF,
    ICC,
    ICC_PREFIX,
    JFIF,
    START,
    XMP_PREFIX,
    channel_notes,
    coded,
    frame_of,
    profile_of,
    segment,
    segments,
    tags_of,
)
from imgsvd.formats.jpeg_tables import tables
from imgsvd.formats.raster import oriented
from imgsvd.formats.record import Format, Mode, is_color

_ICC_PART = 65_000
_GAIN_MAP_QUALITY = 80
_CONTAINER = (
    '<Container:Directory xmlns:Container="http://ns.google.com/photos/1.0/container/" '
    'xmlns:Item="http://ns.google.com/photos/1.0/container/item/"><rdf:Seq>{}</rdf:Seq>'
    "</Container:Directory>"
)
_ITEM = '<rdf:li rdf:parseType="Resource"><Container:Item Item:Mime="image/jpeg" {}/></rdf:li>'


def write(picture: Picture, quality: int, full_chroma: bool, for_eye: bool = True) -> bytes:
    """A plain baseline file, for `polish` to pack."""
    from PIL import Image, JpegImagePlugin

    file = io.BytesIO()
    steps = tables(quality, full_chroma)[: picture.channels]
    Image.fromarray(picture.pixels).save(
        file,
        JpegImagePlugin.JpegImageFile.format,
        subsampling=0 if full_chroma or picture.channels == 1 else 2,
        **dict[str, Any]({"qtables": steps} if for_eye else {"quality": quality}),
    )
    density = struct.pack(">BHH", 0, 1, 1)
    if picture.dpi and max(picture.dpi) < 65_535:
        density = struct.pack(">BHH", 1, *(max(1, round(dots)) for dots in picture.dpi))
    head = segment(JFIF, b"JFIF\0\1\1" + density + b"\0\0")
    tags = exif.tags_to_write(picture, with_dpi=bool(picture.exif))
    data = file.getvalue()
    return START + head + _metadata(tags, picture.xmp, picture.icc) + coded(data, segments(data))


def polish(data: bytes) -> bytes:
    """mozjpeg finds the best progressive scans and Huffman codes."""
    import mozjpeg_lossless_optimization

    parts = segments(data)
    if frame_of(parts).bits != 8:
        return data
    try:
        packed = mozjpeg_lossless_optimization.optimize(data)
    except ValueError:  # Such as lossless JPEG.
        return data
    first = next(part for part in parts if part.marker < JFIF)
    return min(data, data[: first.start] + coded(packed, segments(packed)), key=len)


def repack(content: bytes, picture: Picture) -> bytes:
    parts = segments(content)
    own = tags_of(parts)
    tags = exif.tags_to_write(picture, with_dpi=bool(own.dpi), orientation=own.orientation)
    metadata = _metadata(tags, picture.xmp, picture.icc or profile_of(parts))
    return START + channel_notes(parts) + metadata + coded(content, parts)


def _metadata(tags: exif.Tags, packet: bytes | None, icc: bytes | None) -> bytes:
    parts = [segment(EXIF, block)] if (block := tags.to_block()) else []
    parts += [segment(EXIF, XMP_PREFIX + packet)] if packet else []
    runs = strips(len(icc or b""), _ICC_PART)
    for number, run in enumerate(runs, 1):
        parts.append(segment(ICC, ICC_PREFIX + bytes([number, len(runs)]) + (icc or b"")[run]))
    return b"".join(parts)


def with_gain_map(data: bytes, picture: Picture) -> bytes:
    """As Ultra HDR: a second JPEG, listed in the first one's XMP and multi-picture index."""
    assert picture.withheld and picture.withheld.gain_map
    gain_map = fitted(picture.withheld.gain_map, max(picture.width, picture.height, 4) // 4)
    parts = segments(data)
    # Coded data that was kept still has its orientation, and the two must lie alike.
    turn = tags_of(parts).orientation
    gain_map = replace(
        gain_map, pixels=oriented(gain_map.pixels, {6: 8, 8: 6}.get(turn, turn)).copy()
    )
    second = polish(write(gain_map, _GAIN_MAP_QUALITY, full_chroma=False))
    kinds = 'Item:Semantic="Primary"', f'Item:Semantic="GainMap" Item:Length="{len(second)}"'
    listing = _CONTAINER.format("".join(map(_ITEM.format, kinds)))
    packet = xmp.to_packet({"hdrgm:Version": ["1.0"], **xmp.read(picture.xmp)}, listing) or b""
    kept = (p for p in parts if p.marker >= JFIF and not p.body.startswith(XMP_PREFIX))
    head = (
        START
        + b"".join(segment(p.marker, p.body) for p in kept)
        + segment(EXIF, XMP_PREFIX + packet)
    )
    rest = coded(data, parts)

    def index(length: int) -> bytes:
        entries = struct.pack(
            "<III4xIII4x", 0x30000, length, 0, 0, len(second), max(length - len(head) - 8, 0)
        )
        tags = {
            0xB000: directories.entry(7, *b"0100"),
            0xB001: directories.entry(directories.LONG, 2),
            0xB002: directories.entry(7, *entries),
        }
        return segment(ICC, b"MPF\0II*\0\x08\0\0\0" + directories.pack(tags, 8, "<"))

    return head + index(len(head) + len(index(0)) + len(rest)) + rest + second


def _modes(for_eye: bool) -> tuple[Mode, ...]:
    half, full = (partial(write, full_chroma=each, for_eye=for_eye) for each in (False, True))
    return Mode(half), Mode(full, suits=is_color)


JPEG = Format(
    "JPEG",
    (".jpg", ".jpeg", ".jpe", ".jfif"),
    rb"\xff\xd8\xff",
    read,
    _modes(for_eye=True),
    _modes(for_eye=False),
    polish,
    polish_gain=2,
    repack=repack,
    with_gain_map=with_gain_map,
    has_quality=True,
    default_look=70,
    read_only_extensions=(".mpo",),
    hint="Opens anywhere.",
    max_side=65_500,
    max_bits=8,
    holds_alpha=False,
)
