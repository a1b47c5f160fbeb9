"""Writing PNG. With libdeflate this measured several times faster than libpng, and no larger."""

import struct
import zlib
from itertools import count
from typing import IO

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.progress import Progress
from imgsvd.data.color import profiles
from imgsvd.data.dataset import Dataset
from imgsvd.data.picture import Picture
from imgsvd.data.transparency import interleaved, is_opaque
from imgsvd.formats import palettes
from imgsvd.formats.animation import Area, coded_changes, sides, timing_of
from imgsvd.formats.png.chunks import (
    CONTROL,
    GREY,
    GREY_ALPHA,
    METRES_AN_INCH,
    PALETTE,
    RGB,
    RGB_ALPHA,
    ImageHeader,
    assemble,
    chunk,
)
from imgsvd.formats.png.filters import deflated
from imgsvd.formats.png.texts import metadata_chunks

_TYPES = {1: GREY, 2: GREY_ALPHA, 3: RGB, 4: RGB_ALPHA}  # By the number of samples.


def write(picture: Picture, _: int = 0) -> bytes:
    """Every value as the number that it is."""
    if indexed := palettes.own_indices(picture):
        return _indexed_file(picture, indexed)
    if picture.channels == 3 and not picture.is_measurement and is_opaque(picture):
        picture = picture.changed(opacity=None)
    samples = np.atleast_3d(interleaved(picture.tall))
    return _file(picture, samples, 8 * samples.itemsize, _TYPES[samples.shape[2]])


def has_few_colors(picture: Picture) -> bool:
    """Grey never gets a palette without loss, since its numbers would change."""
    if picture.is_deep or picture.is_measurement or picture.channels == 1:
        return False
    is_few = palettes.count_colors(picture, palettes.MOST_COLORS) is not None
    return is_few and palettes.colors_of(palettes.rgba_of(picture)) is not None


def write_few_colors(picture: Picture, _: int) -> bytes:
    indexed = palettes.exact(palettes.rgba_of(picture))
    assert indexed is not None
    return _indexed_file(picture, indexed)


def write_reduced(picture: Picture, setting: int, dithering: float) -> bytes:
    return _indexed_file(picture, palettes.reduced(palettes.rgba_of(picture), setting, dithering))


def can_store(dataset: Dataset) -> bool:
    """Whether it is indices, or grey of a few bits, that PNG can hold as they are."""
    meaning, dtype = dataset.meaning, dataset.values.dtype
    if dataset.channels > 1 or dataset.opacity is not None or dataset.is_measurement:
        return False
    if meaning.table:
        return dtype in (bool, np.uint8)
    return dtype == np.bool or (dtype == np.uint8 and meaning.coloring.bits in (1, 2, 4))


def write_stored(dataset: Dataset, file: IO[bytes], _: Progress) -> None:
    picture = Picture.of(dataset.loaded())
    coloring = picture.meaning.coloring
    depth = coloring.bits or 1
    if indexed := palettes.own_indices(picture):
        file.write(_indexed_file(picture, indexed))
    elif coloring.is_inverted:  # A palette shows it rightly, and its numbers stay.
        greys = np.linspace(255, 0, 2**depth).astype(np.uint8)[:, None].repeat(4, axis=1)
        greys[:, 3] = 255
        file.write(
            _indexed_file(picture, palettes.Indexed(picture.tall.pixels.astype(np.uint8), greys))
        )
    else:
        file.write(_file(picture, picture.tall.pixels.astype(np.uint8), depth, GREY))


def _indexed_file(picture: Picture, indexed: palettes.Indexed) -> bytes:
    colors, icc = indexed.colors, picture.icc
    depth = next(bits for bits in (1, 2, 4, 8) if len(colors) <= 1 << bits)
    tables = chunk(b"PLTE", colors[:, :3].tobytes())
    if alphas := colors[:, 3].tobytes().rstrip(b"\xff"):
        tables += chunk(b"tRNS", alphas)
    if icc and profiles.is_usable(icc, "gray"):
        meaning = picture.meaning.with_coloring(icc=profiles.grey_profile_as_rgb(icc))
        picture = picture.changed(meaning=meaning)
    return _file(picture, indexed.indices, depth, PALETTE, tables)


def _packed(values: Array, depth: int) -> Array:
    each_byte = 8 // depth
    packed = np.zeros((len(values), -(-values.shape[1] // each_byte), 1), np.uint8)
    for place in range(each_byte):
        part = values[:, place::each_byte]
        packed[:, : part.shape[1], 0] |= part << (8 - depth * (place + 1))
    return packed


def _file(
    picture: Picture, samples: Array, depth: int, color_type: int, tables: bytes = b""
) -> bytes:
    """`samples` has the frames under each other, and `tables` is the chunks of any palette."""
    head = ImageHeader(picture.width, picture.height, depth, color_type).to_chunk()
    if picture.icc:
        head += chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(picture.icc))
    head += density_chunk(picture.dpi) + metadata_chunks(picture) + tables

    def coded(part: Array) -> bytes:
        return deflated(part if part.ndim == 3 else _packed(part, depth))

    if not picture.is_stack:
        return assemble(head, coded(samples))
    changes = coded_changes(samples, picture.height, coded)
    return assemble(head + _animation(changes, picture), b"")


def density_chunk(dpi: tuple[float, float] | None) -> bytes:
    if not dpi:
        return b""
    across, down = (round(dots / METRES_AN_INCH) for dots in dpi)
    return chunk(b"pHYs", struct.pack(">IIB", across, down, 1))


def _animation(changes: list[tuple[Area, bytes]], picture: Picture) -> bytes:
    chunks = [chunk(b"acTL", struct.pack(">II", len(changes), picture.meaning.plays))]
    numbers = count()
    for index, ((area, data), duration) in enumerate(zip(changes, timing_of(picture), strict=True)):
        delay = (duration, 1000) if duration < 65536 else (min(duration // 1000, 65535), 1)
        place = *sides(area), area[1].start, area[0].start
        chunks.append(chunk(b"fcTL", CONTROL.pack(next(numbers), *place, *delay, 0, 0)))
        if index:
            chunks.append(chunk(b"fdAT", next(numbers).to_bytes(4) + data))
        else:
            chunks.append(chunk(b"IDAT", data))
    return b"".join(chunks)
