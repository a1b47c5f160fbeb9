"""WebP, read through imagecodecs because Pillow holds the GIL while it decodes."""

import io
import struct
from collections.abc import Iterator
from functools import partial

from imgsvd.files.content import Content, CutShortError, DamageError, check_size, stream
from imgsvd.files.formats.record import Format, Mode
from imgsvd.files.metadata import exif
from imgsvd.files.raster import Raster
from imgsvd.files.transparency import with_alpha
from imgsvd.picture import Picture

_FLAGS = {b"ICCP": 32, b"ALPH": 16, b"EXIF": 8, b"XMP ": 4}


def read(content: Content) -> Raster:
    import imagecodecs

    check_size(*_size(content[12:30]), 4)
    chunks = list(_chunks(content))
    frames = sum(kind == b"ANMF" for kind, _ in chunks)
    if frames:
        # Only Pillow places a first frame that is smaller than the canvas.
        from PIL.WebPImagePlugin import WebPImageFile

        from imgsvd.files.pillow_images import to_array

        raster = Raster(to_array(WebPImageFile(stream(content))))
    else:
        raster = Raster(imagecodecs.webp_decode(content))
    named = dict(chunks)
    raster.icc = named.get(b"ICCP")
    raster.tags = exif.read_tags(named.get(b"EXIF"))
    raster.tags.notice_xmp(named.get(b"XMP "))
    raster.note_first_of(frames, "frames")
    return raster


def write(picture: Picture, quality: int, lossless: bool = False) -> bytes:
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(with_alpha(picture)).save(
        file,
        "WEBP",
        quality=50 if lossless else quality,  # In a lossless file it is only the effort.
        lossless=lossless,
        icc_profile=picture.icc,
        exif=exif.tags_to_write(picture, with_dpi=True).to_block() or b"",
        xmp=picture.xmp or b"",
    )
    return file.getvalue()


def repack(content: bytes, picture: Picture) -> bytes | None:
    chunks = dict(_chunks(content))
    if b"ANIM" in chunks:
        return None
    own = exif.read_tags(chunks.get(b"EXIF"))
    block = exif.tags_to_write(picture, with_dpi=True, orientation=own.orientation).to_block()
    kept = {kind: chunks.get(kind) for kind in (b"ICCP", b"ALPH", b"VP8 ", b"VP8L")}
    kept |= {b"EXIF": block and block.removeprefix(exif.PREFIX), b"XMP ": picture.xmp}
    flags = sum(flag for kind, flag in _FLAGS.items() if kept[kind])
    if flags:
        sides = b"".join((side - 1).to_bytes(3, "little") for side in _size(content[12:30]))
        flags |= _FLAGS[b"ALPH"] * (picture.alpha is not None)
        kept = {b"VP8X": struct.pack("<I", flags) + sides, **kept}
    parts = (struct.pack("<4sI", k, len(v)) + v + bytes(len(v) % 2) for k, v in kept.items() if v)
    body = b"".join([b"WEBP", *parts])
    return struct.pack("<4sI", b"RIFF", len(body)) + body


def _chunks(content: Content) -> Iterator[tuple[bytes, bytes]]:
    start, end = 12, 8 + int.from_bytes(content[4:8], "little")
    if end > len(content):
        raise CutShortError
    while start + 8 <= end:
        kind, length = struct.unpack_from("<4sI", content, start)
        yield kind, content[start + 8 : start + 8 + length]
        start += 8 + length + length % 2


def _size(first_chunk: bytes) -> tuple[int, int]:
    if len(first_chunk) < 13:
        raise CutShortError
    kind, fields = first_chunk[:4], int.from_bytes(first_chunk[8:], "little")
    if kind == b"VP8X":
        return (fields >> 32 & 0xFFFFFF) + 1, (fields >> 56) + 1
    if kind == b"VP8L":
        return (fields >> 8 & 0x3FFF) + 1, (fields >> 22 & 0x3FFF) + 1
    if kind == b"VP8 ":
        return fields >> 48 & 0x3FFF, fields >> 64 & 0x3FFF
    raise DamageError("its header is wrong")


WEBP = Format(
    "WebP",
    (".webp",),
    rb"RIFF....WEBP",
    read,
    (Mode(write, guess=78, span=12), Mode(partial(write, lossless=True), is_lossless=True)),
    repack=repack,
    has_quality=True,
    default_look=70,
    hint="Smaller than JPEG. Opens in browsers and most programs.",
    working_memory=8,
    max_side=16_383,
    max_bits=8,
    holds_grey=False,
)
