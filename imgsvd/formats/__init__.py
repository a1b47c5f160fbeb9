"""A module a format, each with one record. A format's library is imported when a file needs it."""

import os
import re
from pathlib import Path

from imgsvd.errors import ArgumentError
from imgsvd.formats.avif import AVIF
from imgsvd.formats.bmp import BMP
from imgsvd.formats.envi import ENVI
from imgsvd.formats.gif import GIF
from imgsvd.formats.heic import HEIC
from imgsvd.formats.isvd import ISVD
from imgsvd.formats.jpeg import JPEG
from imgsvd.formats.jxl import JXL
from imgsvd.formats.mat import MAT
from imgsvd.formats.npy import NPY
from imgsvd.formats.npz import NPZ
from imgsvd.formats.png import PNG
from imgsvd.formats.pnm import PNM
from imgsvd.formats.record import Format
from imgsvd.formats.tables import TABLE
from imgsvd.formats.tiff import TIFF
from imgsvd.formats.webp import WEBP

FORMATS = (JPEG, PNG, WEBP, AVIF, HEIC, JXL, TIFF, BMP, GIF, PNM, ISVD, NPY, ENVI, MAT, TABLE, NPZ)
READABLE = tuple(format for format in FORMATS if format.open)
WRITABLE = tuple(format for format in FORMATS if format.is_writable)
SIGNATURE_BYTES = 64


def recognise(content: bytes) -> Format | None:
    """The format of a file, from its first `SIGNATURE_BYTES`."""
    start = content[:SIGNATURE_BYTES]
    matches = (f for f in FORMATS if f.signature and re.match(f.signature, start, re.DOTALL))
    return next(matches, None)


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


def named(name: str) -> Format | None:
    return next((format for format in FORMATS if format.name == name), None)


def readable_extensions() -> list[str]:
    return [name for each in READABLE for name in (*each.extensions, *each.read_only_extensions)]
