"""Writing JPEG."""

import io
import struct
from typing import Any

from imgsvd.base.parallel import strips
from imgsvd.data.dataset import Dataset
from imgsvd.data.metadata import exif
from imgsvd.data.picture import Picture
from imgsvd.formats.jpeg.segments import (
    COMMENT,
    EXIF,
    ICC,
    ICC_PREFIX,
    JFIF,
    STAMP,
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
from imgsvd.formats.jpeg.tables import tables

_LONGEST_BODY = 65_000
_INDEX_ENTRIES = 32
"""The last bytes of the index of a picture and its gain map."""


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
    tags = picture.metadata.tags
    if tags.main or tags.capture:  # Some programs then look for the resolution only there.
        tags = tags.with_layout(picture.dpi)
    data = file.getvalue()
    return START + head + _metadata(picture, tags, picture.icc) + coded(data, segments(data))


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


def repack(content: bytes, dataset: Dataset) -> bytes:
    parts = segments(content)
    own, meaning = tags_of(parts), dataset.meaning
    tags = dataset.metadata.tags.with_layout(own.dpi and meaning.dpi, own.orientation)
    metadata = _metadata(dataset, tags, meaning.coloring.icc or profile_of(parts))
    return START + channel_notes(parts) + metadata + coded(content, parts)


def with_stamp(data: bytes, stamp: bytes) -> bytes:
    """Before any multi-picture index, whose offsets count from itself."""
    first = next(p for p in segments(data) if p.marker < JFIF or p.body.startswith(b"MPF\0"))
    added, rest = segment(STAMP, stamp), bytearray(data[first.start :])
    if first.marker == ICC:  # The index has the first picture's length, after its kind.
        at = 4 + len(first.body) - _INDEX_ENTRIES + 4
        struct.pack_into("<I", rest, at, struct.unpack_from("<I", rest, at)[0] + len(added))
    return data[: first.start] + added + rest


def _metadata(dataset: Dataset, tags: exif.Tags, icc: bytes | None) -> bytes:
    parts = []
    if block := tags.to_block():
        parts.append(segment(EXIF, block))
    if packet := tags.packet:
        parts.append(segment(EXIF, XMP_PREFIX + packet))
    runs = strips(len(icc or b""), _LONGEST_BODY)
    for number, run in enumerate(runs, 1):
        parts.append(segment(ICC, ICC_PREFIX + bytes([number, len(runs)]) + (icc or b"")[run]))
    comment = dataset.metadata.in_slot("text").get("Comment", b"")
    if 0 < len(comment) <= _LONGEST_BODY:
        parts.append(segment(COMMENT, comment))
    return b"".join(parts)
