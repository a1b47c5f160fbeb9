"""How .isvd compares with the standard formats on one picture. `tracing.py` makes the files."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from imgsvd.measure.measures import Measure

if TYPE_CHECKING:
    from imgsvd.export.report import Report

COSINE_CURVE, WHOLE_IMAGE_CURVE = ISVD_CURVES = ".isvd cosine", ".isvd whole-image"
# In the order of making. The .isvd coders hold the GIL, so each runs beside one that does not.
CURVES = "JPEG", COSINE_CURVE, "AVIF", WHOLE_IMAGE_CURVE, "WebP"


def score_of(file: "Point | Report", measure: Measure) -> float:
    score: float = getattr(file, measure.name)
    return score


@dataclass(frozen=True)
class Variant:
    """One way of writing a curve's files."""

    curve: str
    mode: int = 0
    """Its place among the format's modes."""
    tuned_for: Measure | None = None
    """None if it is the same for every measure."""


@dataclass(frozen=True)
class Point:
    variant: Variant
    setting: float
    bytes: int
    psnr: float
    look: float | None = None
    is_estimate: bool = False


class Comparison:
    """The points found so far for one picture."""

    def __init__(self) -> None:
        self._points: dict[Variant, Sequence[Point]] = {}

    @property
    def variants(self) -> frozenset[Variant]:
        return frozenset(self._points)

    def add(self, points: Sequence[Point]) -> None:
        """All the points of one variant."""
        self._points[points[0].variant] = points

    def curves(self, measure: Measure) -> dict[str, list[Point]]:
        """Each format in the mode that serves this measure best at each setting, as exports do."""
        curves = {}
        for name in CURVES:
            modes = [
                points
                for variant, points in self._points.items()
                if variant.curve == name and variant.tuned_for in (None, measure)
            ]
            if modes:
                curves[name] = sorted(_best(modes, measure), key=lambda point: point.bytes)
        return curves


def _best(modes: list[Sequence[Point]], measure: Measure) -> list[Point]:
    def waste(point: Point) -> float:
        return point.bytes / min(
            _size_at(mode, measure, score_of(point, measure)) for mode in modes
        )

    points = [point for mode in modes for point in mode]
    settings = dict.fromkeys(point.setting for point in points)
    best = [min((p for p in points if p.setting == each), key=waste) for each in settings]
    return [point for point in best if point.bytes <= _exact_size(best)]


def sizes_at(
    curves: Mapping[str, Sequence[Point]], measure: Measure, value: float
) -> dict[str, float]:
    """The bytes that each curve needs for this value of the measure, where it reaches that."""
    sizes = {name: _size_at(points, measure, value) for name, points in curves.items()}
    return {name: size for name, size in sizes.items() if size < math.inf}


def _size_at(points: Sequence[Point], measure: Measure, value: float) -> float:
    """Below a curve's first point, that point's size stands: it reaches the value and more."""
    lossy = sorted((score_of(p, measure), math.log(p.bytes)) for p in points if p.psnr < math.inf)
    if not lossy or value > lossy[-1][0]:
        return _exact_size(points)
    scores, logs = np.transpose(lossy)
    return min(math.exp(np.interp(value, scores, logs)), _exact_size(points))


def _exact_size(points: Iterable[Point]) -> float:
    return min((point.bytes for point in points if point.psnr == math.inf), default=math.inf)
