"""One chunk at any step, for a target of error or size."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import strips
from imgsvd.codec.chunks.apart import Apart, first_bytes
from imgsvd.codec.chunks.bounded import encode_within
from imgsvd.codec.chunks.codings import Coding, as_unsigned
from imgsvd.codec.chunks.decoder import decode
from imgsvd.codec.chunks.ends import Ends
from imgsvd.codec.chunks.maps import layout
from imgsvd.codec.chunks.maps.analysis import Analysis, Coefficients, finest_share, storable_share
from imgsvd.codec.chunks.maps.spread import Spread
from imgsvd.codec.chunks.maps.writer import Quantised
from imgsvd.codec.chunks.samples import likely_packed_size

# A basis and its blocks serve down to this factor below their own step, and its square above.
_REUSE = 1.35
_LEAST_BITS = 400
# Graphics and labels may be smaller without loss. That is tried if a quick packer shrinks a sample
# to the first share of its bytes, and the maps take more than the second share of that.
_REPETITIVE_SHARE, _HOPELESS_SHARE = 0.2, 0.1
_STRIP_VALUES = 1 << 17
# Below this step, integers cost more as maps than without any loss.
FINEST_WHOLE_STEP = 0.75


@dataclass(frozen=True)
class Coded:
    """A chunk's bytes, and the way to what `decode` makes of them."""

    data: bytes
    decoded: Callable[[], Array]


@dataclass
class _Trial:
    share: float
    quantised: Quantised
    decoded: Array | None = None


class SteppedChunk:
    """Steps are in the data's own units, and errors are squares of `ends`' reals.

    A chunk that `is_held` keeps its floats and its last trial, which is quicker but takes memory.
    """

    def __init__(
        self, values: Array, marks: Array | None, across_frames: bool | None, is_held: bool
    ) -> None:
        self._source, self._marks, self._is_held = values, marks, is_held
        self._may_be_exact = across_frames is None
        self._apart = Apart.of(values, marks)
        self._values = self._apart.filled(values) if self._apart else values
        self.ends = Ends.of(self._values)
        self.size = values.size
        self.count = values.size - (len(self._apart.values) if self._apart else 0)
        self._analysis = Analysis(self._values, self.ends, across_frames)
        self._has_maps = self.ends.span > 0 and layout.holds(values.shape)
        self._spread = Spread.even(self.ends.span**2 / 12, self.size)
        self._coefficients: Coefficients | None = None
        self._trial: _Trial | None = None
        self._error_gain = self._bits_gain = 1.0
        if self._has_maps:
            self._spread = self._analysis.spread()
            self._release()

    def _release(self) -> None:
        if not self._is_held:
            self._analysis.release()

    def _share(self, step: float) -> float | None:
        """The step as maps store it, or None if the values are to be rounded to a grid."""
        if not self._has_maps or (not self.ends.is_float and step < FINEST_WHOLE_STEP):
            return None
        share = storable_share(self.ends.scaled(step) / self.ends.span)
        return share if share >= finest_share(self.size) else None

    def _real_step(self, step: float) -> float:
        return max(min(self.ends.scaled(step), layout.COARSEST_SHARE * self.ends.span), 1e-150)

    def is_prepared_for(self, step: float, reach: float) -> bool:
        """Whether the basis and the blocks were chosen for a step near enough."""
        share = self._share(step)
        if share is None or self._coefficients is None:
            return share is None
        # Too many maps cost only time, while too few cost bytes.
        return 1 / reach < share / self._coefficients.layout.share < reach**2

    def prepare(self, step: float, reach: float) -> None:
        share = self._share(step)
        if not share or self.is_prepared_for(step, reach):
            return
        self._trial = self._coefficients = None
        self._coefficients = coefficients = self._analysis.coefficients(share)
        self._release()
        real_step = coefficients.layout.step
        self._error_gain = coefficients.likely_error(real_step) / self._plain_error(real_step)
        self._bits_gain = 8 * self.likely_bytes(step) / self._plain_bits(real_step)

    def _plain_error(self, real_step: float) -> float:
        return self._spread.error(real_step) + 1e-9 * real_step**2

    def _plain_bits(self, real_step: float) -> float:
        return self._spread.bits(real_step) + _LEAST_BITS

    def rough_error(self, step: float) -> float:
        """With a basis that suits the step. The guess improves with each `prepare`."""
        return self._once_rounded(self._error_gain * self._plain_error(self._real_step(step)))

    def rough_bytes(self, step: float) -> float:
        return self._bits_gain * self._plain_bits(self._real_step(step)) / 8

    def likely_error(self, step: float) -> float:
        """With the basis as it was prepared."""
        if self._coefficients and self._share(step):
            return self._once_rounded(self._coefficients.likely_error(self._real_step(step)))
        return self.rough_error(step)

    def likely_bytes(self, step: float) -> float:
        if self._coefficients and self._share(step):
            return (self._coefficients.likely_bits(self._real_step(step)) + _LEAST_BITS) / 8
        return self.rough_bytes(step)

    def quick_error(self, step: float) -> float:
        """From the coefficients as they are really rounded, without decoding them."""
        trial = self._tried(step)
        if trial is None:
            return self.likely_error(step)
        return self._once_rounded(trial.quantised.squared_error)

    def real_error(self, step: float) -> float:
        trial = self._tried(step)
        if trial is None and not self.ends.is_float and step < 2:
            return 0
        decoded = self._decoded(trial) if trial else self.at(step).decoded()
        real = np.float64 if trial is None else trial.quantised.model.layout.real
        total = 0.0
        for part in strips(len(decoded), _STRIP_VALUES // decoded[0].size):
            values = decoded[part]
            if self._apart:
                values = np.where(self._apart.marks[part], self._values[part], values)
            total += self.ends.squared_distance(values, self._values[part], real)
        return total

    def at(self, step: float) -> Coded:
        trial = self._tried(step)
        if trial is None:
            if not self.ends.is_float and step < 2:
                return self.exact()
            return self._coded(encode_within(self._source, step / 2, self._marks))
        data = first_bytes(Coding.MAPS, self._apart) + trial.quantised.to_bytes()
        if self._might_be_exact_in(len(data)) and len(self._exact) <= len(data):
            return self.exact()
        return Coded(data, partial(self._decoded, trial)) if self._is_held else self._coded(data)

    def exact(self) -> Coded:
        return self._coded(self._exact)

    def _coded(self, data: bytes) -> Coded:
        return Coded(data, partial(decode, data, self._source.shape, self._source.dtype))

    def _might_be_exact_in(self, size: int) -> bool:
        if not self._may_be_exact:
            return False
        most = min(_REPETITIVE_SHARE * self._source.nbytes, size / _HOPELESS_SHARE)
        return self._packed_size < most

    @cached_property
    def _packed_size(self) -> float:
        return likely_packed_size(as_unsigned(self._values))

    @cached_property
    def _exact(self) -> bytes:
        return encode_within(self._source, 0, self._marks)

    def _tried(self, step: float) -> _Trial | None:
        share = self._share(step)
        if share is None:
            return None
        if self._trial and self._trial.share == share:
            return self._trial
        self.prepare(step, _REUSE)
        assert self._coefficients
        trial = _Trial(share, Quantised(self._coefficients, share))
        self._trial = trial if self._is_held else None
        return trial

    def _decoded(self, trial: _Trial) -> Array:
        if trial.decoded is None:
            decoded = trial.quantised.model.values(range(len(self._values)))
            if self._apart:
                self._apart.restore(decoded)
            trial.decoded = decoded
        return trial.decoded

    def _once_rounded(self, squared_error: float) -> float:
        """What is left of a normal error after rounding to integers, in the values not apart."""
        variance = squared_error / self.size
        if self.ends.is_float or self.ends.exponent or not variance:
            return variance * self.count
        if variance > 0.5:
            return (variance + 1 / 12) * self.count
        tails = (math.erfc((level - 0.5) / math.sqrt(2 * variance)) for level in (1, 2, 3))
        return sum(gain * tail for gain, tail in zip((1, 3, 5), tails, strict=True)) * self.count
