"""Single components and samples, in forms that can be drawn."""

import bisect

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.data.viewport import Viewport
from imgsvd.decomposition.protocol import Decomposition

_MOST_SAMPLES = 3000


class Layers:
    """One channel's layers σ u v' in a viewport. Those of a stack are its maps."""

    def __init__(self, decomposition: Decomposition, channel: int, viewport: Viewport) -> None:
        # Averaging a basis patch down to a pixel or two would cancel it.
        viewport = viewport.sampled() if decomposition.layout.patch_side > 1 else viewport
        self._preview, self._channel = decomposition.preview(viewport), channel

    def image(self, index: int) -> Array:
        return self._preview.layer(self._channel, index)

    def vectors(self, index: int) -> tuple[Array, Array]:
        """Multiples of u and v."""
        return self._preview.vectors(self._channel, index)


def rank_keeping(decomposition: Decomposition, channel: int, count: int) -> int | None:
    """The lowest rank that keeps this many of a channel's components."""
    ranks = range(1, decomposition.max_rank + 1)
    index = bisect.bisect_left(ranks, count, key=lambda rank: decomposition.kept(rank)[channel])
    return ranks[index] if index < len(ranks) else None


def basis_patches(decomposition: Decomposition, channel: int) -> Array:
    """The learned patches as (count, 8, 8)."""
    side = decomposition.layout.patch_side
    return decomposition.channels[channel].unit_right(slice(side * side)).reshape(-1, side, side)


def sample_scores(decomposition: Decomposition, channel: int) -> tuple[Array, Array]:
    """Some samples' indices, and their (n, 2) scores on the first two components."""
    factors = decomposition.channels[channel]
    count = factors.shape[0]
    indices = np.random.default_rng(0).choice(count, min(count, _MOST_SAMPLES), replace=False)
    scores, first = np.zeros((len(indices), 2)), factors.unit_left(slice(2))
    scores[:, : len(first)] = first[:, indices].T * factors.values[:2]
    return indices, scores
