"""The leading components of a matrix, by block Krylov iteration."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.progress import Progress
from imgsvd.decomposition.factors import Factors, squared_norms
from imgsvd.decomposition.solvers.projection import best_within, remainder, small_gram, squared_sum


def leading(matrix: Array, count: int, block: int, rough: bool, progress: Progress) -> Factors:
    """Grow a Krylov subspace until its best `count` components stop gaining."""
    total = squared_sum(matrix)
    remainders: list[float] = []
    # A rough result takes the second subspace as it is.
    spaces = (
        islice(subspaces(matrix, block), 1, 2) if rough else islice(subspaces(matrix, block), 6)
    )
    for subspace, projected in spaces:
        progress(1 - 0.6 ** (len(remainders) + 1))
        factors = best_within(subspace, projected, count)
        remainders.append(max(total - float(np.sum(factors.values**2)), 1e-300))
        # A remainder within rounding of the total says nothing about convergence.
        is_measurable = remainders[-1] > 30 * np.finfo(matrix.dtype).eps * total
        if factors.values[-1] == 0 or (is_measurable and decibels_to_come(remainders) < 0.011):
            break
    is_exact = factors.values[-1] == 0
    return replace(factors, remainder=0.0 if is_exact else remainder(matrix, factors, total))


def decibels_to_come(remainders: list[float]) -> float:
    """The sum of all further gains, taking them to fall as fast as the last two did."""
    if len(remainders) < 3:
        return np.inf
    earlier, latest = np.abs(10 * np.diff(np.log10(remainders[-3:])))
    ratio = min(latest / earlier, 0.8) if earlier else 0.8
    return float(latest * ratio / (1 - ratio))


def subspaces(matrix: Array, block: int) -> Iterator[tuple[Array, Array]]:
    """Yield ever larger orthonormal subspaces, each with the matrix projected on it."""
    rows, columns = matrix.shape
    subspace, projected = np.empty((0, rows), matrix.dtype), np.empty((0, columns), matrix.dtype)
    newest = np.random.default_rng(0).random((block, columns), np.float32) - np.float32(0.5)
    while True:
        largest = np.abs(newest).max(axis=1, keepdims=True)
        directions = times(newest / np.where(largest > 0, largest, 1), matrix.T)
        added = orthonormal_to(subspace, directions)
        newest = times(added, matrix)
        subspace, projected = np.concatenate([subspace, added]), np.concatenate([projected, newest])
        yield subspace, projected


def times(rows: Array, matrix: Array) -> Array:
    """`rows @ matrix`, in the order that lets BLAS read the large matrix straight through."""
    return np.asarray(rows @ matrix if matrix.flags.c_contiguous else (matrix.T @ rows.T).T)


def orthonormal_to(subspace: Array, directions: Array) -> Array:
    """Orthonormal rows that extend `subspace` to span `directions` too."""
    norms = np.sqrt(squared_norms(directions))[:, None]
    rows: Array = directions / np.where(norms > 0, norms, 1).astype(directions.dtype)
    # Cholesky's QR, twice. The second pass finds the rows orthonormal unless the first failed.
    with suppress(np.linalg.LinAlgError):
        for _ in range(2):
            rows -= (rows @ subspace.T) @ subspace
            gram = small_gram(rows)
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
