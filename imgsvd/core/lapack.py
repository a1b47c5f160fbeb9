"""Eigenvectors of a large symmetric matrix, in its own precision and without holding the GIL.

numpy's `eigh` always works in float64, and scipy's would freeze the window, so LAPACK is called
through the pointers that scipy exports for Cython. Taking `syevd`'s three steps one by one also
leaves the last, which is the slowest, to be taken for only the vectors that are needed.
"""

import ctypes

import numpy as np
import scipy
from scipy.linalg import cython_lapack

from imgsvd.core.parallel import strips
from imgsvd.picture import Array

_PANEL = 32
_REFLECTOR_BLOCK = 192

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


class Tridiagonal:
    """A symmetric matrix, given by its lower triangle, reduced by reflections. Overwrites it."""

    def __init__(self, symmetric: Array) -> None:
        symmetric = np.ascontiguousarray(symmetric)
        n, dtype = len(symmetric), symmetric.dtype
        self._kind = {"float32": "s", "float64": "d"}[dtype.name]
        self._bands, scales = np.zeros((2, n), dtype), np.zeros(n, dtype)
        work, status = np.empty(n * _PANEL, dtype), np.zeros(1, integer_type())
        outputs = (*self._bands, scales, work, work.size, status)
        _call(self._kind + "sytrd", "U", n, symmetric, n, *outputs)

        # LAPACK's columns are numpy's rows: reflector i is the first i + 1 numbers of row i + 1.
        self._reflectors: list[tuple[Array, Array]] = []
        for block in strips(n - 1, _REFLECTOR_BLOCK):
            rows = symmetric[block.start + 1 : block.stop + 1, : block.stop].copy()
            count, length = rows.shape
            triangle = np.zeros((count, count), dtype)
            arrays = (rows, length, scales[block], triangle, count)
            _call(self._kind + "larft", "B", "C", length, count, *arrays)
            self._reflectors.append((rows, triangle))
        self.nbytes = sum(rows.nbytes + triangle.nbytes for rows, triangle in self._reflectors)

    def eigenpairs(self) -> tuple[Array, Array]:
        """The eigenvalues, ascending, and as rows the vectors that `transform_back` takes."""
        diagonal, beside = self._bands.copy()
        n, dtype = len(diagonal), diagonal.dtype
        vectors, status = np.empty((n, n), dtype), np.zeros(1, integer_type())
        work, indices = np.empty(1 + 4 * n + n * n, dtype), np.empty(3 + 5 * n, integer_type())
        workspace = (work, work.size, indices, indices.size)
        _call(self._kind + "stedc", "I", n, diagonal, beside, vectors, n, *workspace, status)
        if status[0]:
            raise np.linalg.LinAlgError("the eigenvalues did not converge")
        return diagonal.astype(np.float64), vectors

    def transform_back(self, vectors: Array) -> None:
        """Make contiguous rows of `eigenpairs` eigenvectors of the symmetric matrix, in place."""
        wanted, n = vectors.shape
        work = np.empty(wanted * _REFLECTOR_BLOCK, vectors.dtype)
        for rows, triangle in self._reflectors:
            count, length = rows.shape
            arrays = (rows, length, triangle, count, vectors, n, work, wanted)
            _call(self._kind + "larfb", *"LNBC", length, wanted, count, *arrays)
