"""PCA of a picture's 8 x 8 patches."""

import numpy as np

from imgsvd.core.color import mix, working_type
from imgsvd.core.factors import Factors, descending_axes, without_rounding_noise
from imgsvd.core.parallel import in_threads, strips
from imgsvd.picture import Array, as_planes
from imgsvd.progress import Progress

SIDE = 8
AREA = SIDE * SIDE

# Sums of this many products of centred 8-bit values are exact in float32.
_BLOCK = 1024


def grid(height: int, width: int) -> tuple[int, int]:
    """Rows and columns of patches. The last ones are filled out by repeating the edge."""
    return -(-height // SIDE), -(-width // SIDE)


def solve(pixels: Array, axes: Array, progress: Progress) -> list[Factors]:
    """Each channel's patches as samples: `right` is the learned basis and `left` the scores."""
    rows, columns = grid(*pixels.shape[:2])
    count, dtype = rows * columns, working_type(pixels)
    origin = dtype.type(128 if pixels.dtype == np.uint8 else pixels.flat[0])
    samples = np.empty((len(axes), AREA, count), dtype)
    bands = strips(rows, 8 * _BLOCK // columns)

    def blocks_of(band: slice) -> list[Array]:
        part = samples[..., band.start * columns : band.stop * columns]
        return [part[..., block] for block in strips(part.shape[-1], _BLOCK)]

    def gather(band: slice) -> tuple[Array, Array]:
        progress(0.5 * band.start / rows)
        patches = _cut(pixels[band.start * SIDE : band.stop * SIDE])
        sums, products = np.zeros((len(axes), AREA)), np.zeros((len(axes), AREA, AREA))
        for block, out in zip(strips(patches.shape[-1], _BLOCK), blocks_of(band), strict=True):
            values = patches[..., block].astype(dtype)
            values -= origin
            values = mix(axes, values)
            sums += values @ np.ones(values.shape[-1], dtype)
            products += values @ values.transpose(0, 2, 1)
            out[...] = values
        return sums, products

    sums, products = (np.sum(part, axis=0) for part in zip(*in_threads(gather, bands), strict=True))
    means = sums / count
    scatters = products - means[:, :, None] * sums[:, None, :]
    bases = np.stack([descending_axes(scatter)[1] for scatter in scatters]).astype(dtype)
    centres = means.astype(dtype)[..., None]

    def project(band: slice) -> Array:
        progress(0.5 + 0.5 * band.start / rows)
        energy = np.zeros((len(axes), AREA))
        for block in blocks_of(band):
            np.matmul(bases, block - centres, out=block)
            energy += np.vecdot(block, block)
        return energy

    spectra = np.sqrt(np.sum(in_threads(project, bands), axis=0))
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
