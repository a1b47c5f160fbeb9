"""TIFF, through tifffile, which keeps every type of sample."""

import io
import struct
from itertools import accumulate
from typing import Any

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import CORES
from imgsvd.data.metadata import directories, exif
from imgsvd.data.picture import Picture
from imgsvd.data.stack import Arrangement
from imgsvd.data.transparency import arranged
from imgsvd.errors import WriteError
from imgsvd.formats.content import Content
from imgsvd.formats.palettes import is_black_and_white
from imgsvd.formats.raster import Raster
from imgsvd.formats.record import Format, Mode

_LARGEST_FILE = 2**32 - 2**25
_PHOTOMETRIC, _DESCRIPTION = 262, 270
_STRIPS = {273, 279, 324, 325}
_RESOLUTION = {282, 283, 296}
_LAYOUT = {
    *(256, 257, 258, 259, _PHOTOMETRIC, 266, 277, 278, 284, 322, 323),  # sizes and arrangement
    *(292, 293, 317, 347, 529, 530, 531, 532),  # settings of fax, the predictor and JPEG
    *(320, 332, 338, 339, 34675),  # palette, inks, alpha, type of sample and profile
}


def read(content: Content) -> Raster:
    from imgsvd.formats import tiff_reader

    return tiff_reader.read(content)


def write(picture: Picture, _: int) -> bytes:
    import tifffile

    from imgsvd.formats import tiff_calibration

    samples, axes = arranged(picture)
    stored = axes.replace("B", "S")
    said: dict[str, Any] = {"axes": stored}
    if picture.stack and (arrangement := picture.stack.arrangement).durations:
        said |= {"durations": arrangement.durations, "plays": arrangement.plays}
    options: dict[str, Any] = {"metadata": said if picture.stack else None}
    if picture.calibration:
        options |= tiff_calibration.options(picture.calibration, stored, samples.dtype.name)
    file = io.BytesIO()
    tifffile.imwrite(
        file,
        samples,
        byteorder="<",
        bigtiff=False,
        photometric="minisblack" if picture.channels == 1 else "rgb",
        planarconfig=None if "S" not in stored else "contig" if stored[-1] == "S" else "separate",
        extrasamples=None if picture.alpha is None else ["unassalpha"],
        compression="zlib",
        # Few readers know the predictors for floats and for 64-bit integers.
        predictor=samples.dtype.kind != "f" and samples.itemsize < 8,
        iccprofile=picture.icc,
        software=False,
        maxworkers=CORES,
        **options,
    )
    if file.tell() > _LARGEST_FILE:
        raise WriteError("A TIFF file holds 4 GB at most. Save this picture as .npy.")
    return _with_tags(file.getvalue(), picture)


def write_fax(picture: Picture, _: int) -> bytes:
    from PIL import Image, TiffImagePlugin

    def page(frame: Array) -> bytes:
        file = io.BytesIO()
        # Fax codes are made for long white runs, which are zeros.
        options = {
            "compression": "group4",
            "tiffinfo": {_PHOTOMETRIC: 0},
            "icc_profile": picture.icc,
        }
        Image.fromarray(frame > 0).save(file, TiffImagePlugin.TiffImageFile.format, **options)
        return file.getvalue()

    files = [page(frame) for frame in picture.frames]
    return _with_tags(_gathered([(file, next(directories.pages(file))) for file in files]), picture)


def _suits_fax(picture: Picture) -> bool:
    plain_pages = Arrangement("QYX", (len(picture.frames),))
    is_plain = not picture.stack or picture.stack.arrangement == plain_pages
    return is_plain and not picture.calibration and is_black_and_white(picture)


def repack(content: bytes, picture: Picture) -> bytes | None:
    """Every page's strips or tiles, and the tags that say how to read them."""
    from imgsvd.formats import tiff_calibration

    calibration, pages = picture.calibration, list(directories.pages(content))
    # What ImageJ and OME say is free text that may hold anything, so such a file is written anew.
    if len(content) > _LARGEST_FILE or (calibration and calibration.convention):
        return None
    kept = _LAYOUT | {tiff_calibration.NO_DATA}
    kept |= tiff_calibration.TAGS if calibration and calibration.geo_tags else set()
    kept |= _RESOLUTION if picture.dpi else set()
    # Previews and masks are marked in their first tag.
    wanted = [page for page in pages if 254 not in page or not page[254].words[0] & 5] or pages
    if picture.stack and picture.stack.arrangement.axes.strip("YXSB") != "Q" and len(wanted) > 1:
        return None
    tags = _tags(picture, exif.read_tags(content).orientation)
    sifted = [{tag: page[tag] for tag in (kept | _STRIPS) & page.keys()} for page in wanted]
    sifted[0] = tags.main | sifted[0]
    data = _gathered([(content, page) for page in sifted])
    return tags.added_to(data) if tags.capture or tags.gps else data


def _gathered(pages: list[tuple[bytes, directories.Directory]]) -> bytes:
    """One TIFF of these pages, each from its own file."""
    order = "<" if pages[0][0][:2] == b"II" else ">"
    result, link = bytearray(pages[0][0][:2] + struct.pack(order + "HI", 42, 0)), 4
    for content, page in pages:
        places, lengths = (273, 279) if 273 in page else (324, 325)
        starts, counts = (page[tag].words.tolist() for tag in (places, lengths))
        tags = dict(page)
        tags[places] = directories.entry(
            directories.LONG, *accumulate(counts[:-1], initial=len(result))
        )
        tags[lengths] = directories.entry(directories.LONG, *counts)
        result += b"".join(
            content[at : at + count] for at, count in zip(starts, counts, strict=True)
        )
        result += bytes(len(result) % 2)
        struct.pack_into(order + "I", result, link, len(result))
        link = len(result) + 2 + 12 * len(tags)
        result += directories.pack(tags, len(result), order)
    return bytes(result)


def _tags(picture: Picture, orientation: int = 1) -> exif.Tags:
    has_own_scale = bool(picture.calibration and picture.calibration.pixel_size)
    tags = exif.tags_to_write(picture, with_dpi=not has_own_scale, orientation=orientation)
    return tags.holding_xmp(picture.xmp)


def _with_tags(tiff: bytes, picture: Picture) -> bytes:
    """tifffile cannot write the directory that holds the capture date."""
    tags = _tags(picture)
    if _DESCRIPTION in next(
        directories.pages(tiff)
    ):  # It describes the array, and a caption must yield.
        tags.main.pop(_DESCRIPTION, None)
    return tags.added_to(tiff) if tags.main or tags.capture or tags.gps else tiff


TIFF = Format(
    "TIFF",
    (".tif", ".tiff"),
    rb"II[*+]\0|MM\0[*+]",
    read,
    (Mode(write, is_lossless=True), Mode(write_fax, is_lossless=True, suits=_suits_fax)),
    repack=repack,
    holds_frames=True,
    holds_missing=True,
    holds_calibration=True,
    hint="Keeps 16-bit, signed and float values.",
)
