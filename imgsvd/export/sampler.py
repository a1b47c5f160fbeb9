"""A small stand-in for a large picture, on which sizes are estimated."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from imgsvd.base.arrays import Array, as_planes
from imgsvd.data.filling import filled
from imgsvd.data.metadata.record import Metadata
from imgsvd.data.picture import Picture
from imgsvd.export.goal import Goal

_TILE = 128
_TILES, _FEW_TILES = 6, 4


def sample_of(picture: Picture) -> Picture:
    """A mosaic of tiles from all over the picture, or the picture if that would save little."""
    rows, columns = picture.height // _TILE, picture.width // _TILE
    if picture.is_stack or rows * columns < 3 * _TILES**2:
        return picture
    order = np.arange(_TILES**2)
    tops = ((order + 0.5) / len(order) * rows).astype(int) * _TILE
    lefts = ((order * (math.sqrt(5) - 1) / 2 + 0.3) % 1 * columns).astype(int) * _TILE
    tiled = partial(_tiled, corners=list(zip(tops, lefts, strict=True)))
    return picture.part(tiled).changed(metadata=Metadata())


def small_sample_of(picture: Picture) -> Picture:
    """A smaller mosaic of a still picture, for many files at once. It keeps the metadata.

    So few tiles stand for the picture only if they run evenly from its plainest to its busiest.
    """
    rows, columns, count = picture.height // _TILE, picture.width // _TILE, _FEW_TILES**2
    if rows * columns < 3 * count:
        return picture
    plane = as_planes(filled(picture).pixels)[picture.channels // 2]
    tiles = plane[: rows * _TILE : 8, : columns * _TILE].reshape(rows, -1, columns, _TILE)
    tiles = tiles.swapaxes(1, 2).reshape(rows * columns, -1) / picture.peak
    detail = np.abs(tiles[:, ::2] - tiles[:, 1::2]).mean(axis=1)
    chosen = np.argsort(detail)[((np.arange(count) + 0.5) / count * len(detail)).astype(int)]
    # Seams cost bytes that the picture does not, and fewer between tiles of like brightness.
    chosen = chosen[np.argsort(tiles[chosen].mean(axis=1))]
    corners = [(at // columns * _TILE, at % columns * _TILE) for at in chosen]
    return picture.part(partial(_tiled, corners=corners))


def _tiled(frames: Array, corners: list[tuple[int, int]]) -> Array:
    tiles = [frames[0, y : y + _TILE, x : x + _TILE] for y, x in corners]
    side = math.isqrt(len(corners))
    return np.vstack([np.hstack(tiles[start::side]) for start in range(side)])


def goal_for(sample: Picture, picture: Picture, goal: Goal, overheads: tuple[int, int]) -> Goal:
    """`overheads` are the bytes of each file that do not grow with its pixels."""
    if sample is picture:
        return goal
    size, share = goal.size, sample.pixels.size / picture.pixels.size
    if size is not None:
        size = max(1, int((size - overheads[1]) * share) + overheads[0])
    return replace(goal, size=size, patience=goal.patience / (2 if goal.measure.is_costly else 4))
