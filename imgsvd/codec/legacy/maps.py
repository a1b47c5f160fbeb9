"""Reading the maps coding: frames are weighted sums of maps, and corrections bound their error."""

import math
import struct
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.memory import require_memory
from imgsvd.base.parallel import in_threads, strips
from imgsvd.base.progress import Checkpoint
from imgsvd.codec.entropy.bits import BitReader, ByteReader, require
from imgsvd.codec.entropy.contexts import CONTEXTS
from imgsvd.codec.entropy.streams import StreamReader, read_stream
from imgsvd.codec.factor.reader import cosine_transform, read_side
from imgsvd.codec.legacy import trellis
from imgsvd.codec.legacy.container import Header
from imgsvd.codec.ranges import Range
from imgsvd.codec.stills import read_still

_PACKET = 1 << 22


class FrameBasis(IntEnum):
    """What the weights are."""

    FRAMES_ALONE = 0
    COSINES = 1
    STORED = 2


@dataclass(frozen=True)
class Prediction:
    """`means + weights.T @ maps`, in the range of -1 to 1. No weights means one map a frame."""

    limits: Range
    means: Array
    weights: Array | None
    maps: Array

    def values(self, frames: slice) -> Array:
        """These frames, unrounded, with each value less the lowest."""
        part = (
            self.maps[frames].copy()
            if self.weights is None
            else self.weights[:, frames].T @ self.maps
        )
        part += self.means[frames, None]
        np.clip(part, -1, 1, out=part)
        return np.asarray((part.astype(np.float64) + 1) * self.limits.half)


def packets(frames: int, size: int) -> list[slice]:
    """The frames whose corrections share a packet."""
    return strips(frames, _PACKET // size)


def _mirror(cells: Array) -> None:
    cells[1::2] = cells[1::2, :, ::-1].copy()
    cells[:, 1::2] = cells[:, 1::2, :, ::-1].copy()


def cosine_weights(count: int, frames: int, checkpoint: Checkpoint) -> Array:
    return cosine_transform(np.eye(count, frames), True, checkpoint)


def unit_weights(numbers: Array, checkpoint: Checkpoint) -> Array:
    rows = cosine_transform(numbers, True, checkpoint)
    norms = np.linalg.norm(rows, axis=1, keepdims=True)
    require(norms.all(), "a component is empty")
    return np.asarray(rows / norms)


def read_sheet(payload: memoryview, columns: int, out: Array, checkpoint: Checkpoint) -> None:
    """Decode one sheet's maps into `out`. A sheet with no columns is trellis-coded."""
    if not columns:
        trellis.read(payload, out, checkpoint)
        return
    rows, (height, width) = len(out) // columns, out.shape[1:3]
    pixels = read_still(
        payload,
        "patches",
        (rows * height, columns * width, *out.shape[3:]),
        out.dtype,
        checkpoint,
        largest=2**20,
    )
    cells = out.reshape(rows, columns, *out.shape[1:])
    cells[...] = pixels.reshape(rows, height, columns, *out.shape[2:]).swapaxes(1, 2)
    _mirror(cells)


def read_prediction(reader: ByteReader, header: Header, checkpoint: Checkpoint) -> Prediction:
    limits, frames = Range.read(reader, header.dtype), header.frames
    basis, count, is_precise = (reader.varint() for _ in range(3))
    require(
        basis <= FrameBasis.STORED and count <= frames and (basis or count == frames),
        "the maps are not valid",
    )
    real, shape = np.dtype("f8" if is_precise else "f4"), (header.height, *header.shape[1:])
    require_memory(
        math.prod(shape) * (count * real.itemsize + frames * header.dtype.itemsize)
        + 30 * count * frames * bool(basis),
        "Decoding it",
    )
    (mean_step,), bits = struct.unpack("<f", reader.take(4)), BitReader(reader.block())
    require(0 <= mean_step <= 2**16, "the step is out of range")
    means = cosine_transform(read_stream(bits, frames)[None] * mean_step, True, checkpoint)[0]
    weights = cosine_weights(count, frames, checkpoint) if basis == FrameBasis.COSINES else None
    if basis == FrameBasis.STORED:
        streams = StreamReader(bits, CONTEXTS, count * frames)
        weights = unit_weights(read_side(streams, count, frames, checkpoint), checkpoint)
        streams.finish()
    maps, done = np.empty((count, *shape), real), 0
    while done < count:
        rows, columns, sheet = reader.varint(), reader.varint(), reader.block()
        held = rows * (columns or 1)
        require(
            0 < held <= count - done and (columns or header.channels == 1), "a sheet is not valid"
        )
        read_sheet(sheet, columns, maps[done : done + held], checkpoint)
        done += held
    return Prediction(
        limits,
        means.astype(real),
        None if weights is None else weights.astype(real),
        maps.reshape(count, math.prod(shape)),
    )


def read_maps(payload: memoryview, header: Header, checkpoint: Checkpoint) -> Array:
    reader = ByteReader(payload)
    prediction = read_prediction(reader, header, checkpoint)
    (step,), size = struct.unpack("<d", reader.take(8)), prediction.maps.shape[1]
    require(0 <= step < 1e290, "the step of the corrections is not valid")
    runs = packets(header.frames, size)
    blocks = [reader.block() if step else None for _ in runs]
    require(not reader.rest(), "there are bytes after the corrections")
    result = np.empty((header.frames, size), header.dtype)

    def finish(index: int) -> None:
        checkpoint()
        values = prediction.values(runs[index])
        if (packet := blocks[index]) is not None:
            bits = BitReader(packet)
            for row in values:
                row += step * read_stream(bits, size)
        prediction.limits.add_lowest(values, result[runs[index]])

    with np.errstate(over="ignore"):
        in_threads(finish, range(len(runs)))
    return result
