"""The first byte of a chunk, and what all codings share."""

from enum import IntEnum

import numpy as np

from imgsvd.base.arrays import Array

Shape = tuple[int, ...]

HAS_APART = 0x80
HAS_TABLE = 0x40


class Coding(IntEnum):
    CONSTANT = 0
    PACKED = 1
    JPEG_LS = 2
    WEBP = 3
    PREDICTED = 4
    MAPS = 5


def coding_of(chunk: bytes) -> Coding:
    return Coding(chunk[0] & ~(HAS_APART | HAS_TABLE))


def as_planes(values: Array) -> Array:
    """(N, H, W, S) as (N × S, H, W)."""
    return np.moveaxis(values, 3, 1).reshape(-1, *values.shape[1:3])


def from_planes(planes: Array, samples: int) -> Array:
    return np.moveaxis(planes.reshape(-1, samples, *planes.shape[1:]), 1, 3)


def as_unsigned(values: Array) -> Array:
    return values.view(f"u{values.itemsize}")
