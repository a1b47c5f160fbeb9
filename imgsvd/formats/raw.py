"""Values that lie in a file as they would in memory."""

import math
from typing import IO, Any

import numpy as np

from imgsvd.base.arrays import Array, packed
from imgsvd.base.progress import Progress
from imgsvd.data.parts import Computed, Parts, Region, Shape, Values, shape_of, slabs
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.damage import CutShortError

SLAB_BYTES = 1 << 26
"""How much of a stack is in hand at a time."""
# Bytes that are not wanted are read too, rather than ask the system twice, up to this many.
_SKIPPED_BYTES = 1 << 16
_BUFFER_BYTES = 1 << 22


def raw_values(source: ByteSource, start: int, shape: Shape, stored: np.dtype[Any]) -> Parts:
    """An array in row-major order that begins at byte `start`. It is read in native byte order."""
    strides = [math.prod(shape[axis + 1 :]) * stored.itemsize for axis in range(len(shape))]

    def fill(out: Array, offset: int) -> None:
        span = stored.itemsize + sum((n - 1) * s for n, s in zip(out.shape, strides, strict=True))
        if span == out.nbytes and out.flags.c_contiguous:
            source.read_into(offset, out.reshape(-1).view(np.uint8))
        elif span <= min(4 * out.nbytes + _SKIPPED_BYTES, _BUFFER_BYTES):
            buffer = np.empty(span, np.uint8)
            source.read_into(offset, buffer)
            out[...] = np.ndarray(out.shape, stored, buffer, strides=strides)
        else:
            axis = next(axis for axis, length in enumerate(out.shape) if length > 1)
            first, second = np.array_split(out, 2, axis)
            fill(first, offset)
            fill(second, offset + first.shape[axis] * strides[axis])

    def read(region: Region) -> Array:
        if start + strides[0] * shape[0] > len(source):
            raise CutShortError
        result = np.empty(shape_of(region), stored)
        if result.size:
            fill(result, start + sum(r.start * s for r, s in zip(region, strides, strict=True)))
        return result if stored.isnative else result.byteswap(inplace=True).view(native)

    native = stored.newbyteorder("=")
    return Computed(shape, native, read)


def write_raw(values: Values, file: IO[bytes], progress: Progress) -> None:
    """In row-major order and little-endian."""
    regions = list(slabs(values, SLAB_BYTES))
    for index, region in enumerate(regions):
        progress(index / len(regions))
        slab = packed(values[region].astype(values.dtype.newbyteorder("<"), copy=False))
        file.write(slab.reshape(-1).view(np.uint8).data)
