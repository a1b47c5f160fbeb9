"""JPEG. The segments are walked here, since libjpeg paints over missing data without a word."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise, product, takewhile
from typing import Any, NamedTuple

import numpy as np

from imgsvd.core.parallel import strips
from imgsvd.files.content import Content, CutShortError, DamageError, check_size
from imgsvd.files.formats.jpeg_tables import tables
from imgsvd.files.formats.record import Format, Mode, is_color
from imgsvd.files.metadata import exif
from imgsvd.files.raster import Raster
from imgsvd.picture import Array, Picture

_START, _XMP_PREFIX = b"\xff\xd8", b"http://ns.adobe.com/xap/1.0/\0"
_JFIF, _EXIF, _ICC, _ADOBE, _SCAN, _END = 0xE0, 0xE1, 0xE2, 0xEE, 0xDA, 0xD9
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_SEQUENTIAL_FRAMES, _PROGRESSIVE_FRAMES, _LOSSLESS_FRAME = {0xC0, 0xC1}, {0xC2, 0xCA}, 0xC3
_ICC_PREFIX = b"ICC_PROFILE\0"
_ICC_PART = 65_000
_MP_ENTRIES = 0xB002
_GAIN_MAP = re.compile(rb"hdrgm|hdrgainmap|iso:ts:21496", re.IGNORECASE)
# Stuffed bytes and restart markers belong to a scan's data.
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")


class _Segment(NamedTuple):
    marker: int
    start: int
    body: bytes


class _Frame(NamedTuple):
    marker: int
    bits: int
    height: int
    width: int
    channels: int


def read(content: Content) -> Raster:
    frame = _frame(content, 0)
    check_size(frame.width, frame.height, frame.channels * (1 if frame.bits == 8 else 2))
    segments = list(_segments(content, 0))
    if frame.bits == 8 and frame.marker != _LOSSLESS_FRAME:
        raster = Raster(_decode_8_bits(content, frame, segments))
    else:
        import imagecodecs

        raster = Raster(imagecodecs.jpeg8_decode(content), bits=frame.bits)
    if frame.channels == 4:
        raster.space = "cmyk"
    raster.tags, raster.icc = _tags(segments), _profile(segments)
    raster.tags.notice_xmp(b"".join(_bodies(segments, _EXIF, b"http://ns.adobe.com/")))
    jfif = next(_bodies(segments, _JFIF, b"JFIF\0"), b"")
    if len(jfif) >= 7 and (scale := {1: 1.0, 2: 2.54}.get(jfif[2])):
        across, down = struct.unpack_from(">HH", jfif, 3)
        raster.dpi = across * scale, down * scale
    raster.note_first_of(_count_views(content, frame, segments), "images")
    return raster


def write(picture: Picture, quality: int, full_chroma: bool, for_eye: bool = True) -> bytes:
    """A plain baseline file, for `polish` to pack."""
    from PIL import Image, JpegImagePlugin

    file = io.BytesIO()
    fitted = tables(quality, full_chroma)[: picture.channels]
    Image.fromarray(picture.pixels).save(
        file,
        JpegImagePlugin.JpegImageFile.format,
        subsampling=0 if full_chroma or picture.channels == 1 else 2,
        **dict[str, Any]({"qtables": fitted} if for_eye else {"quality": quality}),
    )
    density = struct.pack(">BHH", 0, 1, 1)
    if picture.dpi and max(picture.dpi) < 65_535:
        density = struct.pack(">BHH", 1, *(max(1, round(dots)) for dots in picture.dpi))
    head = _segment(_JFIF, b"JFIF\0\1\1" + density + b"\0\0")
    tags = exif.tags_to_write(picture, with_dpi=bool(picture.exif))
    return _START + head + _metadata(tags, picture.xmp, picture.icc) + _coded(file.getvalue())


def polish(data: bytes) -> bytes:
    """mozjpeg finds the best progressive scans and Huffman codes."""
    import mozjpeg_lossless_optimization

    if _frame(data, 0).bits != 8:
        return data
    try:
        coded = _coded(mozjpeg_lossless_optimization.optimize(data))
    except ValueError:  # Such as lossless JPEG.
        return data
    first = next(part for part in _segments(data, 0) if part.marker < _JFIF)
    return min(data, data[: first.start] + coded, key=len)


def repack(content: bytes, picture: Picture) -> bytes:
    segments, head = list(_segments(content, 0)), _START
    # These two say how the channels are to be read. JFIF loses its thumbnail.
    if jfif := next(_bodies(segments, _JFIF, b"JFIF\0"), b""):
        head += _segment(_JFIF, b"JFIF\0" + jfif[:7] + b"\0\0")
    if adobe := next(_bodies(segments, _ADOBE, b"Adobe"), b""):
        head += _segment(_ADOBE, b"Adobe" + adobe[:7])
    own = _tags(segments)
    tags = exif.tags_to_write(picture, with_dpi=bool(own.dpi), orientation=own.orientation)
    return head + _metadata(tags, picture.xmp, picture.icc or _profile(segments)) + _coded(content)


def _metadata(tags: exif.Tags, xmp: bytes | None, icc: bytes | None) -> bytes:
    parts = [_segment(_EXIF, block)] if (block := tags.to_block()) else []
    parts += [_segment(_EXIF, _XMP_PREFIX + xmp)] if xmp else []
    runs = strips(len(icc or b""), _ICC_PART)
    for number, run in enumerate(runs, 1):
        parts.append(_segment(_ICC, _ICC_PREFIX + bytes([number, len(runs)]) + (icc or b"")[run]))
    return b"".join(parts)


def _coded(content: bytes) -> bytes:
    """The tables and scans of the first picture, without comments or any program's segments."""
    parts = [
        content[part.start : following.start]
        if part.marker == _SCAN
        else _segment(part.marker, part.body)
        for part, following in pairwise(_segments(content, 0))
        if part.marker < _JFIF
    ]
    return b"".join([*parts, bytes([0xFF, _END])])


def _tags(segments: list[_Segment]) -> exif.Tags:
    return exif.read_tags(next(_bodies(segments, _EXIF, exif.PREFIX), None))


def _profile(segments: list[_Segment]) -> bytes:
    # Each part begins with its number and the count.
    return b"".join(part[2:] for part in sorted(_bodies(segments, _ICC, _ICC_PREFIX)))


def _segment(marker: int, body: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def _segments(content: Content, position: int) -> Iterator[_Segment]:
    """One image's segments, up to and with its end marker. What follows that is ignored."""
    while found := _MARKER.search(content, position):
        start, marker = found.start(), found[0][1]
        if marker == _END:
            yield _Segment(marker, start, b"")
            return
        position = start + 2 + int.from_bytes(content[start + 2 : start + 4])
        if position > len(content):
            break
        yield _Segment(marker, start, content[start + 4 : position])
    raise CutShortError


def _bodies(segments: list[_Segment], marker: int, prefix: bytes) -> Iterator[bytes]:
    for segment in segments:
        if segment.marker == marker and segment.body.startswith(prefix):
            yield segment.body[len(prefix) :]


def _frame(content: Content, position: int) -> _Frame:
    for marker, _, body in _segments(content, position):
        if marker in _FRAMES:
            return _Frame(marker, *struct.unpack_from(">BHHB", body))
    raise DamageError("it holds no picture")


def _decode_8_bits(content: Content, frame: _Frame, segments: list[_Segment]) -> Array:
    from PIL import Image

    # As Photoshop does, every writer stores inks inverted.
    modes = {1: ("L", "L"), 3: ("RGBX", "RGB"), 4: ("CMYK", "CMYK;I")}
    if frame.channels not in modes:
        raise DamageError(f"it has {frame.channels} channels")
    mode, stored_mode = modes[frame.channels]
    scans = [index for index, segment in enumerate(segments) if segment.marker == _SCAN]
    if frame.marker in _SEQUENTIAL_FRAMES and len(scans) == 1:
        # At a marker libjpeg makes up the rows that are missing. With only enough padding for
        # its look-ahead in that place, it asks for more data instead.
        data = content[: segments[scans[0] + 1].start].rstrip(b"\xff") + b"\xff\0" * 8
    elif frame.marker in _PROGRESSIVE_FRAMES and not _refines_fully(frame, segments):
        raise CutShortError
    else:
        data = content[: segments[-1].start + 2]
    # Decoding into numpy's memory, in Pillow's layout, halves the time.
    samples = np.empty((frame.height, frame.width, len(mode)), np.uint8)
    image = Image.frombuffer(mode, (frame.width, frame.height), samples, "raw", mode, 0, 1)
    try:
        image.frombytes(data, "jpeg", stored_mode, "")
    except ValueError as error:
        raise DamageError("part of its picture is missing or garbled") from error
    still_shares_memory = image.readonly
    return np.atleast_3d(samples if still_shares_memory else np.array(image))[..., : frame.channels]


def _refines_fully(frame: _Frame, segments: list[_Segment]) -> bool:
    """Whether the scans reach the last bit of all 64 coefficients in every channel."""
    finished: set[tuple[int, int]] = set()
    for body in _bodies(segments, _SCAN, b""):
        first, last, precision = body[-3:]
        if not precision & 15:
            finished.update(product(body[1:-3:2], range(first, last + 1)))
    return len(finished) >= 64 * frame.channels


def _count_views(content: Content, frame: _Frame, segments: list[_Segment]) -> int:
    """The pictures in a multi-picture file. Previews, gain maps and depth maps do not count."""
    index = next((s for s in segments if s.marker == _ICC and s.body.startswith(b"MPF\0")), None)
    entries = exif.read_tags(index.body[4:]).main.get(_MP_ENTRIES) if index else None
    views = 1
    if index and entries:
        with suppress(DamageError, struct.error):
            order = "<" if index.body[4:6] == b"II" else ">"
            for (offset,) in struct.iter_unpack(order + "8xI4x", entries.words[16:].tobytes()):
                start = index.start + 8 + offset
                head = takewhile(lambda part: part.marker != _SCAN, _segments(content, start))
                is_gain_map = any(_GAIN_MAP.search(part.body) for part in head)
                views += _frame(content, start) == frame and not is_gain_map
    return views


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
    has_quality=True,
    default_look=70,
    read_only_extensions=(".mpo",),
    hint="Opens anywhere.",
    max_side=65_500,
    max_bits=8,
    holds_alpha=False,
)
