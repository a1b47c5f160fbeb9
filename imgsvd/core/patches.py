"""PCA of a picture's 8 x 8 patches."""

import numpy as np

from imgsvd.core.color import mix, working_type
from imgsvd.core.factors import Factors, descending_axes, without_rounding_noise
from imgsvd.core.parallel import in_threads, strips
from imgsvd.picture import Array, as_planes
from imgsvd.progress import Progress

SIDE = 8
AREA = SIDE * SIDE

# Patches a step: few enough for accurate float32 sums, and enough to keep threads off the GIL.
_BAND = 4096


def grid(height: int, width: int) -> tuple[int, int]:
    """Rows and columns of patches. The last ones are filled out by repeating the edge."""
    return -(-height // SIDE), -(-width // SIDE)


def solve(pixels: Array, axes: Array, progress: Progress) -> list[Factors]:
    """Each channel's patches as samples: `right` is the learned basis and `left` the scores."""
    rows, columns = grid(*pixels.shape[:2])
    count, dtype = rows * columns, working_type(pixels)
    origin = dtype.type(128 if pixels.dtype == np.uint8 else pixels.flat[0])
    bands = strips(rows, _BAND // columns)

    def gather(band: slice) -> tuple[Array, Array]:
        progress(0.5 * band.start / rows)
        patches = _cut(pixels[band.start * SIDE : band.stop * SIDE])
        if patches.dtype == np.uint8:
            # Flipping the top bit subtracts 128, at a quarter of the cost of doing it in floats.
            patches = (patches ^ np.uint8(128)).view(np.int8)
        else:
            patches = patches - origin
        values = with_ones(patches)
        return patches, np.asarray(values @ values.transpose(0, 2, 1), np.float64)

    def with_ones(patches: Array) -> Array:
        """A last row of ones lets the products carry the sums, and later subtract the mean."""
        values = np.empty((len(axes), AREA + 1, patches.shape[-1]), dtype)
        values[:, :AREA], values[:, AREA] = patches, 0
        values = mix(axes, values)
        values[:, AREA] = 1
        return values

    cut, band_products = zip(*in_threads(gather, bands), strict=True)
    products = np.sum(band_products, axis=0)
    means = products[:, AREA, :AREA] / count
    scatters = products[:, :AREA, :AREA] - count * means[..., None] * means[:, None]
    bases = np.stack([descending_axes(scatter)[1] for scatter in scatters]).astype(dtype)
    projections = np.concatenate([bases, -bases @ means[..., None]], axis=2).astype(dtype)
    samples = np.empty((len(axes), AREA, count), dtype)

    def project(index: int) -> Array:
        progress(0.5 + 0.5 * index / len(bands))
        scores = samples[..., bands[index].start * columns : bands[index].stop * columns]
        np.matmul(projections, with_ones(cut[index]), out=scores)
        return np.asarray(np.vecdot(scores, scores), np.float64)

    spectra = np.sqrt(np.sum(in_threads(project, range(len(bands))), axis=0))
    means += origin * axes.sum(axis=1, keepdims=True)
    # Rounding can swap nearly equal values; the components' order is the covariance's.
    spectra = -np.sort(-spectra)
    return [
        Factors(without_rounding_noise(values, dtype), scores, basis, "left", mean.astype(dtype))
        for values, scores, basis, mean in zip(spectra, samples, bases, means, strict=True)
    ]


def _cut(pixels: Array) -> Array:
    """Pixels as (channels, 64, patches)."""
    rows, columns = grid(*pixels.shape[:2])
    padding = [(0, rows * SIDE - pixels.shape[0]), (0, columns * SIDE - pixels.shape[1])]
    if any(after for _, after in padding):
        pixels = np.pad(pixels, padding + [(0, 0)] * (pixels.ndim - 2), "edge")
    cells = as_planes(pixels).reshape(-1, rows, SIDE, columns, SIDE)
    return cells.transpose(0, 2, 4, 1, 3).reshape(-1, AREA, rows * columns)


def assemble(patches: Array, columns: int) -> Array:
    """Lay (patches, side * side) out as one image, `columns` patches wide."""
    side = round(patches.shape[1] ** 0.5)
    # Moving a patch's row as one item is several times as fast as moving its numbers.
    runs = np.ascontiguousarray(patches).view(f"V{side * patches.itemsize}")
    image = np.ascontiguousarray(runs.reshape(-1, columns, side).transpose(0, 2, 1))
    return image.view(patches.dtype).reshape(-1, columns * side)
