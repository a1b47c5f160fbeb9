"""Reading the two codings of a single picture: patches, and factors."""

import math
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import single_threaded_blas
from imgsvd.base.progress import Checkpoint
from imgsvd.codec.entropy.bits import ByteReader, require
from imgsvd.codec.factor.reader import read_factors
from imgsvd.codec.patch.reader import read_patches
from imgsvd.codec.ranges import Mixing, Range


# Left to itself, BLAS starts threads that spin through the steps where ours need the cores.
@single_threaded_blas()
def read_still(
    payload: bytes | memoryview,
    coding: str,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    checkpoint: Checkpoint,
    largest: float = math.inf,
) -> Array:
    """`shape` is (H, W) or (H, W, 3). A payload whose values pass `largest` is damaged."""
    reader = ByteReader(payload)
    limits, mixing = Range.read(reader, dtype), Mixing.read(reader, math.prod(shape[2:]))
    require(max(abs(end) for end in limits.ends.tolist()) <= largest, "the range is not valid")
    read = read_patches if coding == "patches" else read_factors
    return read(reader, shape, limits, mixing, checkpoint)
