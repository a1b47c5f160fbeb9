"""Reading TIFF through tifffile, which keeps every type of sample."""

import math
import struct
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import CORES, in_strips
from imgsvd.data.color import profiles
from imgsvd.data.metadata import exif
from imgsvd.data.transparency import can_be_alpha
from imgsvd.errors import ReadError
from imgsvd.formats import tiff_calibration
from imgsvd.formats.content import (
    Content,
    CutShortError,
    DamageError,
    check_size,
    check_stack,
    stream,
)
from imgsvd.formats.raster import Raster, oriented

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
_SEGMENT_TAGS = ("StripOffsets", "StripByteCounts", "TileOffsets", "TileByteCounts")
_DESCRIPTION = 270
_LAB = (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB)


def read(content: Content) -> Raster:
    file = tifffile.TiffFile(stream(content))
    pages = _pages(file)
    first, tags = file.pages[pages[0]].aspage(), exif.read_tags(content)
    # In a TIFF that tag mostly holds a program's record of the array, not a caption.
    if file.is_imagej or file.is_ome or file.is_shaped or not first.description.isprintable():
        tags.main.pop(_DESCRIPTION, None)
    calibration = tiff_calibration.read(file, first)

    def described(raster: Raster) -> Raster:
        return replace(raster, tags=tags, calibration=calibration)

    def page(index: int) -> Raster:
        return described(
            _read_page(file, file.pages[pages[index]].aspage(), content, tags.orientation)
        )

    def whole() -> Raster:
        return described(_read_series(file, first, content))

    _check_page(file, first, content)
    if not (_is_plain(first) and tags.orientation == 1 and len(file.series) == 1):
        return replace(page(0), count=len(pages), page=page)
    series = file.series[0]
    if series.size == first.size == _values_in_a_frame(first):  # One picture, with no alpha.
        return replace(page(0), count=len(pages), page=page)
    is_a_page_a_frame = (
        series.size == first.size * len(pages)
        and series.axes.endswith(first.axes)
        and first.samplesperpixel == _colors(first)
    )
    if is_a_page_a_frame:
        return replace(page(0), count=len(pages), page=page, whole=whole)
    return whole()


def _pages(file: tifffile.TiffFile) -> Sequence[int]:
    """The pages that are no previews or masks."""
    if not (count := len(file.pages)):
        raise CutShortError
    if count > 64:  # A stack, which would be slow to go through.
        return range(count)
    every = [page.aspage() for page in file.pages]
    return [
        at for at, page in enumerate(every) if not page.is_reduced and not page.is_mask
    ] or range(count)


def _photometric(page: tifffile.TiffPage) -> int:
    """Without the tag, readers go by the number of samples, and take only a fax as inverted."""
    if "PhotometricInterpretation" in page.tags or page.compression in (2, 3, 4):
        return page.photometric
    return PHOTOMETRIC.RGB if page.samplesperpixel in (3, 4) else PHOTOMETRIC.MINISBLACK


def _colors(page: tifffile.TiffPage) -> int:
    return _COLOR_CHANNELS[_photometric(page)]


def _values_in_a_frame(page: tifffile.TiffPage) -> int:
    return page.imagelength * page.imagewidth * _colors(page)


def _is_plain(page: tifffile.TiffPage) -> bool:
    """Whether its stored values need no interpreting."""
    is_rgb = _photometric(page) == PHOTOMETRIC.RGB and page.compression != COMPRESSION.JPEG
    is_whole = page.dtype is not None and page.bitspersample == 8 * page.dtype.itemsize
    is_grey = _photometric(page) == PHOTOMETRIC.MINISBLACK
    return (is_grey or is_rgb) and is_whole and EXTRASAMPLE.ASSOCALPHA not in page.extrasamples


def _check_page(file: tifffile.TiffFile, page: tifffile.TiffPage, content: Content) -> None:
    _refuse_unsupported(page, content)
    sample_bytes = -(-int(np.max(page.bitspersample)) // 8)
    channels = max(page.samplesperpixel * page.imagedepth, 3 * (page.colormap is not None))
    check_size(page.imagewidth, page.imagelength, channels * sample_bytes)
    _check_whole(file, page, content)


def _read_page(
    file: tifffile.TiffFile, page: tifffile.TiffPage, content: Content, orientation: int
) -> Raster:
    _check_page(file, page, content)
    samples = _samples(page, content, orientation)
    if samples.shape[:2] != (page.imagelength, page.imagewidth):
        raise DamageError("its picture does not have the size that its header gives")
    return replace(_interpret(page, samples), icc=page.iccprofile)


def _read_series(file: tifffile.TiffFile, first: tifffile.TiffPage, content: Content) -> Raster:
    series = file.series[0]
    # tifffile falls back on the bare pages, or on zeros, where a file has fewer than it claims.
    claimed = int((file.imagej_metadata or {}).get("images", 0))
    if claimed * first.size > series.size or any(page is None for page in series.pages):
        raise DamageError("some of its frames are missing, or lie in other files")
    each = _values_in_a_frame(first)
    check_stack(series.size // each, each, series.dtype.itemsize)
    if series.dataoffset is None and any(
        0 in page.databytecounts[:1] and page.dataoffsets[0] for page in series.pages if page
    ):
        raise DamageError("part of its picture is missing")
    samples, axes = series.asarray(maxworkers=CORES), series.axes.replace("I", "Q")
    if "Y" not in axes or "X" not in axes:
        samples, axes = samples.reshape(-1, *first.shape), "Q" + first.axes
    if "S" in axes and not _are_colors(first, np.moveaxis(samples, axes.index("S"), -1)):
        axes = axes.replace("S", "B")
    raster = Raster(samples, axes=axes, icc=None if "B" in axes else first.iccprofile)
    said = file.shaped_metadata[0] if file.shaped_metadata else {}
    if isinstance(durations := said.get("durations"), list) and len(durations) == len(series.pages):
        raster.durations = [int(duration) for duration in durations]
        raster.plays = int(said.get("plays", 0))
    return raster


def _are_colors(page: tifffile.TiffPage, samples: Array) -> bool:
    """Whether the last axis is colours with at most an alpha, and no band of data."""
    extra = samples.shape[-1] - _colors(page)
    if extra != 1 or page.extrasamples == (EXTRASAMPLE.UNSPECIFIED,):
        return not extra
    # Old writers add alpha without declaring it, and some declare any fourth band to be alpha.
    return can_be_alpha(samples, is_declared=bool(page.extrasamples))


def _check_whole(file: tifffile.TiffFile, page: tifffile.TiffPage, content: Content) -> None:
    """tifffile stops at a broken link between pages, and paints missing strips black."""
    if len(page.dataoffsets) == 0:
        raise CutShortError
    link = struct.unpack_from(file.tiff.offsetformat, content, file.pages.next_page_offset or 0)[0]
    if max(link, _end_of(page), _end_of(file.pages[-1])) > len(content):
        raise CutShortError
    listed = (page.tags.get(name) for name in _SEGMENT_TAGS)
    counts = [tag.count for tag in listed if tag]
    counts += [len(page.dataoffsets), len(page.databytecounts)]
    # An uncompressed page in one piece needs no list. A sparse file leaves both numbers 0.
    is_lost = any(
        bool(at) != bool(size)
        for at, size in zip(page.dataoffsets, page.databytecounts, strict=False)
    )
    is_short = page.is_contiguous and sum(page.databytecounts) < page.nbytes
    if is_lost or (is_short if page.is_contiguous else min(counts) < math.prod(page.chunked)):
        raise DamageError("part of its picture is missing")


def _end_of(page: tifffile.TiffPage | tifffile.TiffFrame) -> int:
    return max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)), default=0)


def _refuse_unsupported(page: tifffile.TiffPage, content: Content) -> None:
    if page.photometric in (PHOTOMETRIC.LOGL, PHOTOMETRIC.LOGLUV):
        raise profiles.hdr_refusal("LogLuv")
    # A raw file's first page is only a preview.
    is_raw = page.is_dng or content[8:10] == b"CR" or (page.is_reduced and page.subifds)
    if is_raw or page.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW):
        raise ReadError("It is a camera raw file. Develop it to TIFF or JPEG first.")
    # tifffile would take the three channels for YCbCr.
    if page.photometric in _LAB and page.compression == COMPRESSION.JPEG:
        raise ReadError("Lab with JPEG compression is not supported. Save it as RGB first.")
    if (
        page.photometric == PHOTOMETRIC.SEPARATED
        and page.dtype is not None
        and page.dtype.kind == "i"
    ):
        raise ReadError("Signed CMYK is not supported. Save it as RGB first.")
    colors = _COLOR_CHANNELS.get(_photometric(page))
    if page.dtype is None or page.dtype.kind == "c" or not colors or page.samplesperpixel < colors:
        kind = getattr(page.photometric, "name", page.photometric)
        raise ReadError(
            f"This kind of TIFF is not supported ({kind}, {page.samplesperpixel} × "
            f"{page.dtype or page.bitspersample}). Save it as grey or RGB first."
        )


def _samples(page: tifffile.TiffPage, content: Content, orientation: int) -> Array:
    """(H, W, C), with YCbCr already turned into RGB."""
    is_jpeg = page.compression == COMPRESSION.JPEG
    is_ycbcr = page.photometric == PHOTOMETRIC.YCBCR
    if is_jpeg and page.shaped[0] > 1:
        return _jpeg_planes(page, content)
    # tifffile converts YCbCr only within JPEG.
    if is_ycbcr and not is_jpeg:
        import imagecodecs

        rgba = imagecodecs.tiff_decode(content, index=page.index, asrgb=True)
        if rgba.shape != (page.imagelength, page.imagewidth, 4):
            raise ReadError("This kind of YCbCr TIFF is not supported. Save it as RGB first.")
        # libtiff mirrors for the orientation but never transposes, so its half is undone.
        return oriented(rgba[..., :3], (orientation - 1) % 4 + 1)
    planes = page.asarray(squeeze=False, maxworkers=CORES)[:, 0]
    return planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)


def _jpeg_planes(page: tifffile.TiffPage, content: Content) -> Array:
    """Each plane is a grey JPEG of its own, which the libraries put together wrongly."""
    import imagecodecs

    if page.photometric == PHOTOMETRIC.YCBCR:
        raise ReadError("YCbCr in separate JPEG planes is not supported. Save it as RGB first.")
    height, width = page.imagelength, page.imagewidth
    down, across = (
        (page.tilelength, page.tilewidth) if page.is_tiled else (page.rowsperstrip, width)
    )
    planes = np.empty((page.shaped[0], height, width), page.dtype)
    places = product(planes, range(0, height, down), range(0, width, across))
    for (plane, top, left), start, size in zip(
        places, page.dataoffsets, page.databytecounts, strict=True
    ):
        area = plane[top : top + down, left : left + across]
        part = imagecodecs.jpeg8_decode(content[start : start + size], tables=page.jpegtables)
        area[...] = part[: len(area), : area.shape[1]]
    return np.moveaxis(planes, 0, -1)


def _interpret(page: tifffile.TiffPage, samples: Array) -> Raster:
    colors = _colors(page)
    # Old writers add alpha without declaring it.
    extras = page.extrasamples or (EXTRASAMPLE.UNASSALPHA,) * (samples.shape[2] == colors + 1)
    alphas = [index for index, kind in enumerate(extras[: samples.shape[2] - colors]) if kind][:1]
    raster = Raster(samples, premultiplied=any(extras[i] == EXTRASAMPLE.ASSOCALPHA for i in alphas))
    kept = [*range(colors), *(colors + index for index in alphas)]
    if len(kept) < samples.shape[2]:
        if (
            colors <= 3
            and page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)
            and not alphas
        ):
            return Raster(samples, axes="YXB")
        raster.extras.append("extra channels")
        raster.samples = samples = samples[..., kept]
    if samples.dtype.kind == "u" and isinstance(page.bitspersample, int):
        raster.bits = page.bitspersample
    if _photometric(page) == PHOTOMETRIC.MINISWHITE:
        grey = samples[..., 0]
        if grey.dtype.kind == "f":
            grey[...] = (1 if grey.min() >= 0 and grey.max() <= 1 else 0) - grey
        else:
            grey[...] = 2**raster.bits - 1 - grey if raster.bits else ~grey
    elif page.photometric == PHOTOMETRIC.PALETTE:
        _expand_palette(raster, page.colormap)
    elif page.photometric == PHOTOMETRIC.SEPARATED:
        raster.space = "cmyk"
    elif page.photometric in _LAB:
        if samples.dtype.kind == "f" or samples.itemsize > 2:
            raise ReadError("Lab is supported in 8 and 16 bits only. Save it as RGB first.")
        raster.space, raster.samples = "lab", samples.view(f"u{samples.itemsize}")
        if page.photometric == PHOTOMETRIC.CIELAB:
            raster.samples[..., 1:3] ^= 1 << (8 * samples.itemsize - 1)
        if samples.itemsize == 2:
            # TIFF counts a* and b* (and ICCLab's L*) in steps of 256, and ICC in steps of 257.
            coarse = raster.samples[..., int(page.photometric == PHOTOMETRIC.CIELAB) : 3]
            np.minimum(coarse, 0xFF00, out=coarse)
            coarse += coarse >> 8
    return raster


def _expand_palette(raster: Raster, colormap: Array | None) -> None:
    if colormap is None:
        raise DamageError("its palette is missing")
    samples = raster.samples.view(np.uint8) if raster.samples.dtype == bool else raster.samples
    # Entries have 16 bits, but some writers fill only the low 8.
    table = (colormap >> 8 if colormap.max() > 255 else colormap).T.astype(np.uint8)
    expanded = np.empty((*samples.shape[:2], 3), np.uint8)

    def look_up(rows: slice) -> None:
        table.take(samples[rows, :, 0], axis=0, out=expanded[rows], mode="clip")

    in_strips(look_up, expanded)
    if samples.shape[2] > 1:
        alpha = samples[..., 1] * (255 / (2 ** (raster.bits or 1) - 1))
        expanded = np.dstack([expanded, np.rint(alpha).astype(np.uint8)])
    raster.samples, raster.bits, raster.from_palette = expanded, None, True
