"""Eigenvectors of a large symmetric matrix, in its own precision and without holding the GIL.

numpy's `eigh` always works in float64, and scipy's would freeze the window, so LAPACK is called
through the pointers that scipy exports for Cython. Taking `syevd`'s three steps one by one also
allows progress reports, and wider blocks in the last step, which measured faster than either.
"""

import ctypes

import numpy as np
import scipy
from scipy.linalg import cython_lapack

from imgsvd.core.parallel import strips
from imgsvd.picture import Array
from imgsvd.progress import Progress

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


def eigenvectors(symmetric: Array, progress: Progress) -> Array:
    """Return the eigenvectors as rows, by ascending eigenvalue. Overwrites `symmetric`."""
    symmetric = np.ascontiguousarray(symmetric)
    n, dtype = len(symmetric), symmetric.dtype
    kind = {"float32": "s", "float64": "d"}[dtype.name]
    diagonal, beside, scales = np.zeros((3, n), dtype)
    status = np.zeros(1, integer_type())

    work = np.empty(n * _PANEL, dtype)
    _call(kind + "sytrd", "U", n, symmetric, n, diagonal, beside, scales, work, work.size, status)
    progress(0.6)

    vectors = np.empty((n, n), dtype)
    work, indices = np.empty(1 + 4 * n + n * n, dtype), np.empty(3 + 5 * n, integer_type())
    workspace = (work, work.size, indices, indices.size)
    _call(kind + "stedc", "I", n, diagonal, beside, vectors, n, *workspace, status)
    if status[0]:
        raise np.linalg.LinAlgError("the eigenvalues did not converge")

    # LAPACK's columns are numpy's rows: reflector i is the first i + 1 numbers of row i + 1.
    triangle = np.zeros((_REFLECTOR_BLOCK, _REFLECTOR_BLOCK), dtype)
    for block in strips(n - 1, _REFLECTOR_BLOCK):
        progress(0.75 + 0.25 * (block.start / n) ** 2)
        length, count = block.stop, block.stop - block.start
        reflectors, factor = (symmetric[block.start + 1 :], n), (triangle, _REFLECTOR_BLOCK)
        _call(kind + "larft", "B", "C", length, count, *reflectors, scales[block], *factor)
        shape = (length, n, count)
        _call(kind + "larfb", *"LNBC", *shape, *reflectors, *factor, vectors, n, work, n)
    return vectors
