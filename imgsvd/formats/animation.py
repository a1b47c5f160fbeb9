"""What the animated formats share."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_threads
from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import USUAL_DURATION

Area = tuple[slice, slice]
_Coded = TypeVar("_Coded")


def as_played(durations: Iterable[int]) -> tuple[int, ...]:
    """A frame that claims to take no time is shown for the usual time."""
    return tuple(duration or USUAL_DURATION for duration in durations)


def timing_of(dataset: Dataset) -> tuple[int, ...]:
    """How many milliseconds each frame lasts."""
    return as_played(dataset.meaning.durations or (0,) * dataset.frame_count)


def changed_areas(frames: Array, alignment: int = 1) -> Iterator[Area]:
    """The rectangle in which each frame differs from the last. A repeated frame keeps one pixel."""
    yield slice(0, frames.shape[1]), slice(0, frames.shape[2])
    for index in range(1, len(frames)):
        differs = np.asarray(np.atleast_3d(frames[index] != frames[index - 1]).any(axis=2))
        rows, columns = (np.flatnonzero(differs.any(axis=axis)).tolist() or [0] for axis in (1, 0))
        top, left = (places[0] // alignment * alignment for places in (rows, columns))
        yield slice(top, rows[-1] + 1), slice(left, columns[-1] + 1)


def coded_changes(
    tall: Array, height: int, code: Callable[[Array], _Coded], alignment: int = 1
) -> list[tuple[Area, _Coded]]:
    """Each frame's changed area, and that part coded. `tall` has the frames under each other."""
    frames = tall.reshape(-1, height, *tall.shape[1:])
    areas = list(changed_areas(frames, alignment))
    parts = [frame[area] for frame, area in zip(frames, areas, strict=True)]
    coded = in_threads(lambda part: code(np.ascontiguousarray(part)), parts)
    return list(zip(areas, coded, strict=True))


def sides(area: Area) -> tuple[int, int]:
    """Width and height."""
    return area[1].stop - area[1].start, area[0].stop - area[0].start
