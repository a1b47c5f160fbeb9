"""What the animated formats share."""

from collections.abc import Iterator

import numpy as np

from imgsvd.picture import Array

Area = tuple[slice, slice]


def changed_areas(frames: Array, alignment: int = 1) -> Iterator[Area]:
    """The rectangle in which each frame differs from the last. A repeated frame keeps one pixel."""
    yield slice(0, frames.shape[1]), slice(0, frames.shape[2])
    for index in range(1, len(frames)):
        differs = np.asarray(np.atleast_3d(frames[index] != frames[index - 1]).any(axis=2))
        rows, columns = (np.flatnonzero(differs.any(axis=axis)).tolist() or [0] for axis in (1, 0))
        top, left = (places[0] // alignment * alignment for places in (rows, columns))
        yield slice(top, rows[-1] + 1), slice(left, columns[-1] + 1)


def sides(area: Area) -> tuple[int, int]:
    """Width and height."""
    return area[1].stop - area[1].start, area[0].stop - area[0].start
