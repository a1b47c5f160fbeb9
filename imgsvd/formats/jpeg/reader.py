"""Reading JPEG, and refusing the damage that libjpeg would paint over."""

import re
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import Coloring, Meaning
from imgsvd.data.metadata import exif, xmp
from imgsvd.data.metadata.record import Attachment, GainMap, Metadata, text_attachment
from imgsvd.formats import stamps
from imgsvd.formats.building import dataset_of, of_pages, one_frame
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.damage import CutShortError, DamageError
from imgsvd.formats.jpeg.segments import (
    ADOBE,
    COMMENT,
    END,
    EXIF,
    ICC,
    ICC_PREFIX,
    ISO_GAIN_MAP,
    JFIF,
    PHOTOSHOP,
    SCAN,
    START,
    XMP_PREFIX,
    FrameHeader,
    Segment,
    bodies,
    channel_notes,
    coded,
    frame_of,
    profile_of,
    segments,
    tags_of,
)

_PROGRESSIVE_FRAMES, _LOSSLESS_FRAME = {0xC2, 0xCA}, 0xC3
_MP_ENTRIES = 0xB002
_GAIN_MAP = re.compile(rb"hdrgm|hdrgainmap|iso:ts:21496", re.IGNORECASE)
_DEPTH_MAP = re.compile(rb"GDepth|depthData|Semantic=.Depth|DepthMap")
_DAMAGE = re.compile(r"Corrupt JPEG|Premature end|Inconsistent progression")
_GARBLED = "part of its picture is missing or garbled"
# Some cameras leave a few stray bytes after a sound scan.
_MOST_STRAY = 8
_SPACES = {1: "GRAY", 3: "RGB", 4: "CMYK"}
_PHOTOSHOP_PREFIX = b"Photoshop 3.0\0"
_UNDERSTOOD = (
    *(b"JFIF\0", exif.PREFIX, XMP_PREFIX[:20], ICC_PREFIX, b"MPF\0", ISO_GAIN_MAP),
    *(_PHOTOSHOP_PREFIX, stamps.MARK),
)


def open_jpeg(source: ByteSource) -> Dataset:
    content = source.whole()
    parts = segments(content)
    first = _one_picture(content, parts)
    pictures, gain_map, names = [first], None, list[str]()
    end = parts[-1].start + 2
    for other in _others(content, parts):
        end = max(end, other[-1].start + 2)
        if _can_be_carried(other):
            whole = START + content[other[0].start : other[-1].start + 2]
            gain_map = GainMap(whole, first.meaning.orientation)
        elif any(_GAIN_MAP.search(part.body) for part in other):
            names.append("gain map")
        elif frame_of(other) == frame_of(parts):
            pictures.append(_one_picture(content, other))
        else:
            names.append("thumbnail")
    trailer = content[parts[-1].start :]
    if any(map(_DEPTH_MAP.search, [trailer, *(part.body for part in parts)])):
        names.append("depth map")
    if re.search(rb"ftyp(mp4|iso|qt)", trailer):
        names.append("video")
    elif content[end:].strip(b"\0\xff"):
        names.append("data after the picture’s end")
    attachments = (*_attachments(parts), *map(Attachment, names))
    metadata = replace(first.metadata, attachments=attachments, gain_map=gain_map)
    return of_pages(pictures).changed(metadata=metadata)


def _can_be_carried(gain_map: list[Segment]) -> bool:
    """Whether it says itself how it is applied. Apple's leave that to the maker notes."""
    described = "hdrgm:GainMapMax" in all_tags_of(gain_map).properties
    return described or any(len(body) > 4 for body in bodies(gain_map, ICC, ISO_GAIN_MAP))


def _attachments(parts: list[Segment]) -> Iterator[Attachment]:
    for marker, _, body in parts:
        if marker == COMMENT:
            yield text_attachment("Comment", xmp.as_text(body).rstrip("\0"))
        elif marker >= JFIF and marker != ADOBE and not body.startswith(_UNDERSTOOD):
            yield Attachment(f"segment APP{marker - JFIF}")


def all_tags_of(parts: list[Segment]) -> exif.Tags:
    """From EXIF, XMP and IPTC."""
    tags = tags_of(parts)
    for packet in bodies(parts, EXIF, XMP_PREFIX[:20]):
        tags.add_xmp(packet)
    tags.add_older(xmp.read_resources(b"".join(bodies(parts, PHOTOSHOP, _PHOTOSHOP_PREFIX))))
    return tags


def _one_picture(content: bytes, parts: list[Segment]) -> Dataset:
    frame, tags = frame_of(parts), all_tags_of(parts)
    if frame.channels not in _SPACES:
        raise DamageError(f"it has {frame.channels} channels")
    dtype = np.uint8 if frame.bits <= 8 else np.uint16
    size = frame.width, frame.height
    samples = one_frame(size, frame.channels, dtype, lambda: decode(content, parts))
    coloring = Coloring(
        profile_of(parts),
        model="cmyk" if frame.channels == 4 else None,
        bits=None if frame.bits in (8, 16) else frame.bits,
    )
    dpi = tags.dpi
    jfif = next(bodies(parts, JFIF, b"JFIF\0"), b"")
    if len(jfif) >= 7 and (scale := {1: 1.0, 2: 2.54}.get(jfif[2])):
        across, down = struct.unpack_from(">HH", jfif, 3)
        dpi = across * scale, down * scale
    meaning = Meaning(coloring=coloring, orientation=tags.orientation, dpi=dpi)
    return dataset_of(samples, meaning, Metadata(tags))


def decode(content: bytes, parts: list[Segment]) -> Array:
    frame = frame_of(parts)
    if frame.marker in _PROGRESSIVE_FRAMES and not _refines_fully(frame, parts):
        raise CutShortError
    data = START + channel_notes(parts) + coded(content, parts)
    has_end = content[parts[-1].start : parts[-1].start + 2] == bytes([0xFF, END])
    if frame.bits != 8 or frame.marker == _LOSSLESS_FRAME:
        import imagecodecs

        if not has_end:
            raise CutShortError  # This decoder would not say.
        return imagecodecs.jpeg8_decode(data)
    if not has_end:  # A download that stopped may end in zeros, which decode as a picture.
        data = data[:-2][: len(data[:-2].rstrip(b"\0")) + 2] + data[-2:]
    return _decode_8_bits(data, frame, has_end)


def _decode_8_bits(data: bytes, frame: FrameHeader, has_end: bool) -> Array:
    if sys.version_info >= (3, 15):
        # simplejpeg, which passes on libjpeg's warnings, has no wheels there.
        return _through_pillow(data, frame, checks_end=has_end)
    import simplejpeg

    try:
        samples: Array = simplejpeg.decode_jpeg(data, _SPACES[frame.channels], strict=True)
    except ValueError as error:
        if _DAMAGE.search(str(error)) and not _is_padding(str(error), data, has_end):
            raise DamageError(_GARBLED) from error
        return _through_pillow(data, frame, checks_end=False)
    # As Photoshop does, every writer stores inks inverted.
    return ~samples if frame.channels == 4 else samples


def _is_padding(warning: str, data: bytes, has_end: bool) -> bool:
    """Damage ends a scan early and leaves real data over. Padding is one byte, repeated."""
    if not (left := re.search(r"(\d+) extraneous bytes before marker 0x(..)", warning)):
        return False
    count, marker = int(left[1]), int(left[2], 16)
    if marker == END and (count <= _MOST_STRAY or not has_end):
        return True
    ends = (found.start() for found in re.finditer(re.escape(bytes([0xFF, marker])), data))
    return any(len(set(data[end - count : end].rstrip(b"\xff"))) <= 1 for end in ends)


def _through_pillow(data: bytes, frame: FrameHeader, checks_end: bool) -> Array:
    """It passes over harmless oddities, and knows every kind of subsampling."""
    from PIL import Image

    mode, stored = {1: ("L", "L"), 3: ("RGB", "RGB"), 4: ("CMYK", "CMYK;I")}[frame.channels]

    def decoded(data: bytes, scale: int = 1) -> Array:
        size = -(-frame.width // scale), -(-frame.height // scale)
        return np.array(Image.frombytes(mode, size, data, "jpeg", stored, "", scale, 0))

    if sum(part.marker == SCAN for part in segments(data)) == 1:
        scan = data[:-2].rstrip(b"\xff")
        if checks_end:
            with suppress(ValueError):  # A sound scan cannot do without its last bytes.
                decoded(scan.rstrip(scan[-1:])[: -_MOST_STRAY - 1], 8)
                raise DamageError(_GARBLED)
        # At a marker libjpeg makes up the rows that are missing. With only enough padding for
        # its look-ahead in that place, it asks for more data instead.
        data = scan + b"\xff\0" * 8
    try:
        return decoded(data)
    except ValueError as error:
        raise DamageError(_GARBLED) from error


def _refines_fully(frame: FrameHeader, parts: list[Segment]) -> bool:
    """Whether the scans reach the last bit of all 64 coefficients in every channel."""
    finished: set[tuple[int, int]] = set()
    for body in bodies(parts, SCAN, b""):
        first, last, precision = body[-3:]
        if not precision & 15:
            finished.update(product(body[1:-3:2], range(first, last + 1)))
    return len(finished) >= 64 * frame.channels


def _others(content: bytes, parts: list[Segment]) -> list[list[Segment]]:
    """The further pictures that a multi-picture file lists."""
    index = next((p for p in parts if p.marker == ICC and p.body.startswith(b"MPF\0")), None)
    entries = exif.read_tags(index.body[4:]).main.get(_MP_ENTRIES) if index else None
    found = []
    if index and entries:
        with suppress(DamageError, struct.error):
            order = "<" if index.body[4:6] == b"II" else ">"
            for (offset,) in struct.iter_unpack(order + "8xI4x", entries.words[16:].tobytes()):
                other = segments(content, index.start + 8 + offset)
                found += [other] if frame_of(other) and offset else []
    return found
