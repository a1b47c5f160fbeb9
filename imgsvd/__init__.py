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
    from imgsvd.api import compress, decompose, ssimulacra2
    from imgsvd.core.decomposition import Decomposition
    from imgsvd.core.tables import pca, svd
    from imgsvd.export.pillow_plugin import register_pillow
    from imgsvd.export.report import Report
    from imgsvd.files.reading import read
    from imgsvd.picture import Picture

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
    "pca",
    "read",
    "register_pillow",
    "ssimulacra2",
    "svd",
]

# Imported on first use, so that `imgsvd --help` does not wait for numpy.
_HOMES = {
    "Decomposition": "core.decomposition",
    "Picture": "picture",
    "Report": "export.report",
    "compress": "api",
    "decompose": "api",
    "pca": "core.tables",
    "read": "files.reading",
    "register_pillow": "export.pillow_plugin",
    "ssimulacra2": "api",
    "svd": "core.tables",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'imgsvd' has no attribute {name!r}")
    return getattr(import_module(f"imgsvd.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
