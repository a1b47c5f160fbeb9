"""Gavish and Donoho's optimal hard threshold for singular values, with the noise level unknown.

"The optimal hard threshold for singular values is 4/sqrt(3)", IEEE Trans. Inf. Theory 60(8), 2014.
"""

import numpy as np

from imgsvd.base.arrays import Array


def noise_threshold(values: Array, shape: tuple[int, int]) -> float:
    """The singular value below which a component of this matrix adds more noise than signal."""
    aspect = min(shape) / max(shape)
    root = np.sqrt(aspect**2 + 14 * aspect + 1)
    for_unit_noise = np.sqrt(2 * (aspect + 1) + 8 * aspect / (aspect + 1 + root))
    median = np.median(values[: min(shape)])
    return float(median * for_unit_noise / np.sqrt(_marchenko_pastur_median(aspect)))


def _marchenko_pastur_median(aspect: float) -> float:
    # Integrating over an angle removes the density's singularities at the ends of its support.
    edges = np.linspace(0, np.pi, 2001)
    angles = (edges[1:] + edges[:-1]) / 2
    density = np.sin(angles) ** 2 / (1 + aspect - 2 * np.sqrt(aspect) * np.cos(angles))
    middle = np.interp(0.5, np.cumsum(density) / density.sum(), edges[1:])
    return float(1 + aspect - 2 * np.sqrt(aspect) * np.cos(middle))
