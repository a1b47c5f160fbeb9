"""`decompose`, `compress` and `ssimulacra2`, as scripts call them."""

import os
from dataclasses import replace
from pathlib import Path

from imgsvd.decomposition.protocol import Decomposition
from imgsvd.decomposition.stacks import decompose_any
from imgsvd.errors import ArgumentError
from imgsvd.export.pipeline import export
from imgsvd.export.report import Report
from imgsvd.export.target import Target
from imgsvd.formats import format_for
from imgsvd.formats.reading import Source, read
from imgsvd.measure import look as looks
from imgsvd.units import parse_look


def decompose(
    source: Source,
    method: str = "svd",
    color: str | None = None,
    max_rank: int | None = None,
    *,
    frame: int | None = None,
    frame_axis: int | None = None,
) -> Decomposition:
    """Decompose each channel of a picture at full resolution.

    Args:
        source: a path, a Pillow image, an array or a `Picture`.
        method: "svd", "pca" (rows as samples) or "patch" (8 x 8 patches as samples), which take
            one frame; or "stack" or "stack-pca", which take a row for each frame.
        color: "rgb" or "principal" axes. By default "principal" for patches, else "rgb".
        max_rank: compute only the leading components, which is much faster.
        frame, frame_axis: as in `read`.

    Returns:
        The decomposition, which gives the picture and its figures at any rank.

    Raises:
        ArgumentError: an option is out of range.
        ReadError: the source cannot be read.
        LimitError: it has too many pixels, or would not fit in memory.
    """
    return decompose_any(read(source, frame, frame_axis), method, color, max_rank)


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
    look: float | str | None = None,
    max_error: float | None = None,
    resize: int | tuple[int, int] | None = None,
    shrink: bool = True,
    metadata: str = "safe",
    frame: int | None = None,
    frame_axis: int | None = None,
    overwrite: bool = False,
) -> Report:
    """Write a picture in the format that the destination's extension names.

    With no target, the result is a small file that looks good, or a lossless one where the
    format or the data calls for that.

    Args:
        source: a path, a Pillow image, an array or a `Picture`.
        destination: the file to write.
        rank: save the picture at this rank.
        energy: save it at the smallest rank that keeps this share, up to 1.
        psnr: find the smallest file that reaches this many dB.
        size: find the best picture that fits in this many bytes. It may go with a rank or energy.
        method, color: as in `decompose`. For .isvd without a rank, `method` may be "cosine".
        quality: the setting of JPEG, WebP or AVIF, 1 to 100.
        look: find the smallest file with this SSIMULACRA 2 score, or "fair" (50), "good" (70),
            "very good" (80) or "flawless" (90).
        max_error: for .isvd, let no value be off by more, in the data's own units.
        resize: the longest side, or a box (width, height). It keeps the shape and never enlarges.
        shrink: whether `size` may reduce the dimensions of a picture that would look bad.
        metadata: "safe" keeps credits, dates, the camera and a measurement's calibration; "all"
            also captions, keywords, ratings, location and the file's time; "none" only what the
            pixels need.
        frame, frame_axis: as in `read`. Without `frame`, every frame is written.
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
    score = parse_look(look) if isinstance(look, str) else look
    target = Target(
        rank,
        energy,
        psnr,
        size,
        method,
        color,
        quality,
        score,
        resize,
        bool(shrink),
        metadata,
        frame,
        frame_axis,
        max_error,
    )
    return export(
        source,
        Path(destination),
        target.for_format(format_for(Path(destination))),
        overwrite=overwrite,
    )


def ssimulacra2(original: Source, other: Source) -> float:
    """Score how closely `other` looks like `original`, as displayed through their profiles.

    Args:
        original, other: paths, Pillow images, arrays or `Picture`s, of the same dimensions.

    Returns:
        100 if they are identical, 90 for flawless, 70 for good and 50 for fair. It can go below 0.

    Raises:
        ArgumentError: their dimensions differ.
        ReadError, LimitError: as in `read`.
    """
    first, second = read(original), read(other)
    if (first.width, first.height) != (second.width, second.height):
        raise ArgumentError(
            f"The pictures are {first.width} × {first.height} and "
            f"{second.width} × {second.height}. Give two of the same dimensions."
        )
    # A copy, because the caller may change the pixels later and `look` remembers its reference.
    return looks.look(replace(first), second)
