"""From a picture and a target to a measured file."""

from dataclasses import dataclass, replace
from pathlib import Path

from imgsvd.core import metrics
from imgsvd.core.decomposition import Decomposition
from imgsvd.export.decompositions import Decompositions
from imgsvd.export.goal import Trial
from imgsvd.export.ranks import RankSearch
from imgsvd.export.report import Report
from imgsvd.export.target import Order
from imgsvd.files.conversion import conform
from imgsvd.files.formats.record import Holds
from imgsvd.files.reading import Source, path_of, read
from imgsvd.files.saving import Destination
from imgsvd.picture import Picture
from imgsvd.progress import OpenEnded, Progress, stage, unwatched
from imgsvd.units import format_size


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
    format, target = order.format, order.target
    reference = conform(picture, format)
    best = target.goal.require(_best(picture, reference, order, known, progress), format)
    progress(0.95)

    notes = [*picture.notes, *reference.notes]
    if format.has_quality and best.rank is None and not target.uncut:
        setting = "its lossless mode" if best.quality is None else f"quality {best.quality}"
        notes.append(f"no rank was cut: {format.name} does better by itself, at {setting}")
    elif best.rank is None and format.holds is Holds.PIXELS and not target.uncut:
        notes.append(f"no rank was cut: the whole picture makes the best {format.name}")
    source_bytes = picture.origin.bytes if picture.origin else None
    if source_bytes is not None and len(best.data) > source_bytes:
        sizes = f"{format_size(len(best.data))} against {format_size(source_bytes)}"
        notes.append(f"the result is larger than its source: {sizes}")
    report = Report(
        format=format.name,
        bytes=len(best.data),
        psnr=best.score(),
        ssim=metrics.ssim(reference, best.pixels),
        rank=best.rank,
        method=best.method,
        color=best.color,
        quality=best.quality,
        source_bytes=source_bytes,
        notes=tuple(dict.fromkeys(notes)),
    )
    return Result(best.data, replace(reference, pixels=best.pixels), reference, report)


def _best(
    picture: Picture, reference: Picture, order: Order, known: Decomposition | None, tell: Progress
) -> Trial:
    target, searching = order.target, OpenEnded(stage(tell, 0.5 * order.target.names_a_rank, 0.95))
    if order.format.holds is not Holds.CODED_PICTURE:
        source = Decompositions(picture, target, known, stage(tell, 0, 0.5))
        return target.goal.best_of(
            RankSearch(picture, reference, order, source, searching).trials()
        )
    from imgsvd.export.isvd import IsvdSearch

    search = IsvdSearch(picture, known, searching)
    if not target.names_a_rank:
        return search.for_goal(target.goal, target.method, target.color)
    source = Decompositions(picture, target, known, stage(tell, 0, 0.5))
    rank = source.named_by(target)
    return search.at_rank(source.up_to(rank), rank, target.goal)
