"""The best-looking file within a size, with fewer pixels if all of them would look bad."""

import math
from dataclasses import replace

from imgsvd.data.resizing import fitted
from imgsvd.errors import TargetError
from imgsvd.export.goal import Goal, Trial
from imgsvd.export.modes import ModeSearch
from imgsvd.export.search import Knob, search
from imgsvd.measure.measures import LOOK

ACCEPTABLE, FLAWLESS = 60, 90
_LEAST_SIDE = 16


class TooManyPixels(TargetError):
    """The picture would have to shrink, and the caller has another format to try."""


def fit(full: ModeSearch, size: int, *, shrinks: bool, gives_way: bool = False) -> Trial:
    """The best file within `size`. `gives_way` raises `TooManyPixels` instead of shrinking."""
    goal, bits = Goal(LOOK, size=size), 8 * size / math.prod(full.picture.frames.shape[:3])
    may_change = shrinks or gives_way
    # A picture that cannot fit by far is not worth a search at full size.
    is_tight = may_change and (bits < 1 or not full.format.has_quality)
    if not is_tight or full.estimate(Goal(LOOK, ACCEPTABLE))[0] < 1.4 * size:
        best = _at_own_size(full, goal, is_roomy=bits > 2.5)
        if not may_change or (goal.meets(best) and best.score(LOOK) >= ACCEPTABLE):
            return best
    if gives_way:
        raise TooManyPixels(f"It does not fit in {size:,} bytes of {full.format.name}.")
    return _shrunk(full, goal)


def _at_own_size(full: ModeSearch, goal: Goal, is_roomy: bool) -> Trial:
    """A size is a ceiling: a lossy format spends nothing past flawless."""
    if not full.format.has_quality:
        return full.best(goal)
    ceiling = Goal(LOOK, FLAWLESS)
    best = None if is_roomy else full.best(goal)
    if best and best.score(LOOK) < FLAWLESS + 1:
        return best
    flawless = full.best(ceiling)
    if goal.meets(flawless) and ceiling.meets(flawless):
        return flawless
    return best or full.best(goal)


def _shrunk(full: ModeSearch, goal: Goal) -> Trial:
    """The largest picture that looks acceptable and fits."""
    picture, longest = full.picture, max(full.picture.width, full.picture.height)
    # Half a point of room allows for the filter of whoever checks the result.
    acceptable = Goal(LOOK, ACCEPTABLE + 0.5, patience=0.4)
    size, last = full.estimate(Goal(LOOK, ACCEPTABLE))
    tried: dict[int, Trial] = {}

    def at(setting: float) -> Trial:
        nonlocal last
        side = round(longest * 2**setting)
        if side not in tried:
            smaller = fitted(picture, side)
            search = ModeSearch(smaller, smaller, full.format, full.progress)
            # The best mode depends on the scale, but hardly changes after the first guess.
            trial = (
                search.settle(last.mode, acceptable, last.setting) if tried and last.mode else None
            )
            last = tried[side] = (
                trial if trial and acceptable.meets(trial) else search.best(acceptable)
            )
        return replace(tried[side], decode=lambda: tried[side].picture)

    knob = Knob(at, math.log2(min(_LEAST_SIDE / longest, 1)), 0, span=0.55)
    guess = math.log2((goal.size or 1) / size) / 1.6
    return search(knob, replace(goal, patience=0.2), guess)
