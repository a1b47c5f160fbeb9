"""How .isvd compares with the standard formats on one picture, in real bytes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from imgsvd.core import metrics
from imgsvd.core.decomposition import Decomposition
from imgsvd.core.methods import COSINE, SVD
from imgsvd.core.parallel import in_threads, strips
from imgsvd.errors import WriteError
from imgsvd.export.goal import Goal
from imgsvd.export.isvd import IsvdSearch
from imgsvd.export.pixel_formats import ModeSearch
from imgsvd.files.conversion import conform
from imgsvd.files.formats import AVIF, JPEG, WEBP, Format
from imgsvd.picture import Array, Picture, store_rounded
from imgsvd.progress import OpenEnded, Progress, stage

ISVD_CODINGS = {".isvd cosine": COSINE, ".isvd whole-image": SVD.name}
STANDARD_FORMATS = {format.name: format for format in (JPEG, WEBP, AVIF)}

_QUALITIES = [3, 15, 35, 60, 80, 93]


@dataclass(frozen=True)
class Point:
    curve: str
    bytes: int
    psnr: float


def measure_points(decomposition: Decomposition, progress: Progress) -> Iterator[Point]:
    """Encode the picture at several settings of every coding, the quickest coding first."""
    picture = decomposition.picture
    names = ["JPEG", ".isvd cosine", "WebP", ".isvd whole-image", "AVIF"]
    for index, name in enumerate(names):
        report = stage(progress, index / len(names), (index + 1) / len(names))
        if name in ISVD_CODINGS:
            trials = IsvdSearch(picture, decomposition, OpenEnded(report)).curve(ISVD_CODINGS[name])
            points: Iterator[tuple[int, float]] = (
                (len(each.data), each.score()) for each in trials
            )
        else:
            points = _standard_curve(picture, STANDARD_FORMATS[name], report)
        yield from (Point(name, size, psnr) for size, psnr in points)


def _standard_curve(
    picture: Picture, format: Format, progress: Progress
) -> Iterator[tuple[int, float]]:
    try:
        conformed = conform(_unflattened(picture, format), format)
    except WriteError:
        return  # A side is too long for this format, so it has no curve.

    search = ModeSearch(conformed, conformed, format, OpenEnded())

    def measure(quality: int) -> tuple[int, float]:
        progress(_QUALITIES.index(quality) / len(_QUALITIES))
        trial = search.attempt(search.modes(Goal())[0], quality)
        return len(trial.data), metrics.psnr(picture, _restored(trial.picture.pixels, picture))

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


def jpeg_within(picture: Picture, size: int, progress: Progress) -> tuple[Picture, Point]:
    """The best JPEG of this size, or the smallest there is if none is that small."""
    source = conform(_unflattened(picture, JPEG), JPEG)
    trial = ModeSearch(source, source, JPEG, OpenEnded(progress)).best(Goal(size=size))
    pixels = _restored(trial.picture.pixels, picture)
    point = Point(JPEG.name, len(trial.data), metrics.psnr(picture, pixels))
    return replace(picture, pixels=pixels), point


def _unflattened(picture: Picture, format: Format) -> Picture:
    """Flattening onto white would change the picture that is being compared."""
    return picture if format.holds_alpha else replace(picture, alpha=None)


def _restored(pixels: Array, picture: Picture) -> Array:
    """Scale 8-bit pixels back to the picture's values, so that every PSNR has one reference."""
    if pixels.dtype == picture.pixels.dtype:
        return pixels
    table = np.empty(256, picture.pixels.dtype)
    store_rounded(np.linspace(*picture.levels, 256), table)
    return np.asarray(table[pixels])
