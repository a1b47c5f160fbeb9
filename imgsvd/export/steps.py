"""Meeting a goal with a format's stepped encoder, or without loss if that serves it better."""

import math
from dataclasses import replace

from imgsvd.base.arrays import Array
from imgsvd.base.progress import OpenEnded
from imgsvd.data.dataset import Loss
from imgsvd.data.filling import filled
from imgsvd.data.picture import Picture
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.export import sampler
from imgsvd.export.decompositions import Decompositions
from imgsvd.export.goal import Goal, Trial
from imgsvd.export.modes import ModeSearch
from imgsvd.export.search import Knob, search
from imgsvd.export.target import Target
from imgsvd.formats.palettes import looks_drawn
from imgsvd.formats.record import CodingRequest, Format, SteppedEncoder
from imgsvd.measure import metrics
from imgsvd.measure.measures import PSNR

# What saving "as shown" may cost, in decibels: at most the first, and at least the second.
_MOST_LOSS, _LEAST_LOSS = 0.25, 0.17
# Past this many pixels, time counts for more than the last few percent of size.
_LARGE = 1 << 22
# A stack's encoder aims this close to a PSNR by itself, and is not asked to come closer.
_STACK_PATIENCE = 0.3
# Photographs and measurements are never packed without loss into less than this share.
_LEAST_LOSSLESS_SHARE = 0.08


def is_large(picture: Picture) -> bool:
    return picture.frames.size // picture.channels > _LARGE * (4 if picture.is_stack else 1)


class StepSearch:
    """Makes files of one picture. `known` is used if it is a decomposition that is needed."""

    def __init__(
        self, picture: Picture, format: Format, known: Decomposition | None, progress: OpenEnded
    ) -> None:
        self._picture, self._format, self._known, self._progress = picture, format, known, progress

    def for_goal(self, goal: Goal, method: str | None = None, color: str | None = None) -> Trial:
        if goal.least == (math.inf if goal.measure is PSNR else 100):
            return self._lossless(self._picture)
        tried = []
        if goal.size and self._may_pack_into(goal.size, self._picture):
            tried.append(self._lossless(self._picture))
            if goal.meets(tried[0]):
                return tried[0]
        request = self.request(method, color)
        if request.is_large:
            goal = replace(goal, patience=goal.patience / 2)
        encoder = self.encoder(request)
        trial = self._search(encoder, goal, self._first_step(encoder, request, goal))
        return goal.best_of([trial, *(tried or self._lossless_rival(self._picture, goal, trial))])

    def at_rank(self, frames: Array, how: Decomposition, rank: int, goal: Goal) -> Trial:
        """These frames of the picture at a rank: as good as they are, or as fits the size."""
        shown, psnr = self._picture.approximated(frames), metrics.psnr(self._picture, frames)
        if psnr < math.inf:
            loss = Loss(psnr=psnr, rank=rank, has_lossy_source=shown.loss is not None)
            shown = shown.changed(loss=loss)
        if goal.size is None and psnr == math.inf:
            trial = self._lossless(shown)
        else:
            request = replace(self.request(how.method, how.color), rank=rank, at_rank=frames)
            encoder = self.encoder(replace(request, decomposition=how))
            step = (
                encoder.step_for_size(goal.size) if goal.size else encoder.step_for_psnr(psnr + 3)
            )
            if goal.size is None:
                patience = PSNR.slack / (_MOST_LOSS - _LEAST_LOSS)
                goal = Goal(least=psnr - _MOST_LOSS, patience=patience)
            trial = self._search(encoder, goal, step)
            trial = goal.best_of([trial, *self._lossless_rival(shown, goal, trial)])
            # A file that is much better than the rank is not that rank.
            if goal.size is None and trial.score() > psnr + _MOST_LOSS and psnr < 45:
                trial = self._lossless(shown)
        trial.mark_as_cut(how, rank)
        return trial

    def request(self, method: str | None, color: str | None) -> CodingRequest:
        picture = self._picture if self._picture.is_measurement else filled(self._picture)
        return CodingRequest(
            picture,
            sampler.sample_of(picture),
            is_large=is_large(picture),
            method=method,
            color=color,
            decompose=self._decompose,
            checkpoint=self._progress,
        )

    def encoder(self, request: CodingRequest) -> SteppedEncoder:
        make = self._format.encoders.stepped
        assert make is not None
        return make(request)

    def _decompose(self, picture: Picture, method: str, color: str) -> Decomposition:
        source = Decompositions(
            picture, Target(method=method, color=color), self._known, self._progress
        )
        return source.up_to(source.full)

    def attempt(self, encoder: SteppedEncoder, step: float) -> Trial:
        self._progress.advance(0.2)
        coded = encoder.at(step)
        return Trial(coded.data, self._picture, coded.decode, encoder.method, encoder.color)

    def _search(self, encoder: SteppedEncoder, goal: Goal, step: float) -> Trial:
        if self._picture.is_stack and goal.measure is PSNR and goal.size is None:
            goal = replace(goal, patience=min(goal.patience, _STACK_PATIENCE))
        coarsest, finest = -math.log2(encoder.coarsest_step), -math.log2(encoder.finest_step)
        knob = Knob(lambda setting: self.attempt(encoder, 2**-setting), coarsest, finest)
        return search(knob, goal, -math.log2(step))

    def _first_step(self, encoder: SteppedEncoder, request: CodingRequest, goal: Goal) -> float:
        if goal.size is not None:
            step = encoder.step_for_size(goal.size)
        elif goal.measure is PSNR:
            step = encoder.step_for_psnr(goal.least or 35)
        else:  # What a typical photograph needs.
            step = encoder.step_for_psnr(35 + ((goal.least or 60) - 60) * PSNR.slope / goal.slope)
        sample = request.sample
        if sample is request.picture or not encoder.suits_samples:
            return step
        small = StepSearch(sample, self._format, None, OpenEnded(self._progress))
        own = self.encoder(replace(request, picture=sample))
        goal = sampler.goal_for(sample, self._picture, goal, (own.overhead + 150, encoder.overhead))
        found = math.pow(2, -small._search(own, goal, step).setting)
        return min(max(found, step / 8), step * 8)

    def _lossless(self, picture: Picture) -> Trial:
        trial = ModeSearch(picture, self._picture, self._format, self._progress).exact()
        trial.method, trial.color, trial.mode = "exact", "rgb", None
        return trial

    def _may_pack_into(self, size: float, picture: Picture) -> bool:
        return size > _LEAST_LOSSLESS_SHARE * picture.nbytes or looks_drawn(picture.tall.pixels)

    def _lossless_rival(self, picture: Picture, goal: Goal, lossy: Trial) -> list[Trial]:
        """That picture without loss, if that may serve the goal better."""
        if goal.size is not None:
            is_worth_trying = self._may_pack_into(goal.size, picture)
        elif not goal.meets(lossy) or looks_drawn(picture.tall.pixels):
            is_worth_trying = True
        elif picture.values.dtype.kind == "f":
            is_worth_trying = len(lossy.data) > picture.nbytes / 3
        else:  # Only errors of less than a level cost as much as none.
            is_worth_trying = picture.peak * 10 ** (-lossy.score() / 20) < 0.7
        return [self._lossless(picture)] if is_worth_trying else []
