"""The frame and the contrast with which a picture opens, so that there is something to see."""

import math
from dataclasses import dataclass

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.data.axes import length_of
from imgsvd.data.filling import filled
from imgsvd.data.picture import Levels, Picture
from imgsvd.view.coordinates import channel_of
from imgsvd.view.values import is_matrix

_SAMPLED_FRAMES, _SAMPLED_PIXELS = 128, 8000
# Below this share of what it could have, a frame's contrast or a channel's range looks black.
_DIM = 0.4
_BRIGHTEST = 0.999
_NOISE_WEIGHT = 0.05


@dataclass(frozen=True)
class FirstView:
    frame: int
    levels: tuple[Levels, ...]
    """For each of a microscope's channels, whose brightness has nothing to do with the others'."""


def first_view(picture: Picture) -> FirstView:
    channels = length_of("C", picture.axes, picture.values.shape)
    low, high = picture.levels
    if is_matrix(picture):
        is_dark = not picture.is_deep and picture.limits[0] < picture.limits[1] < 64
        return FirstView(0, (picture.limits if is_dark else (low, high),))
    has_labels = picture.meaning.table and not picture.is_deep
    if not picture.is_measurement or has_labels or not math.isfinite(high - low):
        return FirstView(0, ((low, high),) * channels)
    levels, frame = [], 0
    own = np.array([channel_of(picture, index) for index in range(picture.frame_count)])
    for channel in range(channels):
        frames = np.flatnonzero(own == channel)
        frames = frames[:: len(frames) // _SAMPLED_FRAMES + 1]
        shares = (np.clip(_sampled_pairs(picture, frames), low, high) - low) / (high - low)
        top = float(np.quantile(shares, _BRIGHTEST))
        is_dark = top > 0 and float(np.quantile(shares, 0.99)) < _DIM
        levels.append((low, low + top * (high - low)) if is_dark else (low, high))
        contrasts = _contrasts(np.minimum(shares, top))
        if channel == 0 and contrasts[0] < _DIM * contrasts.max():
            frame = int(frames[contrasts.argmax()])
    return FirstView(frame, tuple(levels))


def _sampled_pairs(picture: Picture, frames: Array) -> Array:
    """(2, frames, n): evenly spread values of these frames, and their neighbours to the right."""
    every = math.isqrt(picture.height * picture.width // _SAMPLED_PIXELS) + 1
    rows, columns = np.arange(0, picture.height, every), np.arange(0, picture.width, every)
    neighbours = np.minimum(columns + 1, picture.width - 1)
    values = filled(picture).frames
    pairs = np.array([values[np.ix_(frames, rows, each)] for each in (columns, neighbours)], float)
    return pairs.reshape(2, len(frames), -1)


def _contrasts(pairs: Array) -> Array:
    """Of each frame. Noise counts for little, since neighbours do not share it."""
    here, beside = pairs - pairs.mean(axis=2, keepdims=True)
    shared, variance = (here * beside).mean(axis=1), (here * here).mean(axis=1)
    return np.asarray(np.sqrt(np.maximum(shared, _NOISE_WEIGHT * variance)))
