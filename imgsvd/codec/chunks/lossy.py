"""All chunks of a stack at one step, and the step that meets a target of error or size."""

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TypeVar

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_threads, single_threaded_blas
from imgsvd.codec.chunks.levels import rounding_of
from imgsvd.codec.chunks.stepped import FINEST_WHOLE_STEP, Coded, SteppedChunk

Result = TypeVar("Result")
Excess = Callable[[float], float]
"""How far a step overshoots a target. It rises with the step."""

_MOST_HELD_VALUES = 1 << 26
_MOST_PREPARATIONS = 8
_LONGEST_LEAP = 4
# Which maps are dropped depends on the step, so they are chosen for one within this factor.
_NEAR = 1.12
_MOST_TRIALS = 12
# The real error is to be at most the target, and at least this share of it: 0.1 dB less.
_LEAST_SHARE = 0.978
_AIMED_SHARE = 0.989


class LossyChunks:
    """`across_frames` forces or forbids PCA across the frames. Steps are in the data's units."""

    def __init__(
        self,
        chunks: Sequence[Array],
        apart: Sequence[Array | None],
        *,
        across_frames: bool | None = None,
        checkpoint: Callable[[], None] = lambda: None,
    ) -> None:
        self._checkpoint = checkpoint
        is_held = sum(chunk.size for chunk in chunks) <= _MOST_HELD_VALUES

        def analysed(index: int) -> SteppedChunk:
            checkpoint()
            return SteppedChunk(chunks[index], apart[index], across_frames, is_held)

        with single_threaded_blas():
            self._chunks = in_threads(analysed, range(len(chunks)))
        self._count = sum(chunk.count for chunk in self._chunks)
        self._varied = [chunk for chunk in self._chunks if chunk.ends.span > 0]
        # Errors are summed in units of this power of two, since their squares might overflow.
        self._exponent = max((chunk.ends.exponent for chunk in self._varied), default=0)
        self.finest_step = min(map(_finest_step, self._varied), default=1.0)
        self.coarsest_step = max(map(_coarsest_step, self._varied), default=1.0)

    def at(self, step: float) -> list[Coded]:
        """Every chunk at that step. At `finest_step` nothing is lost."""
        if step <= self.finest_step:
            return self._for_each(SteppedChunk.exact, self._chunks)
        return self._for_each(lambda chunk: chunk.at(step), self._chunks)

    def step_for_size(self, total_bytes: float) -> float:
        """A guess, to be refined with `at`."""

        def rough_excess(step: float) -> float:
            return total_bytes - sum(chunk.rough_bytes(step) for chunk in self._varied)

        def likely_excess(step: float) -> float:
            return total_bytes - sum(chunk.likely_bytes(step) for chunk in self._varied)

        return self._guess(rough_excess, likely_excess)

    def step_for_rms(self, root_mean_square: float) -> float:
        """A step whose real error, in the values not apart, is at most that and close to it."""
        if not self._varied or root_mean_square <= 0:
            return self.finest_step
        if root_mean_square >= self.coarsest_step:
            return self.coarsest_step
        target = math.ldexp(root_mean_square, -self._exponent) ** 2 * self._count
        aim = _AIMED_SHARE * target
        with single_threaded_blas():
            step = self._guess(
                lambda step: self._rough_error(step) - aim,
                lambda step: self._likely_error(step) - aim,
            )
            quick = self._quick_error(step)
            if not _LEAST_SHARE * target <= quick <= target:
                step = self._corrected(step, quick, aim)
            return self._verified(step, target)

    def _verified(self, step: float, target: float) -> float:
        """Decode and measure. The last trial is kept, so `at` need not repeat it."""
        good, bad = self.finest_step, math.inf
        for _ in range(_MOST_TRIALS):
            error = self._real_error(step)
            if error > target:
                bad = step
            elif error >= _LEAST_SHARE * target or step >= self.coarsest_step:
                return step
            else:
                good = step
            if bad < 1.002 * good:
                break
            step = self._corrected(step, error, _AIMED_SHARE * target)
            if not 1.001 * good < step < bad / 1.001:
                step = math.sqrt(good) * math.sqrt(bad) if bad < math.inf else 2 * good
                step = min(step, self.coarsest_step)
        # A basis that was chosen anew on the way may have changed the error at that step.
        while good > self.finest_step and self._real_error(good) > target:
            good = max(good / _NEAR, self.finest_step)
        return good

    def _corrected(self, step: float, error: float, aim: float) -> float:
        """The step for `aim`, if the guesses are off everywhere as they are at this step."""
        if not error:
            return min(2 * step, self.coarsest_step)
        likely_aim = aim / error * self._likely_error(step)
        return self._root(lambda step: self._likely_error(step) - likely_aim, step)

    def _quick_error(self, step: float) -> float:
        return self._summed(self._for_each(lambda chunk: chunk.quick_error(step), self._varied))

    def _real_error(self, step: float) -> float:
        if step <= self.finest_step:
            return 0
        return self._summed(self._for_each(lambda chunk: chunk.real_error(step), self._varied))

    def _rough_error(self, step: float) -> float:
        return self._summed(chunk.rough_error(step) for chunk in self._varied)

    def _likely_error(self, step: float) -> float:
        return self._summed(chunk.likely_error(step) for chunk in self._varied)

    def _summed(self, errors: Iterable[float]) -> float:
        pairs = zip(errors, self._varied, strict=True)
        return sum(
            math.ldexp(error, 2 * (chunk.ends.exponent - self._exponent)) for error, chunk in pairs
        )

    def _guess(self, rough_excess: Excess, likely_excess: Excess) -> float:
        """Transform the chunks for a step near the answer, and then ask their coefficients."""
        step = self._root(rough_excess, self.coarsest_step / 2**16)
        low, high = 0.0, math.inf
        for _ in range(_MOST_PREPARATIONS):
            self._for_each(partial(SteppedChunk.prepare, step=step, reach=_NEAR), self._varied)
            better = self._root(rough_excess, step)
            if better > step:
                low = step
            else:
                high = step
            step = min(max(better, step / _LONGEST_LEAP), step * _LONGEST_LEAP)
            if not low <= step <= high:
                step = math.sqrt(low) * math.sqrt(high)
            if all(chunk.is_prepared_for(step, _NEAR) for chunk in self._varied):
                break
        return min(max(self._root(likely_excess, step), step / _NEAR**2), step * _NEAR**2)

    def _root(self, excess: Excess, start: float) -> float:
        """The step at which a rising function is zero, or the nearer end of the steps."""
        self._checkpoint()
        step = max(start, self.finest_step)
        value = excess(step)
        factor = 1.1
        while True:
            other = step / factor if value > 0 else step * factor
            other = min(max(other, self.finest_step), self.coarsest_step)
            if other == step:
                return step
            other_value = excess(other)
            if (other_value > 0) != (value > 0):
                break
            step, value, factor = other, other_value, min(factor * factor, 1e6)
        while not 0.9 < other / step < 1 / 0.9:
            middle = math.sqrt(step) * math.sqrt(other)
            middle_value = excess(middle)
            if (middle_value > 0) == (value > 0):
                step, value = middle, middle_value
            else:
                other, other_value = middle, middle_value
        return step + (other - step) * (value / (value - other_value))

    def _for_each(
        self, work: Callable[[SteppedChunk], Result], chunks: list[SteppedChunk]
    ) -> list[Result]:
        def checked(chunk: SteppedChunk) -> Result:
            self._checkpoint()
            return work(chunk)

        with single_threaded_blas():
            return in_threads(checked, chunks)


def _finest_step(chunk: SteppedChunk) -> float:
    if chunk.ends.is_float:
        return rounding_of(chunk.ends)
    return FINEST_WHOLE_STEP / 2


def _coarsest_step(chunk: SteppedChunk) -> float:
    """One at which little but the chunk's mean is left."""
    width = float(chunk.ends.high.item() - chunk.ends.low.item())
    return min(
        max(width * math.sqrt(chunk.size) / 8, width, sys.float_info.min), sys.float_info.max
    )
