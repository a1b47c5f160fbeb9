"""The singular value decompositions of a picture's channels, whole or only their leading part.

Every route finds an orthonormal basis along the shorter side and projects the matrix on it.
8-bit channels arrive as float32 and deeper ones as float64.
"""

from collections.abc import Callable

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import CORES, Result, side_by_side
from imgsvd.base.progress import Progress, stage
from imgsvd.decomposition.factors import Factors
from imgsvd.decomposition.solvers import krylov
from imgsvd.decomposition.solvers.projection import ordered, small_basis

_SMALL_SIDE = {"float32": 900, "float64": 160}


def solve(
    matrices: list[Array], count: int, progress: Progress, *, rough: bool = False
) -> list[Factors]:
    """Return the leading `count` components of matrices of one shape, which it takes over.

    A partial result is within 0.02 dB of the best possible, or about 0.2 dB if `rough`.
    """
    first = matrices[0]
    if first.shape[0] > first.shape[1]:
        wide = [matrix.T for matrix in matrices]
        return [factors.transposed() for factors in solve(wide, count, progress, rough=rough)]
    if (
        len(first) > _SMALL_SIDE[first.dtype.name]
        and not rough
        and _suits_lanczos(len(first), count)
    ):
        # Importing scipy takes longer than a small solve.
        from imgsvd.decomposition.solvers import lanczos

        tried = _each(lambda matrix, tell: lanczos.leading(matrix, count, tell), matrices, progress)
        left = [matrix for matrix, factors in zip(matrices, tried, strict=True) if not factors]
        others = iter(_solve_surely(left, count, stage(progress, 1, 1), rough) if left else [])
        return [factors or next(others) for factors in tried]
    return _solve_surely(matrices, count, progress, rough)


def _suits_lanczos(side: int, count: int) -> bool:
    """For fewer components the Gram matrix does not pay. For more, a whole solve is quicker."""
    return max(128, side // 18) < count <= side // 4


def _solve_surely(
    matrices: list[Array], count: int, progress: Progress, rough: bool
) -> list[Factors]:
    """The routes that serve any spectrum."""
    side = len(matrices[0])
    block = -(-(count + max(10, count // 12)) // 16) * 16  # BLAS kernels are 16 wide.

    def leading(matrix: Array, tell: Progress) -> Factors:
        return krylov.leading(matrix, count, block, rough, tell)

    def small(matrix: Array, _: Progress) -> Factors:
        basis = small_basis(matrix)
        return ordered(basis, basis @ matrix).truncated(count)

    if 6 * block <= side:
        return _each(leading, matrices, progress)
    if side <= _SMALL_SIDE[matrices[0].dtype.name]:
        return _each(small, matrices, progress)
    from imgsvd.decomposition.solvers import spectrum

    return spectrum.solve(matrices, count, progress)


def _each(
    work: Callable[[Array, Progress], Result], matrices: list[Array], progress: Progress
) -> list[Result]:
    return side_by_side(work, matrices, progress, channel_threads(len(matrices), matrices[0].size))


def channel_threads(channels: int, pixels: int) -> int:
    """A thread a channel beats BLAS's own threads, unless cores abound."""
    return 1 if CORES >= 6 and pixels > 3_000_000 else channels
