"""The singular value decompositions of a picture's channels, whole or only their leading part.

Every route finds an orthonormal basis along the shorter side and projects the matrix on it.
8-bit channels arrive as float32 and deeper ones as float64.
"""

from imgsvd.core import krylov
from imgsvd.core.factors import Factors
from imgsvd.core.parallel import CORES, side_by_side
from imgsvd.core.projection import ordered, small_basis
from imgsvd.picture import Array
from imgsvd.progress import Progress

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
    # A thread a channel beats BLAS's own threads, unless cores abound.
    threads = 1 if CORES >= 6 and first.size > 3_000_000 else len(matrices)
    block = -(-(count + max(10, count // 12)) // 16) * 16  # BLAS kernels are 16 wide.

    def leading(matrix: Array, tell: Progress) -> Factors:
        return krylov.leading(matrix, count, block, rough, tell)

    def small(matrix: Array, _: Progress) -> Factors:
        basis = small_basis(matrix)
        return ordered(basis, basis @ matrix).truncated(count)

    if 6 * block <= len(first):
        return side_by_side(leading, matrices, progress, threads)
    if len(first) <= _SMALL_SIDE[first.dtype.name]:
        return side_by_side(small, matrices, progress, threads)
    from imgsvd.core import spectrum  # Importing scipy takes longer than a small solve.

    return spectrum.solve(matrices, count, progress)
