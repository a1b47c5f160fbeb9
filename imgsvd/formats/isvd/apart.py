"""Values that a chunk holds exactly beside its coded ones: those missing, and far outliers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec import chunks
from imgsvd.codec.entropy.bits import ByteReader, block
from imgsvd.data.filling import avoid_marker
from imgsvd.data.parts import Shape


def kept_apart(stack: Array, places: Array) -> bytes:
    """What goes before the coded values. Both arrays are (N, H, W, S)."""
    values = stack[places].reshape(1, 1, -1, 1)
    coded = chunks.encode_within(values, 0) if values.size else b""
    return block(chunks.encode_within(places.astype(np.uint8), 0)) + block(coded)


def with_apart(
    data: bytes,
    shape: Shape,
    dtype: np.dtype[Any],
    no_data: float | None,
    decode: Callable[[bytes], Array],
) -> Array:
    """Decode a chunk that begins with values kept apart."""
    reader = ByteReader(data)
    marks, values = bytes(reader.block()), bytes(reader.block())
    stack = decode(bytes(reader.rest())).reshape(shape)
    avoid_marker(stack, no_data)
    places = chunks.decode(marks, shape, np.dtype(np.uint8)) != 0
    if count := int(np.count_nonzero(places)):
        stack[places] = chunks.decode(values, (1, 1, count, 1), dtype).ravel()
    return stack
