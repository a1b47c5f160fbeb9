"""Eigenvectors of a large symmetric matrix, in its own precision and without holding the GIL.

numpy's `eigh` always works in float64, and scipy's would freeze the window, so LAPACK is called
through the pointers that scipy exports for Cython. Taking `syevd`'s three steps one by one also
leaves the last, which is the slowest, to be taken for only the vectors that are needed.
"""

import ctypes

import numpy as np
import scipy
from scipy.linalg import cython_lapack

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import strips

_PANEL = 32
_REFLECTOR_BLOCK = 256

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def integer_type() -> np.dtype[np.signedinteger]:
    """scipy may be built with 64-bit LAPACK integers. A routine's C signature tells."""
    order = _capsule_name(vars(cython_lapack)["__pyx_capi__"]["dsytrd"]).split(b",")[1].strip()
    if order == b"int *":
        return np.dtype(np.intc)
    if b"int64" in order or b"long" in order:
        return np.dtype(np.int64)
    # An alias, whose width only the build's record gives.
    build = scipy.show_config(mode="dicts")["Build Dependencies"]["blas"]
    return np.dtype(np.int64 if dict(build).get("cython blas ilp64") else np.intc)


def _call(name: str, *arguments: str | int | Array) -> None:
    capsule = vars(cython_lapack)["__pyx_capi__"][name]
    routine = ctypes.CFUNCTYPE(None)(_capsule_pointer(capsule, _capsule_name(capsule)))
    integer = integer_type()
    routine(*(_by_reference(np.array(v, integer) if isinstance(v, int) else v) for v in arguments))


def _by_reference(value: str | Array) -> object:
    if isinstance(value, str):
        return ctypes.c_char_p(value.encode())
    return value.ctypes.data_as(ctypes.c_void_p)


def aligned_zeros(rows: int, columns: int, dtype: np.dtype[np.floating]) -> Array:
    """A matrix whose rows each start a cache line, which LAPACK reads a tenth faster."""
    line = 64 // dtype.itemsize
    stride = -(-columns // line) * line
    room = np.zeros(rows * stride + line, dtype)
    start = -room.ctypes.data // dtype.itemsize % line
    return room[start : start + rows * stride].reshape(rows, stride)[:, :columns]


def _stride(matrix: Array) -> int:
    return int(matrix.strides[0] // matrix.itemsize)


def _kind(array: Array) -> str:
    return {"float32": "s", "float64": "d"}[array.dtype.name]


class Reflections:
    """Those that made a symmetric matrix tridiagonal, copied out of it in blocks."""

    def __init__(self, reduced: Array, scales: Array) -> None:
        # LAPACK's columns are numpy's rows: reflector i is the first i + 1 numbers of row i + 1.
        self._blocks: list[tuple[Array, Array]] = []
        for block in strips(len(reduced) - 1, _REFLECTOR_BLOCK):
            rows = reduced[block.start + 1 : block.stop + 1, : block.stop].copy()
            count, length = rows.shape
            triangle = np.zeros((count, count), rows.dtype)
            arrays = (rows, length, scales[block], triangle, count)
            _call(_kind(rows) + "larft", "B", "C", length, count, *arrays)
            self._blocks.append((rows, triangle))
        self.nbytes = sum(rows.nbytes + triangle.nbytes for rows, triangle in self._blocks)

    def undo(self, vectors: Array) -> None:
        """Turn the tridiagonal matrix's eigenvectors into the symmetric one's, in place."""
        wanted = len(vectors)
        work = np.empty(wanted * _REFLECTOR_BLOCK, vectors.dtype)
        for rows, triangle in self._blocks:
            count, length = rows.shape
            arrays = (rows, length, triangle, count, vectors, _stride(vectors), work, wanted)
            _call(_kind(rows) + "larfb", *"LNBC", length, wanted, count, *arrays)


def eigenpairs(symmetric: Array) -> tuple[Array, Array, Reflections]:
    """The eigenvalues, descending, with rows that the reflections turn into their vectors.

    It reads the lower triangle of `symmetric`, whose rows are contiguous, and overwrites it.
    """
    n, dtype, status = len(symmetric), symmetric.dtype, np.zeros(1, integer_type())
    matrix = symmetric, _stride(symmetric)
    diagonal, beside, scales = bands = np.zeros((3, n), dtype)
    work = aligned_zeros(1, n * _PANEL, dtype)
    _call(_kind(symmetric) + "sytrd", "U", n, *matrix, *bands, work, work.size, status)
    reflections = Reflections(symmetric, scales)

    work, indices = np.empty(1 + 4 * n + n * n, dtype), np.empty(3 + 5 * n, integer_type())
    arrays = (*matrix, work, work.size, indices, indices.size, status)
    _call(_kind(symmetric) + "stedc", "I", n, diagonal, beside, *arrays)
    if status[0]:
        raise np.linalg.LinAlgError("the eigenvalues did not converge")
    return diagonal[::-1].astype(np.float64), symmetric[::-1], reflections
