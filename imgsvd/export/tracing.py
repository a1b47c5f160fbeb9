"""Making and scoring the files of a `Comparison`."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from imgsvd.base.arrays import Array, store_rounded
from imgsvd.base.parallel import in_threads
from imgsvd.base.progress import OpenEnded, Progress
from imgsvd.data.picture import Picture
from imgsvd.decomposition.methods import COSINE, SVD
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.export import sampler
from imgsvd.export.comparison import COSINE_CURVE, CURVES, WHOLE_IMAGE_CURVE, Point, Variant
from imgsvd.export.conversion import conform
from imgsvd.export.goal import Goal, Trial
from imgsvd.export.modes import ModeSearch
from imgsvd.export.steps import StepSearch, is_large
from imgsvd.formats import AVIF, ISVD, JPEG, WEBP, Format
from imgsvd.formats.palettes import looks_drawn
from imgsvd.formats.record import Mode
from imgsvd.measure import metrics
from imgsvd.measure.look import look
from imgsvd.measure.measures import PSNR, Measure

_METHODS = {COSINE_CURVE: COSINE, WHOLE_IMAGE_CURVE: SVD.name}
_FORMATS = {format.name: format for format in (JPEG, WEBP, AVIF)}

_STEPS = (1.2, 0.5, 0.225, 0.11, 0.055, 0.025)
_QUALITIES = (2, 12, 32, 56, 78, 93)
_LOSSLESS = (100,)


def first_points(
    picture: Picture,
    measure: Measure,
    done: Collection[Variant],
    known: Decomposition | None,
    progress: Progress,
    deliver: Callable[[list[Point]], None],
) -> None:
    """Deliver the points of each variant that is not `done`. A large picture's are estimates.

    `known` is used if it is the decomposition that is needed.
    """
    sample = sampler.small_sample_of(picture)
    wanted = [each for each in _variants(picture, sample, measure) if each[0] not in done]
    finished: list[Variant] = []

    def checkpoint(_: float) -> None:
        progress(len(finished) / len(wanted))

    def trace(task: tuple[Variant, Sequence[float]]) -> None:
        variant, settings = task
        trials = _files(sample, variant, settings, known, checkpoint, picture)
        points = [_scored(sample, variant, *each) for each in zip(settings, trials, strict=True)]
        deliver(points if sample is picture else _scaled_up(points, sample, picture, checkpoint))
        finished.append(variant)

    in_threads(trace, wanted)


def jpeg_within(picture: Picture, size: int, progress: Progress) -> tuple[Picture, Point]:
    """The best JPEG of this size, or the smallest there is if none is that small."""
    trial = _search(picture, JPEG, progress).best(Goal(size=size))
    pixels = _restored(trial.picture.pixels, picture)
    point = Point(Variant(JPEG.name), trial.setting, len(trial.data), metrics.psnr(picture, pixels))
    return picture.approximated(pixels), point


def _variants(
    picture: Picture, sample: Picture, measure: Measure
) -> Iterator[tuple[Variant, Sequence[float]]]:
    """What an export for this measure would try, with the settings of its points."""
    for name in CURVES:
        if (format := _FORMATS.get(name)) is None:
            yield Variant(name), _STEPS
            continue
        if max(picture.width, picture.height) > format.capacity.max_side:
            continue
        tuned_for = measure if format.encoders.psnr_modes else None
        for index, mode in enumerate(_modes(format, tuned_for)):
            # A lossless file of a photograph is slow to make, and lies far beyond the rest.
            if mode.suits(picture) and (not mode.is_lossless or looks_drawn(sample.pixels)):
                yield Variant(name, index, tuned_for), _LOSSLESS if mode.is_lossless else _QUALITIES


def _modes(format: Format, tuned_for: Measure | None) -> tuple[Mode, ...]:
    return format.encoders.psnr_modes if tuned_for is PSNR else format.encoders.modes


def _files(
    picture: Picture,
    variant: Variant,
    settings: Sequence[float],
    known: Decomposition | None,
    progress: Progress,
    whole: Picture,
) -> Iterator[Trial]:
    if method := _METHODS.get(variant.curve):
        steps = StepSearch(picture, ISVD, known, OpenEnded(progress))
        # Grey has one axis by either name, so any decomposition of it serves.
        color = known.color if known and picture.channels == 1 else "principal"
        encoder = steps.encoder(replace(steps.request(method, color), is_large=is_large(whole)))
        return (steps.attempt(encoder, step) for step in settings)
    format = _FORMATS[variant.curve]
    search, mode = (
        _search(picture, format, progress),
        _modes(format, variant.tuned_for)[variant.mode],
    )
    return (search.attempt(mode, setting) for setting in settings)


def _search(picture: Picture, format: Format, progress: Progress) -> ModeSearch:
    # Flattening onto white would change the picture that is being compared.
    if format.capacity.alpha == "none":
        picture = picture.changed(opacity=None)
    source = conform(
        picture.changed(meaning=picture.meaning.without_tables().with_coloring(is_inverted=False)),
        format,
    )
    return ModeSearch(source, source, format, OpenEnded(progress))


def _scored(picture: Picture, variant: Variant, setting: float, trial: Trial) -> Point:
    pixels = _restored(trial.picture.pixels, picture)
    has_look = variant.tuned_for is not PSNR and not picture.is_measurement
    seen = look(picture, picture.approximated(pixels)) if has_look else None
    return Point(variant, setting, len(trial.data), metrics.psnr(picture, pixels), seen)


def _scaled_up(
    points: list[Point], sample: Picture, picture: Picture, progress: Progress
) -> list[Point]:
    """Headers and metadata do not grow with the pixels. A file of one corner shows their size."""
    corner, first = sample.part(lambda frames: frames[0, :8, :8].copy()), points[0]
    fixed = len(next(_files(corner, first.variant, [first.setting], None, progress, picture)).data)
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
