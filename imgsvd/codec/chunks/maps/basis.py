"""An orthonormal basis across the frames, stored as a chain of reflections.

Each reflection needs one number fewer than the last, and however they are rounded the basis stays
orthonormal. Past the stored vectors it goes on with what is left of the cosines.
"""

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.chunks.maps.lapped import cosines


def reflections_for(vectors: Array) -> Array:
    """Orthonormal rows of cosine spectra, each as it is after the reflections before it."""
    count, frames = vectors.shape
    if not count:
        return vectors
    factors, scales = np.linalg.qr(vectors.T, mode="raw")
    units = np.eye(count, frames)
    return np.asarray(units - scales[:, None] * (np.triu(factors, 1) + units))


def basis_of(reflections: Array, count: int) -> Array:
    """The first `count` vectors, as rows of weights for the frames."""
    stored, frames = reflections.shape
    normals = reflections.astype(np.float64)
    lengths = np.maximum(np.linalg.norm(normals, axis=1), 1)
    normals /= lengths[:, None]
    normals[np.diag_indices(stored)] += np.where(np.diagonal(normals) > 0, 1, -1)
    # The product of all the reflections, from one triangular system.
    products = np.tril(normals @ normals.T)
    products[np.diag_indices(stored)] /= 2
    mixing = np.linalg.solve(products, normals) if stored else normals
    spectra = np.eye(count, frames) - normals[:, :count].T @ mixing
    return np.asarray(spectra @ cosines(frames))
