"""Finding the step at which a coder meets a target, measured on real files."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from imgsvd.codec.container import Header, pack, pack_metadata, unpack
from imgsvd.codec.decoder import read_pixels
from imgsvd.codec.exact import write_exact
from imgsvd.codec.pulse import Pacer
from imgsvd.codec.samples import COARSEST_STEP
from imgsvd.core import metrics
from imgsvd.picture import Array, Picture

_ROUNDS = 24


class Coder(Protocol):
    coding: str
    finest_step: float

    def payload(self, step: float) -> bytes: ...


@dataclass(frozen=True)
class Label:
    """What the header says about how the picture was made."""

    method: str
    color: str
    rank: int | None = None


class Job:
    """A picture to encode: it wraps payloads into whole files."""

    def __init__(self, picture: Picture, pacer: Pacer) -> None:
        self.picture, self.pacer = picture, pacer
        alpha = picture.alpha
        self._header = Header(
            picture.width,
            picture.height,
            picture.channels,
            picture.pixels.dtype.newbyteorder("="),
            None if alpha is None else alpha.dtype.newbyteorder("="),
            *("exact", "exact", "rgb", None),
        )
        self._metadata = pack_metadata(picture)
        self._alpha = b"" if alpha is None else write_exact(alpha, pacer)
        self.overhead = len(pack(self._header, self._metadata, self._alpha, b""))

    def _trial(self, coding: str, label: Label, payload: bytes, step: float) -> "Trial":
        header = replace(self._header, coding=coding, **vars(label))
        return Trial(self, label, pack(header, self._metadata, self._alpha, payload), step)

    def exact(self, pixels: Array, label: Label) -> "Trial":
        return self._trial("exact", label, write_exact(pixels, self.pacer), 0.0)

    def lossy(self, coder: Coder, label: Label, step: float) -> "Trial":
        step = float(np.float32(min(max(step, coder.finest_step), COARSEST_STEP)))
        return self._trial(coder.coding, label, coder.payload(step), step)


@dataclass(frozen=True, eq=False)
class Trial:
    """A whole file, which is decoded only if its pixels are asked for."""

    job: Job
    label: Label
    data: bytes
    step: float

    @cached_property
    def pixels(self) -> Array:
        header, contents = unpack(self.data)
        return read_pixels(header, contents.payload, self.job.pacer)

    @cached_property
    def psnr(self) -> float:
        return metrics.psnr(self.job.picture, self.pixels)


@dataclass(frozen=True)
class Quality:
    """Reach `psnr`, and pass it by no more than `slack`."""

    psnr: float
    slack: float = 0.04
    finer_is_safer = True
    widest_slack = 0.18
    usual_slope = 4.2
    """How fast the margin changes, for each doubling of the step."""

    def margin(self, trial: Trial) -> float:
        return trial.psnr - self.psnr

    def merit(self, trial: Trial) -> float:
        return -len(trial.data)


@dataclass(frozen=True)
class Budget:
    """Fit in `size` bytes, and leave no more than the share `slack` unused."""

    size: int
    slack: float = 0.01
    finer_is_safer = False
    widest_slack = 0.045
    usual_slope = 0.9

    def margin(self, trial: Trial) -> float:
        return math.log(max(self.size, 1) / len(trial.data))

    def merit(self, trial: Trial) -> float:
        return trial.psnr


Goal = Quality | Budget


def search(job: Job, coder: Coder, label: Label, goal: Goal, step: float) -> Trial:
    """The trial that meets the goal most narrowly or, if none does, the one that came closest."""
    # Along `place`, the step's logarithm or its negative, the margin falls.
    sign = 1 if goal.finer_is_safer else -1
    ends = sorted(sign * math.log2(end) for end in (coder.finest_step, COARSEST_STEP))
    passed, failed = -math.inf, math.inf
    place, slope = sign * math.log2(step), goal.usual_slope
    best, best_standing, previous = None, (False, -math.inf), None
    has_reopened = False
    for turn in range(_ROUNDS):
        place = min(max(place, ends[0]), ends[1])
        trial = job.lossy(coder, label, 2 ** (sign * place))
        margin = goal.margin(trial)
        job.pacer.advance(0.25)
        standing = (margin >= 0, -len(trial.data) if margin >= 0 and sign > 0 else -abs(margin))
        if best is None or standing > best_standing:
            best, best_standing = trial, standing
        passed, failed = (place, failed) if margin >= 0 else (passed, place)
        # A coder may analyse afresh at a new step, which outdates the other end of the bracket.
        is_stuck = failed - passed < 0.04 and goal.margin(best) > goal.widest_slack
        if is_stuck and not has_reopened:
            passed, failed = (place, math.inf) if margin >= 0 else (-math.inf, place)
            has_reopened = True
        is_cornered = passed == ends[1] or failed == ends[0] or failed - passed < 1e-4
        slack = max(goal.slack, min(goal.slack * (1 + turn // 3), goal.widest_slack))
        if 0 <= margin <= slack or is_cornered:
            break
        excess = min(margin, 20) - goal.slack / 2
        if previous is not None:
            slope = max((previous[1] - excess) / (place - previous[0]), slope / 4)
        previous = place, excess
        place += min(max(excess / slope, -6), 6)
        is_bracketed = math.isfinite(failed - passed)
        if is_bracketed and (not passed < place < failed or (turn % 3 == 2 and turn > 4)):
            place = (passed + failed) / 2
    assert best is not None
    return best
