"""A page's tags as meaning and metadata, and the other way round."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np
import tifffile

from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import Channel, ColorTable, Meaning, Scale
from imgsvd.data.metadata import exif
from imgsvd.data.metadata.directories import (
    RATIONAL,
    SHORT,
    TEXT,
    Directory,
    bytes_of,
    entry,
    entry_of_bytes,
    number_of,
)
from imgsvd.data.metadata.record import Attachment
from imgsvd.formats.tiff import gdal, geotiff, imagej

WIDTH, HEIGHT, BITS, COMPRESSION, PHOTOMETRIC, DESCRIPTION = 256, 257, 258, 259, 262, 270
SUBFILE_TYPE, SAMPLES, ROWS_A_STRIP, PLANAR, PREDICTOR = 254, 277, 278, 284, 317
STRIPS, STRIP_LENGTHS, TILES, TILE_LENGTHS = 273, 279, 324, 325
COLOR_MAP, EXTRA_SAMPLES, SAMPLE_FORMAT, PROFILE = 320, 338, 339, 34675
_X_RESOLUTION, _Y_RESOLUTION, _RESOLUTION_UNIT = 282, 283, 296
_UNDEFINED = 7

CODING = {
    *(WIDTH, HEIGHT, BITS, COMPRESSION, PHOTOMETRIC, 266, SAMPLES, ROWS_A_STRIP, PLANAR),
    *(322, 323, 32997, 32998),  # tiles and layers
    *(292, 293, PREDICTOR, 347, 529, 530, 531, 532, 50674),  # settings of the compressions
    *(COLOR_MAP, 332, EXTRA_SAMPLES, SAMPLE_FORMAT, PROFILE),
}
"""The tags that say how a page's data is to be read."""
# They would be wrong in any other file: places, page numbers, extremes and the writing program.
_OF_THE_FILE = {SUBFILE_TYPE, 255, STRIPS, STRIP_LENGTHS, TILES, TILE_LENGTHS, 297, 305, 330}
_OF_THE_FILE |= {280, 281, 340, 341, 288, 289, *range(512, 522)}
_INTERPRETED = CODING | _OF_THE_FILE | geotiff.TAGS | gdal.TAGS | imagej.TAGS | exif.KEPT_IN_MAIN
# They hold places in their file, or copies of the picture.
_NEVER_CARRIED = {33628, 33629, 33630, 33631, 34412, 34377, 37724, 50740}


def with_page_meaning(
    meaning: Meaning, tags: Directory, bands: int
) -> tuple[Meaning, list[Attachment]]:
    """Add what any page may say, whoever wrote it. `bands` is its samples besides alpha."""
    channels, attachments = gdal.channels_of(tags, bands)
    channels = meaning.channels or channels
    if COLOR_MAP in tags and bands == 1 and len(channels) <= 1:
        first = channels[0] if channels else Channel()
        channels = (replace(first, table=_table(tags)),)
    meaning = replace(
        meaning, channels=channels, no_data=gdal.no_data_of(tags), georeference=geotiff.read(tags)
    )
    return meaning, [*attachments, *_makers_tags(tags)]


def _table(tags: Directory) -> ColorTable:
    words = tags[COLOR_MAP].words
    colors = words[: len(words) // 3 * 3].reshape(3, -1).T
    # Entries have 16 bits, but some writers fill only the low 8.
    return ColorTable.of(colors.astype(np.uint16 if colors.max() > 255 else np.uint8))


def _makers_tags(tags: Directory) -> Iterator[Attachment]:
    for code in sorted(tags.keys() - _INTERPRETED):
        known = tifffile.TIFF.TAGS.get(code, None)
        name = f"TIFF tag {code}" + (f" ({known})" if known else "")
        kind, content = tags[code].type, bytes_of(tags[code])
        if code in _NEVER_CARRIED or kind > 12:
            yield Attachment(name)
        else:
            content = content.rstrip(b"\0") if kind == TEXT else content
            yield Attachment(name, "tiff", f"{code} {kind}", content)


def resolution_of(tags: Directory) -> tuple[float, float]:
    return number_of(tags, _X_RESOLUTION), number_of(tags, _Y_RESOLUTION)


def microscopic_scales(tags: Directory) -> dict[str, Scale]:
    """A microscope's resolution may be too fine for dots an inch."""
    microns = {0: 25_400, 2: 25_400, 3: 10_000}.get(int(number_of(tags, _RESOLUTION_UNIT)), 0)
    across, down = resolution_of(tags)
    if not (microns and across and down) or microns / max(across, down) >= 0.01:
        return {}
    return {"X": Scale(microns / across, "µm"), "Y": Scale(microns / down, "µm")}


def describing(dataset: Dataset, bands: int, has_own_words: bool) -> Directory:
    """The tags of a series' first page. `has_own_words`: ImageJ or OME describes its channels."""
    meaning = dataset.meaning
    tags: Directory = {}
    for key, content in dataset.metadata.in_slot("tiff").items():
        code, kind = map(int, key.split())
        tags[code] = entry_of_bytes(kind, content + b"\0" if kind == TEXT else content)
    if meaning.georeference:
        tags |= geotiff.tags_for(meaning.georeference)
    if not has_own_words:
        tags |= gdal.items_tag(dataset, bands)
    return tags


def of_every_page(dataset: Dataset, orientation: int = 1) -> Directory:
    meaning = dataset.meaning
    tags = exif.Tags().with_layout(meaning.dpi, orientation).main | gdal.no_data_tag(
        meaning.no_data
    )
    if "X" in meaning.scales and "Y" in meaning.scales and meaning.convention == imagej.CONVENTION:
        tags[_RESOLUTION_UNIT] = entry(SHORT, 1)
        for tag, letter in ((_X_RESOLUTION, "X"), (_Y_RESOLUTION, "Y")):
            tags[tag] = entry(RATIONAL, *_fraction(1 / meaning.scales[letter].step))
    if meaning.coloring.icc:
        tags[PROFILE] = entry_of_bytes(_UNDEFINED, meaning.coloring.icc)
    return tags


def _fraction(value: float) -> tuple[int, int]:
    most = 2**31 - 1  # ImageJ reads both numbers as signed.
    value = min(max(abs(value), 1 / most), most)
    fraction = Fraction(value).limit_denominator(max(1, int(most / max(value, 1))))
    return fraction.numerator, fraction.denominator
