"""Writing the maps coding, at a step or within a largest error."""

import math
import struct
from dataclasses import replace

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.chunks.ends import Ends
from imgsvd.codec.chunks.levels import rounding_of
from imgsvd.codec.chunks.maps.analysis import Analysis, Coefficients, finest_share, storable_share
from imgsvd.codec.chunks.maps.contexts import CONTEXT_OF_GRADE, Activity
from imgsvd.codec.chunks.maps.layout import Model
from imgsvd.codec.chunks.maps.rounding import round_ring, round_zones
from imgsvd.codec.chunks.pool import PoolWriter, write_grades
from imgsvd.codec.chunks.residuals import write_residuals
from imgsvd.codec.entropy.bits import BitWriter, block

# The step at which maps and corrections together are smallest, in largest errors.
_STEP_IN_ERRORS = 2.7
# Room for a decoder whose arithmetic differs in its last digits, as a share of the span.
_ROUGH_MARGIN, _PRECISE_MARGIN = 2.0**-17, 2.0**-36


class Quantised:
    """A chunk's whole numbers at one step."""

    def __init__(self, coefficients: Coefficients, share: float) -> None:
        layout = replace(coefficients.layout, share=share)
        step = layout.step
        _, mean_zones, spectrum_zones = layout.zones
        means = round_zones(coefficients.means.ravel() / step, mean_zones)
        spectrum = round_zones(coefficients.spectrum.ravel() / step, spectrum_zones)
        activity = Activity(*layout.blocks.counts, layout.maps)
        pairs = zip(coefficients.rings, layout.blocks.rings, strict=True)
        rings = [round_ring(values, step, ring, activity) for values, ring in pairs]

        self._parts = [coefficients.reflections, means, spectrum, *rings]
        rounding_error = sum(part.squared_error for part in self._parts[1:])
        self.squared_error = coefficients.dropped_error + step**2 * rounding_error
        self.model = Model(
            layout,
            coefficients.basis,
            means.numbers,
            spectrum.numbers.reshape(coefficients.spectrum.shape),
            [ring.numbers for ring in rings],
        )

    def to_bytes(self) -> bytes:
        bits, pool = BitWriter(), PoolWriter()
        write_grades(bits, np.concatenate([part.stored_grades for part in self._parts]))
        for part in self._parts:
            if part.grades.size:
                contexts = CONTEXT_OF_GRADE.take(part.grades.ravel())
                pool.put(contexts, part.numbers.reshape(-1, len(contexts)))
        pool.write(bits)
        return self.model.layout.to_bytes() + block(bits.to_bytes())


def encode_within(
    values: Array, ends: Ends, error: float, keeps_zeros: bool, most_bits: float
) -> bytes | None:
    """Maps with corrections, if the numbers allow them and they seem to fit `most_bits`.

    `keeps_zeros` needs a lowest value of 0.
    """
    if ends.is_float:
        room = ends.scaled(error - 3 * rounding_of(ends)) / ends.span
    else:
        room = ends.scaled(math.floor(error) + 0.5) / ends.span
    room = min(room, 1)
    share = storable_share(max(_STEP_IN_ERRORS * room, 0))
    if share < finest_share(values.size):
        return None
    coefficients = Analysis(values, ends, None).coefficients(share)
    if _likely_bits(coefficients, values.size, 2 * room * ends.span) > most_bits:
        return None
    quantised = Quantised(coefficients, share)

    layout = quantised.model.layout
    margin = _PRECISE_MARGIN if layout.is_precise else _ROUGH_MARGIN
    spacing_share = storable_share(2 * (room - margin) * (1 - 1e-6))
    spacing = spacing_share * ends.span
    planes = np.moveaxis(values, 3, 1)
    corrections = np.empty(planes.shape, np.int32)
    for part, reals in quantised.model.reals(range(len(values))):
        errors = ends.to_reals(planes[part], layout.real)
        errors -= reals
        errors *= 1 / spacing
        if keeps_zeros:
            # Whatever comes out below the lowest value is clipped to it.
            slack = (0 if ends.is_float else ends.scaled(0.5)) - margin * ends.span
            is_zero = planes[part] == 0
            errors[is_zero] = np.minimum(np.floor(errors[is_zero] + slack / spacing), 0)
        corrections[part] = np.rint(errors, out=errors)

    bits = BitWriter()
    write_residuals(bits, corrections.reshape(-1, *planes.shape[2:]))
    return quantised.to_bytes() + struct.pack("<f", spacing_share) + bits.to_bytes()


def _likely_bits(coefficients: Coefficients, size: int, spacing: float) -> float:
    """Of the maps and their corrections, if what the maps leave is normal noise."""
    step = coefficients.layout.step
    variance = coefficients.likely_error(step) / size / spacing**2
    entropy = math.log2(1 + (math.tau * math.e * variance) ** 2) / 4
    return coefficients.likely_bits(step) + entropy * size
