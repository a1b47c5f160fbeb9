"""Choices within the maps coding: which basis, and which step under a bound on the error."""

import math
from functools import cache, partial

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_threads
from imgsvd.base.progress import OpenEnded
from imgsvd.codec.container import Header
from imgsvd.codec.entropy.quantiser import cost_of
from imgsvd.codec.maps.reader import Basis, read_maps
from imgsvd.codec.maps.writer import MapsCoder
from imgsvd.codec.ranges import COARSEST_STEP, Range
from imgsvd.data.picture import Picture
from imgsvd.decomposition.methods import METHODS

_BASIS_VALUES = 1 << 20
_CLOSE = 1.1
"""The slow tools may gain one basis this much more than another."""


def bases_for(picture: Picture, method: str | None) -> list[Basis]:
    """The bases to try, likeliest first. Weights for thousands of frames would not pay."""
    if not picture.stack:
        return [Basis.FRAMES_ALONE]
    if method in METHODS:
        return [Basis.STORED if METHODS[method].spans_frames else Basis.FRAMES_ALONE]
    count = len(picture.frames)
    learned = [Basis.STORED] * (method is None and min(count, picture.pixels.size) <= 4096)
    return [*learned, *[Basis.COSINES] * (count <= 2048), Basis.FRAMES_ALONE]


def best_basis(frames: Array, bases: list[Basis], step: float, progress: OpenEnded) -> Basis:
    """The basis that codes best at this step. A large stack is tried on its middle only."""
    if len(bases) == 1:
        return bases[0]
    side = max(math.isqrt(_BASIS_VALUES // len(frames)), 64)
    top, left = (max(0, (length - side) // 2) for length in frames.shape[1:3])
    part = np.ascontiguousarray(frames[:, top : top + side, left : left + side])
    own = Range.of(part)
    step *= (Range.of(frames).half or 1) / (own.half or 1)
    header = Header.of_frames(part, MapsCoder.coding)

    def cost(basis: Basis, is_rough: bool = False) -> float:
        coder = MapsCoder(part, basis, progress, is_rough=is_rough)
        payload = coder.payload(min(max(step, coder.finest_step), COARSEST_STEP))
        errors = own.normalise(read_maps(memoryview(payload), header, progress)).ravel()
        errors -= own.normalise(part).ravel()
        progress.advance(0.1)
        return cost_of(float(np.vdot(errors, errors)), step, payload)

    rough = in_threads(partial(cost, is_rough=True), bases)
    close = [each for each, own in zip(bases, rough, strict=True) if own <= _CLOSE * min(rough)]
    return close[0] if len(close) == 1 else min(close, key=cost)


def smallest_within(
    frames: Array, error: float, bases: list[Basis], progress: OpenEnded
) -> tuple[Basis, bytes | None]:
    """A payload in which no value is off by more than `error`, if there is one."""
    half = Range.of(frames).half or 1
    step = min(3 * max(error + 0.5 * (frames.dtype.kind != "f"), 1e-9 * half) / half, COARSEST_STEP)
    basis = best_basis(frames, bases, step, progress)
    coder = MapsCoder(frames, basis, progress, is_precise=True)

    @cache
    def at(turn: int) -> bytes:
        progress.advance(0.2)
        own = min(max(step * 1.5**turn, coder.finest_step), COARSEST_STEP)
        return coder.bounded(own, error) or b""

    # A coarser step leaves more to the corrections, so the size has one lowest point.
    turn, way = 0, 1 if len(at(1)) < len(at(0)) else -1
    while abs(turn) < 12 and len(at(turn + way)) < 0.998 * len(at(turn)):
        turn += way
    return basis, at(turn) or None
