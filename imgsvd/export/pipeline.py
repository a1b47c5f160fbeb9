"""From a picture and a target to a measured file."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from imgsvd.core import metrics
from imgsvd.core.decomposition import Decomposition
from imgsvd.export.goal import LOOK, Goal, Trial
from imgsvd.export.report import Report
from imgsvd.export.routes import encode_anew
from imgsvd.export.source_data import SourceData
from imgsvd.export.target import Order
from imgsvd.files.conversion import conform, stays_a_measurement
from imgsvd.files.reading import Source, path_of, read
from imgsvd.files.resizing import fitted
from imgsvd.files.saving import Destination
from imgsvd.picture import Picture
from imgsvd.progress import Progress, unwatched
from imgsvd.units import format_size

# A further generation of loss has to save at least this share of the bytes.
_LEAST_GAIN = 0.05


@dataclass(frozen=True, eq=False)
class Result:
    """A file that is ready to save, with the picture in it and the one it was measured against."""

    data: bytes
    decoded: Picture
    reference: Picture
    report: Report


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
    result = prepare(read(source), order, progress=progress)
    progress(1)
    place.save(result.data)
    return replace(result.report, path=destination)


def prepare(
    picture: Picture,
    order: Order,
    known: Decomposition | None = None,
    progress: Progress = unwatched,
) -> Result:
    """Encode in memory. `known` is used instead of a new decomposition if it suits the target."""
    format, target, source = order.format, order.target, picture
    picture = fitted(picture, target.resize) if target.resize else picture
    reference = conform(picture, format)
    goal = order.goal(picture, reference)
    best = _best(picture, reference, order, goal, known, progress)
    if not target.is_empty:  # A default that the format cannot reach, as in GIF, gives its best.
        goal.require(best, format)
    progress(0.95)
    reference, decoded = best.reference, best.picture
    is_measurement = stays_a_measurement(source, format)
    report = Report(
        format=format.name,
        bytes=len(best.data),
        psnr=best.score(),
        ssim=1.0 if decoded.pixels is reference.pixels else metrics.ssim(reference, decoded.pixels),
        rank=best.rank,
        method=best.method,
        color=best.color,
        quality=best.quality,
        source_bytes=source.origin.bytes if source.origin else None,
        notes=tuple(dict.fromkeys(_notes(source, order, best))),
        look=None if is_measurement else best.score(LOOK),
        width=reference.width,
        height=reference.height,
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
    if target.cuts_rank or target.quality or target.uncut:
        return encode_anew(picture, reference, order, goal, known, tell)
    source = SourceData(picture, order.format)
    if goal.size and (own := source.within(goal.size)):
        return own
    new = encode_anew(picture, reference, order, goal, known, tell)
    if goal.size:
        return new
    is_lossy = new.score() < math.inf
    return (
        source.within(len(new.data) * (1 + _LEAST_GAIN * is_lossy) if goal.meets(new) else math.inf)
        or new
    )


def _notes(source: Picture, order: Order, best: Trial) -> Iterator[str]:
    format, target, result = order.format, order.target, best.reference
    yield from (*source.notes, *result.notes, *best.notes)
    if source.had_location:
        yield "location (GPS) removed"
    if result.pixels.shape[:2] != source.pixels.shape[:2]:
        yield f"resized from {source.width} × {source.height} to {result.width} × {result.height}"
    if best.mode and best.rank is None and (target.psnr or target.quality):
        setting = "without loss" if best.quality is None else f"at quality {best.quality}"
        yield f"no rank was cut: {format.name} does better by itself, {setting}"
    if source.origin and len(best.data) > source.origin.bytes:
        sizes = f"{format_size(len(best.data))} against {format_size(source.origin.bytes)}"
        yield f"the result is larger than its source: {sizes}"
