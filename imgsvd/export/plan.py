"""The one place that decides how a source and a target become a file."""

import math
import sys
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from imgsvd.data.dataset import Dataset
from imgsvd.data.developing import develop, needs_developing
from imgsvd.data.filling import blanked_in_parts, hides_something
from imgsvd.data.picture import Picture
from imgsvd.data.policy import at_level
from imgsvd.data.selecting import frame_of_file, select, series_with
from imgsvd.decomposition.methods import METHODS
from imgsvd.errors import ArgumentError, TargetError
from imgsvd.export.conversion import Conformer, check_sides, stays_a_measurement
from imgsvd.export.framing import (
    has_its_dimensions,
    in_its_box,
    with_frames_it_holds,
    with_labels_resized,
)
from imgsvd.export.goal import Goal
from imgsvd.export.reuse import SourceFile
from imgsvd.export.target import Order, Target
from imgsvd.formats.npy import holds_plain_colors
from imgsvd.formats.record import Format
from imgsvd.formats.stamps import Stamp
from imgsvd.measure.measures import LOOK, PSNR

DEFAULT_LOOK = 70
"""Of a format that loses by default."""
BEST_EFFORT_LOOK = 90
"""Of a format that would be lossless, if only it could hold the colours."""


class Route(Enum):
    AS_STORED = auto()
    """The source's own numbers, a part at a time."""
    WITHIN_BOUND = auto()
    """Those, each within `max_error`."""
    AS_CODED = auto()
    """The source's own file, with only its metadata changed."""
    LOSSLESS = auto()
    """The conformed picture in the smallest lossless mode."""
    AT_QUALITY = auto()
    BY_MODES = auto()
    """A search among the format's modes and their settings."""
    TO_FIT = auto()
    """That search for a size, with fewer pixels if need be."""
    BY_STEP = auto()
    """A search for the step of the format's stepped encoder."""
    BY_RANK = auto()
    """The picture at a rank that is named or searched for."""
    EACH_SERIES = auto()
    """A plan for each series, and then one file of all."""


@dataclass(frozen=True, eq=False)
class Plan:
    order: Order
    route: Route
    goal: Goal
    source: Dataset
    """What was asked for, with all that its file held."""
    reference: Dataset
    """What the file is to hold, and is measured against. On most routes it is a `Picture`."""
    subject: Picture | None = None
    """What is decomposed if a rank is cut. It is a stack if only `frame` of it is to be written."""
    frame: int | None = None
    conformer: Conformer | None = None
    """Makes the reference of the subject, or of its frame."""
    source_file: SourceFile | None = None
    """If it may be kept as it is coded."""
    must_meet_goal: bool = True
    was_turned: bool = False

    @property
    def picture(self) -> Picture:
        assert isinstance(self.reference, Picture)
        return self.reference


def make_plan(opened: Dataset, order: Order) -> Plan:
    format, target = order.format, _as_it_applies(order.target, opened, order.format)
    order = replace(order, target=target)
    # The rank of a stack is the whole stack's, whichever frame is then written.
    method = METHODS.get(target.method or "")
    frame = target.frame if method and method.spans_frames else None
    if frame is not None and format.encoders.factors:
        raise ArgumentError(f"The factors of {target.method} are those of all the frames, not one.")
    chosen = select(opened, target.frame if frame is None else None, target.frame_axis)
    if frame is not None:
        chosen, frame = series_with(chosen, frame)
    else:
        chosen = with_labels_resized(with_frames_it_holds(chosen, format), order)
        if direct := _direct_plan(chosen, order):
            return direct
    if chosen.others:
        return _plan_for_each_series(chosen, order)
    return _plan_for_a_picture(chosen, order, frame)


def _plan_for_each_series(dataset: Dataset, order: Order) -> Plan:
    target, source_file = order.target, SourceFile.of(dataset, order)
    may_be_kept = target.size and not (target.cuts_rank or target.resize)
    is_kept = may_be_kept and source_file and source_file.within(target.size or 0)
    route = Route.AS_CODED if is_kept else Route.EACH_SERIES
    return Plan(order, route, Goal(size=target.size), dataset, dataset, source_file=source_file)


def _plan_for_a_picture(chosen: Dataset, order: Order, frame: int | None) -> Plan:
    target = order.target
    source = develop(chosen)
    subject = at_level(source, target.metadata).changed(others=())
    subject = in_its_box(subject, target)
    picture = subject
    if frame is not None:
        source, picture = develop(frame_of_file(source, frame)), subject.frame(frame)
    conformer = _conformer(order)
    source_file = (
        _source_file(source, order, conformer) if has_its_dimensions(source, target) else None
    )
    if conformer.keeps_values and source_file and source_file.within(math.inf):
        return Plan(order, Route.AS_CODED, Goal(), source, source, source_file=source_file)
    if conformer.keeps_values and source.stored and not holds_plain_colors(source.stored):
        raise conformer.refusal(", ".join(source.conversions))
    reference = conformer.conform(picture)
    route, goal = _route_and_goal(order, reference, source_file)
    if target.cuts_rank:
        source_file = None
    elif route is Route.AT_QUALITY:
        is_own = source_file and source_file.stamp == Stamp("q", target.quality or 0)
        source_file = source_file if is_own else None
    return Plan(
        order,
        route,
        goal,
        source,
        reference,
        subject=subject,
        frame=frame,
        conformer=conformer,
        source_file=source_file,
        was_turned=chosen.meaning.orientation != 1,
        must_meet_goal=not (target.is_empty or target.uncut),
    )


def _as_it_applies(target: Target, dataset: Dataset, format: Format) -> Target:
    """Without what has no say over this data in this format."""
    if target.look is not None and stays_a_measurement(dataset, format):
        if not target.is_lenient:
            raise ArgumentError(
                f"look does not apply in {format.name} to a measurement, which this is by its type "
                "or its description. Give a max_error, a psnr or a size, "
                "or choose JPEG, WebP, AVIF or GIF."
            )
        target = replace(target, look=None)
    can_lose = format.encoders.within and dataset.values.dtype != np.bool
    if target.max_error and not can_lose:  # Every value is within any bound.
        target = replace(target, max_error=0)
    if target.crop:  # The box is to be filled exactly.
        target = replace(target, shrink=False)
    if target.uncut and format.encoders.factors:
        target = replace(target, uncut=False, rank=sys.maxsize, is_lenient=True)
    if target.usual and not target.method and _searches_the_rank(target, format):
        target = replace(target, method=target.usual[0], color=target.usual[1])
    if target.max_error is not None or target.is_empty:
        target = replace(target, method=None, color=None)
    return target


def _searches_the_rank(target: Target, format: Format) -> bool:
    """Whether the format has nothing but the rank to reach the target with."""
    encoders = format.encoders
    has_a_setting = not all(mode.is_lossless for mode in encoders.psnr_modes or encoders.modes)
    return bool(encoders.factors or (target.psnr and not (has_a_setting or encoders.stepped)))


def _direct_plan(dataset: Dataset, order: Order) -> Plan | None:
    """A plan that needs no picture, and so may never hold all of a stack."""
    format, target = order.format, order.target
    stored = dataset
    if isinstance(dataset, Picture) and dataset.stored:
        stored = dataset.stored.changed(origin=dataset.origin)
    every = stored.series
    if not all(has_its_dimensions(each, target) for each in every):
        return None
    if target.max_error:
        if not all(map(_can_be_bounded, every)):
            return None
        route = Route.WITHIN_BOUND
    elif order.wants_every_value and all(_can_store(each, order) for each in every):
        route = Route.AS_STORED
    else:
        return None
    written = [each.upright() for each in at_level(stored, target.metadata).series]
    first, *others = map(blanked_in_parts, written) if target.max_error else written
    reference = first.changed(others=tuple(others))
    check_sides(reference, format)
    source_file = SourceFile.of(stored, order)
    was_turned = stored.meaning.orientation != 1
    return Plan(
        order, route, Goal(), stored, reference, source_file=source_file, was_turned=was_turned
    )


def _can_be_bounded(dataset: Dataset) -> bool:
    """Whether a bound on its stored numbers is one on what they show."""
    if needs_developing(dataset.changed(meaning=dataset.meaning.with_coloring(bits=None))):
        return False
    # What is in memory anyway gets a smooth filling under its transparency, which costs less.
    is_read_in_parts = dataset.is_stack and not isinstance(dataset, Picture)
    return dataset.is_measurement or dataset.opacity is None or is_read_in_parts


def _can_store(dataset: Dataset, order: Order) -> bool:
    format, is_exact = order.format, order.target.max_error == 0
    if format.encoders.as_stored is None:
        return False
    if dataset.opacity is not None and dataset.opacity.dtype != dataset.values.dtype:
        return format.capacity.alpha == "own type"
    is_opaque = dataset.meaning.table is None or dataset.meaning.table.is_opaque
    if format.capacity.any_numbers:
        return (is_exact and is_opaque) or format.encoders.can_store(dataset)
    if not format.encoders.can_store(dataset):
        return False
    return is_exact or is_opaque or not hides_something(develop(dataset))


def _conformer(order: Order) -> Conformer:
    format, target = order.format, order.target
    is_exact = target.max_error == 0
    can_lose = format.encoders.stepped or format.encoders.factors
    is_always_lossless = format.capacity.any_numbers and not can_lose
    keeps_hidden = (
        is_exact or is_always_lossless or (format.capacity.any_numbers and order.wants_every_value)
    )
    return Conformer(format, target.levels, keeps_hidden=keeps_hidden, keeps_values=is_exact)


def _source_file(picture: Picture, order: Order, conformer: Conformer) -> SourceFile | None:
    source_file = SourceFile.of(picture, order)
    if source_file is None or conformer.keeps_hidden:
        return source_file
    # Under the transparency of imgsvd's own lossy files there is only a smooth filling.
    is_own = source_file.stamp or picture.loss
    return source_file if is_own or not hides_something(picture) else None


def _route_and_goal(
    order: Order, picture: Picture, source_file: SourceFile | None
) -> tuple[Route, Goal]:
    format, target, encoders = order.format, order.target, order.format.encoders
    if target.max_error:
        return Route.WITHIN_BOUND, Goal()
    if order.wants_every_value:
        if encoders.lossless_modes(picture):
            return Route.LOSSLESS, Goal()
        if source_file and source_file.within(math.inf):
            return Route.AS_CODED, Goal()
        if target.max_error == 0:
            raise TargetError(
                f"{format.name} cannot code this picture without loss, and so cannot promise a "
                "max_error. Choose .png, .tif or .isvd."
            )
        return Route.BY_MODES, Goal(LOOK, BEST_EFFORT_LOOK)
    is_by_look = format.is_for_looking and not picture.is_measurement
    if target.look is not None:
        goal = Goal(LOOK, target.look)
    elif target.is_empty:
        goal = Goal(LOOK, DEFAULT_LOOK)
    else:
        goal = Goal(LOOK if target.size and is_by_look else PSNR, target.psnr, target.size)
    if encoders.stepped:
        return Route.BY_STEP, goal
    if target.cuts_rank or _searches_the_rank(target, format):
        return Route.BY_RANK, goal
    if target.quality or target.uncut:
        return Route.AT_QUALITY, goal
    if not is_by_look:
        return Route.LOSSLESS, goal
    return (Route.TO_FIT if target.size else Route.BY_MODES), goal
