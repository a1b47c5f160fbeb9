"""The chunks of a PNG file."""

import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import strips
from imgsvd.formats.damage import CutShortError, DamageError

SIGNATURE = b"\x89PNG\r\n\x1a\n"
GREY, RGB, PALETTE, GREY_ALPHA, RGB_ALPHA = 0, 2, 3, 4, 6
SAMPLES = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGB_ALPHA: 4}
METRES_AN_INCH = 0.0254
STAMP = b"isVD"
CONTROL = struct.Struct(">5I2H2B")
"""A frame's number, size, place, delay as a fraction, disposal and blending."""
_IHDR = struct.Struct(">IIBBxxB")

Chunk = tuple[bytes, bytes]


class ImageHeader(NamedTuple):
    width: int
    height: int
    depth: int
    color_type: int
    interlace: int = 0

    @staticmethod
    def of(body: bytes) -> "ImageHeader":
        return ImageHeader(*_IHDR.unpack_from(body))

    def to_chunk(self) -> bytes:
        return chunk(b"IHDR", _IHDR.pack(*self))

    @property
    def most_bytes(self) -> int:
        """Of its filtered rows, interlaced or not."""
        row = -(-self.width * self.depth * SAMPLES[self.color_type] // 8)
        return self.height * (row + 4) + 64


def chunk(kind: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)


def assemble(head: bytes, deflated: bytes) -> bytes:
    parts = [chunk(b"IDAT", deflated[part]) for part in strips(len(deflated), 1 << 22)]
    return b"".join([SIGNATURE, head, *parts, chunk(b"IEND", b"")])


def chunks_of(content: bytes, skipped: tuple[bytes, ...] = ()) -> Iterator[Chunk]:
    """A wrong checksum is damage in a chunk that the pixels depend on."""
    start = len(SIGNATURE)
    while (kind := content[start + 4 : start + 8]) != b"IEND":
        end = start + 12 + int.from_bytes(content[start : start + 4])
        if end > len(content):
            raise CutShortError
        if not kind.isalpha():
            raise DamageError("a chunk has no name")
        if kind not in skipped:
            body = content[start + 8 : end - 4]
            is_critical = kind[:1].isupper() or kind == b"fdAT"
            if (
                is_critical
                and zlib.crc32(body, zlib.crc32(kind)).to_bytes(4) != content[end - 4 : end]
            ):
                raise DamageError("a checksum is wrong")
            yield kind, body
        start = end


def deflated_rows(chunks: list[Chunk]) -> bytes:
    return b"".join(body for kind, body in chunks if kind == b"IDAT")


def decoded(content: bytes) -> Array:
    import imagecodecs

    try:
        return imagecodecs.png_decode(content)
    except (imagecodecs.PngError, UnicodeDecodeError) as error:
        # Some of libpng's messages reach us already overwritten, so none is passed on.
        raise DamageError("its pixels are missing or garbled, or a checksum is wrong") from error
