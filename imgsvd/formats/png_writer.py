"""Writing PNG. With libdeflate this measured several times faster than libpng, and no larger."""

import struct
import zlib
from itertools import count
from typing import cast

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_strips, strips
from imgsvd.data.color import profiles
from imgsvd.data.metadata import exif
from imgsvd.data.picture import Picture
from imgsvd.data.stack import Arrangement
from imgsvd.data.transparency import with_alpha
from imgsvd.formats import palettes
from imgsvd.formats.animation import Area, coded_changes, sides

SIGNATURE = b"\x89PNG\r\n\x1a\n"
PALETTE_TYPE = 3
INCH = 0.0254
_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by the number of channels
_FILTERS = range(5)
CONTROL = struct.Struct(">5I2H2B")
"""A frame's number, size, place, delay as a fraction, disposal and blending."""


def write(picture: Picture, _: int = 0) -> bytes:
    samples = np.atleast_3d(with_alpha(picture.tall))
    layout = 8 * samples.itemsize, _TYPES[samples.shape[2]]
    return _file(picture, layout, picture.icc, b"", samples)


def write_few_colors(picture: Picture, _: int) -> bytes:
    """Without loss, in as few bits a pixel as the colours need."""
    if palettes.is_black_and_white(picture):
        return _file(picture, (1, 0), picture.icc, b"", picture.tall.pixels & 1)
    return _indexed_file(picture, palettes.exact(picture))


def write_reduced(picture: Picture, setting: int, dithering: float) -> bytes:
    return _indexed_file(picture, palettes.reduced(picture, setting, dithering))


def _indexed_file(picture: Picture, indexed: palettes.Indexed) -> bytes:
    colors, icc = indexed.colors, picture.icc
    bits = next(bits for bits in (1, 2, 4, 8) if len(colors) <= 1 << bits)
    tables = chunk(b"PLTE", colors[:, :3].tobytes())
    if picture.alpha is not None:
        tables += chunk(b"tRNS", colors[:, 3].tobytes().rstrip(b"\xff") or b"\xff")
    if icc and profiles.is_usable(icc, "gray"):
        icc = profiles.grey_profile_as_rgb(icc)
    return _file(picture, (bits, PALETTE_TYPE), icc, tables, indexed.indices)


def _packed(values: Array, bits: int) -> Array:
    count = 8 // bits
    packed = np.zeros((len(values), -(-values.shape[1] // count), 1), np.uint8)
    for place in range(count):
        part = values[:, place::count]
        packed[:, : part.shape[1], 0] |= part << (8 - bits * (place + 1))
    return packed


def _file(
    picture: Picture, layout: tuple[int, int], icc: bytes | None, tables: bytes, samples: Array
) -> bytes:
    """`layout` is the bit depth and the colour type, and `tables` the chunks of any palette."""
    head = chunk(b"IHDR", struct.pack(">IIBB3x", picture.width, picture.height, *layout))
    if icc:
        head += chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(icc))
    if picture.dpi:
        across, down = (round(dots / INCH) for dots in picture.dpi)
        head += chunk(b"pHYs", struct.pack(">IIB", across, down, 1))
    head += metadata(picture) + tables

    def coded(part: Array) -> bytes:
        return deflate(_filtered(part if part.ndim == 3 else _packed(part, layout[0])))

    if not picture.stack:
        return assemble(head, coded(samples))
    changes = coded_changes(samples, picture.height, coded)
    return assemble(head + _animation(changes, picture.stack.arrangement), b"")


def _animation(changes: list[tuple[Area, bytes]], arrangement: Arrangement) -> bytes:
    chunks, numbers = [chunk(b"acTL", struct.pack(">II", len(changes), arrangement.plays))], count()
    for index, ((area, data), duration) in enumerate(zip(changes, arrangement.timing, strict=True)):
        delay = (duration, 1000) if duration < 65536 else (min(duration // 1000, 65535), 1)
        place = *sides(area), area[1].start, area[0].start
        chunks.append(chunk(b"fcTL", CONTROL.pack(next(numbers), *place, *delay, 0, 0)))
        if index:
            chunks.append(chunk(b"fdAT", next(numbers).to_bytes(4) + data))
        else:
            chunks.append(chunk(b"IDAT", data))
    return b"".join(chunks)


def metadata(picture: Picture, orientation: int = 1) -> bytes:
    block = exif.tags_to_write(picture, with_dpi=False, orientation=orientation).to_block()
    chunks = chunk(b"eXIf", block.removeprefix(exif.PREFIX)) if block else b""
    return chunks + (
        chunk(b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + picture.xmp) if picture.xmp else b""
    )


def assemble(head: bytes, deflated: bytes) -> bytes:
    parts = [chunk(b"IDAT", deflated[part]) for part in strips(len(deflated), 1 << 22)]
    return b"".join([SIGNATURE, head, *parts, chunk(b"IEND", b"")])


def deflate(rows: Array, level: int = 6) -> bytes:
    import imagecodecs

    return bytes(imagecodecs.deflate_encode(cast(bytes, rows.ravel().data), level=level))


def _filtered(samples: Array) -> Array:
    """The rows as PNG stores them, under the one filter that does best on a few trial strips."""
    height, width, channels = samples.shape
    step = channels * samples.itemsize
    rows = samples.astype(samples.dtype.newbyteorder(">"), copy=False).view(np.uint8)
    rows = rows.reshape(height, width * step)
    trials = strips(height, 4)[:: max(8, height // 48)]

    def trial_size(kind: int) -> int:
        sample = np.concatenate([_residuals(rows, strip, step, kind) for strip in trials])
        return len(deflate(sample))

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


def chunk(kind: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)
