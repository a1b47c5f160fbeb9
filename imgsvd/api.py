"""`open`, `decompose`, `compress` and `ssimulacra2`, as scripts call them."""

import io
import os
from pathlib import Path
from typing import IO

from imgsvd.decomposition.choosing import decompose_any
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.errors import ArgumentError
from imgsvd.export.pipeline import export
from imgsvd.export.report import Report
from imgsvd.export.target import Rank, Target
from imgsvd.formats import format_for
from imgsvd.formats.opened_values import OpenedValues
from imgsvd.formats.opening import Source
from imgsvd.formats.reading import load
from imgsvd.measure.look import look as look_between
from imgsvd.units import parse_look


def open(source: Source) -> OpenedValues:
    """Open a source's own values, and read only what is asked for, where the format allows.

    Args:
        source: as in `read`.

    Returns:
        Values with `shape`, `dtype` and `axes`, which are indexed like a numpy array. They are as
        they are stored: not turned upright, and with no colour table or conversion applied.

    Raises:
        ReadError: the source cannot be read. Damage among the values is found as they are read.
    """
    return OpenedValues(source)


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
        source: as in `read`.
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
    return decompose_any(load(source, frame, frame_axis), method, color, max_rank)


def compress(
    source: Source,
    destination: str | os.PathLike[str] | IO[bytes],
    *,
    format: str | None = None,
    rank: Rank | None = None,
    energy: float | None = None,
    psnr: float | None = None,
    size: int | None = None,
    method: str | None = None,
    color: str | None = None,
    quality: int | None = None,
    look: float | str | None = None,
    max_error: float | None = None,
    resize: int | tuple[int, int] | None = None,
    crop: bool = False,
    shrink: bool = True,
    metadata: str = "safe",
    frame: int | None = None,
    frame_axis: int | None = None,
    overwrite: bool = False,
) -> Report:
    """Write a picture in the format that the destination's extension names.

    With no target, a format that can be lossless is. JPEG, WebP and AVIF give a small file that
    looks good.

    Args:
        source: as in `read`.
        destination: the path to write, or a binary file object.
        format: an extension, such as "isvd". A file object needs it.
        rank: save the picture at this rank. "noise" is the rank at which the noise begins.
        energy: save it at the smallest rank that keeps this share, up to 1.
        psnr: find the smallest file that reaches this many dB.
        size: find the best picture that fits in this many bytes. It may go with a rank or energy.
        method, color: as in `decompose`. For .isvd without a rank, `method` may be "cosine".
        quality: the setting of JPEG, WebP or AVIF, 1 to 100.
        look: find the smallest file with this SSIMULACRA 2 score, or "fair" (50), "good" (70),
            "very good" (80) or "flawless" (90).
        max_error: let no value be off by more, in the data's own units. 0 asks for every value.
        resize: the longest side, or a box (width, height). It keeps the shape and never enlarges.
        crop: fill that box exactly instead, cutting about the centre and enlarging if need be.
        shrink: whether `size` may reduce the dimensions of a picture that would look bad.
        metadata: "safe" keeps credits, dates, the camera and what values mean; "all" also
            captions, free text, makers' descriptions, the location and the file's time; "none"
            only what the pixels need.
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
    if isinstance(destination, str | os.PathLike):
        destination = Path(destination)
        chosen = format_for(destination if format is None else format)
    elif not hasattr(destination, "write") or isinstance(destination, io.TextIOBase):
        kind = type(destination).__name__
        raise ArgumentError(f"destination must be a path or a binary file, not {kind}.")
    elif format is None:
        raise ArgumentError('A file object needs a format, as in format="isvd".')
    else:
        chosen = format_for(format)
    target = Target(
        rank=rank,
        energy=energy,
        psnr=psnr,
        size=size,
        method=method,
        color=color,
        quality=quality,
        look=parse_look(look) if isinstance(look, str) else look,
        max_error=max_error,
        resize=resize,
        crop=bool(crop),
        shrink=bool(shrink),
        metadata=metadata,
        frame=frame,
        frame_axis=frame_axis,
    )
    return export(source, destination, target.for_format(chosen), overwrite=overwrite)


def ssimulacra2(original: Source, other: Source) -> float:
    """Score how closely `other` looks like `original`, as displayed through their profiles.

    Args:
        original, other: sources of the same dimensions. Of stacks, the worst frame counts.

    Returns:
        100 if they are identical, 90 for flawless, 70 for good and 50 for fair. It can go below 0.

    Raises:
        ArgumentError: their dimensions or their numbers of frames differ.
        ReadError, LimitError: as in `read`.
    """
    first, second = load(original), load(other)
    if (first.width, first.height) != (second.width, second.height):
        raise ArgumentError(
            f"The pictures are {first.width} × {first.height} and "
            f"{second.width} × {second.height}. Give two of the same dimensions."
        )
    if first.frame_count != second.frame_count:
        raise ArgumentError(
            f"The pictures have {first.frame_count:,} and {second.frame_count:,} frames. "
            "Give two with as many, or read one frame of each."
        )
    return look_between(first, second)
