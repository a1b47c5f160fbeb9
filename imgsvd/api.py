"""`decompose` and `compress`, as scripts call them."""

import os
from pathlib import Path

from imgsvd.core.decomposition import Decomposition, decompose_picture
from imgsvd.errors import ArgumentError
from imgsvd.export.pipeline import export
from imgsvd.export.report import Report
from imgsvd.export.target import Target
from imgsvd.files.formats import format_for
from imgsvd.files.reading import Source, read


def decompose(
    source: Source,
    method: str = "svd",
    color: str | None = None,
    max_rank: int | None = None,
) -> Decomposition:
    """Decompose each channel of a picture at full resolution.

    Args:
        source: a path, a Pillow image, an array or a `Picture`.
        method: "svd", "pca" (rows as samples) or "patch" (8 x 8 patches as samples).
        color: "rgb" or "principal" axes. By default "principal" for patches, else "rgb".
        max_rank: compute only the leading components, which is much faster.

    Returns:
        The decomposition, which gives the picture and its figures at any rank.

    Raises:
        ArgumentError: an option is out of range.
        ReadError: the source cannot be read.
        LimitError: it has too many pixels, or would not fit in memory.
    """
    return decompose_picture(read(source), method, color, max_rank)


def compress(
    source: Source,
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
    """Write a picture in the format that the destination's extension names.

    Args:
        source: a path, a Pillow image, an array or a `Picture`.
        destination: the file to write.
        rank: save the picture at this rank.
        energy: save it at the smallest rank that keeps this share, up to 1.
        psnr: find the smallest file that reaches this many dB.
        size: find the best picture that fits in this many bytes. It may go with a rank or energy.
        method, color: as in `decompose`. For .isvd without a rank, `method` may be "cosine".
        quality: the setting of JPEG, WebP or AVIF, 1 to 100.
        overwrite: replace an existing file. The source is never replaced.

    Returns:
        A report, measured on the file.

    Raises:
        ArgumentError: options conflict, are out of range, or have no effect on this format.
        ReadError, WriteError: the source cannot be read, or the destination written.
        LimitError: the picture has too many pixels, or would not fit in memory.
        TargetError: no file meets the target. Nothing is written.
    """
    if not isinstance(destination, str | os.PathLike):
        raise ArgumentError(f"destination must be a path, not {type(destination).__name__}.")
    target = Target(rank, energy, psnr, size, method, color, quality)
    return export(
        source,
        Path(destination),
        target.for_format(format_for(Path(destination))),
        overwrite=overwrite,
    )
