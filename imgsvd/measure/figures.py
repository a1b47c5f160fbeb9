"""All the figures of a report, for pictures in memory or for datasets read a part at a time."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from imgsvd.base.progress import Progress
from imgsvd.data import parts
from imgsvd.data.axes import frames_first
from imgsvd.data.dataset import Dataset
from imgsvd.data.developing import develop
from imgsvd.data.parts import Region
from imgsvd.data.picture import Picture
from imgsvd.measure import metrics
from imgsvd.measure.look import look

_PART_BYTES = 1 << 25


@dataclass(frozen=True)
class Figures:
    psnr: float
    ssim: float
    max_error: float
    look: float | None
    """None for a measurement."""

    @staticmethod
    def without_loss(dataset: Dataset) -> "Figures":
        return Figures(math.inf, 1.0, 0.0, None if dataset.is_measurement else 100.0)

    @staticmethod
    def worst_of(every: "Sequence[Figures]") -> "Figures":
        looks = [each.look for each in every if each.look is not None]
        return Figures(
            psnr=min(each.psnr for each in every),
            ssim=min(each.ssim for each in every),
            max_error=max(each.max_error for each in every),
            look=min(looks, default=None),
        )


def compared(source: Dataset, result: Dataset, progress: Progress) -> Figures:
    """Of two datasets with one shape, neither of which is ever held whole."""
    regions = _runs_of_frames(result)
    errors, similarities, looks, ranges = [], [], [], []
    for index, region in enumerate(regions):
        progress(index / len(regions))
        reference, other = _part(source, region), _part(result, region)
        errors.append(metrics.errors_of(reference, other.frames))
        frames = max(metrics.FRAMES_FOR_SSIM // len(regions), 1)
        similarities.append(metrics.ssim(reference, other.frames, frames))
        if errors[-1].count:
            ranges.append(reference.usual_range)
        if not source.is_measurement:
            looks.append(look(*(_as_shown(each, source) for each in (reference, other))))
        del reference, other
    peak = errors[0].peak
    if source.values.dtype != np.uint8 and ranges:
        span = max(high for _, high in ranges) - min(low for low, _ in ranges)
        peak = min(span, sys.float_info.max) or 1.0
    total = metrics.Errors.of_all(errors, peak)
    return Figures(
        total.psnr, float(np.mean(similarities)), total.largest, min(looks, default=None)
    )


def _runs_of_frames(dataset: Dataset) -> list[Region]:
    order = frames_first(dataset.axes)
    within_a_frame = len(order) - len(dataset.counts)
    slabs = parts.slabs(parts.transposed(dataset.values, order), _PART_BYTES, within_a_frame)
    # The samples are left open, since alpha has fewer.
    return [
        tuple(
            slice(None) if letter == "S" else slab[at]
            for letter, at in zip(dataset.axes, np.argsort(order), strict=True)
        )
        for slab in slabs
    ]


def _part(dataset: Dataset, region: Region) -> Picture:
    """In the data's own units, however few of its type's bits it uses."""
    meaning = dataset.meaning.with_coloring(bits=None)
    return develop(dataset.mapped(lambda values: values[region], meaning=meaning, others=()))


def _as_shown(part: Picture, source: Dataset) -> Picture:
    if (bits := source.meaning.coloring.bits) is None:
        return part
    meaning = part.meaning.with_coloring(bits=bits)
    return develop(Dataset(part.values, part.axes, part.kind, part.opacity, meaning=meaning))
