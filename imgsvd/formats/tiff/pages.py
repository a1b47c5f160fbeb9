"""The values of a TIFF's pages, decoded a strip or a tile at a time."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC, TiffFrame, TiffPage

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import CORES, in_threads
from imgsvd.data.dataset import turned
from imgsvd.data.parts import Computed, Parts, Region, Shape, in_pages, shape_of
from imgsvd.errors import ReadError
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.damage import CutShortError, DamageError
from imgsvd.formats.raw import raw_values

Page = TiffPage | TiffFrame

_SEGMENT_TAGS = ("StripOffsets", "StripByteCounts", "TileOffsets", "TileByteCounts")
_WORTH_THREADS = 1 << 18


def check_whole(page: TiffPage, source: ByteSource) -> None:
    """tifffile would paint missing strips black."""
    if len(page.dataoffsets) == 0 or end_of(page) > len(source):
        raise CutShortError
    listed = (page.tags.get(name) for name in _SEGMENT_TAGS)
    counts = [tag.count for tag in listed if tag]
    counts += [len(page.dataoffsets), len(page.databytecounts)]
    # An uncompressed page in one piece needs no list.
    if page.is_contiguous:
        is_short = sum(page.databytecounts) < page.nbytes
    else:
        is_short = min(counts) < math.prod(page.chunked)
    if is_short:
        raise DamageError("part of its picture is missing")


def end_of(page: Page) -> int:
    return max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)), default=0)


def is_bare_ycbcr(page: TiffPage) -> bool:
    """tifffile converts YCbCr only within JPEG."""
    is_jpeg = page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
    return page.photometric == PHOTOMETRIC.YCBCR and not is_jpeg


def values_of(pages: Sequence[Page], shape: Shape, source: ByteSource, start: int | None) -> Parts:
    """Alike pages as one array of this shape. If they lie uncompressed in a row, from `start`."""
    key = pages[0].keyframe
    assert key is not None and key.dtype is not None
    if is_bare_ycbcr(key):
        counts = shape[: len(shape) - 3]
        return in_pages(
            counts, shape[-3:], key.dtype, lambda at: _through_libtiff(pages[at], source)
        )
    if start is not None:
        return raw_values(source, start, shape, key.dtype.newbyteorder(key.parent.byteorder))
    # Every page has planes, layers, rows, columns and samples, though most are of length 1.
    inner = key.shaped
    outer = _leading(shape, len(pages))
    stored = (*outer, *inner)

    def read(region: Region) -> Array:
        result = np.empty(shape_of(region), key.dtype)
        indices = np.arange(len(pages)).reshape(outer)[region[: len(outer)]]
        jobs = [
            (pages[int(index)], segment, result[place])
            for place, index in np.ndenumerate(indices)
            for segment in _segments(key, region[len(outer) :])
        ]
        threads = CORES if result.nbytes > _WORTH_THREADS else 1
        in_threads(lambda job: _place(*job, region[len(outer) :], source), jobs, threads)
        return result

    grain = (*(1,) * len(outer), 1, *_segment_shape(key), inner[4])
    return _reshaped(Computed(stored, key.dtype, read, grain), shape)


def _leading(shape: Shape, count: int) -> Shape:
    """The first axes of a shape, which count that many pages."""
    for length in range(len(shape)):
        if math.prod(shape[:length]) == count:
            return shape[:length]
    return (count,)


def _reshaped(values: Parts, shape: Shape) -> Parts:
    own = [axis for axis, length in enumerate(values.shape) if length > 1]
    wanted = [axis for axis, length in enumerate(shape) if length > 1]
    if [values.shape[axis] for axis in own] != [shape[axis] for axis in wanted]:
        # Its axes are no pages' rows and columns, so no part of it can be found alone.
        return Computed(shape, values.dtype, lambda part: values[()].reshape(shape)[part], shape)
    grain = [1] * len(shape)
    for old, new in zip(own, wanted, strict=True):
        grain[new] = values.grain[old]

    def read(region: Region) -> Array:
        stored = [slice(None)] * len(values.shape)
        for old, new in zip(own, wanted, strict=True):
            stored[old] = region[new]
        return values[tuple(stored)].reshape(shape_of(region))

    return Computed(shape, values.dtype, read, tuple(grain))


def _segment_shape(key: TiffPage) -> Shape:
    """The layers, rows and columns of a strip or a tile."""
    if key.is_tiled:
        return key.tiledepth, key.tilelength, key.tilewidth
    return 1, min(key.rowsperstrip or key.imagelength, key.imagelength), key.imagewidth


def _segments(key: TiffPage, region: Region) -> Iterator[tuple[int, Shape]]:
    """The number and the first position of each strip or tile that a region of a page touches."""
    sides = (1, *_segment_shape(key))
    counts = [-(-length // side) for length, side in zip(key.shaped, sides, strict=False)]
    touched = (
        range(run.start // side, -(-run.stop // side))
        for run, side in zip(region, sides, strict=False)
    )
    for place in product(*touched):
        number = 0
        for position, count in zip(place, counts, strict=True):
            number = number * count + position
        yield number, tuple(at * side for at, side in zip(place, sides, strict=True))


def _place(
    page: Page, segment: tuple[int, Shape], out: Array, region: Region, source: ByteSource
) -> None:
    """Copy what a segment holds of a page's region into `out`."""
    number, corner = segment
    key = page.keyframe
    assert key is not None
    sides = (1, *_segment_shape(key))
    inside, target = [], []
    for start, side, run in zip(corner, sides, region, strict=False):
        first, last = max(start, run.start), min(start + side, run.stop)
        inside.append(slice(first - start, last - start))
        target.append(slice(first - run.start, last - run.start))
    at, size = page.dataoffsets[number], page.databytecounts[number]
    if bool(at) != bool(size):
        raise DamageError("part of its picture is missing")
    if size:
        out[tuple(target)] = _decoded(key, source.exactly(at, size), number)[None][
            (*inside, region[4])
        ]
    else:  # A sparse file leaves both numbers 0.
        out[tuple(target)] = key.nodata


def _decoded(key: TiffPage, data: bytes, number: int) -> Array:
    """(layers, rows, columns, samples)."""
    import imagecodecs

    if key.compression == COMPRESSION.JPEG and key.shaped[0] > 1:
        # Each plane is a grey JPEG of its own, which tifffile would take for colour.
        return imagecodecs.jpeg8_decode(data, tables=key.jpegtables)[None, :, :, None]
    values = key.decode(data, number, jpegtables=key.jpegtables, jpegheader=key.jpegheader)[0]
    assert values is not None
    if key.compression == COMPRESSION.LERC and values.dtype.kind == "f":
        # LERC keeps NaN as a mask, which tifffile drops.
        is_valid = imagecodecs.lerc_decode(data, masks=True)[1]
        if is_valid is not None:
            values[~is_valid.reshape(values.shape[:3])] = np.nan
    return values


def _through_libtiff(page: Page, source: ByteSource) -> Array:
    import imagecodecs

    key = page.aspage()
    rgba = imagecodecs.tiff_decode(source.whole(), index=page.index, asrgb=True)
    if rgba.shape != (key.imagelength, key.imagewidth, 4):
        raise ReadError("This kind of YCbCr TIFF is not supported. Save it as RGB first.")
    # libtiff mirrors for the orientation but never transposes, so its half is undone.
    orientation = int(key.tags.valueof("Orientation", 1))
    return turned(rgba[..., :3], (orientation - 1) % 4 + 1)
