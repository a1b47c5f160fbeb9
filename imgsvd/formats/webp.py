"""WebP, read through imagecodecs because Pillow holds the GIL while it decodes."""

import io
import struct
from collections.abc import Iterator
from functools import partial

from imgsvd.base.arrays import Array
from imgsvd.data.metadata import exif
from imgsvd.data.picture import Picture
from imgsvd.data.transparency import with_alpha
from imgsvd.formats.animation import coded_changes, sides
from imgsvd.formats.content import Content, CutShortError, DamageError, check_size, stream
from imgsvd.formats.raster import Raster
from imgsvd.formats.record import Format, Mode

_FLAGS = {b"ICCP": 32, b"ALPH": 16, b"EXIF": 8, b"XMP ": 4, b"ANIM": 2}
_CODED = (b"ALPH", b"VP8 ", b"VP8L")
_NO_BLENDING = b"\2"


def read(content: Content) -> Raster:
    import imagecodecs

    check_size(*_size(content[12:30]), 4)
    chunks = list(_chunks(content))
    frames = sum(kind == b"ANMF" for kind, _ in chunks)
    if frames:
        # Only Pillow places a frame that is smaller than the canvas.
        from PIL.WebPImagePlugin import WebPImageFile

        from imgsvd.formats.pillow_images import from_animation

        image = WebPImageFile(stream(content))
        raster = from_animation(image, frames, image.info.get("loop", 0))
    else:
        raster = Raster(imagecodecs.webp_decode(content))
    named = dict(chunks)
    raster.icc = named.get(b"ICCP")
    raster.tags = exif.read_tags(named.get(b"EXIF"))
    raster.tags.add_xmp(named.get(b"XMP "))
    return raster


def write(picture: Picture, quality: int, lossless: bool = False) -> bytes:
    from PIL import Image

    def coded(samples: Array) -> list[tuple[bytes, bytes]]:
        file = io.BytesIO()
        # In a lossless file the quality is only the effort.
        Image.fromarray(samples).save(
            file, "WEBP", quality=50 if lossless else quality, lossless=lossless
        )
        return [chunk for chunk in _chunks(file.getvalue()) if chunk[0] in _CODED]

    samples, size = with_alpha(picture.tall), (picture.width, picture.height)
    if not picture.stack:
        return _file(coded(samples), size, picture, picture.icc)
    # Put together here, because libwebp drops a frame that hardly changes.
    changes = coded_changes(samples, picture.height, coded, alignment=2)
    arrangement = picture.stack.arrangement
    chunks = [(b"ANIM", struct.pack("<4xH", min(arrangement.plays, 65535)))]
    for (area, part), duration in zip(changes, arrangement.timing, strict=True):
        place = area[1].start // 2, area[0].start // 2, *(side - 1 for side in sides(area))
        chunks.append(
            (b"ANMF", _threes(*place, min(duration, 2**24 - 1)) + _NO_BLENDING + _joined(part))
        )
    return _file(chunks, size, picture, picture.icc)


def repack(content: bytes, picture: Picture) -> bytes:
    chunks = list(_chunks(content))
    kept = [(kind, body) for kind, body in chunks if kind in (*_CODED, b"ANIM", b"ANMF")]
    orientation = exif.read_tags(dict(chunks).get(b"EXIF")).orientation
    return _file(
        kept, _size(content[12:30]), picture, dict(chunks).get(b"ICCP") or picture.icc, orientation
    )


def _file(
    coded: list[tuple[bytes, bytes]],
    size: tuple[int, int],
    picture: Picture,
    icc: bytes | None,
    orientation: int = 1,
) -> bytes:
    block = exif.tags_to_write(picture, with_dpi=True, orientation=orientation).to_block() or b""
    after = [(b"EXIF", block.removeprefix(exif.PREFIX)), (b"XMP ", picture.xmp or b"")]
    chunks = [chunk for chunk in ((b"ICCP", icc or b""), *coded, *after) if chunk[1]]
    if flags := sum(flag for kind, flag in _FLAGS.items() if kind in dict(chunks)):
        flags |= _FLAGS[b"ALPH"] * (picture.alpha is not None)
        chunks.insert(0, (b"VP8X", struct.pack("<I", flags) + _threes(size[0] - 1, size[1] - 1)))
    return _joined([(b"RIFF", b"WEBP" + _joined(chunks))])


def _threes(*numbers: int) -> bytes:
    """Each number in three bytes."""
    return b"".join(number.to_bytes(3, "little") for number in numbers)


def _joined(chunks: list[tuple[bytes, bytes]]) -> bytes:
    return b"".join(struct.pack("<4sI", k, len(v)) + v + bytes(len(v) % 2) for k, v in chunks)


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
    holds_frames=True,
    holds_grey=False,
)
