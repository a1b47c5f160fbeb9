"""The channels that are decomposed: R, G and B, or the principal axes of the colours."""

import numpy as np

from imgsvd.base.arrays import Array, as_planes, working_type
from imgsvd.base.parallel import in_threads, strips
from imgsvd.decomposition.factors import descending_axes


def principal_axes(pixels: Array) -> Array:
    """Orthonormal rows, by descending variance of the pixels' colours."""
    if pixels.ndim == 2:
        return np.eye(1)
    colors = pixels.reshape(-1, 3)
    # Sums about a typical colour stay small enough to be accurate.
    typical = np.rint(colors[:: len(colors) // 1000 + 1].mean(axis=0, dtype=np.float64))
    typical = typical.astype(working_type(pixels))[:, None]

    def moments(run: slice) -> Array:
        sums, part = np.zeros((3, 4)), colors[run]
        for chunk in strips(len(part), 1 << 16):
            planes = np.ones((4, chunk.stop - chunk.start), typical.dtype)
            planes[:3] = part[chunk].T
            planes[:3] -= typical
            sums += planes[:3] @ planes.T
        return sums

    sums = np.sum(in_threads(moments, strips(len(colors), 1 << 20)), axis=0)
    return descending_axes(sums[:, :3] - np.outer(sums[:, 3], sums[:, 3]) / len(colors))[1]


def is_identity(axes: Array) -> bool:
    return bool(np.array_equal(axes, np.eye(len(axes))))


def channel_matrix(pixels: Array, axes: Array, channel: int) -> Array:
    """The pixels' coordinates on one axis, as a new (H, W) matrix."""
    dtype = working_type(pixels)
    if is_identity(axes):
        return np.array(as_planes(pixels)[channel], dtype, order="C")
    matrix, axis = np.empty(pixels.shape[:2], dtype), axes[channel].astype(dtype)
    for rows in strips(len(pixels), (1 << 16) // pixels.shape[1]):
        np.matmul(pixels[rows].astype(dtype), axis, out=matrix[rows])
    return matrix


def mix(weights: Array, planes: Array) -> Array:
    """Change the axes of (channels, ...) planes: `axes` leads from RGB and `axes.T` back."""
    if is_identity(weights):
        return planes
    mixed = weights.astype(planes.dtype) @ planes.reshape(len(planes), -1)
    return np.asarray(mixed).reshape(planes.shape)
