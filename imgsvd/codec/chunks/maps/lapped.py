"""An orthonormal lapped cosine transform, in blocks that fit any side without padding."""

import math
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import strips

# Narrower products than this leave BLAS far below its speed.
_INVERSE_SAMPLES = 48

_Piece = tuple[slice, slice, Array]


@lru_cache(maxsize=64)
def cosines(length: int) -> Array:
    """The orthonormal DCT-II, a frequency to a row."""
    angles = np.outer(np.arange(length), np.arange(length) + 0.5) * (np.pi / length)
    matrix: Array = np.cos(angles) * math.sqrt(2 / length)
    matrix[0] /= math.sqrt(2)
    return matrix


@lru_cache(maxsize=256)
def _block_matrix(length: int, before: int, after: int) -> Array:
    """From a block, with so many samples of its neighbours, to its coefficients."""
    lapping = np.eye(before + length + after)
    for border, reach in ((before, before), (before + length, after)):
        if reach:
            halves = np.arange(reach) + 0.5
            fourth = np.cos(np.outer(halves, halves) * (np.pi / reach)) * math.sqrt(2 / reach)
            turn = (cosines(reach).T @ fourth)[::-1, ::-1]
            difference = np.hstack([np.eye(reach)[::-1], -np.eye(reach)])
            near = slice(border - reach, border + reach)
            lapping[near, near] += difference.T @ (turn - np.eye(reach)) @ difference / 2
    return np.asarray(cosines(length) @ lapping[before : before + length])


class Side:
    """One axis, cut into `count` blocks of `length` samples, or one fewer."""

    def __init__(self, samples: int, longest: int, real: np.dtype[Any]) -> None:
        self.samples = samples
        self.count = math.ceil(samples / longest)
        self.length = math.ceil(samples / self.count)
        borders = np.arange(self.count + 1) * samples // self.count
        self.is_full = np.diff(borders) == self.length
        blocks = list(pairwise(borders.tolist()))

        reach = samples // self.count // 2
        self._forward: list[_Piece] = []
        for index, (start, stop) in enumerate(blocks):
            before, after = min(reach, start), min(reach, samples - stop)
            matrix = np.zeros((self.length, before + stop - start + after), real)
            matrix[: stop - start] = _block_matrix(stop - start, before, after)
            self._forward.append(
                (self._rows(index, index + 1), slice(start - before, stop + after), matrix)
            )
        groups = strips(self.count, max(_INVERSE_SAMPLES // self.length, 1))
        self._inverse = [self._inverse_piece(group, borders) for group in groups]

    def _rows(self, first: int, stop: int) -> slice:
        return slice(first * self.length, stop * self.length)

    def _inverse_piece(self, group: slice, borders: Array) -> _Piece:
        """The samples of some blocks come from their own coefficients and their neighbours'."""
        first, stop = max(group.start - 1, 0), min(group.stop + 1, self.count)
        pieces = self._forward[first:stop]
        origin, end = pieces[0][1].start, pieces[-1][1].stop
        band = np.zeros((len(pieces), self.length, end - origin), pieces[0][2].dtype)
        for rows, (_, window, matrix) in zip(band, pieces, strict=True):
            rows[:, window.start - origin : window.stop - origin] = matrix
        samples = slice(borders[group.start], borders[group.stop])
        own = band[:, :, samples.start - origin : samples.stop - origin]
        return self._rows(first, stop), samples, own.reshape(-1, own.shape[2]).copy()

    def forward(self, values: Array) -> Array:
        """Transform the last axis, and make it the first."""
        lines = values.reshape(-1, self.samples)
        out = np.empty((self.count * self.length, len(lines)), values.dtype)
        for rows, window, matrix in self._forward:
            np.matmul(matrix, lines[:, window].T, out=out[rows])
        return out

    def inverse(self, coefficients: Array) -> Array:
        """Undo `forward`."""
        lines = coefficients.reshape(self.count * self.length, -1)
        out = np.empty((lines.shape[1], self.samples), lines.dtype)
        for rows, samples, matrix in self._inverse:
            np.matmul(lines[rows].T, matrix, out=out[:, samples])
        return out
