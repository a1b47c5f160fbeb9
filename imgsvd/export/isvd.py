"""Meeting a goal in .isvd: which coder suits the picture, and at which step."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.progress import OpenEnded
from imgsvd.codec.decoder import decode
from imgsvd.codec.encoder import Coder, Encoder, Label
from imgsvd.codec.entropy.quantiser import BIT_PRICE
from imgsvd.codec.exact import least_likely_size
from imgsvd.codec.factor.writer import FactorCoder
from imgsvd.codec.maps.reader import Basis
from imgsvd.codec.maps.writer import MapsCoder
from imgsvd.codec.palette import PaletteCoder
from imgsvd.codec.patch.coders import CosineCoder, LearnedCoder, Tools, weighted_axes
from imgsvd.codec.ranges import COARSEST_STEP, Range
from imgsvd.data.filling import holes_of, without
from imgsvd.data.picture import Picture
from imgsvd.decomposition.channels import principal_axes
from imgsvd.decomposition.methods import COSINE, METHODS, STACK_PCA, SVD
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.errors import ArgumentError, LimitError
from imgsvd.export import sampler, traits
from imgsvd.export.decompositions import Decompositions
from imgsvd.export.goal import PSNR, Goal, Trial
from imgsvd.export.maps import bases_for, best_basis, smallest_within
from imgsvd.export.search import Knob, search
from imgsvd.export.target import Target
from imgsvd.formats.isvd import as_stored
from imgsvd.formats.palettes import looks_drawn
from imgsvd.measure import metrics

# What saving "as shown" may cost, in decibels: at most the first, and at least the second.
_MOST_LOSS, _LEAST_LOSS = 0.25, 0.17
# Past this many pixels, time counts for more than the last few percent of size.
_LARGE = 1 << 22
_LABELS: dict[Basis, Label] = {
    Basis.STORED: (STACK_PCA.name, "rgb", None),
    **dict.fromkeys((Basis.COSINES, Basis.FRAMES_ALONE), (COSINE, "rgb", None)),
}
_USUAL_STEP = 0.16


def _is_large(picture: Picture) -> bool:
    return picture.values.size // picture.channels > _LARGE * (4 if picture.stack else 1)


class IsvdSearch:
    """Makes .isvd files of one picture. `known` is used if it is a decomposition that is needed."""

    def __init__(
        self,
        picture: Picture,
        known: Decomposition | None,
        progress: OpenEnded,
        *,
        cuts_rank: bool = False,
    ) -> None:
        self._reference, self._known, self._progress = picture, known, progress
        # A rank is that of the data with its outliers. Otherwise they would only cost the rest.
        self._apart = holes_of(picture) if cuts_rank else holes_of(picture, beyond=0)
        self._picture = (
            picture
            if self._apart is None
            else replace(
                picture.with_values(self._finite(picture.values)),
                missing=None,
                given_range=picture.extremes,
            )
        )
        self._encoder = Encoder(as_stored(picture), progress, self._apart)
        self._limits = Range.of(self._picture.values)
        self._is_large = _is_large(picture)

    def _finite(self, values: Array) -> Array:
        frames = values.reshape(self._reference.frames.shape)
        return frames if self._apart is None else without(frames, self._apart)

    def for_goal(self, goal: Goal, method: str | None = None, color: str | None = None) -> Trial:
        picture, exact = self._picture, (method or "exact", color or "rgb", None)
        if goal.least == (math.inf if goal.measure is PSNR else 100):
            return self._exact(picture.values, exact)
        goal = replace(goal, patience=goal.patience / 2) if self._is_large else goal
        tried = self._exact_within(goal.size or 0, picture.values, exact)
        if tried and goal.meets(tried[0]):
            return tried[0]
        if picture.stack:
            trial = self._across_frames(
                picture.frames, goal, bases_for(picture, method), self._first_step(goal)
            )
            return goal.best_of(
                [*(tried or self._exact_rival(picture.values, exact, goal, trial)), trial]
            )
        chosen = method or (SVD.name if traits.is_sliver(picture) else COSINE)
        # A basis learned for patches saves less than it takes to store.
        if (
            chosen == COSINE
            or METHODS[chosen].layout.patch_side > 1
            or METHODS[chosen].spans_frames
        ):
            chosen = COSINE
        label = chosen, color or "principal", None
        trial = self._search(*self._coder(label, goal, self._first_step(goal)), label, goal)
        if method is None and chosen == COSINE:
            trial = goal.best_of([trial, *self._factors(label[1], goal, trial)])
        if method is None and color is None:
            trial = goal.best_of([trial, *self._palette(goal)])
        return goal.best_of(
            [*(tried or self._exact_rival(picture.values, exact, goal, trial)), trial]
        )

    def at_rank(self, decomposition: Decomposition, rank: int, goal: Goal) -> Trial:
        """The picture at this rank: as good as it looks, or as good as fits in the goal's size."""
        picture, label = self._picture, (decomposition.method, decomposition.color, rank)
        shown, size = decomposition.reconstruct(rank, self._progress), goal.size
        psnr = metrics.psnr(self._reference, shown)
        shown = self._finite(shown).reshape(picture.values.shape)
        is_whole = picture.stack or rank == decomposition.layout.full_rank(picture)
        if size is None and psnr == math.inf and is_whole:
            return self._exact(shown, label)
        step = self._first_step(goal if size else Goal(least=psnr + 3))
        if size is None:
            goal = Goal(least=psnr - _MOST_LOSS, patience=PSNR.slack / (_MOST_LOSS - _LEAST_LOSS))
        if picture.stack or METHODS[decomposition.method].spans_frames:
            trial = self._across_frames(
                shown.reshape(picture.frames.shape),
                goal,
                bases_for(picture, decomposition.method),
                step,
                label,
            )
        else:
            trial = self._search(self._rank_coder(decomposition, rank, shown), step, label, goal)
        trial = goal.best_of([*self._exact_rival(shown, label, goal, trial), trial])
        if size is None and trial.score() > psnr + _MOST_LOSS and psnr < 45:
            return self._exact(shown, label)
        return trial

    def _rank_coder(self, decomposition: Decomposition, rank: int, shown: Array) -> Coder:
        limits = Range.of(shown)
        if decomposition.layout.patch_side > 1:
            limits = Range.of(np.append(limits.ends, self._limits.ends))
            return LearnedCoder(decomposition, rank, limits, self._progress)
        return FactorCoder(decomposition, decomposition.kept(rank), limits, self._progress)

    def within(self, error: float, method: str | None = None) -> Trial:
        """The smallest file found in which no value is off by more than `error`."""
        picture = self._picture
        basis, payload = smallest_within(
            picture.frames, error, bases_for(picture, method), self._progress
        )
        label = _LABELS[basis]
        trials = [self._decodable(self._encoder.wrapped(payload, label), label)] if payload else []
        trials = [
            each
            for each in trials
            if metrics.max_error(self._reference, each.picture.values) <= error
        ]
        size = min((len(each.data) for each in trials), default=math.inf)
        return Goal().best_of(
            [*self._exact_within(size, picture.values, ("exact", "rgb", None)), *trials]
        )

    def _across_frames(
        self, frames: Array, goal: Goal, bases: list[Basis], step: float, label: Label | None = None
    ) -> Trial:
        def settled(basis: Basis, step: float) -> Trial:
            return self._search(
                MapsCoder(frames, basis, self._progress), step, label or _LABELS[basis], goal
            )

        if goal.size is None and goal.measure is PSNR:
            return settled(best_basis(frames, bases, step, self._progress), step)
        # Here the step is not known until a first search has found it.
        first = settled(bases[0], step)
        step = 2**-first.setting
        best = best_basis(frames, bases, step, self._progress)
        return first if best is bases[0] else goal.best_of([first, settled(best, step)])

    def curve(
        self, method: str, steps: Iterable[float], whole: Picture | None = None
    ) -> Iterator[Trial]:
        """A file at each step. If the picture is a sample of `whole`, it is coded as that is."""
        # Grey has one axis by either name, so any decomposition of it serves.
        is_grey = self._picture.channels == 1
        label = method, self._known.color if self._known and is_grey else "principal", None
        self._is_large = _is_large(whole or self._picture)
        coder, _ = self._coder(label, None, _USUAL_STEP)
        return (self._lossy(coder, step, label) for step in steps)

    def _first_step(self, goal: Goal) -> float:
        """What a typical photograph needs."""
        if goal.size is None:
            usual = 35 if goal.measure is PSNR else 60
            return 0.18 * 2 ** ((usual - min(goal.least or usual, 200)) / (1.2 * goal.slope))
        bits = 8 * goal.size / math.prod(self._picture.frames.shape[:3])
        return 0.14 / math.pow(bits, 0.8) * 2 ** (-min(bits, 100) / 5)

    def _exact(self, pixels: Array, label: Label) -> Trial:
        data = self._encoder.exact(pixels, label)
        return (
            Trial(data, self._reference, lambda: pixels, *label)
            if self._apart is None
            else self._decodable(data, label)
        )

    def _decodable(self, data: bytes, label: Label) -> Trial:
        return Trial(
            data,
            self._reference,
            lambda: decode(data, self._progress, with_alpha=False).values,
            *label,
        )

    def _lossy(self, coder: Coder, step: float, label: Label) -> Trial:
        data = self._encoder.lossy(coder, max(step, coder.finest_step), label)
        return self._decodable(data, label)

    def _search(self, coder: Coder, step: float, label: Label, goal: Goal) -> Trial:
        def at(setting: float) -> Trial:
            self._progress.advance(0.2)
            return self._lossy(coder, 2**-setting, label)

        knob = Knob(at, -math.log2(COARSEST_STEP), -math.log2(coder.finest_step))
        return search(knob, goal, -math.log2(step))

    def _exact_within(self, size: float, pixels: Array, label: Label) -> list[Trial]:
        may_fit = (
            size
            and self._encoder.overhead
            + least_likely_size(pixels.reshape(self._picture.tall.pixels.shape))
            <= size
        )
        return [self._exact(pixels, label)] if may_fit else []

    def _exact_rival(self, pixels: Array, label: Label, goal: Goal, lossy: Trial) -> list[Trial]:
        """These pixels packed exactly, if that may serve the goal better."""
        size: float = max(goal.size or 0, len(lossy.data))
        is_needed = goal.size is None and not goal.meets(lossy)
        return self._exact_within(math.inf if is_needed else size, pixels, label)

    def _coder(self, label: Label, goal: Goal | None, step: float) -> tuple[Coder, float]:
        """A coder with the tools that suit the picture, and a better guess at the goal's step."""
        if label[0] != COSINE:
            return self._factor_coder(label), step
        picture, limits, progress = self._picture, self._limits, self._progress
        sample = sampler.sample_of(picture)
        on_sample = self if sample is picture else IsvdSearch(sample, None, OpenEnded(progress))
        matrix = np.eye(picture.channels)
        if label[1] == "principal":
            every = math.isqrt(picture.height * picture.width >> 18) + 1
            spread = limits.normalise(picture.pixels[::every, ::every])
            matrix = weighted_axes(principal_axes(spread))

        def coder(source: Picture, tools: Tools) -> Coder:
            return CosineCoder(source.pixels, limits, matrix, tools, progress)

        def cost(tools: Tools) -> float:
            trial = on_sample._lossy(coder(sample, tools), step, label)
            error = limits.normalise(on_sample._finite(trial.picture.pixels)[0]) - limits.normalise(
                sample.pixels
            )
            return float(np.vdot(error, error)) / step**2 + BIT_PRICE * 8 * len(trial.data)

        tools = Tools(is_restored=not self._is_large)
        if looks_drawn(sample.pixels):
            tools = min([Tools(is_lapped=True), Tools(is_lapped=False)], key=cost)
        if sample is not picture and goal is not None:
            overheads = on_sample._encoder.overhead + 150, self._encoder.overhead
            goal = sampler.goal_for(sample, picture, goal, overheads)
            found = 2 ** -on_sample._search(coder(sample, tools), step, label, goal).setting
            step = min(max(found, step / 8), step * 8)
        return coder(picture, tools), step

    def _factor_coder(self, label: Label, max_rank: int | None = None) -> Coder:
        choice = Target(method=label[0], color=label[1])
        source = Decompositions(self._picture, choice, self._known, self._progress)
        rank = min(max_rank or source.full, source.full)
        counts = (rank,) * self._picture.channels
        return FactorCoder(source.up_to(rank), counts, self._limits, self._progress)

    def _factors(self, color: str, goal: Goal, cosine: Trial) -> list[Trial]:
        """Whole-image factors, if the picture's rank is so low that they may do better."""
        picture, limits, step = self._picture, self._limits, 2**-cosine.setting
        if not 1e-90 < limits.half < 1e90:
            return []
        error = (picture.peak / limits.half) ** 2 * 10 ** (-cosine.score() / 10)
        rank = traits.likely_rank(picture.pixels, limits, error)
        if rank is None or rank * (picture.height + picture.width) / 8 > len(cosine.data):
            return []
        label = SVD.name, color, None
        try:
            coder = self._factor_coder(label, 2 * rank + 8)
        except (ArgumentError, LimitError):
            # The values are too large, or the memory too small, for a method that nobody asked for.
            return []
        first = self._lossy(coder, step, label)
        is_beaten = first.score() < cosine.score() and len(first.data) > len(cosine.data)
        return [] if is_beaten else [self._search(coder, step, label, goal)]

    def _palette(self, goal: Goal) -> list[Trial]:
        """The picture in fewer colours, if it is drawn."""
        is_drawn = looks_drawn(self._picture.pixels)
        coder = PaletteCoder.suiting(self._picture, self._progress) if is_drawn else None
        if coder is None:
            return []
        trial = self._search(coder, 1 / 8, ("palette", "rgb", None), goal)
        wastes_room = len(trial.data) < 0.95 * (goal.size or 0) and trial.score() < math.inf
        return [] if wastes_room else [trial]
