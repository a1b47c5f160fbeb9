"""Separable filters as banded matrices, which lets BLAS do the work."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from imgsvd.base.arrays import Array

Taps = tuple[float, ...]
TILE = 32


def blank(count: int, height: int, width: int, across: Taps) -> Array:
    """Zeroed float32 maps that `blurred` turns into at least `width` columns."""
    return np.zeros((count, height, -(-width // TILE) * TILE + len(across) - 1), np.float32)


def blurred(maps: Array, down: Taps, across: Taps) -> Array:
    """Filter a few dozen rows from `blank`, wherever the whole window lies inside them."""
    height = maps.shape[1] - len(down) + 1
    rows = (_band(height, down) @ maps).reshape(len(maps) * height, -1)
    pieces = sliding_window_view(rows, TILE + len(across) - 1, axis=1)[:, ::TILE].swapaxes(0, 1)
    result = np.empty((len(rows), len(pieces), TILE), np.float32)
    np.matmul(pieces, _band(TILE, across).T.copy(), out=result.swapaxes(0, 1))
    return result.reshape(len(maps), height, -1)


@cache
def _band(outputs: int, taps: Taps) -> Array:
    matrix = np.zeros((outputs, outputs + len(taps) - 1), np.float32)
    for row in range(outputs):
        matrix[row, row : row + len(taps)] = taps
    return matrix
