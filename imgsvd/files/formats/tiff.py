"""TIFF, through tifffile, which keeps every type of sample."""

import io
from itertools import accumulate

from imgsvd.core.parallel import CORES
from imgsvd.errors import WriteError
from imgsvd.files.content import Content
from imgsvd.files.formats.palettes import is_black_and_white
from imgsvd.files.formats.record import Format, Mode
from imgsvd.files.metadata import exif
from imgsvd.files.raster import Raster
from imgsvd.files.transparency import with_alpha
from imgsvd.picture import Picture

_LARGEST_FILE = 2**32 - 2**25
_PHOTOMETRIC = 262
_LAYOUT = {
    *(256, 257, 258, 259, _PHOTOMETRIC, 266, 277, 278, 284, 322, 323),  # sizes and arrangement
    *(292, 293, 317, 347, 529, 530, 531, 532),  # settings of fax, the predictor and JPEG
    *(320, 332, 338, 339, 34675),  # palette, inks, alpha, type of sample and profile
}


def read(content: Content) -> Raster:
    from imgsvd.files.formats import tiff_reader

    return tiff_reader.read(content)


def write(picture: Picture, _: int) -> bytes:
    import tifffile

    samples = with_alpha(picture)
    file = io.BytesIO()
    tifffile.imwrite(
        file,
        samples,
        byteorder="<",
        bigtiff=False,
        photometric="minisblack" if picture.channels == 1 else "rgb",
        planarconfig="contig" if samples.ndim == 3 else None,
        extrasamples=None if picture.alpha is None else ["unassalpha"],
        compression="zlib",
        # Few readers know the predictors for floats and for 64-bit integers.
        predictor=samples.dtype.kind != "f" and samples.itemsize < 8,
        iccprofile=picture.icc,
        metadata=None,
        software=False,
        maxworkers=CORES,
    )
    if file.tell() > _LARGEST_FILE:
        raise WriteError("A TIFF file holds 4 GB at most. Save this picture as .npy.")
    return _with_tags(file.getvalue(), picture)


def write_fax(picture: Picture, _: int) -> bytes:
    from PIL import Image, TiffImagePlugin

    file = io.BytesIO()
    # Fax codes are made for long white runs, which are zeros.
    options = {"compression": "group4", "tiffinfo": {_PHOTOMETRIC: 0}, "icc_profile": picture.icc}
    Image.fromarray(picture.pixels > 0).save(file, TiffImagePlugin.TiffImageFile.format, **options)
    return _with_tags(file.getvalue(), picture)


def repack(content: bytes, picture: Picture) -> bytes | None:
    """The first page's strips or tiles, and the tags that say how to read them."""
    own = exif.read_tags(content)
    places, lengths = (273, 279) if 273 in own.main else (324, 325)
    if lengths not in own.main or len(content) > _LARGEST_FILE:
        return None
    starts, counts = (own.main[tag].words.tolist() for tag in (places, lengths))
    layout = exif.Tags({tag: own.main[tag] for tag in _LAYOUT & own.main.keys()})
    layout.main[places] = exif.entry(exif.LONG, *accumulate(counts[:-1], initial=8))
    layout.main[lengths] = exif.entry(exif.LONG, *counts)
    head = b"II*\0" if content[:2] == b"II" else b"MM\0*"
    parts = [content[start : start + count] for start, count in zip(starts, counts, strict=True)]
    return _with_tags(b"".join([head, bytes(4), *parts]), picture, layout.main, own.orientation)


def _with_tags(
    tiff: bytes, picture: Picture, more: exif.Directory | None = None, orientation: int = 1
) -> bytes:
    """tifffile cannot write the directory that holds the capture date."""
    tags = exif.tags_to_write(picture, with_dpi=True, orientation=orientation)
    tags.main |= more or {}
    return tags.added_to(tiff) if tags.main or tags.capture else tiff


TIFF = Format(
    "TIFF",
    (".tif", ".tiff"),
    rb"II[*+]\0|MM\0[*+]",
    read,
    (Mode(write, is_lossless=True), Mode(write_fax, is_lossless=True, suits=is_black_and_white)),
    repack=repack,
    hint="Keeps 16-bit, signed and float values.",
)
