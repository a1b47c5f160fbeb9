"""WebP, through imagecodecs, because Pillow's binding holds the GIL while it copies and decodes."""

import io
import struct
from collections.abc import Iterator

import imagecodecs
import numpy as np

from imgsvd.files import exif
from imgsvd.files.content import Content, CutShortError, DamageError, check_size, stream
from imgsvd.files.formats import WEBP
from imgsvd.files.raster import Raster
from imgsvd.files.transparency import with_alpha
from imgsvd.picture import Array, Picture

_HAS_ICC, _HAS_ALPHA, _HAS_EXIF = 0x20, 0x10, 0x08


def read(content: Content) -> Raster:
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


def write(picture: Picture, quality: int, lossless: bool) -> bytes:
    samples = with_alpha(picture)
    if picture.channels == 1:
        samples = np.atleast_3d(samples).take([0, 0, 0, 1][: 3 + samples.ndim - 2], axis=2)
    # In a lossless file the level is only the effort.
    encoded = _compress(samples, 50 if lossless else quality, lossless)
    block = exif.tags_to_write(picture, with_dpi=True).to_block()
    if not block and not picture.icc:
        return encoded
    chunks = [(kind, body) for kind, body in _chunks(encoded) if kind != b"VP8X"]
    flags = _HAS_ALPHA if picture.alpha is not None and picture.alpha.min() < 255 else 0
    if picture.icc:
        flags |= _HAS_ICC
        chunks.insert(0, (b"ICCP", picture.icc))
    if block:
        flags |= _HAS_EXIF
        chunks.append((b"EXIF", block.removeprefix(exif.PREFIX)))
    canvas = b"".join((side - 1).to_bytes(3, "little") for side in (picture.width, picture.height))
    chunks.insert(0, (b"VP8X", flags.to_bytes(4, "little") + canvas))
    return _chunk(b"RIFF", b"".join([b"WEBP", *(_chunk(kind, body) for kind, body in chunks)]))


def _compress(samples: Array, level: int, lossless: bool) -> bytes:
    if max(samples.shape) < WEBP.max_side:
        return bytes(imagecodecs.webp_encode(samples, level, lossless=lossless, method=4))
    # imagecodecs stops one pixel short of the format's limit.
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(samples).save(file, "WEBP", quality=level, lossless=lossless, method=4)
    return file.getvalue()


def _chunk(kind: bytes, body: bytes) -> bytes:
    return b"".join([kind, len(body).to_bytes(4, "little"), body, bytes(len(body) % 2)])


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
