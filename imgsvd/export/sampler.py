"""A small stand-in for a large picture, on which a search finds its first guess."""

import math
from dataclasses import replace

import numpy as np

from imgsvd.export.goal import Goal
from imgsvd.picture import Array, Picture

_TILE = 128
_TILES = 6


def sample_of(picture: Picture) -> Picture:
    """A mosaic of tiles from all over the picture, or the picture if that would save little."""
    rows, columns = picture.height // _TILE, picture.width // _TILE
    if picture.stack or rows * columns < 3 * _TILES**2:
        return picture
    order = np.arange(_TILES**2)
    tops = ((order + 0.5) / len(order) * rows).astype(int) * _TILE
    lefts = ((order * (math.sqrt(5) - 1) / 2 + 0.3) % 1 * columns).astype(int) * _TILE

    def tiled(array: Array) -> Array:
        tiles = [array[y : y + _TILE, x : x + _TILE] for y, x in zip(tops, lefts, strict=True)]
        return np.vstack([np.hstack(tiles[start::_TILES]) for start in range(_TILES)])

    alpha = None if picture.alpha is None else tiled(picture.alpha)
    given_range = picture.extremes if picture.is_deep else None
    return Picture(tiled(picture.pixels), alpha, picture.icc, given_range=given_range)


def goal_for(sample: Picture, picture: Picture, goal: Goal, overheads: tuple[int, int]) -> Goal:
    """`overheads` are the bytes of each file that do not grow with its pixels."""
    if sample is picture:
        return goal
    size, share = goal.size, sample.pixels.size / picture.pixels.size
    if size is not None:
        size = max(1, int((size - overheads[1]) * share) + overheads[0])
    return replace(goal, size=size, patience=goal.patience / (2 if goal.measure.is_costly else 4))
