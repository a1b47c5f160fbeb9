"""Sharing one number of bytes among many files, so that they look about equally good."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_threads
from imgsvd.base.progress import OpenEnded, Progress
from imgsvd.errors import ArgumentError, ImgsvdError, TargetError
from imgsvd.export.batch_names import Task
from imgsvd.export.conversion import stays_a_measurement
from imgsvd.export.framing import in_its_box
from imgsvd.export.size_estimates import estimated_size
from imgsvd.export.target import Target
from imgsvd.formats import format_for
from imgsvd.formats.reading import load

# The first has room to spare above what `fit` accepts, since sizes are only estimated.
_LOOKS = (63, 70, 80, 90)
_LEAST_SHARE = 2000

TaskProgress = Callable[[Task, float], None]
"""Told, in a worker's thread, how much of one task is done."""


@dataclass(frozen=True)
class _Needs:
    """A file's bytes at each of `_LOOKS`."""

    own: Array
    spare: Array
    """The same, or less where changing to JPEG is allowed and would save bytes."""
    can_shrink: bool


def check_total(target: Target) -> None:
    """Refuse a target that cannot go with a total."""
    if not target.is_empty or target.cuts_rank:
        raise ArgumentError("total conflicts with any other target. Give only one.")


def share_out(
    tasks: Sequence[Task],
    target: Target,
    total: int,
    progress: Progress,
    measuring: TaskProgress | None = None,
) -> list[Task]:
    """The tasks, with sizes that add up to no more than `total`."""
    check_total(target)

    def measure(task: Task) -> _Needs | None:
        progress(0)
        if measuring:
            measuring(task, 0)
        result = _needs(task, target, OpenEnded(lambda _: progress(0)))
        if measuring:
            measuring(task, 1)
        return result

    found = in_threads(measure, tasks)
    needs = [each for each in found if each]
    if not needs:
        return list(tasks)
    curves = np.array([each.own for each in needs])
    if curves[:, 1].sum() > total:
        curves = np.array([each.spare for each in needs])
    if curves[:, 0].sum() > total:
        shares = _capped(curves[:, 0], np.array([each.can_shrink for each in needs]), total)
    else:
        grid = np.array([_between_looks(curve) for curve in curves])
        shares = grid[:, np.flatnonzero(grid.sum(axis=0) <= total)[-1]]
        shares *= total / shares.sum()
    sizes = iter(shares)
    # A file that could not be read now fails again, and must not get away with no limit.
    return [
        replace(t, size=int(next(sizes)) if n else 1) for t, n in zip(tasks, found, strict=True)
    ]


def _between_looks(curve: Array) -> Array:
    """A file's bytes at finely spaced looks.

    A jump in size, as from a palette to a lossless file, stays one: bytes between buy nothing.
    """
    runs = [np.linspace(low, high if high < 2 * low else low, 100) for low, high in pairwise(curve)]
    return np.concatenate([*runs, curve[-1:]])


def _capped(wanted: Array, can_shrink: Array, total: int) -> Array:
    """Small pictures get what they need, and the large ones equal shares of the rest."""
    caps = np.geomspace(min(_LEAST_SHARE, total), total, 2000)
    fixed, flexible = wanted[~can_shrink].sum(), wanted[can_shrink]
    fitting = [cap for cap in caps if fixed + np.minimum(flexible, cap).sum() <= total]
    if not fitting:
        least = int(fixed + np.minimum(flexible, _LEAST_SHARE).sum()) + 1
        raise TargetError(
            f"These files need about {least:,} bytes, more than {total:,}. Allow more."
        )
    return np.where(can_shrink, np.minimum(wanted, fitting[-1]), wanted)


def _needs(task: Task, target: Target, progress: OpenEnded) -> _Needs | None:
    try:
        picture = load(task.source, target.frame, target.frame_axis)
        picture = in_its_box(picture, target)
        formats = [format_for(path) for path in task.destinations(picture) if path]
        curves = [
            np.maximum.accumulate([estimated_size(picture, f, look, progress) for look in _LOOKS])
            for f in formats
        ]
    except ImgsvdError:
        return None
    is_measurement = stays_a_measurement(picture, formats[-1])
    can_shrink = (formats[-1].is_for_looking and not is_measurement) or bool(
        formats[-1].encoders.stepped or formats[-1].encoders.factors
    )
    return _Needs(curves[0], np.minimum(curves[0], curves[-1]), can_shrink)
