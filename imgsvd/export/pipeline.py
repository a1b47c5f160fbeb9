"""From a picture and a target to a measured file."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from imgsvd.base.progress import Progress, unwatched
from imgsvd.base.saving import Destination
from imgsvd.data.metadata.policy import at_level
from imgsvd.data.picture import Picture
from imgsvd.data.resizing import fitted
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.errors import ArgumentError
from imgsvd.export.conversion import conform, frames_refusal, stays_a_measurement
from imgsvd.export.goal import LOOK, Goal, Trial
from imgsvd.export.report import Report
from imgsvd.export.routes import encode_anew
from imgsvd.export.source_data import SourceData
from imgsvd.export.target import Order
from imgsvd.formats.reading import Source, path_of, read
from imgsvd.formats.record import Format
from imgsvd.measure import metrics
from imgsvd.units import format_size

# A further generation of loss has to save at least this share of the bytes.
_LEAST_GAIN = 0.05
_MOST_FOR_GAIN_MAP = 0.2


@dataclass(frozen=True, eq=False)
class Result:
    """A file that is ready to save, with the picture in it and the one it was measured against."""

    data: bytes
    decoded: Picture
    reference: Picture
    report: Report

    @property
    def modified(self) -> float | None:
        """The source's time, if the file is to have it."""
        origin = self.reference.origin
        return origin.modified if origin and self.reference.keeps_personal else None


def export(
    source: Source,
    destination: Path,
    order: Order,
    *,
    overwrite: bool = False,
    progress: Progress = unwatched,
) -> Report:
    """Read, encode, measure and save. What can be refused early is refused before any work."""
    place = Destination(destination, overwrite=overwrite, source=path_of(source))
    result = prepare(
        read(source, order.target.frame, order.target.frame_axis), order, progress=progress
    )
    progress(1)
    place.save(result.data, result.modified)
    return replace(result.report, path=destination)


def prepare(
    picture: Picture,
    order: Order,
    known: Decomposition | None = None,
    progress: Progress = unwatched,
) -> Result:
    """Encode in memory. `known` is used instead of a new decomposition if it suits the target."""
    format, target, source = order.format, order.target, at_level(picture, order.target.metadata)
    picture = fitted(source, target.resize) if target.resize else source
    reference = conform(picture, format)
    goal = order.goal(picture, reference)
    best = _best(picture, reference, order, goal, known, progress)
    if not target.is_empty:  # A default that the format cannot reach, as in GIF, gives its best.
        goal.require(best, format)
    progress(0.95)
    reference, decoded = best.reference, best.picture
    is_same = decoded.pixels is reference.pixels
    is_measurement = stays_a_measurement(source, format)
    report = Report(
        format=format.name,
        bytes=len(best.data),
        psnr=math.inf if is_same else best.score(),
        ssim=1.0 if is_same else metrics.ssim(reference, decoded.values),
        rank=best.rank,
        method=best.method,
        color=best.color,
        quality=best.quality,
        source_bytes=source.origin.bytes if source.origin else None,
        notes=tuple(dict.fromkeys(_notes(source, order, best))),
        look=None if is_measurement else best.score(LOOK),
        width=reference.width,
        height=reference.height,
        frames=len(reference.frames) + reference.unread,
        max_error=0.0 if is_same else metrics.max_error(reference, decoded.values),
    )
    return Result(best.data, decoded, reference, report)


def _best(
    picture: Picture,
    reference: Picture,
    order: Order,
    goal: Goal,
    known: Decomposition | None,
    tell: Progress,
) -> Trial:
    """The source's own coded picture, unless a new file serves the goal clearly better."""
    target = order.target
    anew = partial(encode_anew, picture, reference, order, known=known, tell=tell)
    is_prescribed = target.cuts_rank or target.quality or target.uncut
    source = None if is_prescribed else SourceData(picture, order.format)
    if source and (goal.size or picture.unread) and (own := source.within(goal.size or math.inf)):
        return _with_gain_map(own, order.format, goal)
    if picture.unread:
        raise ArgumentError(frames_refusal(picture, "they differ in size or kind"))
    best = anew(goal)
    if target.cuts_rank:
        return best
    if source and not goal.size:
        room = len(best.data) * (1 + _LEAST_GAIN * (best.score() < math.inf))
        best = source.within(room if goal.meets(best) else math.inf) or best
    if goal.size:  # Make room for a gain map, if it needs only a small share.
        extra = len(_with_gain_map(replace(best), order.format, Goal()).data) - len(best.data)
        if goal.size - len(best.data) < extra <= _MOST_FOR_GAIN_MAP * goal.size:
            best = anew(replace(goal, size=goal.size - extra))
    return _with_gain_map(best, order.format, goal)


def _with_gain_map(trial: Trial, format: Format, goal: Goal) -> Trial:
    """Add the source's gain map, unless the file would then pass the size or its source's."""
    picture = trial.reference
    if format.with_gain_map and picture.withheld and picture.withheld.gain_map:
        data = format.with_gain_map(trial.data, picture)
        origin = picture.origin
        most = origin.bytes if origin and len(trial.data) <= origin.bytes else math.inf
        if len(data) <= min(goal.size or math.inf, most):
            trial.data, trial.has_gain_map = data, True
    return trial


def _notes(source: Picture, order: Order, best: Trial) -> Iterator[str]:
    format, target, result = order.format, order.target, best.reference
    yield from best.notes if best.is_source else (*source.notes, *result.notes)
    names = [*source.withheld.names] if source.withheld else []
    kept = ["gain map"] * best.has_gain_map + ["location"] * source.had_location
    if lost := [name for name in dict.fromkeys(names) if name not in kept]:
        yield f"left out: {', '.join(lost)}"
    if source.had_location:
        yield "location (GPS) removed"
    if result.pixels.shape[:2] != source.pixels.shape[:2]:
        yield f"resized from {source.width} × {source.height} to {result.width} × {result.height}"
    if best.mode and best.rank is None and (target.psnr or target.quality):
        lossy = "with fewer colours" if best.quality is None else f"at quality {best.quality}"
        setting = "without loss" if best.mode.is_lossless else lossy
        yield f"no rank was cut: {format.name} does better by itself, {setting}"
    if source.origin and len(best.data) > source.origin.bytes:
        sizes = f"{format_size(len(best.data))} against {format_size(source.origin.bytes)}"
        yield f"the result is larger than its source: {sizes}"
