"""Writing the patch coding: spectra and a step become a payload."""

from dataclasses import dataclass

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_threads
from imgsvd.base.progress import Checkpoint
from imgsvd.codec.entropy.bits import BitWriter, block
from imgsvd.codec.entropy.contexts import CONTEXTS
from imgsvd.codec.entropy.quantiser import quantise
from imgsvd.codec.entropy.streams import StreamWriter, write_stream
from imgsvd.codec.patch.analysis import Spectra
from imgsvd.codec.patch.partition import CELL, write_partition
from imgsvd.codec.patch.reader import band_rows, layer_shapes
from imgsvd.codec.patch.scan import FIRST, Trace, scan

# A lone number costs a dozen bits, and makes its neighbours busy.
_LEAST_QUIET = 1.3


@dataclass(frozen=True)
class StoredBasis:
    """The mean patch and then the components, as cosine weights of `numbers / 2 ** shifts`."""

    numbers: Array
    shifts: Array


class _BandWriter:
    """Quantises one channel of one layer of a band as the scan reaches each number."""

    def __init__(
        self, bits: BitWriter, streams: StreamWriter, spectrum: Array, step: float
    ) -> None:
        self._bits, self._streams, self._spectrum, self._step = bits, streams, spectrum, step

    def _diagonal(self, diagonal: int) -> Array:
        return self._spectrum[FIRST[diagonal] : FIRST[diagonal + 1]].reshape(-1)

    def depth(self) -> int:
        """The last diagonal that is worth coding."""
        for diagonal in range(len(FIRST) - 2, 0, -1):
            values = self._diagonal(diagonal)
            if max(values.max(), -values.min()) > 0.9 * self._step:
                return diagonal
        return 0

    def quiet(self, diagonal: int, is_busy: Array) -> tuple[Array, Array]:
        values = self._diagonal(diagonal)
        places = np.flatnonzero((np.abs(values) > _LEAST_QUIET * self._step) & ~is_busy)
        chosen = quantise(values[places] / self._step, np.zeros(len(places), np.uint8), -1)
        self._bits.field(len(places) > 0, 1)
        if len(places):
            numbers = np.zeros(len(values), np.int32)
            numbers[places] = chosen
            write_stream(self._bits, numbers)
        return places, chosen

    def busy(self, diagonal: int, places: Array, contexts: Array) -> tuple[Array, Array]:
        numbers = quantise(self._diagonal(diagonal).take(places) / self._step, contexts)
        self._streams.put(contexts, numbers)
        return places, numbers


def _write_band(
    layers: list[Spectra],
    band: int,
    rows: list[slice],
    step: float,
    checkpoint: Checkpoint,
) -> bytes:
    bits, streams = BitWriter(), StreamWriter(CONTEXTS)
    for plane in np.rint(layers[-1].thumbnails[:, rows[-1]] / step).astype(np.int64):
        differences = np.diff(plane, axis=1, prepend=0)
        differences[:, 0] = np.diff(plane[:, 0], prepend=0)
        write_stream(bits, differences.ravel())
    for level, (layer, own) in enumerate(zip(layers, rows, strict=True)):
        guides: list[list[Trace]] = []
        for channel, kinds in enumerate(layer.kinds[:, own] if own.stop > own.start else ()):
            checkpoint()
            write_partition(bits, kinds)
            writer = _BandWriter(bits, streams, layer.bands[band][channel], step)
            depth = writer.depth()
            bits.number(depth)
            guides.append(scan(kinds, depth, guides, level, writer))
    stream_bits = BitWriter()
    streams.write(stream_bits)
    return block(block(bits.to_bytes()) + stream_bits.to_bytes())


def write_settings(is_lapped: bool, weights: list[Array | None], bases: list[StoredBasis]) -> bytes:
    bits = BitWriter()
    bits.field(is_lapped, 1)
    for own in weights:
        bits.field(own is not None, 1)
        if own is not None:
            write_stream(bits, own)
    for channel in range(len(weights)):
        bits.number(len(bases[channel].shifts) if bases else 0)
        if bases:
            bits.fields(bases[channel].shifts, 5)
            for row in bases[channel].numbers:
                write_stream(bits, row)
    return block(bits.to_bytes())


def write_bands(layers: list[Spectra], step: float, checkpoint: Checkpoint) -> bytes:
    bands = band_rows(layer_shapes(*(CELL * cells for cells in layers[0].kinds.shape[1:])))
    return b"".join(
        in_threads(lambda band: _write_band(layers, *band, step, checkpoint), enumerate(bands))
    )
