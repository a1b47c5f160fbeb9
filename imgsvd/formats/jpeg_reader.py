"""Reading JPEG, and refusing the damage that libjpeg would paint over."""

import re
import struct
import sys
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.data.metadata import exif, xmp
from imgsvd.formats.content import Content, CutShortError, DamageError, check_size
from imgsvd.formats.jpeg_segments import (
    END,
    EXIF,
    ICC,
    JFIF,
    PHOTOSHOP,
    SCAN,
    START,
    XMP_PREFIX,
    Frame,
    Segment,
    bodies,
    channel_notes,
    coded,
    frame_of,
    profile_of,
    segments,
    tags_of,
)
from imgsvd.formats.raster import Raster

_PROGRESSIVE_FRAMES, _LOSSLESS_FRAME = {0xC2, 0xCA}, 0xC3
_MP_ENTRIES = 0xB002
_GAIN_MAP = re.compile(rb"hdrgm|hdrgainmap|iso:ts:21496", re.IGNORECASE)
_DEPTH_MAP = re.compile(rb"GDepth|depthData|Semantic=.Depth|DepthMap")
_DAMAGE = re.compile(r"Corrupt JPEG|Premature end|Inconsistent progression")
_GARBLED = "part of its picture is missing or garbled"
# Some cameras leave a few stray bytes after a sound scan.
_MOST_STRAY = 8


def read(content: Content) -> Raster:
    parts = segments(content)
    raster, views = _read_one(content, parts), [parts]
    for other in _others(content, parts):
        head = b"".join(part.body for part in other)
        if _GAIN_MAP.search(head):
            raster.extras.append("gain map")
            with suppress(DamageError):
                gain_map = _read_one(content, other)
                raster.gain_map = (
                    gain_map if "hdrgm:GainMapMax" in gain_map.tags.properties else None
                )
        elif frame_of(other) == frame_of(parts):  # Anything else is a preview or a depth map.
            views.append(other)
    trailer = content[parts[-1].start :]
    raster.extras += ["depth map"] * any(
        _DEPTH_MAP.search(p.body) for p in (*parts, Segment(END, 0, trailer))
    )
    raster.extras += ["video"] * bool(re.search(rb"ftyp(mp4|iso|qt)", trailer))
    return replace(raster, count=len(views), page=lambda at: _read_one(content, views[at]))


def _read_one(content: Content, parts: list[Segment]) -> Raster:
    frame = frame_of(parts)
    check_size(frame.width, frame.height, frame.channels * (1 if frame.bits == 8 else 2))
    if frame.marker in _PROGRESSIVE_FRAMES and not _refines_fully(frame, parts):
        raise CutShortError
    data = START + channel_notes(parts) + coded(content, parts)
    if frame.bits == 8 and frame.marker != _LOSSLESS_FRAME:
        has_end = content[parts[-1].start : parts[-1].start + 2] == bytes([0xFF, END])
        if not has_end:  # A download that stopped may end in zeros, which decode as a picture.
            data = data[:-2][: len(data[:-2].rstrip(b"\0")) + 2] + data[-2:]
        raster = Raster(_decode_8_bits(data, frame, has_end))
    else:
        import imagecodecs

        if content[parts[-1].start + 1 : parts[-1].start + 2] != bytes([END]):
            raise CutShortError  # This decoder would not say.
        raster = Raster(imagecodecs.jpeg8_decode(data), bits=frame.bits)
    raster.space = "cmyk" if frame.channels == 4 else None
    raster.tags, raster.icc = tags_of(parts), profile_of(parts)
    for packet in bodies(parts, EXIF, XMP_PREFIX[:20]):
        raster.tags.add_xmp(packet)
    resources = b"".join(bodies(parts, PHOTOSHOP, b"Photoshop 3.0\0"))
    if found := re.search(rb"8BIM\x04\x04.*?(....)(?=\x1c)", resources, re.DOTALL):
        raster.tags.add_older(xmp.read_iptc(resources[found.end() :][: int.from_bytes(found[1])]))
    jfif = next(bodies(parts, JFIF, b"JFIF\0"), b"")
    if len(jfif) >= 7 and (scale := {1: 1.0, 2: 2.54}.get(jfif[2])):
        across, down = struct.unpack_from(">HH", jfif, 3)
        raster.dpi = across * scale, down * scale
    return raster


def _decode_8_bits(data: bytes, frame: Frame, has_end: bool) -> Array:
    spaces = {1: "GRAY", 3: "RGB", 4: "CMYK"}
    if frame.channels not in spaces:
        raise DamageError(f"it has {frame.channels} channels")
    if sys.version_info >= (3, 15):
        # simplejpeg, which passes on libjpeg's warnings, has no wheels there.
        return _through_pillow(data, frame, checks_end=has_end)
    import simplejpeg

    try:
        samples: Array = simplejpeg.decode_jpeg(data, spaces[frame.channels], strict=True)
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


def _through_pillow(data: bytes, frame: Frame, checks_end: bool) -> Array:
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


def _refines_fully(frame: Frame, parts: list[Segment]) -> bool:
    """Whether the scans reach the last bit of all 64 coefficients in every channel."""
    finished: set[tuple[int, int]] = set()
    for body in bodies(parts, SCAN, b""):
        first, last, precision = body[-3:]
        if not precision & 15:
            finished.update(product(body[1:-3:2], range(first, last + 1)))
    return len(finished) >= 64 * frame.channels


def _others(content: Content, parts: list[Segment]) -> list[list[Segment]]:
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
