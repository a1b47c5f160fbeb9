"""Maps that are mostly noise, by trellis-coded quantisation of their cosine transforms.

Nothing predicts noise, but choosing its numbers together, along the best path through eight
states, leaves about 1 dB less error than rounding each by itself.
"""

import struct

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.progress import Checkpoint
from imgsvd.codec.entropy.bits import BitReader, ByteReader, require
from imgsvd.codec.entropy.streams import StreamReader, read_stream
from imgsvd.codec.factor.reader import cosine_transform

# The state that follows each state, after an even and after an odd number.
_NEXT = np.array([[0, 2], [5, 7], [1, 3], [6, 4], [2, 0], [4, 6], [3, 1], [7, 5]], np.uint8)
_RUN, _CLASSES, _REGIONS = 256, 40, 16
_EDGES = (3, 8, 16)


def _regions(height: int, width: int) -> Array:
    """Which of 4 × 4 ranges of frequency each value of a map lies in."""
    down, across = (
        np.searchsorted(_EDGES, 24 * np.arange(n) // n, "right") for n in (height, width)
    )
    return np.ravel(4 * down[:, None] + across)


def _transform(maps: Array, inverse: bool, checkpoint: Checkpoint) -> Array:
    for _ in range(2):
        rows = cosine_transform(maps.reshape(-1, maps.shape[2]), inverse, checkpoint)
        maps = rows.reshape(maps.shape).swapaxes(1, 2)
    return maps


def _in_runs(values: Array) -> Array:
    """(256, runs), filled out with zeros. Each run has its own path."""
    return np.ascontiguousarray(np.pad(values, (0, -len(values) % _RUN)).reshape(-1, _RUN).T)


def _levels(numbers: Array, is_odd: Array | int) -> Array:
    """In units. Even states have the even levels, and odd states zero and the odd ones."""
    return np.asarray(2 * numbers - np.sign(numbers) * is_odd)


def read(payload: memoryview, out: Array, checkpoint: Checkpoint) -> None:
    """Fills (count, H, W)."""
    reader = ByteReader(payload)
    (unit,), bits = struct.unpack("<f", reader.take(4)), BitReader(reader.rest())
    table = np.cumsum(read_stream(bits, len(out) * _REGIONS).reshape(-1, _REGIONS), axis=0)
    require(
        0 < unit <= 2**16 and table.min() >= 0 and table.max() < _CLASSES, "a class is not valid"
    )
    classes = table.astype(np.uint8)[:, _regions(*out.shape[1:])]
    contexts = _in_runs(2 * classes[classes > 0])
    streams = StreamReader(bits, 2 * _CLASSES, contexts.size)
    levels, states = np.empty(contexts.shape), np.zeros(contexts.shape[1], np.uint8)
    for place, row in enumerate(contexts if contexts.size else ()):
        numbers = streams.take(row + (states & 1)).astype(np.int64)
        levels[place], states = _levels(numbers, states & 1), _NEXT[states, numbers & 1]
    streams.finish()
    spectra = np.zeros(classes.shape)
    spectra[classes > 0] = unit * levels.T.ravel()[: np.count_nonzero(classes)]
    out[...] = _transform(spectra.reshape(out.shape), True, checkpoint)
