"""Block Lanczos iteration on a deflated matrix's Gram matrix, for some hundreds of components."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import single_threaded_blas, strips
from imgsvd.base.progress import Progress, stage
from imgsvd.decomposition.factors import Factors, signs
from imgsvd.decomposition.solvers import lapack
from imgsvd.decomposition.solvers.deflation import Deflated, deflate
from imgsvd.decomposition.solvers.krylov import decibels_to_come, orthonormal_to
from imgsvd.decomposition.solvers.projection import ordered, subtract_product

_BLOCK = 64


def subspaces(
    times_gram: Callable[[Array], Array], taken: Array, block: int, steps: int
) -> Iterator[tuple[Array, Array]]:
    """Yield ever larger orthonormal bases, each with the Gram matrix's lower triangle in it.

    They start from a random block, and are orthogonal to the rows of `taken`.
    """
    first, size = taken.shape
    basis = np.concatenate([taken, np.empty((block * steps, size), taken.dtype)])
    small = np.zeros((block * steps, block * steps), taken.dtype)
    directions = np.random.default_rng(0).standard_normal((block, size), taken.dtype)
    for rows in strips(block * steps, block):
        newest = orthonormal_to(basis[: first + rows.start], directions)
        basis[first:][rows] = newest
        directions = times_gram(newest)
        # The product lies in the last two blocks and the next, but for rounding.
        recent = slice(max(rows.start - block, 0), rows.stop)
        small[rows, recent] = directions @ basis[first:][recent].T
        directions -= small[rows, recent] @ basis[first:][recent]
        yield basis[first : first + rows.stop], small[: rows.stop, : rows.stop]


def trustworthy(squares: Array, block: int) -> int:
    """How many of these descending eigenvalues are sure to have none missing among them.

    A block finds no more copies of a repeated value than it has rows.
    """
    may_repeat = squares[block - 1 :] > 0.99 * squares[: 1 - block]
    return int(may_repeat.argmax()) if may_repeat.any() else len(squares)


def leading(matrix: Array, count: int, progress: Progress) -> Factors | None:
    """The best `count` components of a wide matrix, to within 0.02 dB. Overwrites `matrix`.

    If it cannot be sure of that, it returns None and restores the matrix.
    """
    part = deflate(matrix, stage(progress, 0, 0.15))
    top, gram = part.top, part.gram(stage(progress, 0.15, 0.4))
    for rows in strips(len(gram), 128):
        gram[rows, rows] = np.tril(gram[rows, rows]) + np.tril(gram[rows, rows], -1).T
        gram[: rows.start, rows] = gram[rows, : rows.start].T
    found = _eigenvectors(part, gram, count - len(top.values), stage(progress, 0.4, 0.9))
    if found is None:
        subtract_product(matrix, -top.left, top.right)
        return None
    del gram
    basis = np.concatenate([top.left, found * signs(found)])
    projected = np.empty((count, matrix.shape[1]), matrix.dtype)
    projected[: len(top.values)] = top.right
    np.matmul(basis[len(top.values) :], matrix, out=projected[len(top.values) :])
    factors = ordered(basis, projected)
    return replace(factors, remainder=part.remainder(factors))


def _eigenvectors(part: Deflated, gram: Array, count: int, progress: Progress) -> Array | None:
    """Grow the subspace until its best `count` vectors stop gaining."""
    most = min(3 * count + 4 * _BLOCK, 2 * len(gram) // 3)
    remainders: list[float] = []
    for basis, small in subspaces(lambda rows: rows @ gram, part.top.left, _BLOCK, most // _BLOCK):
        progress(len(basis) / most)
        # A remainder within rounding of the total says nothing about convergence.
        if small.trace(dtype=np.float64) >= (1 - 2000 * np.finfo(gram.dtype).eps) * part.total:
            return None
        if len(basis) < 1.5 * count:
            continue
        with single_threaded_blas():
            squares, vectors, reflections = lapack.eigenpairs(small.copy())
            squares, vectors = squares[:count], vectors[:count].copy()
            if trustworthy(squares, _BLOCK) < count:
                return None
            remainders.append(part.total - float(squares.sum()))
            if decibels_to_come(remainders) < 0.011:
                reflections.undo(vectors)
                break
    else:
        return None
    return np.asarray(vectors @ basis)
