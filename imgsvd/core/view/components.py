"""Single components and samples, in forms that can be drawn."""

from dataclasses import dataclass

import numpy as np

from imgsvd.core.decomposition import Decomposition
from imgsvd.core.view.viewport import Viewport
from imgsvd.picture import Array

_MOST_SAMPLES = 3000


@dataclass(frozen=True, eq=False)
class Layer:
    """σ u v' for one component, shrunk for display. Values of ±`reach` get the fullest colour."""

    value: float
    u: Array
    v: Array
    image: Array
    reach: float


def layer(decomposition: Decomposition, channel: int, index: int, longest: int = 480) -> Layer:
    factors, one = decomposition.channels[channel], slice(index, index + 1)
    rows, columns = factors.shape
    viewport = Viewport.of(slice(0, rows), slice(0, columns), longest / max(rows, columns))
    u = viewport.rows.shrink(factors.unit_left(one).T)[:, 0]
    v = viewport.columns.shrink(factors.unit_right(one).T)[:, 0]
    image = factors.values[index] * np.outer(u, v)
    # A few peaks would otherwise leave the rest of the layer blank.
    reach = np.quantile(np.abs(image[::3, ::3]), 0.99) or np.abs(image).max()
    return Layer(float(factors.values[index]), u, v, image, float(reach))


def basis_patches(decomposition: Decomposition, channel: int) -> Array:
    """The learned patches as (count, 8, 8), each scaled to reach ±1."""
    basis, side = decomposition.channels[channel].right, decomposition.layout.patch_side
    scaled = basis / np.abs(basis).max(axis=1, keepdims=True)
    return np.asarray(scaled.reshape(-1, side, side))


def sample_scores(decomposition: Decomposition, channel: int) -> tuple[Array, Array]:
    """Some samples' indices, and their (n, 2) scores on the first two components."""
    factors = decomposition.channels[channel]
    count = factors.shape[0]
    indices = np.random.default_rng(0).choice(count, min(count, _MOST_SAMPLES), replace=False)
    scores, first = np.zeros((len(indices), 2)), factors.unit_left(slice(2))
    scores[:, : len(first)] = first[:, indices].T * factors.values[:2]
    return indices, scores
