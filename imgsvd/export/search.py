"""Finding the setting at which an encoder just meets a goal, in few tries."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from imgsvd.export.goal import Goal, Trial

_MOST_TRIES = 28
_WIDEST_SLACK = 4.5


@dataclass(frozen=True)
class Knob:
    """An encoder's setting. A higher one gives a better and larger file."""

    attempt: Callable[[float], Trial]
    low: float
    high: float
    span: float = 1
    """How far it must be turned to halve the encoder's step, roughly."""
    is_whole: bool = False


def search(knob: Knob, goal: Goal, guess: float) -> Trial:
    """The trial that meets the goal most narrowly or, if none does, the one that came closest."""
    # Along `place`, the setting or its negative, the margin falls.
    sign = -1 if goal.size is None else 1
    first, last = sorted((sign * knob.low, sign * knob.high))
    passed, failed, widths = -math.inf, math.inf, [math.inf, math.inf]
    place, slope = sign * guess, goal.slope / knob.span
    slack = 0 if knob.is_whole and not goal.measure.is_costly else goal.slack
    least_move, widest = (1, 1.0) if knob.is_whole else (1e-4, _WIDEST_SLACK)
    best, previous, may_reopen = None, None, not knob.is_whole
    for turn in range(_MOST_TRIES):
        place = min(max(place, passed + least_move, first), failed - least_move, last)
        place = round(place) if knob.is_whole else place
        trial = knob.attempt(sign * place)
        trial.setting, margin = sign * place, goal.margin(trial)
        if best is None or _standing(trial, goal) > _standing(best, goal):
            best = trial
        passed, failed = (place, failed) if margin >= 0 else (passed, place)
        # A coder may analyse afresh at a new step, which outdates the other end of the bracket.
        if may_reopen and failed - passed < 0.04 and goal.margin(best) > _WIDEST_SLACK * slack:
            passed, failed = (place, math.inf) if margin >= 0 else (-math.inf, place)
            may_reopen, widths = False, [math.inf, math.inf]
        is_cornered = passed == last or failed == first or failed - passed < 2 * least_move
        if 0 <= margin < slack * min(1 + turn // 3, widest) or is_cornered:
            break
        excess = min(margin, 20) - slack / 2
        if previous is not None:
            slope = max((previous[1] - excess) / (place - previous[0]), slope / 4)
        previous = place, excess
        place += min(max(excess / slope, -6 * knob.span), 6 * knob.span)
        widths.append(failed - passed)
        is_slow = widths[-1] > widths[-3] / 2
        if widths[-1] < math.inf and (is_slow or not passed <= place <= failed):
            place = (passed + failed) / 2
    assert best is not None
    return best


def _standing(trial: Trial, goal: Goal) -> tuple[bool, float, float]:
    """Ranks one knob's trials. Of those that fit, the largest is best, and none is decoded."""
    margin = goal.margin(trial)
    if goal.size is None and margin >= 0:
        return True, -len(trial.data), -trial.setting
    return margin >= 0, -abs(margin), trial.setting
