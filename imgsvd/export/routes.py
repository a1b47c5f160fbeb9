"""Carrying a plan out: a function for each route."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import IO

from imgsvd.base.parallel import single_threaded_blas
from imgsvd.base.progress import OpenEnded, Progress, stage
from imgsvd.data.dataset import Dataset
from imgsvd.data.filling import filled, hidden_pixels
from imgsvd.data.picture import Picture
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.export import encoding
from imgsvd.export.decompositions import Decompositions
from imgsvd.export.goal import Goal, Trial
from imgsvd.export.modes import ModeSearch
from imgsvd.export.plan import Plan, Route
from imgsvd.export.ranks import RankSearch
from imgsvd.export.shrinking import TooManyPixels, fit
from imgsvd.export.steps import StepSearch
from imgsvd.export.target import DEFAULT_QUALITY
from imgsvd.formats import stamps
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.damage import DamageError
from imgsvd.formats.record import Writer
from imgsvd.measure import metrics
from imgsvd.measure.figures import Figures, compared
from imgsvd.measure.measures import LOOK

# A further generation of loss has to save at least this share of the bytes.
_LEAST_GAIN = 0.05
_MOST_FOR_GAIN_MAP = 0.2


@dataclass(frozen=True)
class Means:
    """What a route may use."""

    known: Decomposition | None
    """It stands in for a new decomposition if it is the one that is needed."""
    new_file: Callable[[], IO[bytes]]
    """Gives an empty file for what may be too large to hold."""
    progress: Progress


@dataclass(frozen=True, eq=False)
class Encoded:
    content: ByteSource
    reference: Dataset
    """What it was measured against."""
    figures: Figures
    trial: Trial | None = None
    """How it was made, if by a search."""
    is_source: bool = False
    """Whether it has the source's own coded values."""
    method: str | None = None


def carry_out(plan: Plan, means: Means) -> Encoded:
    if plan.reference.is_stack and not plan.order.target.cuts_rank:
        # Each of its many short steps would otherwise switch BLAS's threads off and on.
        with single_threaded_blas():
            return _by_its_route(plan, means)
    return _by_its_route(plan, means)


def _by_its_route(plan: Plan, means: Means) -> Encoded:
    match plan.route:
        case Route.AS_STORED:
            return _as_stored(plan, means)
        case Route.WITHIN_BOUND:
            return _within_bound(plan, means)
        case Route.AS_CODED:
            return _as_coded(plan)
        case _:
            return _searched(plan, means)


def _written(
    write: Writer | None, dataset: Dataset, plan: Plan, means: Means, share: float
) -> ByteSource:
    assert write is not None
    file = means.new_file()
    with encoding.reported(dataset, plan.order.format):
        write(dataset, file, stage(means.progress, 0, share))
    file.seek(0)
    return ByteSource(file)


def _as_stored(plan: Plan, means: Means) -> Encoded:
    format = plan.order.format
    content = _written(format.encoders.as_stored, plan.reference, plan, means, 0.95)
    if polish := format.finishing.polish:
        content = ByteSource(polish(content.whole()))
    figures = Figures.without_loss(plan.reference)
    method = "exact" if format.encoders.stepped else None
    return _source_within(len(content), plan) or Encoded(
        content, plan.reference, figures, method=method
    )


def _within_bound(plan: Plan, means: Means) -> Encoded:
    format, error, reference = plan.order.format, plan.order.target.max_error, plan.reference
    assert format.encoders.within and format.open and error
    loss = reference.loss
    was_made_so = loss is not None and loss.max_error is not None and loss.max_error >= error
    if was_made_so and (own := _source_within(math.inf, plan)):
        return own
    is_transparent = isinstance(reference, Picture) and hidden_pixels(reference) is not None
    smooth = filled(reference) if isinstance(reference, Picture) and is_transparent else reference
    content = _written(format.encoders.within(error), smooth, plan, means, 0.7)
    if own := _source_within(len(content) * (1 + _LEAST_GAIN), plan):
        return own
    pairs = zip(reference.series, format.open(content).series, strict=True)
    figures = [compared(*pair, stage(means.progress, 0.7, 0.95)) for pair in pairs]
    return Encoded(content, reference, Figures.worst_of(figures), method="bounded")


def _as_coded(plan: Plan) -> Encoded:
    own = _source_within(math.inf, plan)
    assert own is not None
    return own


def _source_within(size: float, plan: Plan) -> Encoded | None:
    source_file, source = plan.source_file, plan.source
    data = source_file.within(size) if source_file else None
    if source_file is None or data is None:
        return None
    if not source_file.is_final and isinstance(plan.reference, Picture):
        data = _with_gain_map(data, plan.reference, plan)
        data = _stamped(data, source_file.stamp, plan)
    # Nothing was converted, whatever it took to look at the picture.
    stored = source.stored if isinstance(source, Picture) and source.stored else source
    reference = source.changed(conversions=(), notes=stored.notes)
    return Encoded(ByteSource(data), reference, Figures.without_loss(source), is_source=True)


def _searched(plan: Plan, means: Means) -> Encoded:
    """The source's own coded picture, unless a new file serves the goal clearly better."""
    goal, format, source_file = plan.goal, plan.order.format, plan.source_file
    was_made_so = plan.route is Route.AT_QUALITY or (source_file and source_file.was_made_for(goal))
    if (goal.size or was_made_so) and (own := _source_within(goal.size or math.inf, plan)):
        return own
    best = _with_room_for_gain_map(plan, means)
    if source_file and not goal.size:
        room = len(best.data) * (1 + (_LEAST_GAIN if best.errors.largest else 0))
        if own := _source_within(room if goal.meets(best) else math.inf, plan):
            return own
    if plan.must_meet_goal:
        goal.require(best, format)
    means.progress(0.95)
    data = best.data if best.rank else _with_gain_map(best.data, best.reference, plan)
    if with_scores := format.finishing.with_scores:
        data = with_scores(data, best.score(), goal.least if goal.measure is LOOK else None)
    data = _stamped(data, _stamp_for(best, goal), plan)
    return Encoded(ByteSource(data), best.reference, _figures(best), best, method=best.method)


def _figures(trial: Trial) -> Figures:
    reference, decoded = trial.reference, trial.picture
    if decoded.values is reference.values:
        return Figures.without_loss(reference)
    return Figures(
        psnr=trial.errors.psnr,
        ssim=metrics.ssim(reference, decoded.frames),
        max_error=trial.errors.largest,
        look=None if reference.is_measurement else trial.score(LOOK),
    )


def _with_room_for_gain_map(plan: Plan, means: Means) -> Trial:
    """Room is made if the gain map needs only a small share of a size."""
    search, size = _SEARCHES[plan.route], plan.goal.size
    best = search(plan, means)
    if size is None or best.rank:
        return best
    unlimited = replace(plan, goal=Goal())
    extra = len(_with_gain_map(best.data, best.reference, unlimited)) - len(best.data)
    if size - len(best.data) < extra <= _MOST_FOR_GAIN_MAP * size:
        return search(replace(plan, goal=replace(plan.goal, size=size - extra)), means)
    return best


def _with_gain_map(data: bytes, picture: Picture, plan: Plan) -> bytes:
    """Add the source's gain map, unless the file would then pass the size or its source's."""
    add, origin = plan.order.format.finishing.with_gain_map, picture.origin
    if not (add and picture.metadata.gain_map) or plan.order.target.metadata == "none":
        return data
    try:
        larger = add(data, picture)
    except DamageError:
        return data
    most = origin.bytes if origin and len(data) <= origin.bytes else math.inf
    return larger if len(larger) <= min(plan.goal.size or math.inf, most) else data


def _stamp_for(trial: Trial, goal: Goal) -> stamps.Stamp | None:
    if not trial.errors.largest:
        return None
    if goal.least is not None:
        return stamps.Stamp(goal.measure.name[0], goal.least)
    if trial.quality and goal.size is None and trial.rank is None:
        return stamps.Stamp("q", trial.quality)
    # Any stamp shows that nothing is hidden under the transparency.
    return None if hidden_pixels(trial.reference) is None else stamps.Stamp("-", 0)


def _stamped(data: bytes, stamp: stamps.Stamp | None, plan: Plan) -> bytes:
    insert = plan.order.format.finishing.with_stamp
    if stamp is None or insert is None:
        return data
    larger = stamps.stamped(data, stamp, insert)
    return larger if len(larger) <= (plan.goal.size or math.inf) else data


def _searching(plan: Plan, means: Means) -> OpenEnded:
    """A rank that is named is first decomposed for, which takes the first half."""
    return OpenEnded(stage(means.progress, 0.5 if plan.order.target.names_a_rank else 0, 0.95))


def _modes(plan: Plan, means: Means) -> ModeSearch:
    return ModeSearch(plan.picture, plan.picture, plan.order.format, _searching(plan, means))


def _ranks(plan: Plan, means: Means) -> RankSearch:
    assert plan.subject is not None
    tell = stage(means.progress, 0, 0.5)
    source = Decompositions(plan.subject, plan.order.target, means.known, tell)
    return RankSearch(plan, source, _searching(plan, means))


def _lossless(plan: Plan, means: Means) -> Trial:
    search = _modes(plan, means)
    exact = search.polished(search.exact())
    if plan.order.gives_way and not plan.picture.is_measurement and not plan.goal.meets(exact):
        raise TooManyPixels(f"It does not fit as {plan.order.format.name}.")
    return exact


def _at_quality(plan: Plan, means: Means) -> Trial:
    return _modes(plan, means).plain(plan.order.target.quality or DEFAULT_QUALITY)


def _by_modes(plan: Plan, means: Means) -> Trial:
    search = _modes(plan, means)
    return search.polished(search.best(plan.goal))


def _to_fit(plan: Plan, means: Means) -> Trial:
    search, order = _modes(plan, means), plan.order
    assert plan.goal.size is not None
    best = fit(search, plan.goal.size, shrinks=order.target.shrink, gives_way=order.gives_way)
    return search.polished(best)


def _by_step(plan: Plan, means: Means) -> Trial:
    target = plan.order.target
    search = StepSearch(plan.picture, plan.order.format, means.known, _searching(plan, means))
    if not target.names_a_rank:
        return search.for_goal(plan.goal, target.method, target.color)
    ranks = _ranks(plan, means)
    rank = ranks.source.named_by(target)
    return search.at_rank(ranks.frames_at(rank), ranks.source.up_to(rank), rank, plan.goal)


def _by_rank(plan: Plan, means: Means) -> Trial:
    return plan.goal.best_of(_ranks(plan, means).trials())


_SEARCHES = {
    Route.LOSSLESS: _lossless,
    Route.AT_QUALITY: _at_quality,
    Route.BY_MODES: _by_modes,
    Route.TO_FIT: _to_fit,
    Route.BY_STEP: _by_step,
    Route.BY_RANK: _by_rank,
}
