"""Meeting a goal in an ordinary format, by its modes and their own settings."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from imgsvd.base.lazy import lazy
from imgsvd.base.parallel import CORES, in_threads
from imgsvd.base.progress import OpenEnded
from imgsvd.data.filling import filled
from imgsvd.data.picture import Picture
from imgsvd.export import sampler
from imgsvd.export.encoding import encode
from imgsvd.export.goal import Goal, Trial
from imgsvd.export.search import Knob, search
from imgsvd.formats.palettes import looks_drawn
from imgsvd.formats.reading import decode
from imgsvd.formats.record import Format, Mode
from imgsvd.measure.look import look
from imgsvd.measure.measures import LOOK, PSNR

# A mosaic has fewer repeats than its picture, so a lossless size may be this much too high.
_LOSSLESS_DOUBT = 1.6


class ModeSearch:
    """Encodes a conformed picture, and measures the files against `reference`."""

    def __init__(self, picture: Picture, reference: Picture, format: Format, progress: OpenEnded):
        self.picture, self.reference = picture, reference
        self.format, self.progress = format, progress
        self._surveys: dict[Goal, list[Trial]] = {}

    @lazy
    def _sample(self) -> "ModeSearch":
        picture = sampler.sample_of(self.picture)
        if picture is self.picture:
            return self
        reference = picture if self.reference is self.picture else sampler.sample_of(self.reference)
        return ModeSearch(picture, reference, self.format, self.progress)

    def modes(self, goal: Goal) -> list[Mode]:
        encoders = self.format.encoders
        modes = (goal.measure is PSNR and encoders.psnr_modes) or encoders.modes
        return [mode for mode in modes if mode.suits(self.picture)]

    def attempt(self, mode: Mode, setting: float = 0, polishes: bool = True) -> Trial:
        self.progress.advance(0.06 if self.picture.height <= 768 else 0.25)
        picture, quality = self.picture, round(setting)
        # A sharp edge to what is hidden would cost a lossy coder bytes, and ring.
        is_smoothed = self.format.has_quality and not mode.is_lossless
        data = encode(filled(picture) if is_smoothed else picture, self.format, mode, quality)
        decoded = (lambda: picture) if mode.is_lossless else partial(_decoded, data, self.reference)
        trial = Trial(data, self.reference, decoded, setting=setting, mode=mode)
        trial.quality = quality if self.format.has_quality and not mode.is_lossless else None
        return self.polished(trial) if polishes else trial

    def polished(self, trial: Trial) -> Trial:
        polish = self.format.finishing.polish
        if polish and not trial.is_polished:
            trial.data, trial.is_polished = polish(trial.data), True
        return trial

    def settle(self, mode: Mode, goal: Goal, guess: float) -> Trial:
        """The best file of one mode."""
        if mode.is_lossless:
            trial = self.attempt(mode, polishes=False)
            may_fit = (
                len(trial.data) / self.format.finishing.polish_gain
                <= (goal.size or 0)
                < len(trial.data)
            )
            return self.polished(trial) if may_fit else trial
        # Where polishing gains little, it is left for the one file that wins.
        matters = self.format.finishing.polish_gain >= 1.5
        attempt = partial(self.attempt, mode, polishes=matters and goal.size is not None)
        trial = search(Knob(attempt, 1, 100, mode.span, is_whole=True), goal, guess)
        return self.polished(trial) if matters else trial

    def _sample_goal(self, goal: Goal) -> Goal:
        picture = self.picture
        profile = len(picture.icc or b"")
        overheads = profile, profile + len(picture.exif or b"")
        return sampler.goal_for(self._sample.picture, picture, goal, overheads)

    def _survey(self, goal: Goal) -> list[Trial]:
        """Each mode's best file of the sample."""
        guesses: list[float] = []

        def try_mode(mode: Mode) -> Trial:
            trial = self._sample.settle(mode, self._sample_goal(goal), [mode.guess, *guesses][-1])
            # Such modes run in turn, each from where the last ended.
            if self.format.uses_every_core:
                guesses.append(trial.setting)
            return trial

        if goal not in self._surveys:
            threads = 1 if self.format.uses_every_core else CORES
            self._surveys[goal] = in_threads(try_mode, self.modes(goal), threads)
        return self._surveys[goal]

    def _full_size(self, of_sample: Trial) -> float:
        return len(of_sample.data) * self.picture.pixels.size / self._sample.picture.pixels.size

    def estimate(self, goal: Goal) -> tuple[float, Trial]:
        """About how many bytes reach a score, and the sample's file that says so."""
        trial = self._sample_goal(goal).best_of(self._survey(goal))
        return self._full_size(trial), trial

    def best(self, goal: Goal) -> Trial:
        """Search every mode on a sample, and only the promising ones at full size."""
        if self._sample is self:
            return goal.best_of(self._survey(goal))
        aim = goal
        if goal.measure is LOOK and self.picture.pixels.size > 12e6:
            # Each try is slow, so the slack is wide, and the first guess aims inside it.
            aim = replace(goal, least=goal.least and min(goal.least + 0.8, 100))
            goal = replace(goal, patience=goal.patience / 4)
        waiting, finished = list(self._survey(aim)), list[Trial]()
        while waiting and not any(map(goal.meets, finished)):
            first = self._sample_goal(aim).best_of(waiting)
            waiting.remove(first)
            if first.mode and not (finished and self._is_hopeless(first, goal)):
                finished.append(self.settle(first.mode, goal, first.setting))
        room = _LOSSLESS_DOUBT * (goal.size or len(goal.best_of(finished).data))
        rivals = [each.mode for each in waiting if self._full_size(each) < room]
        return goal.best_of(
            [*finished, *(self.settle(m, goal, 0) for m in rivals if m and m.is_lossless)]
        )

    def _is_hopeless(self, of_sample: Trial, goal: Goal) -> bool:
        return goal.size is not None and self._full_size(of_sample) > 2 * goal.size

    def exact(self) -> Trial:
        """The smallest lossless file."""
        modes = self.format.encoders.lossless_modes(self.picture)
        return Goal().best_of(in_threads(partial(self.attempt, polishes=False), modes))

    def plain(self, quality: int) -> Trial:
        """At this quality, or without loss if that is no larger."""
        modes = self.modes(Goal(LOOK))
        if not self.format.has_quality:
            return self.attempt(modes[0], 100, polishes=False)
        lossy = self._at_quality([mode for mode in modes if not mode.is_lossless], quality)
        rivals = [mode for mode in modes if mode.is_lossless]
        if rivals and (quality == 100 or looks_drawn(self.picture.tall.pixels)):
            return Goal().best_of([*map(self.attempt, rivals), lossy])
        return lossy

    def _at_quality(self, modes: list[Mode], quality: int) -> Trial:
        """The usual mode, but with full-resolution colour if that is worth its bytes."""
        if len(modes) == 1:
            return self.attempt(modes[0], quality)
        sample = sampler.sample_of(self.picture)
        search = (
            self
            if sample is self.picture
            else ModeSearch(sample, sample, self.format, self.progress)
        )

        def worth(trial: Trial) -> float:
            # The look that the same bytes would buy by a higher quality. At 100 there is none.
            price = min(25, 100 - quality)
            return look(sample, trial.picture) - price * math.log(len(trial.data))

        threads = 1 if self.format.uses_every_core else CORES
        best = max(
            in_threads(lambda mode: search.attempt(mode, quality), modes, threads), key=worth
        )
        return best if search is self or not best.mode else self.attempt(best.mode, quality)


def _decoded(data: bytes, reference: Picture) -> Picture:
    """In the reference's own form: a format may have no grey, or drop to 8 bits for a palette."""
    picture = decode(data, "the encoded file")
    frames = picture.frames
    if picture.channels != reference.channels:
        frames = frames[..., 1].copy() if picture.channels == 3 else np.stack([frames] * 3, axis=3)
    if frames.dtype != reference.pixels.dtype:
        frames = frames * np.uint16(257)
    return reference.with_frames(frames, alphas=picture.alphas)
