"""PNG, read through libpng, which keeps 16-bit colour and gets every kind of tRNS right."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import strips
from imgsvd.data.color import profiles
from imgsvd.data.metadata import exif, xmp
from imgsvd.data.picture import Picture
from imgsvd.formats import apng, palettes
from imgsvd.formats.content import Content, CutShortError, DamageError, check_size
from imgsvd.formats.png_writer import (
    INCH,
    PALETTE_TYPE,
    SIGNATURE,
    assemble,
    chunk,
    deflate,
    metadata,
    write,
    write_few_colors,
    write_reduced,
)
from imgsvd.formats.raster import Raster
from imgsvd.formats.record import Format, Mode

_DEPTHS = {0: (1, 2, 4, 8, 16), 2: (8, 16), PALETTE_TYPE: (1, 2, 4, 8), 4: (8, 16), 6: (8, 16)}
# What says how the pixels are to be read and shown.
_NEEDED = {b"IHDR", b"PLTE", b"tRNS", b"gAMA", b"cHRM", b"sRGB", b"iCCP", b"cICP", b"pHYs"}
_LONGEST_INFLATED = 16_000_000
_TEXT_NAMES = {
    b"Author": "dc:creator",
    b"Copyright": "dc:rights",
    b"Creation Time": "xmp:CreateDate",
    b"Title": "dc:title",
    b"Description": "dc:description",
    b"Comment": "dc:description",
}


def read(content: Content) -> Raster:
    if content[:8] != SIGNATURE or content[12:16] != b"IHDR":
        raise DamageError("its header is wrong")
    width, height, depth, color_type = struct.unpack_from(">IIBB", content, 16)
    if depth not in _DEPTHS.get(color_type, ()):
        raise DamageError(f"there is no colour type {color_type} with {depth} bits")
    check_size(width, height, (4 if color_type & 2 else 2) * max(1, depth // 8))
    chunks = list(_chunks(content, skipped=(b"IDAT", b"fdAT")))
    raster = Raster(_decoded(content), from_palette=color_type == PALETTE_TYPE)
    named = dict(chunks)
    texts = dict(_texts(chunks))
    raster.tags = _tags(named, texts)
    raster.tags.add_xmp(texts.get(b"XML:com.adobe.xmp") or _raw_profile(texts, b"xmp"))
    if block := _raw_profile(texts, b"iptc"):
        raster.tags.add_older(xmp.read_iptc(block[max(block.find(b"\x1c"), 0) :]))
    raster.tags.add_older(
        {name: [texts[key]] for key, name in _TEXT_NAMES.items() if texts.get(key)}
    )
    if len(density := named.get(b"pHYs", b"")) == 9 and density[8] == 1:
        across, down = struct.unpack_from(">II", density)
        raster.dpi = _to_dpi(across), _to_dpi(down)
    if int.from_bytes(named.get(b"acTL", b"")[:4]) > 1:
        raster = apng.read(raster, list(_chunks(content)), _decoded)
    _read_color(raster, named, is_grey=not color_type & 2)
    return raster


def _decoded(content: bytes) -> Array:
    import imagecodecs

    try:
        return imagecodecs.png_decode(content)
    except (imagecodecs.PngError, UnicodeDecodeError) as error:
        # Some of libpng's messages reach us already overwritten, so none is passed on.
        raise DamageError("its pixels are missing or garbled, or a checksum is wrong") from error


def _read_color(raster: Raster, named: dict[bytes, bytes], *, is_grey: bool) -> None:
    """The first of cICP, iCCP, sRGB, and gAMA with cHRM decides."""
    if len(code_points := named.get(b"cICP", b"")) == 4:
        raster.code_points, raster.is_narrow = (code_points[0], code_points[1]), not code_points[3]
    elif b"iCCP" in named:
        compressed = named[b"iCCP"].partition(b"\0")[2][1:]
        # What does not inflate is passed on, to be reported as a damaged profile.
        raster.icc = _inflate(compressed) or compressed
    elif b"sRGB" not in named:
        stored, corners = int.from_bytes(named.get(b"gAMA", b"")), None
        # 1 / 2.2 is how most programs say sRGB.
        gamma = 1e5 / stored if 1e3 < stored < 1e6 and abs(stored - 45455) > 600 else None
        if len(chromaticities := named.get(b"cHRM", b"")) == 32:
            points = [(x / 1e5, y / 1e5) for x, y in struct.iter_unpack(">II", chromaticities)]
            corners = tuple(points) if len({*points}) == 4 and all(y for _, y in points) else None
        with suppress(RuntimeError):  # LittleCMS refuses corners that span no colours.
            raster.icc = profiles.profile_for(corners, gamma, is_grey=is_grey)


def polish(data: bytes) -> bytes:
    """Deflate again, as hard as the size leaves time for."""
    chunks = list(_chunks(data))
    stream = _deflated_rows(chunks)
    width, height, depth, color_type = struct.unpack_from(">IIBB", data, 16)
    size = height * (2 + width * depth * {2: 3, 4: 2, 6: 4}.get(color_type, 1) // 8)
    if size > 16e6 or len(stream) > 2e6 or b"acTL" in dict(chunks):
        return data
    rows = np.frombuffer(zlib.decompressobj().decompress(stream, 2 * size + 64), np.uint8)
    head = b"".join(chunk(kind, body) for kind, body in chunks if kind != b"IDAT")
    return min(data, assemble(head, deflate(rows, 12 if size < 5e6 else 10)), key=len)


def repack(content: bytes, picture: Picture) -> bytes | None:
    chunks = list(_chunks(content))
    stream, inflater = _deflated_rows(chunks), zlib.decompressobj()
    # Inflating finds where the picture ends, so that nothing hidden after it is passed on.
    for run in strips(len(stream), 1 << 16):
        inflater.decompress(stream[run])
    head = b"".join(chunk(kind, body) for kind, body in chunks if kind in _NEEDED)
    texts = dict(_texts(chunks))
    own = _tags(dict(chunks), texts)
    if (
        own.main
        or own.capture
        or picture.keeps_personal
        or b"XML:com.adobe.xmp" in texts
        or any(b"Raw" in key for key in texts)
    ):
        head += metadata(picture, own.orientation)
    elif picture.exif or picture.xmp:  # Its credits were text, which is the shortest form.
        credits = tuple(key + b"\0" for key, name in _TEXT_NAMES.items() if xmp.SAFE.match(name))
        head += b"".join(
            chunk(k, body) for k, body in chunks if k.endswith(b"Xt") and body.startswith(credits)
        )
    if b"acTL" in dict(chunks):
        frames = (chunk(k, body) for k, body in chunks if k in (b"acTL", b"fcTL", b"IDAT", b"fdAT"))
        return assemble(head + b"".join(frames), b"")
    return assemble(head, stream[: len(stream) - len(inflater.unused_data)])


def _chunks(content: Content, skipped: tuple[bytes, ...] = ()) -> Iterator[tuple[bytes, bytes]]:
    start = len(SIGNATURE)
    while (kind := content[start + 4 : start + 8]) != b"IEND":
        end = start + 12 + int.from_bytes(content[start : start + 4])
        if end > len(content):
            raise CutShortError
        if not kind.isalpha():
            raise DamageError("a chunk has no name")
        if kind not in skipped:
            yield kind, content[start + 8 : end - 4]
        start = end


def _deflated_rows(chunks: list[tuple[bytes, bytes]]) -> bytes:
    return b"".join(body for kind, body in chunks if kind == b"IDAT")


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


def _tags(named: dict[bytes, bytes], texts: dict[bytes, str]) -> exif.Tags:
    block = named.get(b"eXIf") or _raw_profile(texts, b"exif") or _raw_profile(texts, b"APP1")
    return exif.read_tags(block)


def _raw_profile(texts: dict[bytes, str], name: bytes) -> bytes | None:
    """ImageMagick and GIMP store a block in hexadecimal, after its name and length."""
    text = texts.get(b"Raw profile type " + name, "")
    with suppress(ValueError):
        return bytes.fromhex("".join(text.split()[2:]))
    return None


def _inflate(compressed: bytes) -> bytes:
    with suppress(zlib.error):
        return zlib.decompressobj().decompress(compressed, _LONGEST_INFLATED)
    return b""


def _to_dpi(per_metre: int) -> float:
    """300 dpi is stored as 11,811 a metre, and should not come back as 299.9994."""
    dots = per_metre * INCH
    return round(dots) if round(round(dots) / INCH) == per_metre else dots


PNG = Format(
    "PNG",
    (".png",),
    rb"\x89PNG|.{12}IHDR",
    read,
    (
        Mode(write, is_lossless=True),
        Mode(write_few_colors, is_lossless=True, suits=palettes.has_few_colors),
        *palettes.modes(write_reduced),
    ),
    (Mode(write, is_lossless=True),),
    polish,
    polish_gain=1.25,
    repack=repack,
    default_look=90,
    read_only_extensions=(".apng",),
    hint="Opens anywhere. Best for text, charts and transparency.",
    max_side=1_000_000,  # libpng reads no longer side.
    max_bits=16,
    holds_frames=True,
)
