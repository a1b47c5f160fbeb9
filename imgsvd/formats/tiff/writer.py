"""Writing TIFF, a part of a stack at a time."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import IO

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.progress import Progress, stage
from imgsvd.data import parts
from imgsvd.data.axes import frame_axes
from imgsvd.data.dataset import Dataset
from imgsvd.data.metadata import directories
from imgsvd.data.metadata.directories import LONG, SHORT, Directory, entry, text_entry
from imgsvd.data.parts import Shape, Values
from imgsvd.data.selecting import with_frame_axis
from imgsvd.formats.raw import SLAB_BYTES
from imgsvd.formats.tiff import imagej, ome, tags
from imgsvd.formats.tiff.strips import STRIP_BYTES, Compression

# Deflate can make noise a little larger, and the tags need room too.
_MOST_FOR_PLAIN_TIFF = 2.8e9
_MOST_SAMPLES = 65_535
_MIN_IS_WHITE, _MIN_IS_BLACK, _RGB, _PALETTE, _MASK = 0, 1, 2, 3, 4
_MODELS = {"rgb": _RGB, "cmyk": 5, "lab": 8, "offset lab": 9}
_SAMPLE_FORMATS = {"b": 1, "u": 1, "i": 2, "f": 3}
_PREMULTIPLIED, _STRAIGHT = 1, 2
_MASK_PAGE = 4


@dataclass(frozen=True)
class _Paging:
    """How an array is cut into pages. Each has planes, rows, columns and samples."""

    planes: int
    height: int
    width: int
    samples: int

    @staticmethod
    def of(shape: Shape, axes: str) -> "_Paging":
        if re.search("[SB]YX$", axes) and shape[-3] <= _MOST_SAMPLES:
            return _Paging(shape[-3], shape[-2], shape[-1], 1)
        if re.search("YX.$", axes) and shape[-1] <= _MOST_SAMPLES:
            return _Paging(1, *shape[-3:])
        return _Paging(1, shape[-2], shape[-1], 1)

    @property
    def samples_a_pixel(self) -> int:
        return self.planes * self.samples


def write(dataset: Dataset, file: IO[bytes], progress: Progress) -> None:
    every = [_in_its_own_order(series) for series in dataset.series]
    dataset = every[0].changed(others=tuple(every[1:]))
    size = sum(math.prod(s.with_alpha()[0].shape) * s.values.dtype.itemsize for s in every)
    head = directories.BIG_TIFF if size > _MOST_FOR_PLAIN_TIFF else directories.LITTLE_TIFF
    writer = directories.Writer(file, head)
    convention, description = _description(dataset)
    said = dataset.metadata.tags.holding_xmp()
    # The description says how the pages make an array, so a caption must yield to it.
    opening, subdirectories = said.main | description, said.subdirectories("<")
    for index, series in enumerate(every):
        series = series.changed(meaning=replace(series.meaning, convention=convention))
        own_progress = stage(progress, index / len(every), (index + 1) / len(every))
        _write_series(series, writer, opening, subdirectories, own_progress)
        opening, subdirectories = {}, {}
        if not convention and all(each.is_stack for each in every) and every[index + 1 :]:
            opening = plain_description(every[index + 1])


def _in_its_own_order(dataset: Dataset) -> Dataset:
    """A calibrated stack that was cut along another axis is described as its source had it."""
    is_cut_across = len(dataset.axes) == 3 and dataset.axes[0] == "Y" and dataset.counts
    if not (is_cut_across and dataset.meaning.convention and "B" not in dataset.axes):
        return dataset
    return with_frame_axis(dataset, 0).changed(others=())


def _description(dataset: Dataset) -> tuple[str, Directory]:
    """The convention that can describe it, and the first page's tags that do."""
    every = [(series, _as_microscopes_say(series)) for series in dataset.series]
    wanted = dataset.meaning.convention
    if wanted == imagej.CONVENTION and imagej.can_describe(dataset, every[0][1]):
        text = imagej.description(dataset, every[0][1])
        return wanted, {tags.DESCRIPTION: text_entry(text)} | imagej.own_tags(dataset)
    if wanted in (imagej.CONVENTION, ome.CONVENTION) and all(ome.can_describe(*s) for s in every):
        return ome.CONVENTION, {tags.DESCRIPTION: text_entry(ome.description(every))}
    return "", plain_description(dataset)


def _as_microscopes_say(dataset: Dataset) -> str:
    """Its axes, with frames of no named kind as slices."""
    return dataset.axes if "Z" in dataset.axes else dataset.axes.replace("Q", "Z", 1)


def plain_description(dataset: Dataset) -> Directory:
    """As tifffile writes it, for whatever is more than one page of one picture."""
    samples, axes = dataset.with_alpha()
    is_one_picture = axes in ("YX", "YXS", "SYX") and 1 not in samples.shape[2:]
    is_scan = dataset.others and not all(series.is_stack for series in dataset.series)
    # tifffile would take a mask's page for a part of the shape.
    is_one_masked_page = dataset.mask is not None and axes in ("BYX", "YXB")
    if is_one_picture or is_scan or is_one_masked_page:
        return {}
    said: dict[str, object] = {"shape": samples.shape, "axes": axes.replace("B", "S")}
    if dataset.meaning.durations:
        said |= {"durations": dataset.meaning.durations, "plays": dataset.meaning.plays}
    return {tags.DESCRIPTION: text_entry(json.dumps(said))}


def _write_series(
    dataset: Dataset,
    writer: directories.Writer,
    opening: Directory,
    subdirectories: dict[int, Directory],
    progress: Progress,
) -> None:
    samples, axes = dataset.with_alpha()
    paging = _Paging.of(samples.shape, axes)
    bits = _bits(dataset)
    row_bytes = paging.width * paging.samples * samples.dtype.itemsize
    # A page that is larger than a slab is cut between any two of its rows.
    is_large = paging.height * row_bytes > SLAB_BYTES and len(frame_axes(axes)) > 0
    rows_a_strip = 1 if is_large else min(max(STRIP_BYTES // row_bytes, 1), paging.height)
    blocks = _blocks(samples, paging, is_large, progress)
    first = next(blocks)
    compression = Compression.best_for(first[len(first) // 2], bits)
    coded = chain.from_iterable(
        compression.strips_of(block, rows_a_strip) for block in chain([first], blocks)
    )
    del first
    common = tags.of_every_page(dataset) | compression.tags | _layout(dataset, paging, bits)
    common[tags.ROWS_A_STRIP] = entry(LONG, rows_a_strip)
    bands = paging.samples_a_pixel - (dataset.opacity is not None)
    opening = tags.describing(dataset, bands, bool(dataset.meaning.convention)) | opening
    strips_a_page = paging.planes * -(-paging.height // rows_a_strip)
    pages = math.prod(samples.shape) // (paging.samples_a_pixel * paging.height * paging.width)
    for index in range(pages):
        page = common | opening
        page[tags.STRIPS], page[tags.STRIP_LENGTHS] = writer.add_data(islice(coded, strips_a_page))
        writer.add_page(page, subdirectories)
        opening, subdirectories = {}, {}
        if dataset.mask is not None and pages == 1:
            _write_mask(dataset.frame(index), writer)


def _blocks(samples: Values, paging: _Paging, is_large: bool, tell: Progress) -> Iterator[Array]:
    """(planes, rows, columns, samples), in the order that they are written."""
    row_axes = next(
        count
        for count in range(1, len(samples.shape) + 1)
        if math.prod(samples.shape[-count:]) == paging.width * paging.samples
    )
    plane_axes = row_axes
    while math.prod(samples.shape[-plane_axes:]) < paging.height * paging.width * paging.samples:
        plane_axes += 1
    regions = list(parts.slabs(samples, SLAB_BYTES, row_axes if is_large else plane_axes))
    for index, region in enumerate(regions):
        tell(index / len(regions))
        planes_and_rows = (1, -1) if is_large else (-1, paging.height)
        yield samples[region].reshape(*planes_and_rows, paging.width, paging.samples)


def _bits(dataset: Dataset) -> int:
    dtype, bits = dataset.values.dtype, dataset.meaning.coloring.bits
    if dtype == np.bool:
        return 1
    return bits if bits in (1, 2, 4) and not dataset.is_measurement else 8 * dtype.itemsize


def _layout(dataset: Dataset, paging: _Paging, bits: int) -> Directory:
    count, dtype = paging.samples_a_pixel, dataset.values.dtype
    coloring, table = dataset.meaning.coloring, dataset.meaning.table
    layout = {
        tags.WIDTH: entry(LONG, paging.width),
        tags.HEIGHT: entry(LONG, paging.height),
        tags.BITS: entry(SHORT, *[bits] * count),
        tags.SAMPLES: entry(SHORT, count),
    }
    if dtype.kind in "if":
        layout[tags.SAMPLE_FORMAT] = entry(SHORT, *[_SAMPLE_FORMATS[dtype.kind]] * count)
    if count > 1:
        layout[tags.PLANAR] = entry(SHORT, 2 if paging.planes > 1 else 1)
    colors, photometric = 1, _MIN_IS_WHITE if coloring.is_inverted else _MIN_IS_BLACK
    if count >= 3 and (dataset.channels >= 3 or coloring.model):
        colors, photometric = max(dataset.channels, 3), _MODELS[coloring.model or "rgb"]
    elif table and count == 1 + (dataset.opacity is not None):
        entries = table.in_16_bits[:, :3]
        # ImageJ gives deep data a table of 256 colours, for what lies from black to white.
        is_ramp = bits > 8 and len(entries) <= 256 and dataset.meaning.convention
        if dtype.kind in "bu" and bits <= 16 and not is_ramp:
            photometric = _PALETTE
            entries = np.pad(
                entries[: 1 << bits], [(0, max((1 << bits) - len(entries), 0)), (0, 0)]
            )
        layout[tags.COLOR_MAP] = directories.Entry(SHORT, entries.T.ravel())
    layout[tags.PHOTOMETRIC] = entry(SHORT, photometric)
    if dataset.opacity is not None:
        kind = _PREMULTIPLIED if coloring.is_premultiplied else _STRAIGHT
        layout[tags.EXTRA_SAMPLES] = entry(SHORT, kind)
    elif count > colors:
        layout[tags.EXTRA_SAMPLES] = entry(SHORT, *[0] * (count - colors))
    return layout


def _write_mask(frame: Dataset, writer: directories.Writer) -> None:
    """As GDAL reads it: a page of one bit, which is set where there are values."""
    assert frame.mask is not None
    is_present = ~parts.whole(frame.mask).reshape(1, frame.height, frame.width, 1)
    compression, rows_a_strip = Compression(bits=1), max(STRIP_BYTES // frame.width, 1)
    page = compression.tags | {
        tags.SUBFILE_TYPE: entry(LONG, _MASK_PAGE),
        tags.WIDTH: entry(LONG, frame.width),
        tags.HEIGHT: entry(LONG, frame.height),
        tags.BITS: entry(SHORT, 1),
        tags.PHOTOMETRIC: entry(SHORT, _MASK),
        tags.SAMPLES: entry(SHORT, 1),
        tags.ROWS_A_STRIP: entry(LONG, rows_a_strip),
    }
    strips = compression.strips_of(is_present, rows_a_strip)
    page[tags.STRIPS], page[tags.STRIP_LENGTHS] = writer.add_data(strips)
    writer.add_page(page, {})
