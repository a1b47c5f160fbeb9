"""The part of a picture that is in view, and resizing anything to it."""

import math
from dataclasses import dataclass

import numpy as np

from imgsvd.base.arrays import Array, working_type
from imgsvd.base.parallel import strips


@dataclass(frozen=True)
class Span:
    """Picture pixels `start` to `stop` along one axis, shown as `size` values."""

    start: int
    stop: int
    size: int
    sampled: bool = False
    """Pick one pixel for each value instead of averaging, which would cancel signed errors."""

    @property
    def pixels(self) -> slice:
        return slice(self.start, self.stop)

    def shrink(self, values: Array) -> Array:
        """Resize the first axis of a 2-D array by area. Past its end, the last row repeats."""
        length, dtype = len(values), values.dtype if values.dtype == "f4" else working_type(values)
        if self.size == self.stop - self.start and self.stop <= length:
            return values[self.pixels].astype(dtype, copy=False)
        edges = np.linspace(self.start, self.stop, self.size + 1)
        if self.sampled:
            centres = ((edges[1:] + edges[:-1]) / 2).astype(int)
            return np.asarray(values[np.minimum(centres, length - 1)], dtype)
        starts, stops = edges[:-1], edges[1:]
        result = np.empty((self.size, values.shape[1]), dtype)
        # A few outputs at a time keep the weight matrix from being mostly zeros.
        for run in strips(self.size, 32 if values.shape[1] < 1024 else 8):
            first, last = int(starts[run][0]), math.ceil(stops[run][-1])
            covered = slice(min(first, length - 1), min(last, length))
            borders = np.r_[covered.start : covered.stop, last]
            within = np.clip(borders, starts[run, None], stops[run, None])
            weights = np.diff(within) / (stops[run] - starts[run])[:, None]
            source = values[covered].astype(dtype, copy=False)
            np.matmul(weights.astype(dtype), source, out=result[run])
        return result


@dataclass(frozen=True)
class Viewport:
    rows: Span
    columns: Span

    @classmethod
    def of(cls, rows: slice, columns: slice, scale: float, patch_side: int = 1) -> "Viewport":
        """The viewport for these pixels at `scale` screen pixels each. It never enlarges."""
        return cls(*(_span(pixels, min(scale, 1), patch_side) for pixels in (rows, columns)))

    def sampled(self) -> "Viewport":
        spans = (Span(each.start, each.stop, each.size, True) for each in (self.rows, self.columns))
        return Viewport(*spans)

    def shrink(self, pixels: Array) -> Array:
        """Resize (H, W) or (H, W, C) pixels to float planes, (C, h, w)."""
        part = pixels[:, self.columns.pixels]
        height, width = part.shape[:2]
        shorter = self.rows.shrink(part.reshape(height, -1)).reshape(self.rows.size, width, -1)
        span = self.columns
        across = Span(0, span.stop - span.start, span.size, span.sampled)
        planes = np.ascontiguousarray(shorter.transpose(2, 0, 1)).reshape(-1, width)
        resized = np.ascontiguousarray(across.shrink(planes.T).T)
        return resized.reshape(-1, self.rows.size, span.size)


def _span(pixels: slice, scale: float, patch_side: int) -> Span:
    if patch_side == 1:
        return Span(pixels.start, pixels.stop, max(1, round((pixels.stop - pixels.start) * scale)))
    # Whole patches, each shown as a whole number of pixels, so that only the basis is resized.
    first, last = pixels.start // patch_side, -(-pixels.stop // patch_side)
    shown = max(1, math.ceil(scale * patch_side - 0.25))
    return Span(first * patch_side, last * patch_side, (last - first) * shown)
