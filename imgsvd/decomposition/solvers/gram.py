"""The SVD of a matrix too large to copy, from the Gram matrix of its shorter side."""

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.memory import require_memory
from imgsvd.base.parallel import CORES, in_threads, strips
from imgsvd.base.progress import Progress
from imgsvd.decomposition.factors import signs

_STRIP_VALUES = 1 << 20


class Strips:
    """A matrix less its mean row, as float64 pieces that hold the whole of the shorter side."""

    def __init__(self, matrix: Array, mean: Array | None = None) -> None:
        self._matrix, self._mean = matrix, mean
        self.is_wide = matrix.shape[0] <= matrix.shape[1]
        self.short, self.long = sorted(matrix.shape)
        self.runs = strips(self.long, max(_STRIP_VALUES // self.short, 1024))

    def __getitem__(self, run: slice) -> Array:
        """(short, run)."""
        area = np.s_[:, run] if self.is_wide else np.s_[run, :]
        piece = self._matrix[area].astype(np.float64)
        if self._mean is not None:
            piece -= self._mean[area[1]]
        return piece if self.is_wide else piece.T

    def projected(self, basis: Array, dtype: np.dtype[np.floating], progress: Progress) -> Array:
        """The longer side's vectors for these of the shorter, times their singular values."""
        require_memory(len(basis) * self.long * dtype.itemsize, f"{len(basis):,} components")
        result = np.empty((len(basis), self.long), dtype)

        def project(run: slice) -> None:
            progress(run.start / self.long)
            result[:, run] = basis @ self[run]

        in_threads(project, self.runs)
        return result


def solve(pieces: Strips, progress: Progress) -> tuple[Array, Array]:
    """The singular values, descending, and the shorter side's vectors as rows."""
    require_memory(8 * (CORES + 4) * pieces.short**2, f"Decomposing {pieces.short:,} frames")
    gram = np.zeros((pieces.short, pieces.short))
    # A fixed order of adding within each share makes the result repeat.
    shares = [pieces.runs[start::CORES] for start in range(CORES)]

    def summed(runs: list[slice]) -> Array:
        total = np.zeros_like(gram)
        for run in runs:
            progress(0.7 * run.start / pieces.long)
            piece = pieces[run]
            total += piece @ piece.T
        return total

    gram = sum(in_threads(summed, shares), start=gram)
    squares, vectors = np.linalg.eigh(gram)
    values, basis = np.sqrt(np.maximum(squares[::-1], 0)), np.ascontiguousarray(vectors.T[::-1])
    # Squaring has lost whatever lies below this.
    return np.where(values > 1e-7 * values[0], values, 0), basis * signs(basis)
