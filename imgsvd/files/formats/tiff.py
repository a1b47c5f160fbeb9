"""TIFF, through tifffile, which keeps every type of sample."""

import io

from imgsvd.core.parallel import CORES
from imgsvd.errors import WriteError
from imgsvd.files.content import Content
from imgsvd.files.formats.record import Format, Mode
from imgsvd.files.metadata import exif
from imgsvd.files.raster import Raster
from imgsvd.files.transparency import with_alpha
from imgsvd.picture import Picture

_LARGEST_FILE = 2**32 - 2**25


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
    tags = exif.tags_to_write(picture, with_dpi=True)
    # tifffile cannot write the directory that holds the capture date.
    return tags.added_to(file.getvalue()) if tags.main or tags.capture else file.getvalue()


TIFF = Format(
    "TIFF",
    (".tif", ".tiff"),
    rb"II[*+]\0|MM\0[*+]",
    read,
    (Mode(write, is_lossless=True),),
    hint="Keeps 16-bit, signed and float values.",
)
