"""Reading TIFF. tifffile finds the pages and decodes their strips."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from imgsvd.base.arrays import Array
from imgsvd.data import parts
from imgsvd.data.axes import length_of
from imgsvd.data.color import profiles
from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import Coloring, Meaning
from imgsvd.data.metadata import directories, exif
from imgsvd.data.metadata.record import Attachment, Metadata
from imgsvd.data.parts import Region, Values
from imgsvd.data.transparency import can_be_alpha
from imgsvd.errors import ReadError
from imgsvd.formats.animation import as_played
from imgsvd.formats.building import check_frame, dataset_of
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.damage import DamageError
from imgsvd.formats.tiff import imagej, ome, pages, tags
from imgsvd.formats.tiff.series import Series, series_of

_COLOR_CHANNELS: dict[int, int] = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.MASK: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.ICCLAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_MODELS: dict[int, Literal["cmyk", "lab", "offset lab"]] = {
    PHOTOMETRIC.SEPARATED: "cmyk",
    PHOTOMETRIC.CIELAB: "lab",
    PHOTOMETRIC.ICCLAB: "offset lab",
}
_LAB = (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB)
_PROBED_BYTES = 1 << 26


def open_tiff(source: ByteSource) -> Dataset:
    file = tifffile.TiffFile(source.stream())
    every = series_of(file, source)
    described = ome.meanings_of(file.ome_metadata) if file.ome_metadata else []
    datasets = []
    for index, series in enumerate(every):
        own = described[min(index, len(described) - 1)] if described else Meaning()
        datasets.append(_dataset(file, series, own, source))
    # The first page speaks for the file.
    said = exif.read_tags(source)
    first = every[0].first
    is_for_programs = file.is_imagej or file.is_ome or file.is_shaped
    attachments = list(datasets[0].metadata.attachments)
    if is_for_programs or not first.description.isprintable():
        description = said.main.pop(tags.DESCRIPTION, None)
        if description and not is_for_programs:
            key, text = f"{tags.DESCRIPTION} {directories.TEXT}", first.description.encode()
            attachments.append(Attachment("TIFF description", "tiff", key, text))
    said.main = {tag: said.main[tag] for tag in said.main.keys() & exif.KEPT_IN_MAIN}
    said.has_thumbnail = False
    attachments += _attachments(file, every)
    metadata = Metadata(said, tuple(attachments))
    dataset = datasets[0].changed(metadata=metadata, others=tuple(datasets[1:]))
    if said.is_adobe_rgb and dataset.channels == 3 and dataset.meaning.coloring == Coloring():
        return dataset.changed(meaning=dataset.meaning.with_coloring(icc=profiles.adobe_rgb()))
    return dataset


def _attachments(file: TiffFile, every: list[Series]) -> list[Attachment]:
    found = list(imagej.attachments_of(file.imagej_metadata or {}))
    if xml := file.ome_metadata:
        offsets = [page.offset for series in every for page in series.pages]
        found += ome.attachment_of(xml, offsets == sorted(offsets) and "FileName" not in xml)
    if _shaped(file).keys() - {"shape", "axes", "durations", "plays", "truncated"}:
        found.append(Attachment("tifffile’s description"))
    later = (page for series in every for page in series.pages if isinstance(page, TiffPage))
    said = {page.description for page in later if not page.is_shaped}
    if said - {"", every[0].first.description}:
        found.append(Attachment("later pages’ descriptions"))
    if every[0].has_previews:
        found.append(Attachment("previews"))
    return found


def _shaped(file: TiffFile) -> dict[str, Any]:
    return file.shaped_metadata[0] if file.is_shaped and file.shaped_metadata else {}


def _dataset(file: TiffFile, series: Series, meaning: Meaning, source: ByteSource) -> Dataset:
    page = series.first
    _refuse_unsupported(page, source)
    assert page.dtype is not None
    check_frame(
        page.imagewidth, page.imagelength, min(page.samplesperpixel, 4) * page.dtype.itemsize
    )
    pages.check_whole(page, source)
    stored = pages.values_of(series.pages, series.shape, source, series.start)
    samples, axes, extras = _colors_or_bands(stored, series.axes, page)
    own = directories.Reader(source).directory(page.offset)
    frames = int(
        np.prod([n for n, axis in zip(samples.shape, axes, strict=True) if axis not in "YXS"])
    )
    if said := file.imagej_metadata:
        channels = max(length_of(letter, axes, samples.shape) for letter in "CS")
        meaning = imagej.meaning_of(said, tags.resolution_of(own), frames, channels)
    elif not meaning.convention and (scales := tags.microscopic_scales(own)):
        meaning = Meaning(scales, convention=imagej.CONVENTION)
    has_bands = "B" in axes and page.samplesperpixel > 1
    bands = page.samplesperpixel if has_bands else _colors(page)
    meaning, attachments = tags.with_page_meaning(meaning, own, bands)
    if page.photometric == PHOTOMETRIC.PALETTE and tags.COLOR_MAP not in own:
        raise DamageError("its palette is missing")
    layout = exif.Tags(own)
    meaning = replace(
        meaning,
        coloring=_coloring(page, has_bands),
        orientation=layout.orientation,
        dpi=None if "X" in meaning.scales else layout.dpi,
    )
    durations = _shaped(file).get("durations")
    if isinstance(durations, list) and len(durations) == frames:
        plays = int(_shaped(file).get("plays", 0))
        meaning = replace(meaning, durations=as_played(map(int, durations)), plays=plays)
    has_scaled_values = any(each.coefficients or each.unit for each in meaning.channels)
    is_described = any([meaning.convention, meaning.georeference, series.masks, has_scaled_values])
    metadata = Metadata(attachments=(*attachments, *extras))
    dataset = dataset_of(samples, meaning, metadata, axes=axes, is_described=is_described)
    if series.masks:
        dataset = dataset.changed(mask=_mask(series, dataset, source))
    return dataset.converted("YCbCr converted to RGB") if pages.is_bare_ycbcr(page) else dataset


def _coloring(page: TiffPage, has_bands: bool) -> Coloring:
    assert page.dtype is not None
    photometric, bits = _photometric(page), page.bitspersample
    fills_type = (
        page.dtype.kind != "u" or bits == 8 * page.dtype.itemsize or isinstance(bits, tuple)
    )
    is_indexed = photometric == PHOTOMETRIC.PALETTE
    return Coloring(
        None if has_bands else page.iccprofile,
        model="rgb" if has_bands and _colors(page) == 3 else _MODELS.get(photometric),
        bits=None if fills_type or (is_indexed and not page.extrasamples) else bits,
        is_inverted=photometric == PHOTOMETRIC.MINISWHITE,
        is_premultiplied=EXTRASAMPLE.ASSOCALPHA in page.extrasamples[:1] and not has_bands,
    )


def _colors_or_bands(
    samples: Values, axes: str, page: TiffPage
) -> tuple[Values, str, list[Attachment]]:
    """S stays a pixel's colours, with at most one alpha after them, or else becomes its bands."""
    colors, count = _colors(page), length_of("S", axes, samples.shape)
    if count <= colors:
        return samples, axes, []
    axis, kinds = axes.index("S"), page.extrasamples
    can_be_bands = _photometric(page) in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)
    if count == colors + 1 and kinds != (EXTRASAMPLE.UNSPECIFIED,):
        # Old writers add alpha without declaring it, and some declare any fourth band to be alpha.
        is_sure = not can_be_bands or EXTRASAMPLE.ASSOCALPHA in kinds
        if is_sure or _ends_in_alpha(samples, axis, is_declared=bool(kinds)):
            return samples, axes, []
    if can_be_bands:
        # GDAL takes such a band for the mask of the others.
        has_mask = EXTRASAMPLE.UNASSALPHA in kinds and count > colors + 1
        return samples, axes.replace("S", "B"), [Attachment("mask")] if has_mask else []
    kept = colors + bool(kinds and kinds[0])
    return parts.split(samples, axis, kept)[0], axes, [Attachment("extra channels")]


def _ends_in_alpha(samples: Values, axis: int, *, is_declared: bool) -> bool:
    if is_declared and samples.dtype.kind == "u":
        return True
    first = samples[next(parts.slabs(samples, _PROBED_BYTES, len(samples.shape) - axis))]
    return can_be_alpha(np.moveaxis(first, axis, -1), is_declared=is_declared)


def _mask(series: Series, dataset: Dataset, source: ByteSource) -> Values:
    """A page's mask holds for all its samples, and is 0 where they are missing."""
    axes, shape = dataset.axes, dataset.values.shape
    is_shared = [letter in "SB" for letter in axes]
    own = tuple(1 if shared else length for shared, length in zip(is_shared, shape, strict=True))
    stored = pages.values_of(series.masks, own, source, None)

    def read(region: Region) -> Array:
        part = [
            slice(None) if shared else run for shared, run in zip(is_shared, region, strict=True)
        ]
        return np.broadcast_to(stored[tuple(part)] == 0, parts.shape_of(region))

    whole = tuple(
        1 if letter == "S" else length for letter, length in zip(axes, shape, strict=True)
    )
    return parts.Computed(whole, np.dtype(bool), read)


def _photometric(page: TiffPage) -> int:
    """Without the tag, readers go by the number of samples, and take only a fax as inverted."""
    if "PhotometricInterpretation" in page.tags or page.compression in (2, 3, 4):
        return page.photometric
    return PHOTOMETRIC.RGB if page.samplesperpixel in (3, 4) else PHOTOMETRIC.MINISBLACK


def _colors(page: TiffPage) -> int:
    return _COLOR_CHANNELS[_photometric(page)]


def _refuse_unsupported(page: TiffPage, source: ByteSource) -> None:
    if page.photometric in (PHOTOMETRIC.LOGL, PHOTOMETRIC.LOGLUV):
        raise profiles.hdr_refusal("LogLuv")
    # A raw file's first page is only a preview.
    is_raw = page.is_dng or source[8:10] == b"CR" or (page.is_reduced and page.subifds)
    if is_raw or page.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW):
        raise ReadError("It is a camera raw file. Develop it to TIFF or JPEG first.")
    # tifffile would take the three channels for YCbCr.
    if page.photometric in _LAB and page.compression == COMPRESSION.JPEG:
        raise ReadError("Lab with JPEG compression is not supported. Save it as RGB first.")
    is_jpeg_planes = page.compression == COMPRESSION.JPEG and page.shaped[0] > 1
    if is_jpeg_planes and page.photometric == PHOTOMETRIC.YCBCR:
        raise ReadError("YCbCr in separate JPEG planes is not supported. Save it as RGB first.")
    code = page.dtype.str[1:] if page.dtype else ""
    if page.photometric in _LAB and code not in ("u1", "i1", "u2", "i2"):
        raise ReadError("Lab is supported in 8 and 16 bits only. Save it as RGB first.")
    if page.photometric == PHOTOMETRIC.SEPARATED and code.startswith("i"):
        raise ReadError("Signed CMYK is not supported. Save it as RGB first.")
    colors = _COLOR_CHANNELS.get(_photometric(page))
    if page.dtype is None or page.dtype.kind == "c" or not colors or page.samplesperpixel < colors:
        kind = getattr(page.photometric, "name", page.photometric)
        raise ReadError(
            f"This kind of TIFF is not supported ({kind}, {page.samplesperpixel} × "
            f"{page.dtype or page.bitspersample}). Save it as grey or RGB first."
        )
