"""Meeting a goal in an ordinary format, by its modes and their own quality setting."""

from functools import partial

import numpy as np

from imgsvd.core.parallel import CORES, in_threads
from imgsvd.export import sampler
from imgsvd.export.goal import Goal, Trial
from imgsvd.export.search import Knob, search
from imgsvd.files.encoding import encode
from imgsvd.files.formats.record import Format, Mode
from imgsvd.files.reading import decode
from imgsvd.picture import Array, Picture
from imgsvd.progress import OpenEnded


def attempt(picture: Picture, reference: Picture, format: Format, mode: Mode, at: int) -> Trial:
    data = encode(picture, format, mode, at)
    if mode.is_lossless:
        return Trial(data, reference, lambda: picture.pixels)
    return Trial(data, reference, partial(_decoded, data, reference.channels), quality=at)


def _decoded(data: bytes, channels: int) -> Array:
    pixels = decode(data, "the encoded file").pixels
    # A format with no grey mode repeats the one channel.
    return np.ascontiguousarray(pixels[..., 1]) if channels == 1 and pixels.ndim == 3 else pixels


def best_file(
    picture: Picture, reference: Picture, format: Format, goal: Goal, progress: OpenEnded
) -> Trial:
    """Search every mode on a sample, and only the best one at full size."""

    def settle(pair: tuple[Picture, Picture], mode: Mode, goal: Goal, guess: float) -> Trial:
        def at(setting: float) -> Trial:
            progress.advance(0.12)
            return attempt(*pair, format, mode, round(setting))

        if mode.is_lossless:
            return at(0)
        return search(Knob(at, 1, 100, span=18, is_whole=True), goal, guess)

    modes = [mode for mode in format.modes if mode.suits(picture)]
    samples = sampler.sample_of(picture), sampler.sample_of(reference)
    on_sample = sampler.goal_for(samples[0], picture, goal, (0, 0))
    guesses = [60.0]

    def try_mode(mode: Mode) -> Trial:
        trial = settle(samples, mode, on_sample, guesses[-1])
        if format.uses_every_core:  # Its modes run in turn, so each starts where the last ended.
            guesses.append(trial.setting)
        return trial

    trials = in_threads(try_mode, modes, 1 if format.uses_every_core else CORES)
    if samples[0] is picture:
        return goal.best_of(trials)
    waiting, finished = dict(zip(trials, modes, strict=True)), list[Trial]()
    while waiting and not any(map(goal.meets, finished)):
        first = on_sample.best_of(waiting)
        finished.append(settle((picture, reference), waiting.pop(first), goal, first.setting))
    return goal.best_of(finished)
