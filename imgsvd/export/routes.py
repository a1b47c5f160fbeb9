"""Which search serves an order."""

from imgsvd.base.progress import OpenEnded, Progress, stage
from imgsvd.data.picture import Picture
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.export.conversion import stays_a_measurement
from imgsvd.export.decompositions import Decompositions
from imgsvd.export.goal import LOOK, Goal, Trial
from imgsvd.export.pixel_formats import ModeSearch
from imgsvd.export.ranks import RankSearch
from imgsvd.export.shrinking import TooManyPixels, fit
from imgsvd.export.target import DEFAULT_QUALITY, Order
from imgsvd.formats.record import Holds


def encode_anew(
    picture: Picture,
    reference: Picture,
    order: Order,
    goal: Goal,
    known: Decomposition | None,
    tell: Progress,
) -> Trial:
    """The best file found, or the closest if none meets the goal."""
    format, target = order.format, order.target
    searching = OpenEnded(stage(tell, 0.5 * target.names_a_rank, 0.95))
    if format.holds is Holds.CODED_PICTURE:
        from imgsvd.export.isvd import IsvdSearch

        search = IsvdSearch(picture, known, searching, cuts_rank=target.names_a_rank)
        if target.max_error is not None:
            return search.within(target.max_error, target.method)
        if not target.names_a_rank:
            return search.for_goal(goal, target.method, target.color)
        source = Decompositions(picture, target, known, stage(tell, 0, 0.5))
        rank = source.named_by(target)
        return search.at_rank(source.up_to(rank), rank, goal)
    has_own_knob = not all(mode.is_lossless for mode in format.psnr_modes or format.modes)
    if target.cuts_rank or format.holds is Holds.FACTORS or (target.psnr and not has_own_knob):
        source = Decompositions(picture, target, known, stage(tell, 0, 0.5))
        return goal.best_of(RankSearch(picture, reference, order, goal, source, searching).trials())
    return _by_modes(ModeSearch(reference, reference, format, searching), picture, order, goal)


def _by_modes(search: ModeSearch, picture: Picture, order: Order, goal: Goal) -> Trial:
    """With no rank cut: by the format's own settings, palettes and dimensions."""
    target = order.target
    if target.quality or target.uncut:
        return search.plain(target.quality or DEFAULT_QUALITY)
    is_measurement = stays_a_measurement(picture, order.format)
    if is_measurement or not order.format.default_look or not (goal.least or goal.size):
        exact = search.polished(search.exact())
        if order.gives_way and not is_measurement and not goal.meets(exact):
            raise TooManyPixels(f"It does not fit as {order.format.name}.")
        return exact
    if goal.size and goal.measure is LOOK:
        return search.polished(
            fit(search, goal.size, shrinks=target.shrink, gives_way=order.gives_way)
        )
    return search.polished(search.best(goal))
