"""Rounding that weighs the error against the bits, given a number's context."""

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.entropy.contexts import CONTEXTS

BIT_PRICE = 0.13
"""The squared error, in steps, that one bit is worth."""

# A context stands for magnitudes that fall off geometrically, with this mean.
_MEANS = 2 ** ((np.arange(CONTEXTS) - 12.5) / 2)
_BITS_A_LEVEL = np.log2(1 + 1 / _MEANS)
_LEAST_KEPT = (0.5 + BIT_PRICE * (_BITS_A_LEVEL + 1) / 2).astype(np.float32)
_ROUNDING = (0.5 - BIT_PRICE * np.minimum(_BITS_A_LEVEL, 3) / 2).astype(np.float32)


def quantise(values: Array, contexts: Array, bias: Array | float = 0) -> Array:
    """Round `values`, which are in steps. A positive `bias` makes zero more attractive."""
    magnitudes = np.abs(values)
    rounded = np.maximum(np.floor(magnitudes + _ROUNDING.take(contexts)), 1)
    rounded *= magnitudes > _LEAST_KEPT.take(contexts) + bias
    return np.asarray(np.copysign(rounded, values), np.int32)
