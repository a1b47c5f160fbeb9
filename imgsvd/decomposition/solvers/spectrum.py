"""The whole spectrum of large matrices at once, and their vectors as they are needed.

The values are the roots of the Gram matrix's eigenvalues. Where those are too small to trust,
the vectors are computed at once, and the values are the norms of the projections.
"""

import itertools
import threading
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import CORES, in_threads, side_by_side, single_threaded_blas
from imgsvd.base.progress import Progress, stage
from imgsvd.decomposition.factors import Factors, signs, squared_norms, without_rounding_noise
from imgsvd.decomposition.pending import Pending, PendingRun, compute
from imgsvd.decomposition.solvers import lapack
from imgsvd.decomposition.solvers.deflation import Deflated, deflate
from imgsvd.decomposition.solvers.projection import sort_rows

_FIRST_EDGES = (112, 208)
_BLOCK = 480
# How far a value may be off, as a share of the largest.
_TOLERANCE = {"float32": 5e-6, "float64": 1e-11}


def solve(matrices: list[Array], count: int, progress: Progress) -> list[Factors]:
    """The leading `count` components of wide matrices of one shape. Keeps the matrices."""
    channels = len(matrices)
    # BLAS's threads wait for each other at every row of a reduction. Unless cores abound, one
    # busy core would make that many times slower than a single thread.
    is_roomy = max(3, 2 * channels) <= CORES
    multiplying, finished = threading.Lock(), itertools.count(1)
    with single_threaded_blas():
        parts = side_by_side(deflate, matrices, stage(progress, 0, 0.1), channels)
        # All cores share the first product, and the others follow one by one. So the reductions
        # start at different times, and fight less for the processor's cache.
        grams = {parts[0]: parts[0].gram(stage(progress, 0.1, 0.15))}

    def analyse(part: Deflated, tell: Progress) -> _Solution:
        if part not in grams:
            with multiplying:
                grams[part] = part.gram(stage(tell, 0, 0.2))
        solution = _Solution(part, *lapack.eigenpairs(grams.pop(part)))
        # A core that would wait for the other channels goes ahead. All share the last one's blocks.
        if next(finished) < channels:
            compute(solution.needed_now(count), stage(tell, 1, 1))
        return solution

    with nullcontext() if is_roomy else single_threaded_blas():
        threads = 1 if is_roomy else channels
        solutions = side_by_side(analyse, parts, stage(progress, 0.15, 0.9), threads)
    with single_threaded_blas():
        needed = [each.needed_now(count) for each in solutions]
        compute([block for blocks in needed for block in blocks], stage(progress, 0.9, 1))
        return in_threads(lambda each: each.factors(count), solutions, channels)


class _Solution:
    """One matrix's eigenvalues, and room for its vectors."""

    def __init__(
        self, part: Deflated, squares: Array, vectors: Array, reflections: lapack.Reflections
    ) -> None:
        self._part, top, rest = part, part.top, part.rest
        size, taken = len(rest), len(top.values)
        self._noise = float(np.finfo(rest.dtype).eps * np.abs(squares).max())
        self._values = np.append(top.values, np.sqrt(np.maximum(squares[: size - taken], 0)))
        self._basis = np.concatenate([top.left, vectors[: size - taken]])
        # Memory that has not been written to yet costs nothing.
        self._projected = np.empty(rest.shape, rest.dtype)
        self._projected[:taken] = top.right

        def block(rows: slice) -> PendingRun:
            sides = self._basis[rows], self._projected[rows]
            return PendingRun(rows, partial(_fill, reflections, rest, *sides, []))

        blocks = tuple(block(slice(*edges)) for edges in itertools.pairwise(_edges(taken, size)))
        self._pending = Pending(blocks, rest.nbytes + reflections.nbytes)

    def needed_now(self, count: int) -> list[PendingRun]:
        """All of a partial result. Of a whole one, the first blocks and those of doubtful value."""
        size = len(self._values)
        if count < size:
            return self._pending.missing(0, count)
        # An eigenvalue is off by about `noise`, and its root by `noise / (2 * root)`.
        allowed = _TOLERANCE[self._basis.dtype.name] * self._values[0]
        is_sure = (self._values**2 > 16 * self._noise) & (2 * self._values * allowed > self._noise)
        doubtful = self._pending.missing(int(np.count_nonzero(is_sure)), size)
        return self._pending.missing(0, _FIRST_EDGES[-1]) + doubtful

    def factors(self, count: int) -> Factors:
        """Call it once the blocks that are needed now have been computed."""
        values, basis, projected = self._values, self._basis, self._projected
        is_known = np.ones(len(values), bool)
        for block in self._pending.blocks:
            rows = block.components
            if block.is_missing:
                is_known[rows] = False
            else:
                values[rows] = np.sqrt(squared_norms(projected[rows]))
        sort_rows(np.flatnonzero(is_known), values, basis, projected)
        # Rounding can leave a value a hair above its neighbour of the other kind.
        values = without_rounding_noise(np.minimum.accumulate(values), basis.dtype)
        if count == len(values):
            return Factors(values, basis, projected, "right", pending=self._pending)
        kept = Factors(values[:count], basis[:count].copy(), projected[:count].copy(), "right")
        return replace(kept, remainder=self._part.remainder(kept))


def _edges(first: int, size: int) -> list[int]:
    """Blocks are small at both ends, which are the likeliest to be needed at once."""
    last = [size - 192, size - 64]
    inner = {*_FIRST_EDGES, *range(_FIRST_EDGES[-1], last[0] - 64, _BLOCK), *last}
    return [first, *sorted(edge for edge in inner if first < edge < size), size]


def _fill(
    reflections: lapack.Reflections, matrix: Array, basis: Array, out: Array, saved: list[Array]
) -> None:
    """Turn `basis` into singular vectors, and project on them. If interrupted, it can run again."""
    if saved:
        basis[...] = saved[0]
    else:
        saved.append(basis.copy())
    reflections.undo(basis)
    basis *= signs(basis)
    np.matmul(basis, matrix, out=out)
