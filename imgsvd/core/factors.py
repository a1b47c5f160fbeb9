"""One channel's matrix as a sum of components."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from imgsvd.picture import Array


@dataclass(frozen=True, eq=False)
class Factors:
    """At rank k the matrix is `left[:k].T @ right[:k] + mean`.

    One side's rows are orthonormal. The other's are the matrix projected on them, and have the
    singular values as their norms, so nothing is ever divided by a tiny value.
    """

    values: Array
    left: Array
    right: Array
    scaled: Literal["left", "right"]
    mean: Array | None = None
    remainder: float = 0.0
    """The sum of the squared singular values that were not computed."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.left.shape[1], self.right.shape[1]

    def unit_left(self, components: slice) -> Array:
        return self._unit(self.left, components, self.scaled == "left")

    def unit_right(self, components: slice) -> Array:
        return self._unit(self.right, components, self.scaled == "right")

    def _unit(self, side: Array, components: slice, is_scaled: bool) -> Array:
        if not is_scaled:
            return side[components]
        values = self.values[components, None]
        inverse = np.divide(1, values, out=np.zeros_like(values), where=values > 0)
        return np.asarray(side[components] * inverse.astype(side.dtype))

    def transposed(self) -> "Factors":
        scaled: Literal["left", "right"] = "left" if self.scaled == "right" else "right"
        return replace(self, left=self.right, right=self.left, scaled=scaled)

    def truncated(self, count: int) -> "Factors":
        if count >= len(self.values):
            return self
        return replace(
            self,
            values=self.values[:count],
            left=self.left[:count].copy(),
            right=self.right[:count].copy(),
            remainder=self.remainder + float(np.sum(self.values[count:] ** 2)),
        )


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
