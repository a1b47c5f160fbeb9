"""Writing the maps coding: a stack and a step become a payload."""

import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.memory import require_memory
from imgsvd.base.parallel import in_threads, strips
from imgsvd.base.progress import Checkpoint
from imgsvd.codec.container import Header
from imgsvd.codec.entropy.bits import BitWriter, ByteReader, block, varint
from imgsvd.codec.entropy.contexts import CONTEXTS
from imgsvd.codec.entropy.quantiser import BIT_PRICE, cost_of
from imgsvd.codec.entropy.streams import LARGEST, StreamWriter, write_stream
from imgsvd.codec.factor.reader import cosine_transform
from imgsvd.codec.factor.writer import write_side
from imgsvd.codec.maps.reader import (
    Basis,
    cosine_weights,
    packets,
    read_prediction,
    read_sheet,
    sheet_of,
    unit_weights,
)
from imgsvd.codec.maps.trellis import TrellisCoder
from imgsvd.codec.patch.coders import CosineCoder, Tools, weighted_axes
from imgsvd.codec.ranges import COARSEST_STEP, Range
from imgsvd.decomposition.channels import principal_axes
from imgsvd.decomposition.solvers import gram

_REUSE = 0.8
_SHEET_VALUES = 1 << 22
_LEAST_SHEET_VALUES = 400_000
_SHEET_SPREAD = 16
_WEIGHT_STEP = 1.4
_TRELLIS_MARGIN = 0.96
# The rounding is made for photographs. Noise gains less by each zero.
_ZERO_BIAS = -0.1
# A map is dropped if its variance is below this many squared steps.
_LEAST_VARIANCE = 0.06


@dataclass(frozen=True)
class _Sheet:
    """Several maps that are coded together, as a grid or, with no columns, by the trellis."""

    rows: int
    columns: int
    payload: Callable[[float], bytes]


class MapsCoder:
    """Codes finite (N, H, W[, 3]) frames. `bounded` needs `is_precise`, which is float64.

    `is_rough` leaves out the slow tools, which is enough to tell a clear winner among bases.
    """

    coding = "maps"

    def __init__(
        self,
        frames: Array,
        basis: Basis,
        checkpoint: Checkpoint,
        is_precise: bool = False,
        is_rough: bool = False,
    ) -> None:
        self._is_rough = is_rough
        self._frames, self._basis, self._checkpoint = frames, basis, checkpoint
        self._limits = limits = Range.of(frames)
        self._real = np.dtype(np.float64) if is_precise else limits.working_type
        require_memory(frames.size * 6 * self._real.itemsize, "Encoding this stack")
        self._centred = limits.normalise(frames.reshape(len(frames), -1))
        self._means = self._centred.mean(axis=1, dtype=np.float64)
        self._centred -= self._means[:, None].astype(self._centred.dtype)
        self._colors = np.eye(1)
        if frames.ndim == 4:
            some = self._centred.reshape(-1, 1, 3)[:: frames.size // 600_000 + 1]
            self._colors = weighted_axes(principal_axes(some))
        if basis is Basis.STORED:
            pieces = gram.Strips(self._centred)
            self._values, vectors = gram.solve(pieces, lambda _: checkpoint())
            vectors = vectors[: np.count_nonzero(self._values)]
            scaled = (
                vectors * self._values[: len(vectors), None]
                if pieces.is_wide
                else pieces.projected(vectors, np.dtype(np.float64), lambda _: checkpoint())
            )
            self._spectra = cosine_transform(scaled, False, checkpoint)
        # Any finer, and the weights or the means would not fit a stream.
        self.finest_step = 4 * math.sqrt(frames.size) / LARGEST
        self._prepared_for, self._start = 0.0, b""
        self._sheets: list[_Sheet] = []
        self._is_noise = np.zeros(0, bool)

    def payload(self, step: float) -> bytes:
        return self._prediction(step) + struct.pack("<d", 0)

    def _prediction(self, step: float) -> bytes:
        # The weights, and the patches that suit the maps, change slowly with the step.
        if not _REUSE * step < self._prepared_for < step / _REUSE:
            self._sheets = []
            self._prepare(step)

        def coded(sheet: _Sheet) -> bytes:
            return varint(sheet.rows) + varint(sheet.columns) + block(sheet.payload(step))

        return self._start + b"".join(in_threads(coded, self._sheets))

    def _prepare(self, step: float) -> None:
        frames, size = self._centred.shape
        mean_step, bits = float(np.float32(step / math.sqrt(size))), BitWriter()
        spectrum = cosine_transform(self._means[None], False, self._checkpoint)[0]
        write_stream(bits, np.rint(spectrum / mean_step).astype(np.int64))
        maps = self._centred
        if self._basis is not Basis.FRAMES_ALONE:
            fitting = (
                self._stored(bits, step)
                if self._basis is Basis.STORED
                else cosine_weights(frames, frames, self._checkpoint)
            )
            maps = fitting.astype(maps.dtype) @ maps
        spreads = np.sqrt(np.einsum("ij,ij->i", maps, maps) / size) / step
        if self._basis is Basis.COSINES:
            maps = maps[: np.flatnonzero(spreads**2 > _LEAST_VARIANCE).max(initial=-1) + 1]
        fields = self._basis, len(maps), self._real.itemsize == 8
        self._start = (
            self._limits.to_bytes()
            + b"".join(map(varint, fields))
            + struct.pack("<f", mean_step)
            + block(bits.to_bytes())
        )
        self._prepared_for, maps = step, maps.reshape(len(maps), *self._frames.shape[1:])
        while (start := len(self._is_noise)) < len(maps):
            group = maps[start : start + max(start // 3, 2)]
            self._is_noise = np.append(
                self._is_noise, [self._suits_trellis(group, step)] * len(group)
            )
        done = 0
        for is_noise, alike in groupby(self._is_noise[: len(maps)]):
            run = slice(done, done := done + len(list(alike)))
            if is_noise:
                parts = strips(len(maps[run]), _SHEET_VALUES // size)
                self._sheets += [self._noise_sheet(maps[run][part]) for part in parts]
            else:
                self._sheets += self._patch_sheets(maps[run], spreads[run])

    def _patch_sheets(self, maps: Array, spreads: Array) -> list[_Sheet]:
        sheets, done = [], 0
        while done < len(maps):
            rows, columns = _grid(np.maximum(spreads[done : len(maps)], 0.5), maps.shape[1:])
            sheets.append(self._patch_sheet(maps[done : done + rows * columns], columns))
            done += rows * columns
        return sheets

    def _patch_sheet(self, maps: Array, columns: int) -> _Sheet:
        pixels = sheet_of(maps, columns).astype(self._real)
        tools = Tools(
            is_restored=self._frames.size < 3e7 and not self._is_rough, zero_bias=_ZERO_BIAS
        )
        ends = Range.of(pixels)
        coder = CosineCoder(pixels, ends, self._colors, tools, self._checkpoint)
        half = ends.half or 1

        def payload(step: float) -> bytes:
            return coder.payload(
                float(np.float32(min(max(step / half, coder.finest_step), COARSEST_STEP)))
            )

        return _Sheet(len(maps) // columns, columns, payload)

    def _noise_sheet(self, maps: Array) -> _Sheet:
        return _Sheet(len(maps), 0, TrellisCoder(maps, self._checkpoint).payload)

    def _suits_trellis(self, maps: Array, step: float) -> bool:
        """Whether the trellis beats patches, tried on a part of these maps."""
        if self._is_rough or maps.ndim > 3 or self._basis is Basis.FRAMES_ALONE:
            return False
        top, left = (max(0, (side - 256) // 2) for side in maps.shape[1:])
        part = maps[:: maps[:, :256, :256].size // 150_000 + 1, top : top + 256, left : left + 256]

        def cost(sheet: _Sheet) -> float:
            payload, decoded = sheet.payload(step), np.empty(part.shape, self._real)
            read_sheet(memoryview(payload), sheet.columns, decoded, self._checkpoint)
            return cost_of(float(np.sum((decoded - part) ** 2)), step, payload)

        by_patches, by_trellis = in_threads(
            cost, [self._patch_sheet(part, 1), self._noise_sheet(part)]
        )
        # A small sheet of patches pays for tables and padding that a large one shares.
        return by_trellis < _TRELLIS_MARGIN * by_patches - BIT_PRICE * 8 * 250

    def _stored(self, bits: BitWriter, step: float) -> Array:
        """Write the weights, and return what fits the maps to them as they were rounded."""
        frames, size = self._centred.shape
        sizes = self._values[: len(self._spectra)] / step
        count = np.count_nonzero(sizes**2 > _LEAST_VARIANCE * size + frames)
        streams = StreamWriter(CONTEXTS)
        # Scaled by its singular value, every weight costs the same error. Fitting the maps to the
        # rounded weights undoes part of it, so they can be coarser.
        numbers = write_side(
            streams, self._spectra[:count] / (_WEIGHT_STEP * step), True, self._checkpoint
        )
        streams.write(bits)
        weights = unit_weights(numbers, self._checkpoint)
        products = weights @ weights.T + np.diag(0.03 / sizes[:count] ** 2 + 1e-12)
        return np.linalg.solve(products, weights)

    def bounded(self, step: float, error: float) -> bytes | None:
        """A payload in which no value is off by more than `error`, if the numbers allow one."""
        frames, limits = self._frames, self._limits
        if frames.dtype.kind == "f":
            room = error - float(np.spacing(np.abs(limits.ends).max()))
        else:
            room = math.floor(error) + 0.5
        # The margin is for decoders whose arithmetic differs in its last digits.
        spacing = 2 * (room * (1 - 1e-6) - 1e-11 * limits.half)
        if not 0 < spacing < 1e290 or 2 * limits.half / spacing >= LARGEST:
            return None
        start = self._prediction(step)
        header = Header.of_frames(frames, self.coding)
        prediction = read_prediction(ByteReader(start), header, self._checkpoint)

        def packet(run: slice) -> bytes:
            self._checkpoint()
            part, bits = frames[run].reshape(run.stop - run.start, -1), BitWriter()
            errors = limits.above_lowest(part) - prediction.values(run)
            for row in np.rint(errors / spacing).astype(np.int32):
                write_stream(bits, row)
            return block(bits.to_bytes())

        corrections = in_threads(packet, packets(len(frames), frames[0].size))
        return b"".join([start, struct.pack("<d", spacing), *corrections])


def _grid(spreads: Array, shape: tuple[int, ...]) -> tuple[int, int]:
    """The rows and columns of the next sheet: maps of like strength, with little to pad."""
    is_unlike = np.abs(np.log(spreads / spreads[0])) > math.log(_SHEET_SPREAD)
    most = int(is_unlike.argmax()) or len(spreads)
    size = math.prod(shape)
    most = min(max(most, _LEAST_SHEET_VALUES // size), len(spreads), _SHEET_VALUES // size) or 1

    def waste(columns: int) -> float:
        rows = most // columns
        height, width = rows * shape[0], columns * shape[1]
        padded = math.ceil(height / 32) * math.ceil(width / 32) * 1024
        return padded / (height * width) + 0.03 * (most > rows * columns)

    columns = min(range(1, most + 1), key=waste)
    return most // columns, columns
