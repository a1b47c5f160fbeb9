"""Files of the picture at a rank, in the formats that hold pixels or factors."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from imgsvd.base.arrays import Array
from imgsvd.base.progress import OpenEnded
from imgsvd.data.picture import Picture
from imgsvd.export.conversion import conform_pixels
from imgsvd.export.decompositions import Decompositions
from imgsvd.export.goal import Goal, Trial
from imgsvd.export.pixel_formats import ModeSearch
from imgsvd.export.search import Knob, search
from imgsvd.export.target import DEFAULT_QUALITY, Order
from imgsvd.formats.npz import encode_factors
from imgsvd.formats.record import Holds


@dataclass(frozen=True)
class RankSearch:
    picture: Picture
    reference: Picture
    order: Order
    goal: Goal
    source: Decompositions
    progress: OpenEnded

    def trials(self) -> Iterator[Trial]:
        """The candidates: the rank that is named, or the ranks found and the uncut picture."""
        format, target = self.order.format, self.order.target
        if target.names_a_rank:
            yield self._at_rank(self.source.named_by(target))
            return
        if self.goal.least:
            yield self._rank_that_reaches()
        if format.holds is Holds.PIXELS:
            yield (uncut := self._encoded(self.reference))
            if self.goal.meets(uncut) or not format.compresses:
                return
        if target.size:
            yield from self._ranks_that_fit(target.size)

    def _encoded(self, picture: Picture) -> Trial:
        format, target = self.order.format, self.order.target
        search = ModeSearch(picture, self.reference, format, self.progress)
        if format.has_quality and target.size:
            return search.best(self.goal)
        return search.plain(target.quality or DEFAULT_QUALITY)

    def _pixels_at(self, rank: int) -> Array:
        pixels = self.source.up_to(rank).reconstruct(rank, self.progress)
        self.progress.advance(0.15)
        return conform_pixels(self.picture, self.order.format, pixels)

    def _at_rank(self, setting: float) -> Trial:
        rank, source = round(setting), self.source
        if self.order.format.holds is Holds.FACTORS:
            data = encode_factors(source.up_to(rank), rank)
            trial = Trial(data, self.reference, lambda: self._pixels_at(rank))
        else:
            trial = self._encoded(self.reference.with_values(self._pixels_at(rank)))
        trial.method, trial.color, trial.rank = source.method, source.color, rank
        return trial

    def _rank_that_reaches(self) -> Trial:
        def unencoded(rank: float) -> Trial:
            return Trial(b"", self.reference, lambda: self._pixels_at(round(rank)))

        # Rounding and clipping move the real PSNR a little from the spectrum's.
        guess = self.source.named_by(self.order.target) if self.order.target.psnr else 64
        knob = Knob(unencoded, 1, self.source.full, span=guess, is_whole=True)
        return self._at_rank(search(knob, self.goal, guess).setting)

    def _ranks_that_fit(self, size: int) -> Iterator[Trial]:
        self.source.up_to(32)
        knob = Knob(self._at_rank, 1, self.source.full, span=16, is_whole=True)
        yield (found := search(knob, self.goal, 8))
        # Size is not monotonic in the rank, so look a little way past the first that is too big.
        if len(found.data) * 1.03 > size and found.rank:
            beyond = range(found.rank + 2, min(found.rank + 4, self.source.full) + 1)
            trials = map(self._at_rank, beyond)
            yield from itertools.takewhile(lambda each: len(each.data) < 1.03 * size, trials)
