"""Larger tiles for frames that share nothing, where the borders of small ones cost too much."""

import math
from dataclasses import replace

import numpy as np

from imgsvd.codec import chunks
from imgsvd.codec.chunks import jpeg_ls
from imgsvd.codec.chunks.codings import Coding, coding_of
from imgsvd.codec.chunks.ends import Ends
from imgsvd.data.parts import Region, Values
from imgsvd.formats.isvd.grid import Grid

# Tiles of more pixels lose little at their borders.
_LARGE_TILE = 10_000
_PROBED_FRAMES = 16
# Larger tiles make a region slower to read, so they must save this share of the bytes.
_LEAST_GAIN = 0.008


def suited_to(values: Values, grid: Grid, error: float) -> Grid:
    """The grid, or one with tiles twice as high and wide, as a probe of the values suggests."""
    frames, rows, columns = grid.size
    is_cut_finely = rows * columns < _LARGE_TILE and frames > 1
    if not is_cut_finely or values.dtype.kind not in "ui" or values.dtype.itemsize > 2:
        return grid
    if (region := _probed_region(grid)) is None:
        return grid
    probe = grid.as_stack(values[region])
    levels = Ends.of(probe).above_low(probe)
    tiles = [tile for half in np.split(levels, 2, axis=1) for tile in np.split(half, 2, axis=2)]
    in_tiles, in_one = jpeg_ls.encode(np.concatenate(tiles)), jpeg_ls.encode(levels)
    if len(in_one) > (1 - _LEAST_GAIN) * len(in_tiles):
        return grid
    if coding_of(chunks.encode_within(tiles[0], error)) is not Coding.JPEG_LS:
        return grid
    return replace(grid, size=(math.ceil(frames / 2), 2 * rows, 2 * columns))


def _probed_region(grid: Grid) -> Region | None:
    """Two by two tiles of some frames, in the middle. None if a frame has too few tiles."""
    frames, rows, columns = grid.size
    probe = replace(grid, size=(min(frames, _PROBED_FRAMES), 2 * rows, 2 * columns))
    region = []
    for length, side in zip(grid.shape, probe.chunk_shape, strict=True):
        if side > length:
            return None
        start = (length - side) // 2
        region.append(slice(start, start + side))
    return tuple(region)
