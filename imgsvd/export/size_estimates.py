"""A file's size at some look, without making the whole file."""

from imgsvd.base.progress import OpenEnded
from imgsvd.data.picture import Picture
from imgsvd.export import sampler
from imgsvd.export.goal import Goal
from imgsvd.export.modes import ModeSearch
from imgsvd.export.pipeline import prepare
from imgsvd.export.plan import Route, make_plan
from imgsvd.export.target import Target
from imgsvd.formats.record import Format
from imgsvd.measure.measures import LOOK

_STAMP_BYTES = 32


def estimated_size(picture: Picture, format: Format, look: float, progress: OpenEnded) -> float:
    """Where a look has no say, as for a measurement, the size of the format's default."""
    order = Target(look=look, is_lenient=True).for_format(format)
    plan = make_plan(picture, order)
    if plan.route is Route.BY_MODES:
        search = ModeSearch(plan.picture, plan.picture, format, progress)
        size = search.estimate(Goal(LOOK, look, patience=0.5))[0]
    else:
        # A lossless file cannot be made to fit, so its size has to be known exactly.
        part = (
            sampler.sample_of(picture) if plan.route in (Route.BY_STEP, Route.BY_RANK) else picture
        )
        size = prepare(part, order, None, progress).report.bytes * picture.nbytes / part.nbytes
    own = plan.source_file.within(size) if plan.source_file else None
    return (len(own) if own else size) + _STAMP_BYTES
