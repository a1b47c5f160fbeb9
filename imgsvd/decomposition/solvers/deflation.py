"""The Gram matrix of a channel, without the components that would swamp it.

Squaring halves the digits, and a photograph's first value is 100,000 times its last. What is
left without the largest few has a range that the matrix's own precision can hold.
"""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_threads, strips
from imgsvd.base.progress import Progress
from imgsvd.decomposition.factors import Factors
from imgsvd.decomposition.solvers import krylov
from imgsvd.decomposition.solvers.lapack import aligned_zeros
from imgsvd.decomposition.solvers.projection import (
    best_within,
    remainder,
    squared_sum,
    subtract_product,
)

# The Krylov block, its steps, and how far above the block's end a component is sure to have
# converged by then. float64 has digits to spare, and needs only an offset or a steep fall removed.
_SEARCH = {"float32": (32, 4, 2), "float64": (16, 2, 100)}


@dataclass(frozen=True, eq=False)
class Deflated:
    """A wide matrix as its few dominant components, `top`, and the `rest`."""

    top: Factors
    rest: Array
    total: float
    """The squared sum of `rest`."""

    def gram(self, progress: Progress) -> Array:
        """The lower triangle of `rest @ rest.T`, in which `top` has negative eigenvalues."""
        rest, size = self.rest, len(self.rest)
        gram = aligned_zeros(size, size, rest.dtype)
        runs = strips(size, min(size // 128 * 16 + 16, 512))

        def multiply(rows: slice) -> None:
            progress(1 - (rows.stop / size) ** 2)
            np.matmul(rest[rows], rest[: rows.start].T, out=gram[rows, : rows.start])
            gram[rows, rows] = rest[rows] @ rest[rows].T

        in_threads(multiply, runs[::-1])
        # That sets the directions already taken apart from the null space.
        depth, taken = float(gram.diagonal().max()) * 8 or 1.0, self.top.left

        def lower(rows: slice) -> None:
            gram[rows, : rows.stop] -= depth * taken[:, rows].T @ taken[:, : rows.stop]

        in_threads(lower, strips(size, 64))
        return gram

    def remainder(self, kept: Factors) -> float:
        """The squared sum that these components, `top` first, leave. May overwrite `rest`."""
        if kept.values[-1] == 0:
            return 0.0
        others = slice(len(self.top.values), None)
        factors = Factors(kept.values[others], *kept.sides(others), "right")
        return remainder(self.rest, factors, self.total)


def deflate(matrix: Array, progress: Progress) -> Deflated:
    """Overwrites `matrix` with the rest."""
    block, steps, gap = _SEARCH[matrix.dtype.name]
    *_, (subspace, projected) = islice(krylov.subspaces(matrix, block), steps)
    progress(0.7)
    found = best_within(subspace, projected, block)
    floor = max(gap * found.values[-1], 1e-4 * found.values[0])
    top = found.truncated(int(np.sum(found.values > floor)))
    if len(top.values):
        subtract_product(matrix, top.left, top.right)
    return Deflated(top, matrix, squared_sum(matrix))
