"""How .isvd compares with the standard formats on one picture. `tracing.py` makes the files."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from imgsvd.export.report import Report

COSINE_CURVE, WHOLE_IMAGE_CURVE = ISVD_CURVES = ".isvd cosine", ".isvd whole-image"
# In the order of making. The .isvd coders hold the GIL, so each runs beside one that does not.
CURVES = "JPEG", COSINE_CURVE, "AVIF", WHOLE_IMAGE_CURVE, "WebP"


class Score(Enum):
    """What files are compared by."""

    LOOK = "look"
    PSNR = "psnr"

    def of(self, file: "Point | Report") -> float:
        value = file.look if self is Score.LOOK else file.psnr
        assert value is not None
        return value


@dataclass(frozen=True)
class Coding:
    """One way of writing a curve's files."""

    curve: str
    mode: int = 0
    """Its place among the format's modes."""
    tuned_for: Score | None = None
    """None if it is the same for every score."""


@dataclass(frozen=True)
class Point:
    coding: Coding
    setting: float
    bytes: int
    psnr: float
    look: float | None = None
    is_estimate: bool = False


class Comparison:
    """The points found so far for one picture."""

    def __init__(self) -> None:
        # Modes are chosen by the first points alone, since estimates err alike.
        self._first: dict[Coding, Sequence[Point]] = {}
        self._real: dict[tuple[Coding, float], Point] = {}

    @property
    def codings(self) -> frozenset[Coding]:
        return frozenset(self._first)

    def add(self, points: Sequence[Point]) -> None:
        """All the points of one coding."""
        self._first[points[0].coding] = points

    def refine(self, real: Point) -> None:
        self._real[real.coding, real.setting] = real

    def curves(self, score: Score) -> dict[str, list[Point]]:
        """Each format in the mode that serves this score best at each setting, as in an export."""
        curves = {}
        for name in CURVES:
            modes = [
                points
                for coding, points in self._first.items()
                if coding.curve == name and coding.tuned_for in (None, score)
            ]
            if modes:
                points = (self._real.get((p.coding, p.setting), p) for p in _best(modes, score))
                curves[name] = sorted(points, key=lambda point: point.bytes)
        return curves


def _best(modes: list[Sequence[Point]], score: Score) -> list[Point]:
    def waste(point: Point) -> float:
        return point.bytes / min(_size_at(mode, score, score.of(point)) for mode in modes)

    points = [point for mode in modes for point in mode]
    settings = dict.fromkeys(point.setting for point in points)
    best = [min((p for p in points if p.setting == each), key=waste) for each in settings]
    return [point for point in best if point.bytes <= _exact_size(best)]


def sizes_at(curves: Mapping[str, Sequence[Point]], score: Score, value: float) -> dict[str, float]:
    """The bytes that each curve needs for this value of the score, where it reaches that."""
    sizes = {name: _size_at(points, score, value) for name, points in curves.items()}
    return {name: size for name, size in sizes.items() if size < math.inf}


def _size_at(points: Sequence[Point], score: Score, value: float) -> float:
    """Below a curve's first point, that point's size stands: it reaches the value and more."""
    lossy = sorted((score.of(p), math.log(p.bytes)) for p in points if p.psnr < math.inf)
    if not lossy or value > lossy[-1][0]:
        return _exact_size(points)
    scores, logs = np.transpose(lossy)
    return min(math.exp(np.interp(value, scores, logs)), _exact_size(points))


def _exact_size(points: Iterable[Point]) -> float:
    return min((point.bytes for point in points if point.psnr == math.inf), default=math.inf)
