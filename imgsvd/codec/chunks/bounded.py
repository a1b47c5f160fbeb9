"""Coding a chunk without loss, or within a largest error."""

from imgsvd.base.arrays import Array
from imgsvd.codec.chunks import jpeg_ls, packed
from imgsvd.codec.chunks.apart import Apart
from imgsvd.codec.chunks.codings import HAS_APART, Coding
from imgsvd.codec.chunks.ends import Ends
from imgsvd.codec.chunks.levels import grid_within


def encode_within(values: Array, error: float, apart: Array | None = None) -> bytes:
    """A chunk's bytes, from which no value comes back off by more than `error`."""
    kept = Apart.of(values, apart)
    if kept:
        values = kept.filled(values)
    grid = grid_within(values, Ends.of(values), error)
    levels = grid.levels(values)
    if jpeg_ls.holds(levels.shape, levels.dtype):
        coding, body = Coding.JPEG_LS, jpeg_ls.encode(levels)
    else:
        coding, body = Coding.PACKED, packed.encode(levels, packed.Filter.BYTE_PLANES, packed.QUICK)
    start = bytes([coding | HAS_APART]) + kept.to_bytes() if kept else bytes([coding])
    return start + grid.to_bytes() + body
