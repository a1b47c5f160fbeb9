"""Making and scoring the files of a `Comparison`."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from imgsvd.base.arrays import Array, store_rounded
from imgsvd.base.parallel import CORES, in_threads
from imgsvd.base.progress import OpenEnded, Progress
from imgsvd.data.picture import Picture
from imgsvd.decomposition.methods import COSINE, SVD
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.export import sampler
from imgsvd.export.comparison import COSINE_CURVE, CURVES, WHOLE_IMAGE_CURVE, Coding, Point, Score
from imgsvd.export.conversion import conform
from imgsvd.export.goal import Goal, Trial
from imgsvd.export.isvd import IsvdSearch
from imgsvd.export.pixel_formats import ModeSearch
from imgsvd.formats import AVIF, JPEG, WEBP, Format
from imgsvd.formats.palettes import looks_drawn
from imgsvd.formats.record import Mode
from imgsvd.measure import metrics
from imgsvd.measure.look import look

_METHODS = {COSINE_CURVE: COSINE, WHOLE_IMAGE_CURVE: SVD.name}
_FORMATS = {format.name: format for format in (JPEG, WEBP, AVIF)}

_STEPS = (2.4, 1, 0.45, 0.22, 0.11, 0.05)
_QUALITIES = (2, 12, 32, 56, 78, 93)
_LOSSLESS = (100,)


def first_points(
    picture: Picture,
    score: Score,
    done: Collection[Coding],
    known: Decomposition | None,
    progress: Progress,
    deliver: Callable[[list[Point]], None],
) -> None:
    """Deliver the points of each coding that is not `done`. Those of a large picture are estimates.

    `known` is used if it is the decomposition that is needed.
    """
    sample = sampler.small_sample_of(picture)
    wanted = [each for each in _codings(picture, sample, score) if each[0] not in done]
    finished: list[Coding] = []

    def checkpoint(_: float) -> None:
        progress(len(finished) / len(wanted))

    def trace(task: tuple[Coding, Sequence[float]]) -> None:
        coding, settings = task
        trials = _files(sample, coding, settings, known, checkpoint, picture)
        points = [_scored(sample, coding, *each) for each in zip(settings, trials, strict=True)]
        deliver(points if sample is picture else _scaled_up(points, sample, picture, checkpoint))
        finished.append(coding)

    in_threads(trace, wanted)


def refine(
    picture: Picture,
    estimates: Sequence[Point],
    known: Decomposition | None,
    progress: Progress,
    deliver: Callable[[Point], None],
) -> None:
    """Deliver the real files' points for the first few of one curve's estimates."""

    def measure(points: Sequence[Point]) -> None:
        coding, settings = points[0].coding, [point.setting for point in points]
        trials = _files(picture, coding, settings, known, progress, picture)
        for setting, trial in zip(settings, trials, strict=True):
            deliver(_scored(picture, coding, setting, trial))

    format = _FORMATS.get(estimates[0].coding.curve)
    if format is None:
        measure(estimates)  # All at once, since they share a coder and any decomposition.
    else:
        at_once = 1 if format.uses_every_core else CORES
        in_threads(measure, [[point] for point in estimates[:at_once]])


def jpeg_within(picture: Picture, size: int, progress: Progress) -> tuple[Picture, Point]:
    """The best JPEG of this size, or the smallest there is if none is that small."""
    trial = _search(picture, JPEG, progress).best(Goal(size=size))
    pixels = _restored(trial.picture.pixels, picture)
    point = Point(Coding(JPEG.name), trial.setting, len(trial.data), metrics.psnr(picture, pixels))
    return replace(picture, pixels=pixels), point


def _codings(
    picture: Picture, sample: Picture, score: Score
) -> Iterator[tuple[Coding, Sequence[float]]]:
    """What an export for this score would try, with the settings of its points."""
    for name in CURVES:
        if (format := _FORMATS.get(name)) is None:
            yield Coding(name), _STEPS
            continue
        if max(picture.width, picture.height) > format.max_side:
            continue
        tuned_for = score if format.psnr_modes else None
        for index, mode in enumerate(_modes(format, tuned_for)):
            # A lossless file of a photograph is slow to make, and lies far beyond the rest.
            if mode.suits(picture) and (not mode.is_lossless or looks_drawn(sample.pixels)):
                yield Coding(name, index, tuned_for), _LOSSLESS if mode.is_lossless else _QUALITIES


def _modes(format: Format, tuned_for: Score | None) -> tuple[Mode, ...]:
    return format.psnr_modes if tuned_for is Score.PSNR else format.modes


def _files(
    picture: Picture,
    coding: Coding,
    settings: Sequence[float],
    known: Decomposition | None,
    progress: Progress,
    whole: Picture,
) -> Iterator[Trial]:
    if method := _METHODS.get(coding.curve):
        return IsvdSearch(picture, known, OpenEnded(progress)).curve(method, settings, whole)
    format = _FORMATS[coding.curve]
    search, mode = _search(picture, format, progress), _modes(format, coding.tuned_for)[coding.mode]
    return (search.attempt(mode, setting) for setting in settings)


def _search(picture: Picture, format: Format, progress: Progress) -> ModeSearch:
    # Flattening onto white would change the picture that is being compared.
    source = conform(picture if format.holds_alpha else replace(picture, alpha=None), format)
    return ModeSearch(source, source, format, OpenEnded(progress))


def _scored(picture: Picture, coding: Coding, setting: float, trial: Trial) -> Point:
    pixels = _restored(trial.picture.pixels, picture)
    has_look = coding.tuned_for is not Score.PSNR and not picture.is_measurement
    seen = look(picture, replace(picture, pixels=pixels)) if has_look else None
    return Point(coding, setting, len(trial.data), metrics.psnr(picture, pixels), seen)


def _scaled_up(
    points: list[Point], sample: Picture, picture: Picture, progress: Progress
) -> list[Point]:
    """Headers and metadata do not grow with the pixels. A file of one corner shows their size."""
    corner, first = sampler.part_of(sample, lambda array: array[:8, :8].copy()), points[0]
    fixed = len(next(_files(corner, first.coding, [first.setting], None, progress, picture)).data)
    ratio = picture.pixels.size / sample.pixels.size
    return [
        replace(point, bytes=fixed + round(max(point.bytes - fixed, 0) * ratio), is_estimate=True)
        for point in points
    ]


def _restored(pixels: Array, picture: Picture) -> Array:
    """Scale 8-bit pixels back to the picture's values, so that every PSNR has one reference."""
    if pixels.dtype == picture.pixels.dtype:
        return pixels
    table = np.empty(256, picture.pixels.dtype)
    store_rounded(np.linspace(*picture.levels, 256), table)
    return np.asarray(table[pixels])
