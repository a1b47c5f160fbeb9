"""`decompose` and `compress`, as scripts call them."""

import os
from pathlib import Path

from imgsvd import files
from imgsvd.core.decomposition import Decomposition, decompose_picture
from imgsvd.errors import ArgumentError
from imgsvd.export.pipeline import export
from imgsvd.export.report import Report
from imgsvd.export.target import Target


def decompose(
    source: files.Source,
    method: str = "svd",
    color: str | None = None,
    max_rank: int | None = None,
) -> Decomposition:
    """Decompose each channel of a path, Pillow image, array or `Picture` at full resolution.

    `method` is "svd", "pca" or "patch", and `color` is "rgb" or "principal". With `max_rank`,
    only the leading components are computed, which is much faster.
    """
    return decompose_picture(files.read(source), method, color, max_rank)


def compress(
    source: files.Source,
    destination: str | os.PathLike[str],
    *,
    rank: int | None = None,
    energy: float | None = None,
    psnr: float | None = None,
    size: int | None = None,
    method: str | None = None,
    color: str | None = None,
    quality: int | None = None,
    overwrite: bool = False,
) -> Report:
    """Write `source` in the format that `destination`'s extension names, and measure the file.

    `rank`, or `energy` as a share up to 1, saves the picture at that rank. `psnr`, in dB, finds
    the smallest file that reaches it. `size`, in bytes, finds the best picture that fits, and
    may be given with a rank or an energy. `quality` is that of JPEG, WebP and AVIF, 1 to 100.
    """
    if not isinstance(destination, str | os.PathLike):
        raise ArgumentError(f"destination must be a path, not {type(destination).__name__}.")
    target = Target(rank, energy, psnr, size, method, color, quality)
    return export(source, Path(destination), target, overwrite=overwrite)
