"""Levels predicted from the planes before, and what is left from its neighbours in the plane.

The weights are whole numbers and no sum reaches 2 ** 53, so float64 products are exact.
"""

import math
from dataclasses import dataclass

import imagecodecs
import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import strips
from imgsvd.codec.chunks.codings import Shape, as_planes, from_planes
from imgsvd.codec.chunks.levels import level_type
from imgsvd.codec.chunks.residuals import read_residuals, write_residuals
from imgsvd.codec.entropy.bits import BitReader, BitWriter, ByteReader, block, require
from imgsvd.codec.entropy.streams import read_stream, write_stream

_MOST_BITS = 26
_MOST_ORDER = 24
_MOST_SHIFT = 14
_LARGEST_WEIGHT = 2**18
_NEIGHBOUR_SHIFT = 6
_LARGEST_NEIGHBOUR_WEIGHT = 127
# Neighbours are undone one diagonal at a time, which a very long plane would make slow.
_MOST_DIAGONALS = 1 << 14
_MOST_PLANES = 2048
_FITTED_PIXELS = 6000
_PIXELS_A_WEIGHT = 400
_STRIP_PLANES = 16


def holds(shape: Shape) -> bool:
    return shape[0] * shape[3] <= _MOST_PLANES


@dataclass(frozen=True)
class _Earlier:
    """Plane p is about `offsets[p]` + `weights[p]` · the planes before it / 2 ** `shift`."""

    weights: Array
    offsets: Array
    shift: int

    @property
    def order(self) -> int:
        return int(self.weights.shape[1])

    def predict(self, planes: Array, start: int, stop: int, top: int) -> Array:
        """`planes` are flat float64, and need to be known only before `stop` − 1."""
        first = max(start - self.order, 0)
        rows = np.arange(stop - start)[:, None]
        band = np.zeros((stop - start, stop - start + self.order))
        band[rows, rows + np.arange(self.order)] = self.weights[start:stop] / 2**self.shift
        sums: Array = band[:, first - start + self.order : -1] @ planes[first : stop - 1]
        sums += self.offsets[start:stop, None] + 0.5
        return np.asarray(np.floor(sums, out=sums).clip(0.0, float(top), out=sums))


def _dropped_bytes(top: int) -> int:
    """The low bytes of very deep levels are noise, and are not predicted."""
    return max(math.ceil((top.bit_length() - _MOST_BITS) / 8), 0)


def _sum_type(top: int) -> type[np.signedinteger]:
    return np.int32 if top < 2**20 else np.int64


def encode(levels: Array, top: int, is_free: Array | None) -> bytes:
    """Levels that are marked in `is_free` may come back as anything."""
    planes = as_planes(levels)
    low_bytes = b""
    if dropped := _dropped_bytes(top):
        parts = [(planes >> 8 * index).astype(np.uint8) for index in range(dropped)]
        low_bytes = block(bytes(imagecodecs.zstd_encode(np.stack(parts).tobytes(), 1)))
        planes, top = planes >> 8 * dropped, top >> 8 * dropped

    reals = planes.astype(np.float64, order="C")
    earlier = _fit_earlier(reals, top)
    flat = reals.reshape(len(reals), -1)
    residuals = np.empty(flat.shape, _sum_type(top))
    free = None if is_free is None else as_planes(is_free).reshape(flat.shape)
    for part in strips(len(flat), _STRIP_PLANES if free is None else 1):
        prediction = earlier.predict(flat, part.start, part.stop, top)
        if free is not None:
            np.copyto(flat[part], prediction, where=free[part])
        residuals[part] = flat[part] - prediction
    residuals = residuals.reshape(planes.shape)
    neighbours = _fit_neighbours(residuals)
    _subtract_neighbours(residuals, neighbours)

    bits = BitWriter()
    bits.number(earlier.order)
    bits.number(earlier.shift)
    for numbers in (earlier.weights, earlier.offsets, np.diff(neighbours, axis=0, prepend=0)):
        write_stream(bits, numbers.ravel())
    write_residuals(bits, residuals)
    return low_bytes + bits.to_bytes()


def decode(reader: ByteReader, shape: Shape, top: int, frames: int) -> Array:
    """The first `frames` frames."""
    require(holds(shape), "too many planes are predicted")
    count, wanted = shape[0] * shape[3], frames * shape[3]
    stored, dropped = level_type(top), _dropped_bytes(top)
    low_bytes = _read_low_bytes(reader, (dropped, count, *shape[1:3]))
    top >>= 8 * dropped

    bits = BitReader(reader.rest())
    order, shift = bits.number(_MOST_ORDER), bits.number(_MOST_SHIFT)
    weights = read_stream(bits, count * order).reshape(count, order)
    require((np.abs(weights) <= _LARGEST_WEIGHT).all(), "a weight is too large")
    earlier = _Earlier(weights, read_stream(bits, count), shift)
    neighbours = np.cumsum(read_stream(bits, 3 * count).reshape(count, 3), axis=0)[:wanted]
    residuals = read_residuals(bits, (count, *shape[1:3]), wanted)
    if neighbours.any():
        require(sum(shape[1:3]) <= _MOST_DIAGONALS, "a plane is too long")
        residuals = _add_neighbours(residuals, neighbours.astype(_sum_type(top)))

    flat = residuals.astype(np.float64, order="C").reshape(wanted, -1)
    for index, plane in enumerate(flat):
        plane += earlier.predict(flat, index, index + 1, top)[0]
    require(flat.min() >= 0 and flat.max() <= top, "a level is out of range")
    planes = flat.astype(stored).reshape(wanted, *shape[1:3])
    for part in low_bytes[::-1]:
        planes <<= 8
        planes |= part[:wanted]
    return from_planes(planes, shape[3])


def _read_low_bytes(reader: ByteReader, shape: Shape) -> Array:
    size = math.prod(shape)
    try:
        data = imagecodecs.zstd_decode(bytes(reader.block()), out=size) if size else b""
    except imagecodecs.ZstdError:
        data = b""
    require(len(data) == size, "a Zstandard frame is not valid")
    return np.frombuffer(data, np.uint8).reshape(shape)


def _fit_earlier(planes: Array, top: int) -> _Earlier:
    count, height, width = planes.shape
    order = min(max(height * width // _PIXELS_A_WEIGHT, 2), _MOST_ORDER, count - 1)
    details = _details(planes)
    products = np.pad(details @ details.T, (order, 0))
    before = np.arange(count)[:, None] + np.arange(order)
    own = np.arange(count) + order
    systems = products[before[:, :, None], before[:, None, :]]
    ridge = 1e-11 * np.trace(systems, axis1=1, axis2=2) + 1
    systems += ridge[:, None, None] * np.eye(order)
    targets = products[before, own[:, None]]
    weights = np.linalg.solve(systems, targets[..., None])[..., 0]

    # The more the weights explain, the more digits they need.
    left = np.maximum(products[own, own] - (weights * targets).sum(axis=1), 0)
    gain = np.median((products[own, own] + 1) / (left + details.shape[1] / 100))
    shift = min(round(math.log2(gain + 1) / 2) + 5, _MOST_SHIFT)
    # Planes are alike, so each weight takes up the rounding of the one before.
    totals = np.rint(np.cumsum(weights, axis=1) * 2**shift)
    whole = np.diff(totals, axis=1, prepend=0).clip(-_LARGEST_WEIGHT, _LARGEST_WEIGHT)

    means = np.pad(planes.mean(axis=(1, 2)), (order, 0))
    offsets = means[own] - (whole * means[before]).sum(axis=1) / 2**shift
    return _Earlier(
        whole.astype(np.int32), np.rint(offsets.clip(-top, top)).astype(np.int32), shift
    )


def _details(planes: Array) -> Array:
    """Some pixels of each plane, less what their neighbours would predict anyway."""
    count, height, width = planes.shape
    if min(height, width) > 1:
        every = height * width // _FITTED_PIXELS + 1
        rows = planes[:, 1::every]
        details = rows[:, :, 1:] - 0.45 * (rows[:, :, :-1] + planes[:, :-1:every, 1:])
    else:
        details = planes
    details = details.reshape(count, -1)
    details = details - details.mean(axis=1, keepdims=True)
    # Bits follow the logarithm of an error, so restless pixels must not outweigh quiet ones.
    unrest = np.abs(np.diff(details, axis=0)).sum(axis=0) / count
    return np.asarray(details * ((unrest.mean() + 1) / (unrest + unrest.mean() / 4 + 1)))


def _fit_neighbours(residuals: Array) -> Array:
    """Each plane's weights for the left, upper and upper left neighbour."""
    count, height, width = residuals.shape
    if height + width > _MOST_DIAGONALS:
        return np.zeros((count, 3), np.int32)
    every = height * width // _FITTED_PIXELS + 1
    rows = np.arange(height - 1, -1, -every)
    here, above = residuals[:, rows], residuals[:, rows - 1] * (rows > 0)[:, None]
    terms = np.zeros((count, 4, len(rows), width))
    terms[:, 0, :, 1:] = here[:, :, :-1]
    terms[:, 1] = above
    terms[:, 2, :, 1:] = above[:, :, :-1]
    terms[:, 3] = here
    flat = terms.reshape(count, 4, -1)
    products = flat @ flat.swapaxes(1, 2)
    ridge = 1e-11 * products.max(axis=(1, 2), keepdims=True) + 1
    weights = np.linalg.solve(products[:, :3, :3] + ridge * np.eye(3), products[:, :3, 3:])
    totals = np.rint(np.cumsum(weights[..., 0], axis=1) * 2**_NEIGHBOUR_SHIFT)
    whole = np.diff(totals, axis=1, prepend=0)
    return np.asarray(whole.clip(-_LARGEST_NEIGHBOUR_WEIGHT, _LARGEST_NEIGHBOUR_WEIGHT), np.int32)


def _subtract_neighbours(residuals: Array, weights: Array) -> None:
    for part in strips(len(residuals), _STRIP_PLANES):
        planes = residuals[part]
        left, above, corner = weights[part].T[:, :, None, None]
        sums = np.full_like(planes, 1 << _NEIGHBOUR_SHIFT - 1)
        sums[:, :, 1:] += left * planes[:, :, :-1]
        sums[:, 1:] += above * planes[:, :-1]
        sums[:, 1:, 1:] += corner * planes[:, :-1, :-1]
        sums >>= _NEIGHBOUR_SHIFT
        planes -= sums


def _add_neighbours(residuals: Array, weights: Array) -> Array:
    """A pixel needs only the diagonals before its own, so each is done at once for all planes."""
    count, height, width = residuals.shape
    padded = np.zeros((height + 1, width + 1, count), weights.dtype)
    padded[1:, 1:] = np.moveaxis(residuals, 0, 2)
    pixels = padded.reshape(-1, count)
    left, above, corner = np.ascontiguousarray(weights.T)
    for diagonal in range(1, height + width - 1):
        first_row, last_row = max(diagonal - width + 1, 0), min(diagonal, height - 1)
        start = first_row * width + diagonal + width + 2
        stop = last_row * width + diagonal + width + 3
        sums = left * pixels[start - 1 : stop - 1 : width]
        sums += above * pixels[start - width - 1 : stop - width - 1 : width]
        sums += corner * pixels[start - width - 2 : stop - width - 2 : width]
        sums += 1 << _NEIGHBOUR_SHIFT - 1
        sums >>= _NEIGHBOUR_SHIFT
        pixels[start:stop:width] += sums
    return np.moveaxis(padded[1:, 1:], 2, 0)
