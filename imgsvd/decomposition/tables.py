"""SVD and PCA of any table of numbers, in float64."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from imgsvd.base import checks
from imgsvd.base.arrays import Array
from imgsvd.base.memory import require_memory
from imgsvd.base.parallel import in_threads, strips
from imgsvd.decomposition.factors import descending_axes, signs
from imgsvd.errors import ArgumentError

_BLOCK = 1024
_TOO_LARGE = "table has values too large to square. Rescale them."


@dataclass(frozen=True, eq=False)
class SVD:
    """The matrix is `u @ diag(s) @ vt`. A `k` outside 1 to `len(s)` raises `ArgumentError`."""

    u: Array
    s: Array
    vt: Array

    def _leading(self, k: int) -> slice:
        return slice(checks.whole_number("k", k, 1, len(self.s)))

    def reduce_columns(self, k: int) -> Array:
        """A V_k: each row in k coordinates."""
        kept = self._leading(k)
        return np.asarray(self.u[:, kept] * self.s[kept])

    def reduce_rows(self, k: int) -> Array:
        """U_k' A: each column in k coordinates."""
        kept = self._leading(k)
        return np.asarray(self.s[kept, None] * self.vt[kept])

    def reconstruct(self, k: int) -> Array:
        """The closest matrix of rank k."""
        return np.asarray(self.reduce_columns(k) @ self.vt[:k])

    def energy(self, k: int) -> float:
        """The kept share of the sum of squared singular values."""
        return self._share(k, 2)

    def sum_share(self, k: int) -> float:
        """The kept share of the plain sum of singular values."""
        return self._share(k, 1)

    def _share(self, k: int, power: int) -> float:
        sums = np.cumsum((self.s / (self.s[0] or 1)) ** power)
        kept = sums[self._leading(k)][-1]
        return float(kept / sums[-1]) if sums[-1] else 1.0


@dataclass(frozen=True, eq=False)
class PCA:
    """`components` are rows, by descending variance; `variances` divide by n - 1.

    `scale` is what each column was divided by: its standard deviation if standardised, else 1.
    """

    mean: Array
    components: Array
    variances: Array
    variance_ratios: Array
    scale: Array | float = 1.0

    def project(self, rows: ArrayLike) -> Array:
        """The scores of one sample or a table of them. ArgumentError if the columns differ."""
        samples = _samples(rows, "rows", len(self.mean), len(self.mean))
        return np.asarray((samples - self.mean) / self.scale @ self.components.T)

    def reconstruct(self, scores: ArrayLike) -> Array:
        """The samples with these scores on the leading components. ArgumentError if too many."""
        kept = _samples(scores, "scores", 1, len(self.components))
        return np.asarray(kept @ self.components[: kept.shape[-1]] * self.scale + self.mean)


def svd(matrix: ArrayLike) -> SVD:
    """Return the thin singular value decomposition of `matrix`, a 2-D array, in float64.

    Raises:
        ArgumentError: it is empty, not 2-D, or holds anything but finite real numbers.
        LimitError: there is too little memory.
    """
    values = _table(matrix, "matrix")
    _require_finite(values, "matrix")
    require_memory(8 * (4 * values.size + 4 * min(values.shape) ** 2), "This SVD")
    u, s, vt = np.linalg.svd(values.astype(np.float64, copy=False), full_matrices=False)
    flips = signs(vt)
    return SVD(u * flips.T, s, vt * flips)


def pca(table: ArrayLike, n_components: int | None = None, *, standardize: bool = False) -> PCA:
    """Return the principal components of `table`, a 2-D array whose rows are samples.

    `n_components` is how many to keep: all by default. `standardize` scales each column to unit
    variance first; `project` and `reconstruct` still take and give the table's own units.

    The errors are those of `svd`, and an `ArgumentError` for one row or too many components.
    """
    values = _table(table, "table")
    samples, features = values.shape
    if samples < 2:
        raise ArgumentError("table has one sample (row), and a variance needs at least two.")
    count = min(samples, features)
    if n_components is not None:
        count = checks.whole_number("n_components", n_components, 1, count)

    origin: Array | int = 0
    if values.dtype.kind in "iu" and values.itemsize == 8:
        # Such as timestamps in nanoseconds, whose last digits a float would drop.
        origin = values.min(axis=0)
        values = (values - origin).view(np.uint64)

    if standardize:
        scaled, mean, scale = standardized(values)
        return replace(pca(scaled, count), mean=mean + origin, scale=scale)

    mean, squares, axes = _by_covariance(values) if samples >= features else _by_svd(values)
    # A covariance matrix resolves variances only to about 1e-15 of the largest. Constant
    # columns explain as many zeros; any other variance near that limit needs the SVD.
    tiny = int(np.sum(squares[:count] <= 1e-9 * squares[0]))
    if samples >= features and tiny:
        constant = int(np.sum(np.all(values == values[0], axis=0)))
        if count - tiny < features - constant:
            mean, squares, axes = _by_svd(values)
    ratios = squares[:count] / (squares.sum() or 1)
    return PCA(mean + origin, axes[:count], squares[:count] / (samples - 1), ratios)


def standardized(values: Array) -> tuple[Array, Array, Array]:
    """The columns with a mean of 0 and a variance of 1, their means, and their deviations.

    A constant column becomes zeros, and has a deviation of 1.
    """
    _require_finite(values, "table")
    first = values[0].astype(np.float64)
    centred = values - first
    shift = centred.mean(axis=0)
    centred -= shift
    # In units of each column's largest value, so that no square overflows or vanishes.
    largest = np.maximum(centred.max(axis=0), -centred.min(axis=0))
    largest[largest == 0] = 1
    centred /= largest
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / max(len(values) - 1, 1))
    spread[spread == 0] = 1
    centred /= spread
    return centred, first + shift, largest * spread


def _by_covariance(values: Array) -> tuple[Array, Array, Array]:
    """Centre, form the scatter matrix, take its eigenvectors and sort them."""
    samples, features = values.shape
    # Subtracting a rough mean first keeps the digits of data far from zero.
    with np.errstate(invalid="ignore"):
        first = values[0].astype(np.float64)
        centre = first + (values[:: samples // 256 + 1] - first).mean(axis=0)

    def moments(run: slice) -> Array:
        part, products = values[run], np.zeros((features + 1, features + 1))
        block = np.ones((max(_BLOCK, features), features + 1))
        with np.errstate(invalid="ignore", over="ignore"):
            for rows in strips(len(part), len(block)):
                filled = block[: rows.stop - rows.start]
                np.subtract(part[rows], centre, out=filled[:, :-1])
                products += filled.T @ filled
        return products

    products = np.sum(in_threads(moments, strips(samples, max(8 * _BLOCK, samples // 8))), axis=0)
    if not np.isfinite(products).all():
        _require_finite(values, "table")
        raise ArgumentError(_TOO_LARGE)
    shift = products[-1, :-1] / samples
    return centre + shift, *descending_axes(products[:-1, :-1] - samples * np.outer(shift, shift))


def _by_svd(values: Array) -> tuple[Array, Array, Array]:
    _require_finite(values, "table")
    centred = values - values[0].astype(np.float64)
    shift = centred.mean(axis=0)
    centred -= shift
    # A tall table has the singular values and axes of its much smaller triangular factor.
    is_tall = len(centred) > 2 * centred.shape[1]
    factors = svd(np.linalg.qr(centred, mode="r") if is_tall else centred)
    if factors.s[0] > 1e150:
        raise ArgumentError(_TOO_LARGE)
    return values[0] + shift, factors.s**2, factors.vt


def _numbers(data: ArrayLike, name: str) -> Array:
    if np.ma.is_masked(data):
        raise ArgumentError(f"{name} has masked values. Fill them in or drop them.")
    try:
        values = np.asarray(data)
        if values.dtype.kind == "O":
            values = values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"{name} must be numbers in rows of one length: {error}") from error
    if values.dtype.kind not in "buif":
        raise ArgumentError(f"{name} must hold real numbers, not {values.dtype}.")
    return values


def _table(data: ArrayLike, name: str) -> Array:
    values = _numbers(data, name)
    if values.ndim != 2:
        raise ArgumentError(f"{name} must be 2-D, but its shape is {values.shape}.")
    if not values.size:
        raise ArgumentError(f"{name} is empty: its shape is {values.shape}.")
    return values


def _samples(data: ArrayLike, name: str, least: int, most: int) -> Array:
    values = _numbers(data, name)
    if values.ndim not in (1, 2) or not least <= values.shape[-1] <= most:
        allowed = most if least == most else f"{least} to {most}"
        raise ArgumentError(f"{name} must have {allowed} columns, but has shape {values.shape}.")
    _require_finite(values, name)
    return values


def _require_finite(values: Array, name: str) -> None:
    if bad := values.size - np.count_nonzero(np.isfinite(values)):
        raise ArgumentError(f"{name} has {bad} NaN or infinite values. Fill them in or drop them.")
