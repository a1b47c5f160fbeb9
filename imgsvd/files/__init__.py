"""Reading and writing files. A format's library is imported only when a file needs it."""

from imgsvd.files.conversion import conform
from imgsvd.files.encoding import encode
from imgsvd.files.formats import (
    AVIF,
    ISVD,
    JPEG,
    NPY,
    NPZ,
    PNG,
    READABLE_EXTENSIONS,
    TIFF,
    WEBP,
    WRITABLE,
    Format,
    format_for,
)
from imgsvd.files.reading import Source, decode, identify, read
from imgsvd.files.saving import check_destination, save
from imgsvd.files.screen_colors import display_transform

__all__ = [
    "AVIF",
    "ISVD",
    "JPEG",
    "NPY",
    "NPZ",
    "PNG",
    "READABLE_EXTENSIONS",
    "TIFF",
    "WEBP",
    "WRITABLE",
    "Format",
    "Source",
    "check_destination",
    "conform",
    "decode",
    "display_transform",
    "encode",
    "format_for",
    "identify",
    "read",
    "save",
]
