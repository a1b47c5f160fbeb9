"""The one table of what each writable format can hold."""

import os
from dataclasses import dataclass
from pathlib import Path

from imgsvd.errors import ArgumentError


@dataclass(frozen=True)
class Format:
    name: str
    extensions: tuple[str, ...]
    """The usual one first."""
    has_quality: bool = False
    max_side: int = 2**31 - 1
    max_bits: int | None = None
    """The widest unsigned integers that it is given, or None if it takes every type."""
    holds_alpha: bool = True
    holds_grey: bool = True
    holds_metadata: bool = True
    """A colour profile, EXIF tags and dpi."""


# libpng reads no longer side.
PNG = Format("PNG", (".png",), max_side=1_000_000, max_bits=16)
JPEG = Format(
    "JPEG", (".jpg", ".jpeg", ".jpe", ".jfif"), True, 65_500, max_bits=8, holds_alpha=False
)
WEBP = Format("WebP", (".webp",), True, 16_383, max_bits=8, holds_grey=False)
AVIF = Format("AVIF", (".avif",), True, 32_768, max_bits=8)
TIFF = Format("TIFF", (".tif", ".tiff"))
NPY = Format("NPY", (".npy",), holds_metadata=False)
NPZ = Format("NPZ", (".npz",), holds_metadata=False)
ISVD = Format("ISVD", (".isvd",))

WRITABLE = (PNG, JPEG, WEBP, AVIF, TIFF, NPY, NPZ, ISVD)

READABLE_EXTENSIONS = (
    *(extension for format in WRITABLE if format is not NPZ for extension in format.extensions),
    *(".heic", ".heif", ".hif", ".jxl", ".bmp", ".gif", ".apng", ".mpo"),
    *(".pnm", ".pbm", ".pgm", ".ppm", ".pam", ".pfm"),
)


def format_for(path_or_extension: str | os.PathLike[str]) -> Format:
    """The format to write for "photo.JPG", ".jpg" or "jpg"."""
    name = Path(path_or_extension).name
    is_bare_extension = name == path_or_extension
    _, dot, extension = name.lower().rpartition(".")
    for format in WRITABLE:
        if f".{extension}" in format.extensions and (dot or is_bare_extension):
            return format
    choices = ", ".join(format.extensions[0] for format in WRITABLE)
    raise ArgumentError(
        f"'{os.fspath(path_or_extension)}' names no format that can be written. "
        f"Use one of {choices}."
    )
