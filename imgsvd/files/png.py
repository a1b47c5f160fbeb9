"""PNG, through libpng, which keeps 16-bit colour and gets every kind of tRNS right."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress

import imagecodecs

from imgsvd.files import exif
from imgsvd.files.content import Content, CutShortError, DamageError, check_size
from imgsvd.files.raster import Raster
from imgsvd.files.transparency import with_alpha
from imgsvd.picture import Picture

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_HEADER_END = 33
_PALETTE_TYPE = 3
_INCH = 0.0254
_LONGEST_INFLATED = 16_000_000
_TEXT_TAGS = {b"Author": exif.ARTIST, b"Copyright": exif.COPYRIGHT}


def read(content: Content) -> Raster:
    if content[:8] != _SIGNATURE or content[12:16] != b"IHDR":
        raise DamageError("its header is wrong")
    width, height, depth, color_type = struct.unpack_from(">IIBB", content, 16)
    check_size(width, height, (4 if color_type & 2 else 2) * max(1, depth // 8))
    chunks = list(_small_chunks(content))
    raster = Raster(imagecodecs.png_decode(content), from_palette=color_type == _PALETTE_TYPE)
    named = dict(chunks)
    texts = dict(_texts(chunks))
    raster.tags = exif.read_tags(named.get(b"eXIf") or _exif_in_text(texts))
    raster.tags.notice_xmp(texts.get(b"XML:com.adobe.xmp"))
    for keyword, tag in _TEXT_TAGS.items():
        if keyword in texts:
            raster.tags.add_text(tag, texts[keyword])
    if b"iCCP" in named:
        compressed = named[b"iCCP"].partition(b"\0")[2][1:]
        # What does not inflate is passed on, to be reported as a damaged profile.
        raster.icc = _inflate(compressed) or compressed
    if len(code_points := named.get(b"cICP", b"")) == 4:
        raster.code_points = code_points[0], code_points[1]
    if len(density := named.get(b"pHYs", b"")) == 9 and density[8] == 1:
        across, down = struct.unpack_from(">II", density)
        raster.dpi = _to_dpi(across), _to_dpi(down)
    raster.note_first_of(int.from_bytes(named.get(b"acTL", b"")[:4]), "frames")
    return raster


def write(picture: Picture) -> bytes:
    encoded = imagecodecs.png_encode(with_alpha(picture), level=3)
    chunks = b""
    if picture.icc:
        chunks += _chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(picture.icc))
    if picture.dpi:
        across, down = (round(dots / _INCH) for dots in picture.dpi)
        chunks += _chunk(b"pHYs", struct.pack(">IIB", across, down, 1))
    if block := exif.tags_to_write(picture, with_dpi=False).to_block():
        chunks += _chunk(b"eXIf", block.removeprefix(exif.PREFIX))
    return b"".join([encoded[:_HEADER_END], chunks, memoryview(encoded)[_HEADER_END:]])


def _chunk(kind: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)


def _small_chunks(content: Content) -> Iterator[tuple[bytes, bytes]]:
    """Every chunk but the pixels'."""
    start = len(_SIGNATURE)
    while (kind := content[start + 4 : start + 8]) != b"IEND":
        end = start + 12 + int.from_bytes(content[start : start + 4])
        if end > len(content):
            raise CutShortError
        if not kind.isalpha():
            raise DamageError("a chunk has no name")
        if kind not in (b"IDAT", b"fdAT"):
            yield kind, content[start + 8 : end - 4]
        start = end


def _texts(chunks: list[tuple[bytes, bytes]]) -> Iterator[tuple[bytes, str]]:
    for kind, body in chunks:
        keyword, _, rest = body.partition(b"\0")
        if kind == b"tEXt":
            yield keyword, rest.decode("latin-1")
        elif kind == b"zTXt":
            yield keyword, _inflate(rest[1:]).decode("latin-1")
        elif kind == b"iTXt":
            text = rest[2:].split(b"\0", 2)[-1]
            yield keyword, (_inflate(text) if rest[:1] == b"\1" else text).decode(errors="replace")


def _exif_in_text(texts: dict[bytes, str]) -> bytes | None:
    """ImageMagick and GIMP store the block in hexadecimal, after its name and length."""
    text = texts.get(b"Raw profile type exif") or texts.get(b"Raw profile type APP1") or ""
    with suppress(ValueError):
        return bytes.fromhex("".join(text.split()[2:]))
    return None


def _inflate(compressed: bytes) -> bytes:
    with suppress(zlib.error):
        return zlib.decompressobj().decompress(compressed, _LONGEST_INFLATED)
    return b""


def _to_dpi(per_metre: int) -> float:
    """300 dpi is stored as 11,811 a metre, and should not come back as 299.9994."""
    dots = per_metre * _INCH
    return round(dots) if round(round(dots) / _INCH) == per_metre else dots
