"""Between a plane and its spectrum, in place: lapping across patch borders, then a basis a patch.

In a spectrum, sample (u, v) of every cell holds about the same frequency, whatever the patch's
size: a larger patch deals its finer frequencies out among its cells. Sample (0, 0) of the cells
makes a picture an eighth the size, the thumbnail.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import strips
from imgsvd.codec.patch.partition import CELL, LEARNED, QUARTERED, ROOT, SPANS, TALL, WIDE, grid
from imgsvd.codec.ranges import STRIP_PIXELS

# Acts on the differences across a border, nearest pair first (Tran, Liang and Tu, 2003).
# Tuned on photographs, for patches of mixed sizes.
_LAP = np.array([[68, 24, 6, 3], [-26, 66, 12, 1], [-7, -7, 69, 2], [-4, -2, 0, 66]]) / 64


@dataclass(frozen=True)
class Basis:
    """What patches of the learned kind are made of."""

    components: Array
    """(64, 64): row 8u + v is the patch that sample (u, v) of the spectrum weighs."""
    mean: Array


@cache
def cosines(length: int) -> Array:
    """The orthonormal DCT-II, a frequency a row."""
    steps = np.arange(length)
    matrix = np.cos(np.pi / length * np.outer(steps, steps + 0.5)) * np.sqrt(2 / length)
    matrix[0] /= np.sqrt(2)
    return np.asarray(matrix)


@cache
def side_matrices(kind: int) -> tuple[Array, Array]:
    """A kind's vertical and horizontal transforms, with their rows in the spectrum's order."""
    if kind == QUARTERED:
        halves = np.zeros((CELL, CELL))
        halves[0::2, :4] = halves[1::2, 4:] = cosines(4)
        halves[:2] = cosines(2) @ halves[:2]
        return halves, halves
    down, across = (
        cosines(CELL * cells).reshape(CELL, cells, -1).swapaxes(0, 1).reshape(CELL * cells, -1)
        for cells in SPANS[kind]
    )
    return down, across


@cache
def lap_matrix(inverse: bool) -> Array:
    """The filter for the eight samples that straddle a border."""
    differences = np.hstack([np.eye(4)[::-1], -np.eye(4)])
    matrix = np.eye(CELL) + differences.T @ (_LAP - np.eye(4)) @ differences / 2
    return np.linalg.inv(matrix) if inverse else matrix


def _runs(array: Array, length: int) -> Array:
    """View samples as opaque runs, which numpy moves several times faster than it does slices."""
    return array.reshape(-1, copy=False).view(f"V{length * array.itemsize}")


def lap_across(plane: Array, kinds: Array, inverse: bool) -> None:
    """Filter the borders between patches that lie side by side."""
    width = kinds.shape[1]
    is_border = np.arange(width).astype(np.uint8) & (WIDE.take(kinds) - 1) == 0
    is_border[:, 0] = False
    places = np.flatnonzero(is_border.repeat(CELL, axis=0)) - 1
    borders = _runs(plane.reshape(-1, copy=False)[4:-4], CELL)
    samples = borders.take(places).view(plane.dtype).reshape(-1, CELL)
    borders[places] = _runs(samples @ lap_matrix(inverse).T.astype(plane.dtype), CELL)


def lap_down(plane: Array, kinds: Array, rows: slice, inverse: bool) -> None:
    """Filter the borders along the top of the patches that start in these rows of cells."""
    matrix = lap_matrix(inverse).astype(plane.dtype)
    first = max(rows.start, 1)
    is_border = np.arange(first, rows.stop)[:, None] % TALL.take(kinds[first : rows.stop]) == 0
    borders = plane[4:-4].reshape(-1, CELL, plane.shape[1])[first - 1 : rows.stop - 1]
    # Every fourth row is all border, and needs no mask.
    whole = borders[-first % ROOT :: ROOT]
    whole[...] = matrix @ whole
    is_border[-first % ROOT :: ROOT] = False
    down, across = np.nonzero(is_border)
    corners = (CELL * (first + down) - 4) * kinds.shape[1] + across
    _in_runs(plane, corners, CELL, CELL, lambda samples: matrix @ samples)


def _in_runs(
    array: Array, corners: Array, tall: int, wide: int, change: Callable[[Array], Array]
) -> None:
    """Change rectangles, whose corners are counted in runs of `wide` samples.

    They are laid side by side as (tall, count * wide), so that one product serves them all.
    """
    runs, offsets = _runs(array, wide), np.arange(tall)[:, None] * (array.shape[1] // wide)
    for part in strips(len(corners), 2 * STRIP_PIXELS // (tall * wide)):
        where = corners[part] + offsets
        runs[where.ravel()] = _runs(change(runs.take(where).view(array.dtype)), wide)


def _multiply(array: Array, places: tuple[Array, ...], down: Array, across: Array) -> None:
    rows, columns = places
    tall, wide = len(down), len(across)
    down, across = down.astype(array.dtype), np.ascontiguousarray(across.T, array.dtype)
    corners = rows * tall * (array.shape[1] // wide) + columns
    _in_runs(
        array, corners, tall, wide, lambda patches: (down @ patches).reshape(-1, wide) @ across
    )


def _places(kinds: Array) -> list[tuple[int, tuple[Array, ...]]]:
    found = [np.nonzero(kinds[::tall, ::wide] == kind) for kind, (tall, wide) in enumerate(SPANS)]
    return [(kind, places) for kind, places in enumerate(found) if len(places[0])]


def transform(plane: Array, kinds: Array, basis: Basis | None, inverse: bool) -> None:
    for kind, places in _places(kinds):
        if kind == LEARNED and basis is not None:
            cells = grid(plane, CELL, CELL)
            chosen = cells[places[0], :, places[1]].reshape(-1, CELL * CELL)
            mean = basis.mean.astype(plane.dtype)
            if inverse:
                chosen = chosen @ basis.components.astype(plane.dtype) + mean
            else:
                # The rows past the rank are zero, and their rounding noise must not be inverted.
                fitting = np.linalg.pinv(basis.components, 1e-6)
                chosen = (chosen - mean) @ fitting.astype(plane.dtype)
            cells[places[0], :, places[1]] = chosen.reshape(-1, CELL, CELL)
        else:
            down, across = side_matrices(kind)
            _multiply(plane, places, *((down.T, across.T) if inverse else (down, across)))


def transform_thumbnail(thumbnail: Array, kinds: Array, inverse: bool) -> None:
    """Turn each patch's lowest frequencies into a sample a cell, or back if `inverse`."""
    for kind, places in _places(kinds):
        down, across = (cosines(cells) for cells in SPANS[kind])
        _multiply(thumbnail, places, *((down, across) if inverse else (down.T, across.T)))
