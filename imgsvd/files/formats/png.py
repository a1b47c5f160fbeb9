"""PNG, read through libpng, which keeps 16-bit colour and gets every kind of tRNS right."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import cast

import numpy as np

from imgsvd.core.parallel import in_strips, strips
from imgsvd.files.content import Content, CutShortError, DamageError, check_size
from imgsvd.files.formats.record import Format, Mode
from imgsvd.files.metadata import exif
from imgsvd.files.raster import Raster
from imgsvd.files.transparency import with_alpha
from imgsvd.picture import Array, Picture

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by the number of channels
_PALETTE_TYPE = 3
_DEPTHS = {0: (1, 2, 4, 8, 16), 2: (8, 16), _PALETTE_TYPE: (1, 2, 4, 8), 4: (8, 16), 6: (8, 16)}
_FILTERS = range(5)
_INCH = 0.0254
_LONGEST_INFLATED = 16_000_000
_TEXT_TAGS = {b"Author": exif.ARTIST, b"Copyright": exif.COPYRIGHT}


def read(content: Content) -> Raster:
    import imagecodecs

    if content[:8] != _SIGNATURE or content[12:16] != b"IHDR":
        raise DamageError("its header is wrong")
    width, height, depth, color_type = struct.unpack_from(">IIBB", content, 16)
    if depth not in _DEPTHS.get(color_type, ()):
        raise DamageError(f"there is no colour type {color_type} with {depth} bits")
    check_size(width, height, (4 if color_type & 2 else 2) * max(1, depth // 8))
    chunks = list(_small_chunks(content))
    try:
        raster = Raster(imagecodecs.png_decode(content), from_palette=color_type == _PALETTE_TYPE)
    except (imagecodecs.PngError, UnicodeDecodeError) as error:
        # Some of libpng's messages reach us already overwritten, so none is passed on.
        raise DamageError("its pixels are missing or garbled, or a checksum is wrong") from error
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


def write(picture: Picture, _: int) -> bytes:
    """Written here: with libdeflate it measured several times faster than libpng, and no larger."""
    samples = np.atleast_3d(with_alpha(picture))
    height, width, channels = samples.shape
    header = struct.pack(">IIBB3x", width, height, 8 * samples.itemsize, _TYPES[channels])
    chunks = _SIGNATURE + _chunk(b"IHDR", header)
    if picture.icc:
        chunks += _chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(picture.icc))
    if picture.dpi:
        across, down = (round(dots / _INCH) for dots in picture.dpi)
        chunks += _chunk(b"pHYs", struct.pack(">IIB", across, down, 1))
    if block := exif.tags_to_write(picture, with_dpi=False).to_block():
        chunks += _chunk(b"eXIf", block.removeprefix(exif.PREFIX))
    deflated = _deflate(_filtered(samples))
    parts = [_chunk(b"IDAT", bytes(deflated[part])) for part in strips(len(deflated), 1 << 22)]
    return b"".join([chunks, *parts, _chunk(b"IEND", b"")])


def _deflate(rows: Array) -> memoryview:
    import imagecodecs

    return memoryview(imagecodecs.deflate_encode(cast(bytes, rows.ravel().data), level=6))


def _filtered(samples: Array) -> Array:
    """The rows as PNG stores them, under the one filter that does best on a few trial strips."""
    height, width, channels = samples.shape
    step = channels * samples.itemsize
    rows = samples.astype(samples.dtype.newbyteorder(">"), copy=False).view(np.uint8)
    rows = rows.reshape(height, width * step)
    trials = strips(height, 4)[:: max(8, height // 48)]

    def trial_size(kind: int) -> int:
        sample = np.concatenate([_residuals(rows, strip, step, kind) for strip in trials])
        return len(_deflate(sample))

    kind = min(_FILTERS, key=trial_size)
    result = np.full((height, 1 + width * step), kind, np.uint8)

    def filter_strip(strip: slice) -> None:
        result[strip, 1:] = _residuals(rows, strip, step, kind)

    in_strips(filter_strip, rows)
    return result


def _residuals(rows: Array, strip: slice, step: int, kind: int) -> Array:
    """Each byte less its prediction. The kinds are none, left, above, their mean, and Paeth's."""
    padded = np.zeros((strip.stop - strip.start + 1, step + rows.shape[1]), np.int16)
    padded[1:, step:] = rows[strip]
    if strip.start:
        padded[0, step:] = rows[strip.start - 1]
    left, above, corner = padded[1:, :-step], padded[:-1, step:], padded[:-1, :-step]
    if kind < 3:
        guess = (0, left, above)[kind]
    elif kind == 3:
        guess = (left + above) >> 1
    else:
        down, across = left - corner, above - corner
        to_left, to_above, to_corner = abs(across), abs(down), abs(across + down)
        takes_left = to_left <= np.minimum(to_above, to_corner)
        guess = corner + down * takes_left + across * (~takes_left & (to_above <= to_corner))
    residuals: Array = (padded[1:, step:] - guess).astype(np.uint8)
    return residuals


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


PNG = Format(
    "PNG",
    (".png",),
    rb"\x89PNG|.{12}IHDR",
    read,
    (Mode(write, is_lossless=True),),
    read_only_extensions=(".apng",),
    hint="Opens anywhere, and keeps every pixel as shown.",
    max_side=1_000_000,  # libpng reads no longer side.
    max_bits=16,
)
