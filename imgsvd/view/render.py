"""The picture at any rank, and its errors, at the size of the view."""

import numpy as np

from imgsvd.base.arrays import Array, as_planes, round_like
from imgsvd.base.parallel import in_threads
from imgsvd.base.progress import Progress, stage
from imgsvd.data.filling import filled
from imgsvd.data.picture import Levels, Picture
from imgsvd.data.viewport import Span, Viewport
from imgsvd.decomposition.channels import mix
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.view.packing import stretch


class Renderer:
    """Frames of one decomposition in one viewport. For one thread at a time."""

    def __init__(self, decomposition: Decomposition, viewport: Viewport) -> None:
        self.decomposition, self.viewport = decomposition, viewport
        self._preview = decomposition.preview(viewport)

    def pixels(self, rank: int, levels: Levels, frame: int = 0) -> Array:
        """The view as packed screen pixels. Rank 0 is the mean."""
        packed = stretch(self._sums(rank, frame), levels, self.decomposition.axes.T)
        return self._preview.as_image(packed)

    def planes(self, rank: int, frame: int = 0) -> Array:
        """The view as unrounded (channels, h, w)."""
        planes = mix(self.decomposition.axes.T, self._sums(rank, frame))
        return np.stack([self._preview.as_image(plane) for plane in planes])

    def _sums(self, rank: int, frame: int) -> Array:
        return self._preview.sums(rank, frame) if rank else self._preview.mean()


def pixel_errors(planes: Array, original: Array, picture: Picture) -> Array:
    """Each pixel's squared error, averaged over the channels. Overwrites `planes`."""
    round_like(planes, picture.pixels.dtype)
    planes -= original
    return np.asarray(np.einsum("cij,cij->ij", planes, planes) / len(planes))


def pooled_errors(
    decomposition: Decomposition, rank: int, viewport: Viewport, progress: Progress, frame: int = 0
) -> Array:
    """The mean squared error of the full-size pixels under each pixel of the view."""
    picture = filled(decomposition.picture.shown_frame(frame))
    down, across = viewport.rows, viewport.columns
    columns = slice(across.start, min(across.stop, picture.width))
    narrow = Span(0, across.stop - across.start, across.size)

    def pooled(rows: slice) -> Array:
        progress(rows.start / picture.height)
        planes = decomposition.planes(rank, frame, rows, columns)
        original = as_planes(picture.pixels[rows, columns])
        return narrow.shrink(pixel_errors(planes, original, picture).T).T

    decomposition.prepare(rank, stage(progress, 0, 0))
    rows = slice(down.start, min(down.stop, picture.height))
    errors = np.concatenate(in_threads(pooled, decomposition.row_strips(rank, rows)))
    return Span(0, down.stop - down.start, down.size).shrink(errors)
