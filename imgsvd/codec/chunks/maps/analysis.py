"""Choosing a chunk's basis and blocks, and turning it into coefficients."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.chunks.ends import Ends
from imgsvd.codec.chunks.maps.basis import basis_of, reflections_for
from imgsvd.codec.chunks.maps.blocks import BLOCK_LENGTHS
from imgsvd.codec.chunks.maps.contexts import vector_zones
from imgsvd.codec.chunks.maps.lapped import cosines
from imgsvd.codec.chunks.maps.layout import COARSEST_SHARE, FINEST_SHARE, Outline
from imgsvd.codec.chunks.maps.rounding import BIT_PRICE, PLAIN_ROUNDING, Rounded, round_zones
from imgsvd.codec.chunks.maps.spread import Spread
from imgsvd.codec.entropy.streams import LARGEST

# At a finer step, the rounding of float32 would show.
_FINEST_ROUGH_SHARE = 2.0**-11
_WEIGHT_STEP = 1.3
# Frames that come down to so few maps each are not worth trying alone.
_FEW_MAPS = 1 / 12
_GLANCE = 1 << 14
_GLANCED_FRAMES = 6
# Longer blocks are taken while the blocks' means are more than this share of what is coded.
_MOST_MEANS_SHARE = 0.35


def finest_share(size: int) -> float:
    """Any finer, and a coefficient might not fit a stream."""
    return max(2 * math.sqrt(size) / LARGEST, FINEST_SHARE)


def storable_share(share: float) -> float:
    return float(np.float32(min(share, COARSEST_SHARE)))


@dataclass(frozen=True)
class Coefficients:
    """A chunk in the basis and the blocks that suit steps near its layout's."""

    layout: Outline
    reflections: Rounded
    basis: Array | None
    means: Array
    spectrum: Array
    rings: list[Array]
    dropped_error: float

    @cached_property
    def glance(self) -> tuple[Array, Array]:
        """Some of the magnitudes, and how many each stands for."""
        parts = [self.means, self.spectrum, *self.rings]
        random = np.random.default_rng(0)
        total = sum(part.size for part in parts)
        magnitudes, weights = [], []
        for part in parts:
            count = _GLANCE * part.size // total + _GLANCE // 32
            some = part.ravel()
            if count < part.size:
                some = some[random.integers(part.size, size=count)]
            magnitudes.append(np.abs(some))
            weights.append(np.full(len(some), part.size / len(some)))
        return np.concatenate(magnitudes), np.concatenate(weights)

    def likely_error(self, step: float) -> float:
        magnitudes, weights = self.glance
        errors = magnitudes - step * np.floor(magnitudes / step + PLAIN_ROUNDING)
        return self.dropped_error + float(errors**2 @ weights)

    def likely_bits(self, step: float) -> float:
        magnitudes, weights = self.glance
        numbers = np.floor(magnitudes / step + PLAIN_ROUNDING)
        is_kept = numbers > 0
        kept = float(weights @ is_kept)
        places = kept * math.log2(1 + weights.sum() / (kept + 1))
        sizes = float(np.log2(numbers[is_kept]) @ weights[is_kept])
        # Contexts foretell part of where the numbers are.
        return 0.6 * places + 2 * kept + sizes + self._reflection_bits

    def cost(self) -> float:
        """Error and size as one figure, in bits, by which two ways of coding are compared."""
        magnitudes, weights = self.glance
        steps = magnitudes / self.layout.step
        bits = np.minimum(steps**2 / BIT_PRICE, 3.3 + np.log2(np.maximum(steps, 0.7)))
        dropped = self.dropped_error / self.layout.step**2 / BIT_PRICE
        return float(bits @ weights) + dropped + self._reflection_bits

    @property
    def _reflection_bits(self) -> float:
        return float(np.log2(1 + 3.0 * np.abs(self.reflections.numbers)).sum())


class Analysis:
    """What is known of a chunk of finite values before a step is chosen."""

    def __init__(self, values: Array, ends: Ends, across_frames: bool | None) -> None:
        self._values, self._ends = values, ends
        self._across_frames = across_frames if len(values) > 1 else False
        self._principal: dict[bool, tuple[Array, Spread]] = {}
        self._held: tuple[bool, Array, Array] | None = None

    def release(self) -> None:
        """Let go of the copy in floats, which can be made again."""
        self._held = None

    def _centred(self, is_precise: bool) -> tuple[Array, Array]:
        """The frames as rows, with their samples mixed and their means taken out."""
        if self._held is None or self._held[0] != is_precise:
            frames, _, _, samples = self._values.shape
            real = np.float64 if is_precise else np.float32
            planes = self._ends.to_reals(np.moveaxis(self._values, 3, 1), real)
            planes = planes.reshape(frames, samples, -1)
            if samples > 1:
                planes = cosines(samples).astype(real) @ planes
            # A product is several times as quick as `mean`, and any value near the mean serves.
            means = planes @ np.full(planes.shape[2], 1 / planes.shape[2], real)
            planes -= means[..., None]
            self._held = is_precise, planes.reshape(frames, -1), means
        return self._held[1:]

    def _components(self, is_precise: bool) -> tuple[Array, Spread]:
        """The principal vectors as rows, strongest first, and the variances of their maps."""
        if is_precise not in self._principal:
            rows, _ = self._centred(is_precise)
            energies, columns = np.linalg.eigh(rows @ rows.T)
            vectors = columns.T[::-1].copy()
            spread = Spread.of(energies[::-1], vectors @ self._coarse(rows), rows.shape[1])
            self._principal[is_precise] = vectors, spread
        return self._principal[is_precise]

    def _coarse(self, rows: Array) -> Array:
        """Each frame's coefficients on blocks that are flat."""
        planes = rows.reshape(-1, *self._values.shape[1:3])
        for _ in range(2):
            length = min(BLOCK_LENGTHS[0], planes.shape[1])
            count = planes.shape[1] // length
            runs = planes[:, : count * length].reshape(len(planes), count, length, -1)
            planes = (np.full(length, length**-0.5, rows.dtype) @ runs).swapaxes(1, 2)
        return planes.reshape(len(rows), -1)

    def spread(self) -> Spread:
        """Of the maps, or of the frames if they are coded alone."""
        if self._across_frames is False:
            rows, _ = self._centred(False)
            return Spread.of(np.vecdot(rows, rows), self._coarse(rows), rows.shape[1])
        return self._components(False)[1]

    def coefficients(self, share: float) -> Coefficients:
        alone = Outline(
            self._values.shape,
            self._ends,
            share,
            is_across=False,
            is_precise=share < _FINEST_ROUGH_SHARE,
            block_length=BLOCK_LENGTHS[0],
            vectors=len(self._values),
            stored=0,
        )
        if self._across_frames is False:
            return self._alone(alone)
        across = self._across(alone)
        is_clear = across.layout.vectors <= _FEW_MAPS * len(self._values)
        if self._across_frames or is_clear or across.cost() < self._cost_alone(across.layout):
            return across
        return self._alone(alone)

    def _alone(self, layout: Outline) -> Coefficients:
        rows, _ = self._centred(layout.is_precise)
        return self._in_blocks(layout, _no_reflections(), None, rows, 0)

    def _cost_alone(self, layout: Outline) -> float:
        rows, _ = self._centred(layout.is_precise)
        count = min(_GLANCED_FRAMES, len(rows))
        some = rows[(2 * np.arange(count) + 1) * len(rows) // (2 * count)]
        spectrum, rings = layout.blocks.forward(some.reshape(-1, *layout.shape[1:3]))
        glanced = Coefficients(layout, _no_reflections(), None, np.zeros(1), spectrum, rings, 0)
        return glanced.cost() * len(rows) / count

    def _across(self, layout: Outline) -> Coefficients:
        rows, _ = self._centred(layout.is_precise)
        frames = len(rows)
        vectors, spread = self._components(layout.is_precise)
        energies = spread.energies
        stored, count = spread.worth_coding(layout.step)

        # Scaled by its singular value, every weight costs the same error. Where even the weakest
        # map is coded, that error is not lost, and only makes the maps a little larger.
        weight_step = _WEIGHT_STEP * max(layout.step, math.sqrt(energies[-1] / rows.shape[1]))
        exact = reflections_for(vectors[:stored] @ cosines(frames).T)
        exact *= np.sqrt(energies[:stored, None]) / weight_step
        places = np.triu_indices(stored, m=frames)
        reflections = round_zones(exact[places], vector_zones(stored, frames))
        exact[places] = reflections.numbers
        basis = basis_of(exact, count)

        maps = basis.astype(rows.dtype) @ rows
        # The energy along the rest of the basis, without subtracting two large sums.
        shares = 1 - np.square(vectors @ basis.T).sum(axis=1)
        dropped = float(energies @ np.maximum(shares, 0)) if count < frames else 0
        layout = replace(layout, is_across=True, vectors=count, stored=stored)
        return self._in_blocks(layout, reflections, basis, maps, dropped)

    def _in_blocks(
        self,
        layout: Outline,
        reflections: Rounded,
        basis: Array | None,
        maps: Array,
        dropped: float,
    ) -> Coefficients:
        frames, height, width, _ = layout.shape
        _, means = self._centred(layout.is_precise)
        means = (cosines(frames) @ means).T * math.sqrt(height * width)
        for length in BLOCK_LENGTHS:
            layout = replace(layout, block_length=length)
            spectrum, rings = layout.blocks.forward(maps.reshape(-1, height, width))
            if length >= max(height, width) or not _is_mostly_means(spectrum, rings, layout.step):
                break
        return Coefficients(layout, reflections, basis, means, spectrum, rings, dropped)


def _no_reflections() -> Rounded:
    return round_zones(np.zeros(0), np.zeros(0, np.intp))


def _is_mostly_means(spectrum: Array, rings: list[Array], step: float) -> bool:
    allowed = np.count_nonzero(np.abs(spectrum) > step) / _MOST_MEANS_SHARE
    for part in (spectrum, *rings):
        allowed -= np.count_nonzero(np.abs(part) > step)
        if allowed <= 0:
            return False
    return True
