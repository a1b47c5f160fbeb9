"""Meeting a size or a PSNR in JPEG, WebP or AVIF, by the encoder's own quality setting."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from imgsvd import files
from imgsvd.core.parallel import in_threads
from imgsvd.export.search import Candidate, best_of, turn_knob
from imgsvd.export.target import Target
from imgsvd.picture import Array, Picture
from imgsvd.progress import Progress

_TILE = 128
_SAMPLE_TILES = 6
_USUAL, _FULL_CHROMA, _LOSSLESS = "usual", "full chroma", "lossless"


def at_quality(
    picture: Picture, reference: Picture, format: files.Format, quality: int, mode: str = _USUAL
) -> Candidate:
    is_lossless = mode == _LOSSLESS
    data = files.encode(
        picture, format, quality=quality, full_chroma=mode == _FULL_CHROMA, lossless=is_lossless
    )
    if is_lossless:
        return Candidate(data, reference, picture.pixels)
    return Candidate(data, reference, quality=quality)


def search(
    picture: Picture, reference: Picture, format: files.Format, target: Target, progress: Progress
) -> Candidate:
    """Search every mode on a sample of a large picture, and only the best one at full size."""
    tries = itertools.count()

    def attempt(source: Picture, original: Picture, mode: str, quality: int) -> Candidate:
        progress(1 - 0.88 ** next(tries))
        return at_quality(source, original, format, quality, mode)

    sample, sample_target = (_sample(picture), _sample(reference)), target
    share = sample[0].pixels.size / picture.pixels.size
    if target.size is not None:
        sample_target = replace(target, size=max(1, int(target.size * share)))

    def on_sample(mode: str, guess: int = 60, stride: int = 15) -> tuple[str, int, Candidate]:
        return mode, *_settle(partial(attempt, *sample), mode, sample_target, guess, stride)

    modes = _modes(picture, format)
    if format is files.AVIF:
        # Its encoder already uses every core, so one mode may as well start where the other ended.
        trials = [on_sample(modes[0])]
        trials += [on_sample(mode, trials[0][1], 4) for mode in modes[1:]]
    else:
        trials = in_threads(on_sample, modes)
    if share == 1:
        return best_of((candidate for _, _, candidate in trials), target, format)

    candidates = []
    for mode, guess, _ in sorted(trials, key=lambda each: each[2].merit(sample_target))[::-1]:
        candidates.append(_settle(partial(attempt, picture, reference), mode, target, guess, 1)[1])
        if candidates[-1].meets(target):
            break
    return best_of(candidates, target, format)


def _settle(
    attempt: Callable[[str, int], Candidate], mode: str, target: Target, guess: int, stride: int
) -> tuple[int, Candidate]:
    if mode == _LOSSLESS:
        return 100, attempt(mode, 100)
    return turn_knob(partial(attempt, mode), target, 100, guess, stride)


def _modes(picture: Picture, format: files.Format) -> list[str]:
    if format is files.WEBP:
        return [_USUAL, _LOSSLESS]
    return [_USUAL, _FULL_CHROMA] if picture.channels == 3 else [_USUAL]


def _sample(picture: Picture) -> Picture:
    """A mosaic of tiles from all over the picture, or all of it if that would save little."""
    rows, columns = _tile_indices(picture.height), _tile_indices(picture.width)
    if 3 * len(rows) * len(columns) > picture.height * picture.width:
        return picture
    alpha = None if picture.alpha is None else picture.alpha[np.ix_(rows, columns)]
    return Picture(picture.pixels[np.ix_(rows, columns)], alpha)


def _tile_indices(length: int) -> Array:
    if length <= _TILE * _SAMPLE_TILES:
        return np.arange(length)
    centres = (np.arange(_SAMPLE_TILES) + 0.5) * length / _SAMPLE_TILES
    # On the encoders' 16-pixel grid, a tile costs what it costs in the picture.
    starts = (centres - _TILE / 2).astype(int) // 16 * 16
    return np.ravel(starts[:, None] + np.arange(_TILE))
