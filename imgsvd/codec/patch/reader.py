"""Reading the patch coding.

A channel has two layers: the picture, and its thumbnail coded in the same way. The thumbnail's own
thumbnail is stored as differences. Bands of rows are separate packets, so threads can share them.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.memory import require_memory
from imgsvd.base.parallel import in_threads, strips
from imgsvd.base.progress import Checkpoint
from imgsvd.codec.entropy.bits import BitReader, ByteReader, require
from imgsvd.codec.entropy.contexts import CONTEXTS
from imgsvd.codec.entropy.streams import StreamReader, read_sparse, read_stream
from imgsvd.codec.patch.partition import CELL, ROOT, cells_along, read_partition
from imgsvd.codec.patch.restoration import restoration_strips, restored, term_count
from imgsvd.codec.patch.scan import DIAGONALS, FIRST, ORDER, Trace, scan
from imgsvd.codec.patch.transform import (
    Basis,
    cosines,
    lap_across,
    lap_down,
    transform,
    transform_thumbnail,
)
from imgsvd.codec.ranges import STRIP_PIXELS, Mixing, Range, row_strips

# Rounding favours zero, so the numbers that stay 1 are a little more than that on average.
_ONE = 1.0625
AREA = CELL * CELL
COSINE_PATCHES = np.kron(cosines(CELL), cosines(CELL))[ORDER]


def layer_shapes(height: int, width: int) -> list[tuple[int, int]]:
    """Each layer's rows and columns of cells."""
    rows, columns = cells_along(height), cells_along(width)
    return [(rows, columns), (cells_along(rows), cells_along(columns))]


def band_rows(shapes: list[tuple[int, int]]) -> list[list[slice]]:
    """For each band, the rows of cells that it holds of each layer."""
    cells = shapes[0][0] * shapes[0][1]
    count = 1 if cells <= 2**15 else min(2 * -(-cells // 2**18), shapes[0][0] // ROOT)
    return [
        [
            slice(*(rows // ROOT * edge // count * ROOT for edge in (band, band + 1)))
            for rows, _ in shapes
        ]
        for band in range(count)
    ]


def cell_strips(kinds: Array, samples: int) -> list[slice]:
    """Runs of rows of cells that cut through no patch."""
    return strips(len(kinds), ROOT * max(1, samples // (kinds.shape[1] * AREA * ROOT)))


def samples_of(cells: slice) -> slice:
    return slice(CELL * cells.start, CELL * cells.stop)


def basis_from(numbers: Array, shifts: Array, step: float = 1) -> Basis:
    """Rebuild a basis from its stored rows: the mean, then the components."""
    rows = numbers / 2.0 ** shifts[:, None] @ COSINE_PATCHES
    components = np.zeros((AREA, AREA))
    components[ORDER[: len(rows) - 1]] = rows[1:]
    return Basis(components, rows[0] / step)


def _read_basis(bits: BitReader, step: float) -> Basis | None:
    count = bits.number(AREA + 1)
    if not count:
        return None
    shifts = bits.fields(count, 5)
    return basis_from(np.array([read_stream(bits, AREA) for _ in range(count)]), shifts, step)


class _BandReader:
    """Reads one channel of one layer of a band, and keeps the numbers that are not zero."""

    def __init__(self, bits: BitReader, streams: StreamReader, kinds: Array) -> None:
        self._bits, self._streams = bits, streams
        self._rows, self._columns = kinds.shape
        self._size = (self._rows + 1) * (self._columns + 1)
        self._places = [np.zeros(0, np.int64)]
        self._values = [np.zeros(0, np.int32)]

    def _keep(self, diagonal: int, places: Array, values: Array) -> tuple[Array, Array]:
        self._places.append(places + FIRST[diagonal] * self._size)
        self._values.append(values)
        return places, values

    def quiet(self, diagonal: int, is_busy: Array) -> tuple[Array, Array]:
        if not self._bits.bits(1)[0]:
            return self._places[0], self._values[0]
        places, values = read_sparse(self._bits, len(is_busy))
        in_plane = places % self._size
        row, column = np.divmod(in_plane, self._columns + 1)
        require(((row < self._rows) & (column < self._columns)).all(), "a number is misplaced")
        return self._keep(diagonal, places, values)

    def busy(self, diagonal: int, places: Array, contexts: Array) -> tuple[Array, Array]:
        values = self._streams.take(contexts)
        kept = np.flatnonzero(values != 0)
        return self._keep(diagonal, places.take(kept), values.take(kept))

    def scatter(self, spectrum: Array) -> None:
        width = CELL * self._columns
        rows, columns = np.divmod(np.arange(self._size), self._columns + 1)
        corners, offsets = CELL * (rows * width + columns), ORDER // CELL * width + ORDER % CELL
        for places, values in zip(self._places, self._values, strict=True):
            planes = places // self._size
            where = corners.take(places - planes * self._size) + offsets.take(planes)
            spectrum.reshape(-1)[where] = np.where(np.abs(values) == 1, values * _ONE, values)


@dataclass(frozen=True)
class _Layer:
    kinds: Array
    """(channels, rows, columns) of cells."""
    planes: Array
    """(channels, rows, columns) of samples: first the spectra, then what they stand for."""


def _read_band(
    packet: memoryview,
    rows: list[slice],
    layers: list[_Layer],
    top: Array,
    bases: list[Basis | None],
    checkpoint: Checkpoint,
) -> None:
    outer = ByteReader(packet)
    bits, stream_bits = BitReader(outer.block()), BitReader(outer.rest())
    most = sum(layer.kinds[:, own].size for layer, own in zip(layers, rows, strict=True)) * AREA
    streams = StreamReader(stream_bits, CONTEXTS, most)
    for plane in top[:, rows[-1]]:
        if plane.size:
            differences = read_stream(bits, plane.size).reshape(plane.shape).astype(np.int64)
            differences[:, 0] = np.cumsum(differences[:, 0])
            plane[...] = np.cumsum(differences, axis=1)
    for level, (layer, own) in enumerate(zip(layers, rows, strict=True)):
        guides: list[list[Trace]] = []
        for channel, kinds in enumerate(layer.kinds[:, own] if own.stop > own.start else ()):
            checkpoint()
            kinds[...] = read_partition(bits, kinds.shape, not level and bool(bases[channel]))
            reader = _BandReader(bits, streams, kinds)
            guides.append(scan(kinds, bits.number(len(DIAGONALS) - 1), guides, level, reader))
            reader.scatter(layer.planes[channel, samples_of(own)])
    streams.finish()


def _synthesise(
    layer: _Layer,
    thumbnails: Array,
    bases: list[Basis | None],
    is_lapped: bool,
    checkpoint: Checkpoint,
) -> None:
    def invert(job: tuple[int, slice]) -> None:
        checkpoint()
        channel, rows = job
        kinds, plane = layer.kinds[channel], layer.planes[channel]
        strip = plane[samples_of(rows)]
        strip[::CELL, ::CELL] = thumbnails[channel][rows]
        transform(strip, kinds[rows], bases[channel], inverse=True)
        if is_lapped:
            lap_across(strip, kinds[rows], inverse=True)
            lap_down(plane, kinds, slice(rows.start + 1, rows.stop), inverse=True)

    _, height, width = layer.kinds.shape
    thumbnails = np.ascontiguousarray(thumbnails[:, :height, :width])
    for thumbnail, kinds in zip(thumbnails, layer.kinds, strict=True):
        transform_thumbnail(thumbnail, kinds, inverse=True)
    # Long strips mean few numpy calls, at each of which two threads may wait for the interpreter.
    runs = cell_strips(layer.kinds[0], 16 * STRIP_PIXELS)
    jobs = [(channel, rows) for channel in range(len(layer.kinds)) for rows in runs]
    in_threads(invert, jobs)
    for channel, rows in jobs if is_lapped else ():
        seam = slice(rows.start, rows.start + 1)
        lap_down(layer.planes[channel], layer.kinds[channel], seam, inverse=True)


def read_planes(
    reader: ByteReader,
    shape: tuple[int, int, int],
    dtype: np.dtype[Any],
    step: float,
    checkpoint: Checkpoint,
) -> tuple[Array, list[Array | None]]:
    """The padded channels of a (channels, height, width) picture, and their restoration weights."""
    channels, height, width = shape
    settings = BitReader(reader.block())
    is_lapped = bool(settings.field(1))
    weights = [
        read_stream(settings, term_count(channel)) if settings.field(1) else None
        for channel in range(channels)
    ]
    bases = [_read_basis(settings, step) for _ in range(channels)]
    shapes = layer_shapes(height, width)
    bands = [(reader.block(), rows) for rows in band_rows(shapes)]
    require(not reader.rest(), "there are bytes after the last band")
    samples = channels * AREA * shapes[0][0] * shapes[0][1]
    require_memory(samples * (2 * dtype.itemsize + 2), "Decoding it")
    layers = [
        _Layer(
            np.zeros((channels, rows, columns), np.uint8),
            np.zeros((channels, CELL * rows, CELL * columns), dtype),
        )
        for rows, columns in shapes
    ]
    top = np.zeros((channels, *shapes[-1]), dtype)
    in_threads(lambda band: _read_band(band[0], band[1], layers, top, bases, checkpoint), bands)
    _synthesise(layers[1], top, [None] * channels, True, checkpoint)
    _synthesise(layers[0], layers[1].planes, bases, is_lapped, checkpoint)
    return layers[0].planes, weights


def read_patches(
    reader: ByteReader,
    shape: tuple[int, ...],
    limits: Range,
    mixing: Mixing,
    checkpoint: Checkpoint,
) -> Array:
    height, width = shape[:2]
    planar = (len(mixing.matrix), height, width)
    planes, weights = read_planes(reader, planar, limits.working_type, mixing.step, checkpoint)
    planes = planes[:, :height, :width]
    pixels = np.empty(shape, limits.ends.dtype)

    def finish(rows: slice) -> None:
        checkpoint()
        channels, out = restored(planes, rows, weights), pixels[rows]
        for part in row_strips(len(out), width):
            mixing.to_pixels(channels[:, part], limits, out[part])

    in_threads(finish, restoration_strips(height, width))
    return pixels
