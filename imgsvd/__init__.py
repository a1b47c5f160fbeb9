"""Image compression by SVD and PCA.

>>> import imgsvd
>>> report = imgsvd.compress("photo.jpg", "small.webp", size=200_000)  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING

from imgsvd.errors import (
    ArgumentError,
    ImgsvdError,
    LimitError,
    ReadError,
    TargetError,
    WriteError,
)

if TYPE_CHECKING:
    from imgsvd.api import compress, decompose, open, ssimulacra2
    from imgsvd.data.picture import Picture
    from imgsvd.decomposition.protocol import Decomposition
    from imgsvd.decomposition.tables import pca, svd
    from imgsvd.export.pillow_plugin import register_pillow
    from imgsvd.export.report import Report
    from imgsvd.formats.reading import read

__version__ = "1.0.0"

__all__ = [
    "ArgumentError",
    "Decomposition",
    "ImgsvdError",
    "LimitError",
    "Picture",
    "ReadError",
    "Report",
    "TargetError",
    "WriteError",
    "compress",
    "decompose",
    "open",
    "pca",
    "read",
    "register_pillow",
    "ssimulacra2",
    "svd",
]

# Imported on first use, so that `imgsvd --help` does not wait for numpy.
_HOMES = {
    "Decomposition": "decomposition.protocol",
    "Picture": "data.picture",
    "Report": "export.report",
    "compress": "api",
    "decompose": "api",
    "open": "api",
    "pca": "decomposition.tables",
    "read": "formats.reading",
    "register_pillow": "export.pillow_plugin",
    "ssimulacra2": "api",
    "svd": "decomposition.tables",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'imgsvd' has no attribute {name!r}")
    return getattr(import_module(f"imgsvd.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
