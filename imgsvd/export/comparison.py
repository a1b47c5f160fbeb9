"""How .isvd compares with the standard formats on one picture, in real bytes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from imgsvd import codec, files
from imgsvd.core.decomposition import Decomposition
from imgsvd.core.parallel import in_threads, strips
from imgsvd.errors import TargetError, WriteError
from imgsvd.export.pipeline import Result, prepare
from imgsvd.export.quality import at_quality
from imgsvd.export.target import Target
from imgsvd.picture import Picture
from imgsvd.progress import Progress, stage

ISVD_CODINGS = {".isvd patch": "patch", ".isvd whole-image": "svd"}
STANDARD_FORMATS = {format.name: format for format in (files.JPEG, files.WEBP, files.AVIF)}

_QUALITIES = [3, 15, 35, 60, 80, 93]


@dataclass(frozen=True)
class Point:
    curve: str
    bytes: int
    psnr: float


def measure_points(decomposition: Decomposition, progress: Progress) -> Iterator[Point]:
    """Encode the picture at several settings of every coding, the quickest coding first."""
    picture = decomposition.picture
    names = ["JPEG", ".isvd patch", "WebP", ".isvd whole-image", "AVIF"]
    for index, name in enumerate(names):
        report = stage(progress, index / len(names), (index + 1) / len(names))
        if name in ISVD_CODINGS:
            method = ISVD_CODINGS[name]
            points = codec.rate_curve(picture, method, decomposition=decomposition, progress=report)
        else:
            points = _standard_curve(picture, STANDARD_FORMATS[name], report)
        yield from (Point(name, size, psnr) for size, psnr in points)


def _standard_curve(
    picture: Picture, format: files.Format, progress: Progress
) -> Iterator[tuple[int, float]]:
    try:
        reference = files.conform(picture, format)
    except WriteError:
        return  # A side is too long for this format, so it has no curve.

    def measure(quality: int) -> tuple[int, float]:
        progress(_QUALITIES.index(quality) / len(_QUALITIES))
        candidate = at_quality(reference, reference, format, quality)
        return len(candidate.data), candidate.psnr

    for pair in strips(len(_QUALITIES), 2):
        yield from in_threads(measure, _QUALITIES[pair])


def sizes_at(curves: Mapping[str, Sequence[Point]], psnr: float) -> dict[str, float]:
    """The bytes that each coding needs for this PSNR, smallest first, where its curve tells.

    Below a curve's first point, that point's size stands: it reaches the PSNR and more.
    """
    sizes = {}
    for name, points in curves.items():
        ordered = sorted(points, key=lambda point: point.psnr)
        if ordered and psnr <= ordered[-1].psnr:
            decibels = [min(point.psnr, 200) for point in ordered]
            logs = np.log([point.bytes for point in ordered])
            sizes[name] = float(np.exp(np.interp(min(psnr, 200), decibels, logs)))
    return dict(sorted(sizes.items(), key=lambda item: item[1]))


def jpeg_within(picture: Picture, size: int, progress: Progress) -> Result:
    """The best JPEG of this size, or the smallest there is if none is that small."""
    try:
        return prepare(picture, files.JPEG, Target(size=size), progress=progress)
    except TargetError:
        return prepare(picture, files.JPEG, Target(quality=1), progress=progress)
