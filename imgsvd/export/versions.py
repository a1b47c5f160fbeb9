"""Several results of each source, in other widths, formats and ranks, from one reading of it."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, product
from typing import Any

from imgsvd.base.parallel import in_threads
from imgsvd.base.progress import unwatched
from imgsvd.data.picture import Picture
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.errors import ImgsvdError
from imgsvd.export.batch import Outcome, failure
from imgsvd.export.batch_names import Task, Version
from imgsvd.export.decompositions import Decompositions
from imgsvd.export.pipeline import export
from imgsvd.export.target import Rank, Target
from imgsvd.formats import Format, format_for
from imgsvd.formats.reading import load


def versions_of(
    widths: Sequence[int], ranks: Sequence[Rank], formats: Sequence[Format]
) -> list[Version]:
    """Every combination. One rank alone is no list, and so is left to the target."""
    lists: list[Sequence[Any]] = [widths, ranks if len(ranks) > 1 else [], formats]
    return [Version(*choice) for choice in product(*(each or [None] for each in lists))]


def run(tasks: Sequence[Task], target: Target, overwrite: bool) -> Generator[Outcome, None, None]:
    """The tasks of one source must follow each other."""
    for source, group in groupby(tasks, lambda task: task.source):
        own = list(group)
        try:
            picture = load(source, None, target.frame_axis)
        except (ImgsvdError, MemoryError) as error:
            yield failure(own[0], error)
        else:
            yield from _of_one(picture, own, replace(target, frame_axis=None), overwrite)


def _of_one(picture: Picture, tasks: list[Task], target: Target, overwrite: bool) -> list[Outcome]:
    target = replace(target, is_lenient=True)
    known = _shared_decomposition(picture, [task.version for task in tasks], target)

    def attempt(task: Task) -> Outcome:
        if task.refusal:
            return Outcome(task, error=task.refusal)
        destination = task.destinations(picture)[0]
        with suppress(OSError):  # The export explains a folder that is still missing.
            destination.parent.mkdir(parents=True, exist_ok=True)
        try:
            order = task.version.applied_to(target).for_format(format_for(destination))
            report = export(picture, destination, order, overwrite=overwrite, known=known)
        except (ImgsvdError, MemoryError) as error:
            return failure(task, error)
        return Outcome(task, report)

    return in_threads(attempt, tasks)


def _shared_decomposition(
    picture: Picture, versions: list[Version], target: Target
) -> Decomposition | None:
    """Up to the highest rank, if several are cut from the picture as it is."""
    ranks = [version.rank for version in versions if isinstance(version.rank, int)]
    is_changed = target.resize or target.frame is not None or versions[0].width
    if not ranks or is_changed:
        return None
    with suppress(ImgsvdError, MemoryError):  # Each export then meets it, and reports it.
        return Decompositions(picture, target, None, unwatched).up_to(max(ranks))
    return None
