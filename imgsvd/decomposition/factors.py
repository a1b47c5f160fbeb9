"""One channel's matrix as a sum of components."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.decomposition.pending import Pending, compute


@dataclass(frozen=True, eq=False)
class Factors:
    """At rank k the matrix is `left[:k].T @ right[:k] + mean`.

    One side's rows are orthonormal. The other's are the matrix projected on them, and have the
    singular values as their norms, so nothing is ever divided by a tiny value.

    Vectors that are `pending` are computed when they are first read, which any thread may do.
    """

    values: Array
    _left: Array
    _right: Array
    scaled: Literal["left", "right"]
    mean: Array | None = None
    remainder: float = 0.0
    """The sum of the squared singular values that were not computed."""
    pending: Pending = field(default_factory=Pending)

    def __reduce__(self) -> tuple[type["Factors"], tuple[object, ...]]:
        return Factors, (self.values, self.left, self.right, self.scaled, self.mean, self.remainder)

    @property
    def shape(self) -> tuple[int, int]:
        return self._left.shape[1], self._right.shape[1]

    @property
    def dtype(self) -> np.dtype[np.floating]:
        return self._left.dtype

    @property
    def ready(self) -> int:
        """How many leading components have their vectors at hand."""
        missing = self.pending.missing(0, len(self.values))
        return int(missing[0].components.start) if missing else len(self.values)

    @property
    def nbytes(self) -> int:
        """What is held now. A missing component has only the shorter of its two vectors."""
        missing = self.pending.missing(0, len(self.values))
        unwritten = sum(self._scaled_side[block.components].nbytes for block in missing)
        shared = self.pending.shared_bytes if missing else 0
        return self._left.nbytes + self._right.nbytes - unwritten + shared

    @property
    def _scaled_side(self) -> Array:
        return self._left if self.scaled == "left" else self._right

    @property
    def left(self) -> Array:
        """Every component's vector. `sides` computes only those that are asked for."""
        return self.sides(slice(None))[0]

    @property
    def right(self) -> Array:
        return self.sides(slice(None))[1]

    def sides(self, components: slice) -> tuple[Array, Array]:
        """These rows of `left` and `right`."""
        if wanted := range(len(self.values))[components]:
            first, last = sorted((wanted[0], wanted[-1]))
            compute(self.pending.missing(first, last + 1))
        return self._left[components], self._right[components]

    def unit_left(self, components: slice) -> Array:
        return self._unit(self.sides(components)[0], components, self.scaled == "left")

    def unit_right(self, components: slice) -> Array:
        return self._unit(self.sides(components)[1], components, self.scaled == "right")

    def _unit(self, rows: Array, components: slice, is_scaled: bool) -> Array:
        if not is_scaled:
            return rows
        values = self.values[components, None]
        inverse = np.divide(1, values, out=np.zeros_like(values), where=values > 0)
        return np.asarray(rows * inverse.astype(rows.dtype))

    def transposed(self) -> "Factors":
        scaled: Literal["left", "right"] = "left" if self.scaled == "right" else "right"
        return replace(self, _left=self._right, _right=self._left, scaled=scaled)

    def truncated(self, count: int) -> "Factors":
        if count >= len(self.values):
            return self
        left, right = (side.copy() for side in self.sides(slice(count)))
        remainder = self.remainder + float(np.sum(self.values[count:] ** 2))
        return Factors(self.values[:count], left, right, self.scaled, self.mean, remainder)


def signs(vectors: Array) -> Array:
    """A column of ±1 that makes each row's largest entry positive, so that results repeat."""
    magnitudes = np.abs(vectors)
    # Entries that tie are told apart by position, since rounding differs between machines.
    largest = (magnitudes >= 0.9999 * magnitudes.max(axis=1, keepdims=True)).argmax(axis=1)
    is_negative = vectors[np.arange(len(vectors)), largest] < 0
    return np.where(is_negative, -1, 1).astype(vectors.dtype)[:, None]


def descending_axes(scatter: Array) -> tuple[Array, Array]:
    """The eigenvalues of a scatter matrix, largest first, and its eigenvectors as rows."""
    eigenvalues, vectors = np.linalg.eigh(scatter)
    axes = np.ascontiguousarray(vectors.T[::-1])
    return np.maximum(eigenvalues[::-1], 0), axes * signs(axes)


def squared_norms(rows: Array) -> Array:
    """Summed in float64, since the energy left over is a small difference of such sums."""
    return np.asarray(np.einsum("ij,ij->i", rows, rows, dtype=np.float64))


def without_rounding_noise(values: Array, dtype: np.dtype[np.floating]) -> Array:
    """Zero the singular values that only rounding made, so that a low rank shows as such."""
    return np.where(values > 8 * np.finfo(dtype).eps * values.max(), values, 0.0)
