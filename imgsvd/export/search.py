"""Turning one whole-number knob until a file meets its target, in few tries."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from imgsvd import files
from imgsvd.core import metrics
from imgsvd.errors import TargetError
from imgsvd.export.target import Target
from imgsvd.picture import Array, Picture


@dataclass(eq=False)
class Candidate:
    """An encoded file. It is decoded only if somebody asks how good it is."""

    data: bytes
    reference: Picture
    known_pixels: Array | None = None
    rank: int | None = None
    method: str | None = None
    color: str | None = None
    quality: int | None = None

    def pixels(self) -> Array:
        if self.known_pixels is None:
            pixels = files.decode(self.data, "the encoded file").pixels
            if pixels.ndim > self.reference.pixels.ndim:
                # A format with no grey mode repeats the one channel.
                pixels = np.ascontiguousarray(pixels[..., 1])
            self.known_pixels = pixels
        return self.known_pixels

    @cached_property
    def psnr(self) -> float:
        return metrics.psnr(self.reference, self.pixels())

    def meets(self, target: Target) -> bool:
        if target.psnr is not None:
            return self.psnr >= target.psnr
        return target.size is None or len(self.data) <= target.size

    def excess(self, target: Target) -> float:
        """How far the knob is above where the target is just met. Near linear in most knobs."""
        if target.psnr is not None:
            return math.inf if self.psnr == math.inf else self.psnr - target.psnr
        assert target.size is not None
        return math.log(len(self.data) / (target.size + 0.5))

    def merit(self, target: Target) -> tuple[bool, float, float]:
        """Orders files from worst to best: by meeting the target, else by coming close to it."""
        meets = self.meets(target)
        if meets == (target.psnr is not None):
            return meets, -len(self.data), 0
        return meets, self.psnr, -len(self.data)


def best_of(candidates: Iterable[Candidate], target: Target, format: files.Format) -> Candidate:
    best = max(candidates, key=lambda candidate: candidate.merit(target))
    if best.meets(target):
        return best
    if target.psnr is not None:
        raise TargetError(
            f"{format.name} reaches at best {math.floor(best.psnr * 100) / 100} dB on this "
            f"picture, not {target.psnr:g} dB. Ask for less, or choose PNG or .isvd."
        )
    advice = "" if format is files.ISVD else ", or choose .isvd"
    raise TargetError(
        f"The smallest {format.name} reached is {len(best.data):,} bytes, "
        f"more than {target.size:,}. Allow more{advice}."
    )


def turn_knob(
    attempt: Callable[[int], Candidate], target: Target, highest: int, guess: int, stride: int = 1
) -> tuple[int, Candidate]:
    """Find the setting, from 1 to `highest`, where a rising knob just meets the target.

    If none does, the result is the nearest end. `stride` is how far off `guess` may well be.
    """
    below, above = 0, highest + 1
    nearest: dict[bool, tuple[int, Candidate]] = {}
    setting, last = min(max(guess, 1), highest), None
    widths = [math.inf, math.inf]
    while above - below > 1:
        candidate = attempt(setting)
        excess = candidate.excess(target)
        below, above = (below, setting) if excess >= 0 else (setting, above)
        nearest[candidate.meets(target)] = setting, candidate

        slope = (excess - last[1]) / (setting - last[0]) if last else math.nan
        step = -excess / slope if 0 < slope < math.inf else math.copysign(stride, -excess)
        last, stride = (setting, excess), 3 * stride
        if len(nearest) < 2:
            step = min(max(step, -3 * stride), 3 * stride)
        else:
            widths.append(above - below)
            if widths[-1] > widths[-3] / 2 or not below < setting + step < above:
                step = (above + below) / 2 - setting
        setting = min(max(round(setting + step), below + 1), above - 1)
    return nearest.get(True) or nearest[False]
