"""Files of the picture at a rank, in the formats that hold pixels or factors."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

from imgsvd.base.arrays import Array
from imgsvd.base.progress import OpenEnded
from imgsvd.data.picture import Picture
from imgsvd.export.decompositions import Decompositions
from imgsvd.export.goal import Trial
from imgsvd.export.modes import ModeSearch
from imgsvd.export.plan import Plan
from imgsvd.export.search import Knob, search
from imgsvd.export.target import DEFAULT_QUALITY


@dataclass(frozen=True)
class RankSearch:
    plan: Plan
    source: Decompositions
    progress: OpenEnded

    def trials(self) -> Iterator[Trial]:
        """The candidates: the rank that is named, or the ranks found and the uncut picture."""
        format, target, goal = self.plan.order.format, self.plan.order.target, self.plan.goal
        if target.names_a_rank:
            yield self._at_rank(self.source.named_by(target))
            return
        if goal.least:
            yield self._rank_that_reaches()
        if format.encoders.modes:
            yield (uncut := self._encoded(self.plan.picture))
            if goal.meets(uncut) or not format.compresses:
                return
        if target.size:
            yield from self._ranks_that_fit(target.size)

    def _encoded(self, picture: Picture) -> Trial:
        format, target = self.plan.order.format, self.plan.order.target
        search = ModeSearch(picture, self.plan.picture, format, self.progress)
        if format.has_quality and target.size:
            return search.best(self.plan.goal)
        return search.plain(target.quality or DEFAULT_QUALITY)

    def frames_at(self, rank: int) -> Array:
        """The picture at this rank, converted as the reference was."""
        plan, subject = self.plan, self.plan.subject
        assert subject is not None and plan.conformer is not None
        decomposition = self.source.up_to(rank)
        if rank == self.source.full:
            return plan.picture.frames
        if plan.frame is None:
            values = decomposition.reconstruct(rank, self.progress)
        else:
            values = decomposition.frame_pixels(rank, plan.frame, self.progress)
            subject = subject.frame(plan.frame)
        self.progress.advance(0.15)
        conformer = replace(plan.conformer, keeps_hidden=True)
        return conformer.conform(subject.on_its_scale(subject.approximated(values))).frames

    def _at_rank(self, setting: float) -> Trial:
        rank, source, reference = round(setting), self.source, self.plan.picture
        if write_factors := self.plan.order.format.encoders.factors:
            data = write_factors(source.up_to(rank), rank)
            trial = Trial(data, reference, lambda: self.frames_at(rank))
        else:
            trial = self._encoded(reference.approximated(self.frames_at(rank)))
        trial.mark_as_cut(source.up_to(rank), rank)
        return trial

    def _rank_that_reaches(self) -> Trial:
        def unencoded(rank: float) -> Trial:
            return Trial(b"", self.plan.picture, lambda: self.frames_at(round(rank)))

        # Rounding and clipping move the real PSNR a little from the spectrum's.
        guess = self.source.named_by(self.plan.order.target) if self.plan.order.target.psnr else 64
        knob = Knob(unencoded, 1, self.source.full, span=guess, is_whole=True)
        return self._at_rank(search(knob, self.plan.goal, guess).setting)

    def _ranks_that_fit(self, size: int) -> Iterator[Trial]:
        self.source.up_to(32)
        knob = Knob(self._at_rank, 1, self.source.full, span=16, is_whole=True)
        yield (found := search(knob, self.plan.goal, 8))
        # Size is not monotonic in the rank, so look a little way past the first that is too big.
        if len(found.data) * 1.03 > size and found.rank:
            beyond = range(found.rank + 2, min(found.rank + 4, self.source.full) + 1)
            trials = map(self._at_rank, beyond)
            yield from itertools.takewhile(lambda each: len(each.data) < 1.03 * size, trials)
