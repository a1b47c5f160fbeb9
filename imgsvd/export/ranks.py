"""Files of the picture at a rank, in the formats that hold pixels or factors."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

from imgsvd.export import pixel_formats
from imgsvd.export.decompositions import Decompositions
from imgsvd.export.goal import Trial
from imgsvd.export.search import Knob, search
from imgsvd.export.target import DEFAULT_QUALITY, Order
from imgsvd.files.conversion import conform_pixels
from imgsvd.files.formats.npz import encode_factors
from imgsvd.files.formats.record import Holds
from imgsvd.picture import Array, Picture
from imgsvd.progress import OpenEnded


@dataclass(frozen=True)
class RankSearch:
    picture: Picture
    reference: Picture
    order: Order
    source: Decompositions
    progress: OpenEnded

    def trials(self) -> Iterator[Trial]:
        format, target = self.order.format, self.order.target
        if target.names_a_rank:
            yield self._at_rank(self.source.named_by(target))
            return
        if target.psnr and not format.has_quality:
            yield self._rank_that_reaches()
        if format.holds is Holds.PIXELS:
            yield (uncut := self._encoded(self.reference))
            if format.has_quality or target.goal.meets(uncut) or not format.compresses:
                return
        if target.size:
            yield from self._ranks_that_fit(target.size)

    def _encoded(self, picture: Picture) -> Trial:
        format, target = self.order.format, self.order.target
        if format.has_quality and (target.psnr or target.size):
            return pixel_formats.best_file(
                picture, self.reference, format, target.goal, self.progress
            )
        quality = target.quality or DEFAULT_QUALITY
        return pixel_formats.attempt(picture, self.reference, format, format.modes[0], quality)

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
            trial = self._encoded(replace(self.reference, pixels=self._pixels_at(rank)))
        trial.method, trial.color, trial.rank = source.method, source.color, rank
        return trial

    def _rank_that_reaches(self) -> Trial:
        def unencoded(rank: float) -> Trial:
            return Trial(b"", self.reference, lambda: self._pixels_at(round(rank)))

        # Rounding and clipping move the real PSNR a little from the spectrum's.
        guess = self.source.named_by(self.order.target)
        knob = Knob(unencoded, 1, self.source.full, span=guess, is_whole=True)
        return self._at_rank(search(knob, self.order.target.goal, guess).setting)

    def _ranks_that_fit(self, size: int) -> Iterator[Trial]:
        self.source.up_to(32)
        knob = Knob(self._at_rank, 1, self.source.full, span=16, is_whole=True)
        yield (found := search(knob, self.order.target.goal, 8))
        # Size is not monotonic in the rank, so look a little way past the first that is too big.
        if len(found.data) * 1.03 > size and found.rank:
            beyond = range(found.rank + 2, min(found.rank + 4, self.source.full) + 1)
            trials = map(self._at_rank, beyond)
            yield from itertools.takewhile(lambda each: len(each.data) < 1.03 * size, trials)
