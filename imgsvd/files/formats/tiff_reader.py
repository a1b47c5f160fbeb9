"""Reading TIFF through tifffile, which keeps every type of sample."""

import math
import struct

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from imgsvd.core.parallel import CORES, in_strips
from imgsvd.errors import ReadError
from imgsvd.files.color import profiles
from imgsvd.files.content import Content, CutShortError, DamageError, check_size, stream
from imgsvd.files.metadata import exif
from imgsvd.files.raster import Raster, oriented
from imgsvd.picture import Array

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
_LAB = (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB)


def read(content: Content) -> Raster:
    with tifffile.TiffFile(stream(content)) as file:
        page, count = _first_page(file)
        _refuse_unsupported(page, content)
        sample_bytes = -(-int(np.max(page.bitspersample)) // 8)
        channels = max(page.samplesperpixel * page.imagedepth, 3 * (page.colormap is not None))
        check_size(page.imagewidth, page.imagelength, channels * sample_bytes)
        _check_whole(file, page, content)
        tags = exif.read_tags(content)
        raster = _interpret(page, _samples(page, content, tags.orientation))
        raster.tags, raster.icc = tags, page.iccprofile
        raster.note_first_of(count * page.imagedepth, "pages")
    return raster


def _first_page(file: tifffile.TiffFile) -> tuple[tifffile.TiffPage, int]:
    """The first page that is no preview or mask, and how many such pages there are."""
    if not (count := len(file.pages)):
        raise CutShortError
    if count > 64:  # A stack, which would be slow to go through.
        return file.pages.first, count
    every = [page.aspage() for page in file.pages]
    pages = [page for page in every if not page.is_reduced and not page.is_mask] or every
    # ImageJ lists only the first page of a stack that is larger than 4 GB.
    return pages[0], max(len(pages), int((file.imagej_metadata or {}).get("images", 0)))


def _check_whole(file: tifffile.TiffFile, page: tifffile.TiffPage, content: Content) -> None:
    """tifffile stops at a broken link between pages, and paints missing strips black."""
    link = struct.unpack_from(file.tiff.offsetformat, content, file.pages.next_page_offset or 0)[0]
    if max(link, _end_of(page), _end_of(file.pages[-1])) > len(content):
        raise CutShortError
    listed = (page.tags.get(name) for name in _SEGMENT_TAGS)
    counts = [tag.count for tag in listed if tag] + [
        len(page.dataoffsets),
        len(page.databytecounts),
    ]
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
    colors = _COLOR_CHANNELS.get(page.photometric)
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
    is_planar_rgb = page.photometric == PHOTOMETRIC.RGB and page.shaped[0] == 3
    # tifffile converts YCbCr only within JPEG, and fails on RGB in separate JPEG planes.
    if (is_ycbcr and not (is_jpeg and page.shaped[-1] == 3)) or (is_jpeg and is_planar_rgb):
        import imagecodecs

        rgba = imagecodecs.tiff_decode(content, index=page.index, asrgb=True)
        # libtiff mirrors for the orientation but never transposes, so its half is undone.
        return oriented(rgba[..., :3], (orientation - 1) % 4 + 1)
    planes = page.asarray(squeeze=False, maxworkers=CORES)[:, 0]
    return planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)


def _interpret(page: tifffile.TiffPage, samples: Array) -> Raster:
    colors = _COLOR_CHANNELS[page.photometric]
    # Old writers add alpha without declaring it.
    extras = page.extrasamples or (EXTRASAMPLE.UNASSALPHA,) * (samples.shape[2] == colors + 1)
    alphas = [index for index, kind in enumerate(extras[: samples.shape[2] - colors]) if kind][:1]
    raster = Raster(samples, premultiplied=any(extras[i] == EXTRASAMPLE.ASSOCALPHA for i in alphas))
    kept = [*range(colors), *(colors + index for index in alphas)]
    if len(kept) < samples.shape[2]:
        raster.notes.append(f"only {len(kept)} of {samples.shape[2]} channels read")
        raster.samples = samples = samples[..., kept]
    if samples.dtype.kind == "u" and isinstance(page.bitspersample, int):
        raster.bits = page.bitspersample
    if page.photometric == PHOTOMETRIC.MINISWHITE:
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
