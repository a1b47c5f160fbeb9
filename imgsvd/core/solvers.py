"""The singular value decomposition of one channel, whole or only its leading components.

Every route finds an orthonormal basis along the shorter side and projects the matrix on it.
8-bit channels arrive as float32 and deeper ones as float64.
"""

from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from imgsvd.core.factors import (
    Factors,
    descending_axes,
    signs,
    squared_norms,
    without_rounding_noise,
)
from imgsvd.core.parallel import is_worker, single_threaded_blas, strips
from imgsvd.picture import Array
from imgsvd.progress import Progress, stage

_SMALL_SIDE = {"float32": 900, "float64": 160}
_DEFLATION_BLOCK = 32


def solve(matrix: Array, count: int, progress: Progress, *, rough: bool = False) -> Factors:
    """Return the leading `count` components. Overwrites `matrix`.

    A partial result is within 0.02 dB of the best possible, or about 0.2 dB if `rough`.
    """
    if matrix.shape[0] > matrix.shape[1]:
        return solve(matrix.T, count, progress, rough=rough).transposed()
    block = -(-(count + max(10, count // 12)) // 16) * 16  # BLAS kernels are 16 wide.
    if 6 * block <= len(matrix):
        return _leading(matrix, count, block, rough, progress)
    if len(matrix) <= _SMALL_SIDE[matrix.dtype.name]:
        basis = _small_basis(matrix)
        return _ordered(basis, basis @ matrix).truncated(count)
    return _deflated(matrix, progress).truncated(count)


def _small_basis(matrix: Array) -> Array:
    """The left singular vectors, as rows, of a matrix with few rows."""
    if matrix.dtype == np.float64:
        # A Gram matrix would need more digits than float64 has.
        vectors = np.linalg.svd(matrix, full_matrices=False).U.T
        return np.ascontiguousarray(vectors * signs(vectors))
    return descending_axes(_gram(matrix))[1].astype(np.float32)


def _gram(matrix: Array) -> Array:
    gram = np.zeros((len(matrix), len(matrix)))
    for columns in strips(matrix.shape[1], 4096):
        part = matrix[:, columns].astype(np.float64)
        gram += part @ part.T
    return gram


def _ordered(basis: Array, projected: Array) -> Factors:
    values = np.sqrt(squared_norms(projected))
    order = np.argsort(-values, kind="stable")
    moved = np.flatnonzero(order != np.arange(len(order)))
    for side in (values, basis, projected):
        side[moved] = side[order[moved]]
    return Factors(without_rounding_noise(values, basis.dtype), basis, projected, "right")


def _deflated(matrix: Array, progress: Progress) -> Factors:
    """Solve through the Gram matrix, after taking out the components that would swamp it.

    Squaring halves the digits, and a photograph's first value is 100,000 times its last. What
    is left without the largest few has a range that the matrix's own precision can hold.
    """
    from imgsvd.core import lapack  # Importing scipy takes longer than a small solve.

    *_, (subspace, projected) = islice(_krylov(matrix, _DEFLATION_BLOCK), 5)
    top = _best_within(subspace, projected, _DEFLATION_BLOCK)
    # Only components well above the end of the block are sure to have converged.
    floor = max(2 * top.values[-1], 1e-4 * top.values[0])
    taken = int(np.sum(top.values > floor))
    top_basis, top_projected = top.left[:taken], top.right[:taken]
    _subtract_product(matrix, top_basis, top_projected)
    progress(0.07)

    gram = matrix @ matrix.T
    # A negative eigenvalue sets the directions already taken apart from the null space.
    depth = float(gram.diagonal().max()) * 8 or 1.0
    _subtract_product(gram, top_basis, depth * top_basis)
    progress(0.18)
    # scipy's BLAS may have been loaded after this thread's pool set its limit.
    with single_threaded_blas() if is_worker() else nullcontext():
        ascending = lapack.eigenvectors(gram, stage(progress, 0.18, 0.78))
    del gram

    basis = np.concatenate([top_basis, ascending[taken:][::-1]])
    del ascending
    projected = np.empty(matrix.shape, matrix.dtype)
    projected[:taken] = top_projected
    for rows in strips(len(basis) - taken, 1024):
        progress(0.78 + 0.22 * rows.start / len(basis))
        part = basis[taken:][rows]
        part *= signs(part)
        np.matmul(part, matrix, out=projected[taken:][rows])
    return _ordered(basis, projected)


def _subtract_product(matrix: Array, left: Array, right: Array) -> None:
    if not matrix.flags.c_contiguous:
        matrix, left, right = matrix.T, right, left
    for rows in strips(len(matrix), 64):
        matrix[rows] -= left[:, rows].T @ right


def _leading(matrix: Array, count: int, block: int, rough: bool, progress: Progress) -> Factors:
    """Grow a Krylov subspace until its best `count` components stop gaining."""
    lines = matrix if matrix.flags.c_contiguous else matrix.T
    total = float(np.vecdot(lines, lines).sum(dtype=np.float64))
    remainders: list[float] = []
    # A rough result takes the second subspace as it is.
    spaces = islice(_krylov(matrix, block), 1, 2) if rough else islice(_krylov(matrix, block), 6)
    for subspace, projected in spaces:
        progress(1 - 0.6 ** (len(remainders) + 1))
        factors = _best_within(subspace, projected, count)
        remainders.append(max(total - float(np.sum(factors.values**2)), 1e-300))
        # A remainder within rounding of the total says nothing about convergence.
        is_measurable = remainders[-1] > 30 * np.finfo(matrix.dtype).eps * total
        if factors.values[-1] == 0 or (is_measurable and _decibels_to_come(remainders) < 0.011):
            break
    is_exact = factors.values[-1] == 0
    return replace(factors, remainder=0.0 if is_exact else _remainder(matrix, factors, total))


def _decibels_to_come(remainders: list[float]) -> float:
    """The sum of all further gains, taking them to fall as fast as the last two did."""
    if len(remainders) < 3:
        return np.inf
    earlier, latest = np.abs(10 * np.diff(np.log10(remainders[-3:])))
    ratio = min(latest / earlier, 0.8) if earlier else 0.8
    return float(latest * ratio / (1 - ratio))


def _remainder(matrix: Array, factors: Factors, total: float) -> float:
    difference = total - float(np.sum(factors.values**2))
    if difference > 2000 * np.finfo(matrix.dtype).eps * total:
        return difference
    # So small a difference is mostly rounding: measure what is left instead.
    _subtract_product(matrix, factors.left, factors.right)
    return float(squared_norms(matrix).sum())


def _best_within(subspace: Array, projected: Array, count: int) -> Factors:
    rotation = _small_basis(projected)[:count]
    basis = rotation @ subspace
    flips = signs(basis)
    return _ordered(basis * flips, (rotation * flips) @ projected)


def _krylov(matrix: Array, block: int) -> Iterator[tuple[Array, Array]]:
    """Yield ever larger orthonormal subspaces, each with the matrix projected on it."""
    rows, columns = matrix.shape
    subspace, projected = np.empty((0, rows), matrix.dtype), np.empty((0, columns), matrix.dtype)
    newest = np.random.default_rng(0).random((block, columns), np.float32) - np.float32(0.5)
    while True:
        largest = np.abs(newest).max(axis=1, keepdims=True)
        directions = _times(newest / np.where(largest > 0, largest, 1), matrix.T)
        added = _orthonormal_to(subspace, directions)
        newest = _times(added, matrix)
        subspace, projected = np.concatenate([subspace, added]), np.concatenate([projected, newest])
        yield subspace, projected


def _times(rows: Array, matrix: Array) -> Array:
    """`rows @ matrix`, in the order that lets BLAS read the large matrix straight through."""
    return np.asarray(rows @ matrix if matrix.flags.c_contiguous else (matrix.T @ rows.T).T)


def _orthonormal_to(subspace: Array, directions: Array) -> Array:
    """Orthonormal rows that extend `subspace` to span `directions` too."""
    norms = np.sqrt(squared_norms(directions))[:, None]
    rows: Array = directions / np.where(norms > 0, norms, 1).astype(directions.dtype)
    # Cholesky's QR, twice. The second pass finds the rows orthonormal unless the first failed.
    with suppress(np.linalg.LinAlgError):
        for _ in range(2):
            rows -= (rows @ subspace.T) @ subspace
            gram = _gram(rows)
            inverse = np.linalg.inv(np.linalg.cholesky(gram))
            if np.abs(inverse).max() > 1e6:
                break
            rows = inverse.astype(rows.dtype) @ rows
        else:
            if np.linalg.norm(gram - np.eye(len(gram))) < 0.5:
                return rows
    # The rows are dependent, as in a flat picture. Only Householder's QR survives that.
    stacked = np.concatenate([subspace, directions]).T
    return np.ascontiguousarray(np.linalg.qr(stacked).Q.T[len(subspace) :])
