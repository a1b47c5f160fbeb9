"""How a stack is cut into chunks."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

# A cube's bands belong in one run. Beyond that many frames it is a movie, which is read by frame.
_MOST_BANDS = 512
_LONGEST_RUN = 256
_MOVIE_RUN = 50
# Up to this size a whole read is quick, and larger tiles code better.
_SMALL_STACK_VALUES = 1 << 24
_CHUNK_BYTES = 1 << 23
_CHUNK_VALUES = 2_200_000
_LEAST_CHUNK_VALUES = 180_000
_WORTH_THREADS = 2_000_000
_LEAST_TILES = 64
_SHORTEST_SIDE = 64
_VIDEO_PIXELS = 6000


def chunk_shape(shape: Sequence[int], dtype: DTypeLike) -> tuple[int, int, int]:
    """The frames, rows and columns of a chunk, for a stack of shape (N, H, W, S)."""
    frames, height, width, samples = shape
    total = math.prod(shape)
    is_small = total <= _SMALL_STACK_VALUES
    is_movie = frames > _MOST_BANDS and not is_small
    run = _even_part(frames, _MOVIE_RUN if is_movie else _LONGEST_RUN)
    depth = run * samples

    pixels = min(_CHUNK_VALUES, _CHUNK_BYTES // np.dtype(dtype).itemsize) // depth
    if np.dtype(dtype).itemsize == 1 and run >= _MOVIE_RUN:
        # This is usually video, where each part of the scene changes in its own way.
        pixels = min(pixels, _VIDEO_PIXELS)
    if not is_small:
        # A region is read quickly only if it is a small share of the tiles.
        share = height * width // _LEAST_TILES
        pixels = min(pixels, max(share, _SHORTEST_SIDE**2, _LEAST_CHUNK_VALUES // depth))
    tiles = math.ceil(height * width / pixels)
    if tiles == 1 and run == frames and total >= _WORTH_THREADS:
        tiles = 2

    across = min(max(round(math.sqrt(tiles * width / height)), 1), tiles, width)
    down = min(math.ceil(tiles / across), height)
    return run, math.ceil(height / down), math.ceil(width / across)


def _even_part(length: int, most: int) -> int:
    return math.ceil(length / math.ceil(length / most))
