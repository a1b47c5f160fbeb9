"""The two ways of making a patch payload: on cosine bases, or on a basis learned by PCA."""

from dataclasses import dataclass

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.memory import require_memory
from imgsvd.base.parallel import single_threaded_blas
from imgsvd.base.progress import Checkpoint
from imgsvd.codec.entropy.bits import ByteReader
from imgsvd.codec.patch.analysis import Spectra, analyse, to_planes
from imgsvd.codec.patch.reader import AREA, COSINE_PATCHES, basis_from, layer_shapes, read_planes
from imgsvd.codec.patch.restoration import fit_weights
from imgsvd.codec.patch.writer import StoredBasis, write_bands, write_settings
from imgsvd.codec.ranges import Mixing, Range
from imgsvd.data.filling import filled
from imgsvd.decomposition.protocol import Decomposition

# The eye misses errors in colour. This much coarser costs no PSNR to speak of.
_CHROMA_STEP = 1.12
# Any finer, and the largest numbers would not fit a stream.
_FINEST_STEP = 2.0**-18
# Any finer, and the filter would gain nothing and could magnify float32's rounding to a level.
_FINEST_RESTORED = 2.0**-6
_REUSE = 0.8


@dataclass(frozen=True)
class Tools:
    is_lapped: bool = True
    is_restored: bool = True


class CosineCoder:
    """Codes cosine patches, of the sizes that suit each step best."""

    coding = "patches"
    finest_step = _FINEST_STEP

    def __init__(
        self, pixels: Array, limits: Range, matrix: Array, tools: Tools, checkpoint: Checkpoint
    ) -> None:
        rows, columns = layer_shapes(*pixels.shape[:2])[0]
        samples = AREA * rows * columns * len(matrix)
        require_memory(samples * (3 * limits.working_type.itemsize + 4), "Encoding this picture")
        self._limits = limits
        self._pixels, self._matrix = pixels, matrix
        self._tools, self._checkpoint = tools, checkpoint
        self._analysed_for = 0.0
        self._layers: list[Spectra] = []
        self._stored: list[StoredBasis] = []
        self._weights: list[Array | None] = []

    def _bases(self, step: float) -> list[StoredBasis]:
        """No learned basis: one saves less than it takes to store."""
        return []

    def _planes(self) -> Array:
        return to_planes(self._pixels, self._limits, self._matrix)

    def _settings(self) -> bytes:
        return write_settings(self._tools.is_lapped, self._weights, self._stored)

    def _fit_restoration(self, bands: bytes, step: float) -> None:
        height, width = self._pixels.shape[:2]
        reader, shape = ByteReader(self._settings() + bands), (len(self._matrix), height, width)
        decoded, _ = read_planes(reader, shape, self._limits.working_type, step, self._checkpoint)
        wanted = self._planes()[:, :height, :width]
        wanted /= step
        self._weights = fit_weights(decoded[:, :height, :width], wanted, self._checkpoint)

    @single_threaded_blas()
    def payload(self, step: float) -> bytes:
        # The best patches and weights change slowly with the step, and are most of the work.
        is_stale = not _REUSE * step < self._analysed_for < step / _REUSE
        if is_stale:
            self._layers, self._stored, self._analysed_for = [], self._bases(step), step
            self._weights = [None] * len(self._matrix)
            bases = [basis_from(each.numbers, each.shifts) for each in self._stored]
            self._layers = analyse(
                self._planes(), step, self._tools.is_lapped, bases, self._checkpoint
            )
        bands = write_bands(self._layers, step, self._checkpoint)
        if is_stale and self._tools.is_restored and step >= _FINEST_RESTORED:
            self._fit_restoration(bands, step)
        start = self._limits.to_bytes() + Mixing(step, self._matrix).to_bytes()
        return start + self._settings() + bands


def weighted_axes(axes: Array) -> Array:
    """The mixing matrix for principal axes."""
    return Mixing.storable(axes * np.array([1, _CHROMA_STEP, _CHROMA_STEP])[: len(axes), None])


class LearnedCoder(CosineCoder):
    """Stores the 8 x 8 basis of a patch decomposition, cut to a rank, and the scores on it."""

    def __init__(
        self, decomposition: Decomposition, rank: int, limits: Range, checkpoint: Checkpoint
    ):
        matrix = Mixing.storable(decomposition.axes)
        super().__init__(
            filled(decomposition.picture).pixels, limits, matrix, Tools(False, False), checkpoint
        )
        self._decomposition, self._counts = decomposition, decomposition.kept(rank)

    def _bases(self, step: float) -> list[StoredBasis]:
        stored, half = [], self._limits.half or 1
        for factors, count, axis in zip(
            self._decomposition.channels, self._counts, self._decomposition.axes, strict=True
        ):
            assert factors.mean is not None
            mean = (factors.mean - self._limits.middle * axis.sum()) / half
            rows = np.vstack([mean, factors.right[:count]]) @ COSINE_PATCHES.T
            # A row is stored the more finely, the more of the picture it carries.
            weights = np.append(np.sqrt(factors.shape[0]), factors.values[:count] / half)
            shifts = np.clip(np.rint(np.log2(weights / step + 1)), 5, 24).astype(np.int64)
            stored.append(StoredBasis(np.rint(rows * 2.0 ** shifts[:, None]).astype(int), shifts))
        return stored
