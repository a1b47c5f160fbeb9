"""The steps that the solvers share. Each finds an orthonormal basis and projects on it."""

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import strips
from imgsvd.decomposition.factors import (
    Factors,
    descending_axes,
    signs,
    squared_norms,
    without_rounding_noise,
)


def small_basis(matrix: Array) -> Array:
    """The left singular vectors, as rows, of a matrix with few rows."""
    if matrix.dtype == np.float64:
        # A Gram matrix would need more digits than float64 has.
        vectors = np.linalg.svd(matrix, full_matrices=False).U.T
        return np.ascontiguousarray(vectors * signs(vectors))
    return descending_axes(small_gram(matrix))[1].astype(np.float32)


def small_gram(matrix: Array) -> Array:
    gram = np.zeros((len(matrix), len(matrix)))
    for columns in strips(matrix.shape[1], 4096):
        part = matrix[:, columns].astype(np.float64)
        gram += part @ part.T
    return gram


def ordered(basis: Array, projected: Array) -> Factors:
    values = np.sqrt(squared_norms(projected))
    sort_rows(np.arange(len(values)), values, basis, projected)
    return Factors(without_rounding_noise(values, basis.dtype), basis, projected, "right")


def sort_rows(rows: Array, values: Array, *sides: Array) -> None:
    """Put these components in descending order among themselves, in place."""
    order = rows[np.argsort(-values[rows], kind="stable")]
    is_moved = order != rows
    for side in (values, *sides):
        side[rows[is_moved]] = side[order[is_moved]]


def subtract_product(matrix: Array, left: Array, right: Array) -> None:
    if not matrix.flags.c_contiguous:
        matrix, left, right = matrix.T, right, left
    for rows in strips(len(matrix), 64):
        matrix[rows] -= left[:, rows].T @ right


def squared_sum(matrix: Array) -> float:
    lines = matrix if matrix.flags.c_contiguous else matrix.T
    return float(np.vecdot(lines, lines).sum(dtype=np.float64))


def remainder(matrix: Array, factors: Factors, total: float) -> float:
    """What the factors leave of the matrix's `total` squared sum. May overwrite `matrix`."""
    difference = total - float(np.sum(factors.values**2))
    if difference > 2000 * np.finfo(matrix.dtype).eps * total:
        return difference
    # So small a difference is mostly rounding: measure what is left instead.
    subtract_product(matrix, factors.left, factors.right)
    return float(squared_norms(matrix).sum())


def best_within(subspace: Array, projected: Array, count: int) -> Factors:
    rotation = small_basis(projected)[:count]
    basis = rotation @ subspace
    flips = signs(basis)
    return ordered(basis * flips, (rotation * flips) @ projected)
