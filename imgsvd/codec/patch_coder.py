"""The two ways of making a patch payload: the best patches for a step, or those of a given rank."""

from dataclasses import dataclass

import numpy as np

from imgsvd.codec.patch_analysis import Spectra, analyse, to_planes
from imgsvd.codec.patch_writer import StoredBasis, write_bands, write_settings
from imgsvd.codec.patches import AREA, COSINE_PATCHES, basis_from, layer_shapes
from imgsvd.codec.pulse import Pulse
from imgsvd.codec.samples import Mixing, Range
from imgsvd.core.decomposition import Decomposition
from imgsvd.core.memory import require_memory
from imgsvd.picture import Array

# The eye misses errors in colour. This much coarser costs no PSNR to speak of.
_CHROMA_STEP = 1.12
_FINEST_STEP = 2.0**-18


@dataclass(frozen=True)
class Tools:
    is_lapped: bool = True
    restoration: int = 4


class PatchCoder:
    coding = "patches"
    finest_step = _FINEST_STEP

    def __init__(
        self, pixels: Array, limits: Range, matrix: Array, tools: Tools, pulse: Pulse
    ) -> None:
        rows, columns = layer_shapes(*pixels.shape[:2])[0]
        samples = AREA * rows * columns * len(matrix)
        require_memory(samples * (3 * limits.working_type.itemsize + 4), "Encoding this picture")
        self.limits = limits
        self._pixels, self._matrix, self._tools, self._pulse = pixels, matrix, tools, pulse
        self._analysed_for = 0.0
        self._layers: list[Spectra] = []
        self._stored: list[StoredBasis] | None = None

    def _bases(self, step: float) -> list[StoredBasis] | None:
        return None

    def payload(self, step: float) -> bytes:
        # The best patches change slowly with the step, and choosing them is most of the work.
        if not 0.75 * step < self._analysed_for < step / 0.75:
            self._layers, self._stored = [], self._bases(step)
            bases = self._stored and [basis_from(x.numbers, x.shifts) for x in self._stored]
            planes = to_planes(self._pixels, self.limits, self._matrix)
            self._layers = analyse(planes, step, self._tools.is_lapped, bases or None, self._pulse)
            self._analysed_for = step
        strengths = [self._tools.restoration] * len(self._matrix)
        return (
            Mixing(step, self._matrix).to_bytes()
            + write_settings(self._tools.is_lapped, strengths, self._stored)
            + write_bands(self._layers, step, self._pulse)
        )


def weighted_axes(axes: Array) -> Array:
    """The mixing matrix for principal axes."""
    return Mixing.storable(axes * np.array([1, _CHROMA_STEP, _CHROMA_STEP])[: len(axes), None])


class RankCoder(PatchCoder):
    """Stores the 8 x 8 basis of a patch decomposition, cut to a rank, and the scores on it."""

    def __init__(self, decomposition: Decomposition, rank: int, limits: Range, pulse: Pulse):
        matrix = Mixing.storable(decomposition.axes)
        super().__init__(decomposition.picture.pixels, limits, matrix, Tools(False, 0), pulse)
        self._decomposition, self._counts = decomposition, decomposition.kept(rank)

    def _bases(self, step: float) -> list[StoredBasis]:
        stored, half = [], self.limits.half or 1
        for factors, count, axis in zip(
            self._decomposition.channels, self._counts, self._decomposition.axes, strict=True
        ):
            assert factors.mean is not None
            mean = (factors.mean - self.limits.middle * axis.sum()) / half
            rows = np.vstack([mean, factors.right[:count]]) @ COSINE_PATCHES.T
            # A row is stored the more finely, the more of the picture it carries.
            weights = np.append(np.sqrt(factors.shape[0]), factors.values[:count] / half)
            shifts = np.clip(np.rint(np.log2(weights / step + 1)), 5, 24).astype(np.int64)
            stored.append(StoredBasis(np.rint(rows * 2.0 ** shifts[:, None]).astype(int), shifts))
        return stored
