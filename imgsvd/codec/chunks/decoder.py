"""A chunk's bytes to its values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from imgsvd.base.arrays import Array
from imgsvd.codec.chunks import jpeg_ls, packed, predicted, webp
from imgsvd.codec.chunks.apart import Apart
from imgsvd.codec.chunks.codings import HAS_APART, HAS_TABLE, Coding, Shape
from imgsvd.codec.chunks.levels import level_type, read_grid
from imgsvd.codec.chunks.maps import reader as maps
from imgsvd.codec.chunks.table import read_table
from imgsvd.codec.entropy.bits import ByteReader, require

_WHOLE_DECODERS = {
    Coding.PACKED: packed.decode,
    Coding.JPEG_LS: jpeg_ls.decode,
    Coding.WEBP: webp.decode,
}


def decode(
    data: bytes | memoryview, shape: Sequence[int], dtype: DTypeLike, frames: slice = slice(None)
) -> Array:
    """Those frames of a chunk of this shape and type. Damage is a ReadError, or other values."""
    shape, dtype = tuple(map(int, shape)), np.dtype(dtype)
    reader = ByteReader(data)
    first = reader.take(1)[0]
    number = first & ~(HAS_APART | HAS_TABLE)
    require(number < len(Coding), "a chunk's coding is not known")
    apart = Apart.read(reader, shape, dtype) if first & HAS_APART else None
    chosen = range(shape[0])[frames]
    if not chosen:
        return np.empty((0, *shape[1:]), dtype)
    if number == Coding.MAPS:
        values = maps.decode(reader, shape, dtype, chosen)
    else:
        values = _from_levels(reader, first & ~HAS_APART, shape, dtype, chosen)
    if apart:
        apart.restore(values, frames)
    return values


def _from_levels(
    reader: ByteReader, first: int, shape: Shape, dtype: np.dtype[Any], frames: range
) -> Array:
    coding = Coding(first & ~HAS_TABLE)
    grid = read_grid(reader, dtype)
    table = read_table(reader, level_type(grid.top)) if first & HAS_TABLE else None
    top = grid.top if table is None else len(table) - 1
    stored = level_type(top)
    if coding is Coding.CONSTANT:
        levels = np.zeros(shape, stored)
    elif coding is Coding.PREDICTED:
        levels = predicted.decode(reader, shape, top, max(frames) + 1)
    else:
        levels = _WHOLE_DECODERS[coding](reader, shape, stored)
    if frames != range(len(levels)):
        levels = levels[frames]
    # JPEG-LS within an error may overshoot.
    levels = levels.clip(stored.type(0), stored.type(top))
    return grid.values(levels if table is None else table[levels])
