"""Writing the whole-image coding: a decomposition and a step become a payload."""

import struct
from dataclasses import dataclass

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.memory import require_memory
from imgsvd.base.parallel import in_threads
from imgsvd.base.progress import Checkpoint
from imgsvd.codec.entropy.bits import BitWriter
from imgsvd.codec.entropy.contexts import CONTEXTS
from imgsvd.codec.entropy.quantiser import BIT_PRICE, quantise
from imgsvd.codec.entropy.streams import LARGEST, StreamWriter
from imgsvd.codec.factor.reader import Expectation, cosine_transform
from imgsvd.codec.ranges import Mixing, Range
from imgsvd.decomposition.factors import Factors
from imgsvd.decomposition.protocol import Decomposition

_BITS_A_NUMBER = 3.5


@dataclass(frozen=True)
class _Channel:
    """`level + left.T @ (values * right)`, with unit rows given as cosine transforms."""

    level: float
    values: Array
    left: Array
    right: Array


def _prepare(
    factors: Factors, count: int, middle: float, half: float, checkpoint: Checkpoint
) -> _Channel:
    if not half:
        return _Channel(0.0, factors.values[:0], *factors.sides(slice(0)))
    kept = slice(0, int(np.count_nonzero(factors.values[:count])))
    values, level = factors.values[kept] / half, -middle / half
    left, right = factors.unit_left(kept), factors.unit_right(kept)
    if factors.mean is None and abs(level) <= 8:
        return _Channel(
            level, values, *(cosine_transform(x, False, checkpoint) for x in (left, right))
        )
    # The mean row is one more component. It also takes up an offset too large to code as it is.
    mean = level + (0 if factors.mean is None else factors.mean.astype(np.float64) / half)
    left = np.vstack([left, np.ones(left.shape[1])])
    right = np.vstack([right * values[:, None], np.broadcast_to(mean, right.shape[1])])
    (left_axes, left_part), (right_axes, right_part) = np.linalg.qr(left.T), np.linalg.qr(right.T)
    checkpoint()
    u, values, vt = np.linalg.svd(left_part @ right_part.T, full_matrices=False)
    sides = (u.T @ left_axes.T, vt @ right_axes.T)
    return _Channel(0.0, values, *(cosine_transform(side, False, checkpoint) for side in sides))


def _is_worth_coding(channel: _Channel, index: int, step: float) -> bool:
    size = channel.values[index] / step
    saved, numbers = size**2, 0
    for side in (channel.left, channel.right):
        large = side[index][np.abs(side[index]) * size > 0.7]
        saved *= large @ large
        numbers += len(large)
    return bool(saved > BIT_PRICE * _BITS_A_NUMBER * numbers and size > 2)


def write_side(
    streams: StreamWriter, rows: Array, never_empty: bool, checkpoint: Checkpoint
) -> Array:
    numbers = np.empty(rows.shape)
    expectation = Expectation(rows.shape[1])
    for index, row in enumerate(rows):
        checkpoint()
        contexts = expectation.contexts()
        chosen = quantise(row, contexts)
        if never_empty and not chosen.any():
            chosen[np.abs(row).argmax()] = 1
        streams.put(contexts, chosen)
        expectation.update(chosen)
        numbers[index] = chosen
    return numbers


def _write_channel(
    channel: _Channel, step: float, checkpoint: Checkpoint
) -> tuple[int, StreamWriter]:
    streams = StreamWriter(CONTEXTS)
    kept = []
    for index in range(len(channel.values)):
        if _is_worth_coding(channel, index, step):
            kept.append(index)
        elif index > 8 + (kept[-1] if kept else 0):
            break
    # Scaled by its singular value, every number of a vector costs the same error.
    scaled = channel.left[kept] * (channel.values[kept, None] / step)
    left = write_side(streams, scaled, True, checkpoint)
    left /= np.linalg.norm(left, axis=1, keepdims=True)
    # The right side is fitted to the left as it was rounded, which undoes part of the rounding.
    gram = left @ left.T
    gram[np.diag_indices_from(gram)] += 0.03 / np.einsum("ij,ij->i", scaled, scaled) + 1e-12
    checkpoint()
    weights = np.linalg.solve(gram, left @ channel.left.T * (channel.values / step))
    checkpoint()
    write_side(
        streams, np.clip(weights @ channel.right, -LARGEST / 2, LARGEST / 2), False, checkpoint
    )
    return len(kept), streams


class FactorCoder:
    """Codes the first `counts` components of each channel, or as many as a step leaves."""

    coding = "factors"

    def __init__(
        self,
        decomposition: Decomposition,
        counts: tuple[int, ...],
        limits: Range,
        checkpoint: Checkpoint,
    ) -> None:
        picture = decomposition.picture
        needed = sum(counts) * (picture.height + picture.width)
        require_memory(32 * needed + 24 * max(counts) ** 2, "Encoding these factors")
        self._limits, self._checkpoint = limits, checkpoint
        self._matrix = Mixing.storable(decomposition.axes)
        middles = limits.middle * decomposition.axes.sum(axis=1)
        self._channels = [
            _prepare(factors, count, middle, limits.half, checkpoint)
            for factors, count, middle in zip(decomposition.channels, counts, middles, strict=True)
        ]
        largest = max(channel.values.max(initial=1) for channel in self._channels)
        self.finest_step = float(largest) * 4 / LARGEST

    def payload(self, step: float) -> bytes:
        written = in_threads(
            lambda each: _write_channel(each, step, self._checkpoint), self._channels
        )
        bits, streams = BitWriter(), StreamWriter(CONTEXTS)
        for count, own in written:
            bits.number(count)
            streams.extend(own)
        streams.write(bits)
        levels = b"".join(struct.pack("<d", channel.level) for channel in self._channels)
        start = self._limits.to_bytes() + Mixing(step, self._matrix).to_bytes()
        return start + levels + bits.to_bytes()
