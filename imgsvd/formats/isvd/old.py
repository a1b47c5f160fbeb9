"""Files of versions 1 and 2 as datasets."""

import json
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.entropy.bits import require
from imgsvd.codec.legacy import container, decoder
from imgsvd.data.axes import are_valid, frames_first
from imgsvd.data.dataset import Dataset, Kind, Loss
from imgsvd.data.meaning import Channel, Coloring, Meaning, Scale, usable_dpi
from imgsvd.data.metadata.directories import DOUBLE, entry, text_entry
from imgsvd.data.metadata.exif import read_tags
from imgsvd.data.metadata.record import Attachment, Metadata
from imgsvd.data.parts import AllAtOnce, Parts
from imgsvd.formats.animation import as_played
from imgsvd.formats.isvd.description import check_fits


def open_old(content: bytes) -> Dataset:
    header, contents = container.unpack(content)
    try:
        said = json.loads(contents.description or b"{}")
        axes, counts = _arrangement(said, header)
        meaning, attachments = _meaning(said, axes, counts, header)
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        require(False, "the description is not valid")
    meaning = replace(meaning, coloring=Coloring(contents.icc), dpi=usable_dpi(contents.dpi))
    order = np.argsort(frames_first(axes))

    def arranged(samples: int, dtype: np.dtype[Any], decode: Callable[[], Array]) -> Parts:
        shape = (*counts, header.height, header.width, *([samples] if "S" in axes else []))
        own = tuple(shape[axis] for axis in order)
        return AllAtOnce(own, dtype, lambda: decode().reshape(shape).transpose(order))

    values = arranged(
        header.channels,
        header.dtype,
        lambda: decoder.read_frames(header, contents, meaning.no_data),
    )
    opacity = None
    if header.alpha_dtype is not None:
        opacity = arranged(1, header.alpha_dtype, lambda: decoder.read_alphas(header, contents))
    kind = Kind.by_type(header.dtype, header.channels == 1, bool(contents.icc))
    if meaning.convention or meaning.georeference or meaning.no_data is not None or "B" in axes:
        kind = Kind.MEASUREMENT
    is_lossless = header.coding == "exact" and header.method != "palette" and not header.rank
    dataset = Dataset(
        values,
        axes,
        kind,
        opacity,
        meaning=meaning,
        metadata=Metadata(read_tags(contents.exif), attachments),
        loss=None if is_lossless else Loss(rank=header.rank),
    )
    check_fits(dataset)
    return dataset


def _arrangement(said: dict[str, Any], header: container.Header) -> tuple[str, tuple[int, ...]]:
    axes, counts = "YX", tuple[int, ...]()
    if header.frames > 1:
        axes, counts = str(said["axes"]), tuple(map(int, said["counts"]))
    if header.channels > 1 and "S" not in axes:
        axes += "S"
    lengths = (*counts, 1, 1, *([1] if "S" in axes else []))
    is_whole = math.prod(counts) == header.frames and min(lengths) > 0
    require(is_whole and are_valid(axes, lengths), "the axes are not valid")
    return axes, counts


def _meaning(
    said: dict[str, Any], axes: str, counts: tuple[int, ...], header: container.Header
) -> tuple[Meaning, tuple[Attachment, ...]]:
    unit = str(said.get("unit", "")).replace("\\u00B5", "µ")
    steps = dict(zip("XY", said.get("pixel_size", ()), strict=False))
    steps |= {"Z": said.get("z_step"), "T": said.get("time_step")}
    scales = {
        letter: Scale(float(step), str(said.get("time_unit", "")) if letter == "T" else unit)
        for letter, step in steps.items()
        if step
    }
    lengths = dict(zip((letter for letter in axes if letter not in "YXS"), counts, strict=True))
    names = said.get("channel_names", ())
    meaning = Meaning(
        scales,
        tuple(Channel(str(name)) for name in names) if len(names) == lengths.get("C", 1) else (),
        durations=as_played(map(int, said.get("durations", ()))),
        plays=int(said.get("plays", 0)),
        no_data=float(said["no_data"]) if "no_data" in said else None,
        convention=str(said.get("convention", "")),
    )
    if not said.get("geo_tags"):
        return meaning, ()
    from imgsvd.formats.tiff import gdal, geotiff

    tags = {
        int(tag): text_entry(value) if isinstance(value, str) else entry(DOUBLE, *value)
        for tag, value in said["geo_tags"].items()
    }
    channels, attachments = gdal.channels_of(tags, lengths.get("B", header.channels))
    meaning = replace(
        meaning, georeference=geotiff.read(tags), channels=meaning.channels or channels
    )
    return meaning, tuple(attachments)
