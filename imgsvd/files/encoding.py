"""From a conformed picture to a file's bytes."""

from imgsvd.core.memory import require_memory
from imgsvd.errors import ArgumentError, ImgsvdError, WriteError
from imgsvd.files.conversion import conform
from imgsvd.files.formats import AVIF, JPEG, NPY, PNG, TIFF, WEBP, Format
from imgsvd.files.library_logs import captured_logs
from imgsvd.picture import Picture

# Roughly what each encoder needs, in multiples of the pixels' own size.
_WORKING_MEMORY = {PNG: 3, JPEG: 3, WEBP: 8, AVIF: 16, TIFF: 3, NPY: 2}


def encode(
    picture: Picture,
    format: Format,
    *,
    quality: int = 90,
    full_chroma: bool = False,
    lossless: bool = False,
) -> bytes:
    """Encode what `conform` returned. Alpha is lossless in every format that holds it.

    `full_chroma` asks JPEG and AVIF for 4:4:4. `lossless` is exact in WebP; AVIF then gives its
    best quality, which is exact for grey and within rounding for colour.
    """
    if format not in _WORKING_MEMORY:
        raise ArgumentError(f"{format.name} holds factors, so it is not written from pixels alone.")
    if not 0 <= quality <= 100:
        raise ArgumentError(f"The quality must be from 0 to 100, not {quality}.")
    picture = conform(picture, format)  # It costs nothing the second time.
    require_memory(_WORKING_MEMORY[format] * picture.pixels.nbytes, f"Writing {format.name}")
    try:
        with captured_logs():
            return _encode(picture, format, int(quality), full_chroma, lossless)
    except ImgsvdError:
        raise
    except (OSError, RuntimeError, ValueError, MemoryError) as error:
        raise WriteError(
            f"The {format.name} encoder failed on {picture.width:,} × {picture.height:,} pixels "
            f"({str(error) or 'out of memory'}). Try another format."
        ) from error


def _encode(
    picture: Picture, format: Format, quality: int, full_chroma: bool, lossless: bool
) -> bytes:
    if format == JPEG:
        from imgsvd.files import jpeg

        return jpeg.write(picture, quality, full_chroma)
    if format == WEBP:
        from imgsvd.files import webp

        return webp.write(picture, quality, lossless)
    if format == AVIF:
        from imgsvd.files import avif

        return avif.write(picture, 100 if lossless else quality, full_chroma or lossless)
    if format == PNG:
        from imgsvd.files import png

        return png.write(picture)
    if format == TIFF:
        from imgsvd.files import tiff

        return tiff.write(picture)
    from imgsvd.files import npy

    return npy.write(picture)
