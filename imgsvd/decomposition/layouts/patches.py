"""A channel as a matrix with a row for each 8 x 8 patch."""

import numpy as np

from imgsvd.base.arrays import Array, as_planes, working_type
from imgsvd.base.parallel import in_threads, strips
from imgsvd.base.progress import Progress
from imgsvd.data.picture import Picture
from imgsvd.data.viewport import Span, Viewport
from imgsvd.decomposition.channels import mix
from imgsvd.decomposition.factors import Factors, descending_axes, without_rounding_noise
from imgsvd.decomposition.layouts import Area

SIDE = 8
AREA = SIDE * SIDE

# Patches a step: few enough for accurate float32 sums, and enough to keep threads off the GIL.
_RUN = 4096


def _grid(height: int, width: int) -> tuple[int, int]:
    """Rows and columns of patches. The last ones are filled out by repeating the edge."""
    return -(-height // SIDE), -(-width // SIDE)


def _solve(pixels: Array, axes: Array, progress: Progress) -> list[Factors]:
    """Each channel's patches as samples: `right` is the learned basis and `left` the scores."""
    rows, columns = _grid(*pixels.shape[:2])
    count, dtype = rows * columns, working_type(pixels)
    origin = dtype.type(128 if pixels.dtype == np.uint8 else pixels.flat[0])
    runs = strips(rows, _RUN // columns)

    def gather(run: slice) -> tuple[Array, Array]:
        progress(0.5 * run.start / rows)
        patches = _cut(pixels[run.start * SIDE : run.stop * SIDE])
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

    cut, run_products = zip(*in_threads(gather, runs), strict=True)
    products = np.sum(run_products, axis=0)
    means = products[:, AREA, :AREA] / count
    scatters = products[:, :AREA, :AREA] - count * means[..., None] * means[:, None]
    bases = np.stack([descending_axes(scatter)[1] for scatter in scatters]).astype(dtype)
    projections = np.concatenate([bases, -bases @ means[..., None]], axis=2).astype(dtype)
    samples = np.empty((len(axes), AREA, count), dtype)

    def project(index: int) -> Array:
        progress(0.5 + 0.5 * index / len(runs))
        scores = samples[..., runs[index].start * columns : runs[index].stop * columns]
        np.matmul(projections, with_ones(cut[index]), out=scores)
        return np.asarray(np.vecdot(scores, scores), np.float64)

    spectra = np.sqrt(np.sum(in_threads(project, range(len(runs))), axis=0))
    means += origin * axes.sum(axis=1, keepdims=True)
    # Rounding can swap nearly equal values; the components' order is the covariance's.
    spectra = -np.sort(-spectra)
    return [
        Factors(without_rounding_noise(values, dtype), scores, basis, "left", mean.astype(dtype))
        for values, scores, basis, mean in zip(spectra, samples, bases, means, strict=True)
    ]


def _cut(pixels: Array) -> Array:
    """Pixels as (channels, 64, patches)."""
    rows, columns = _grid(*pixels.shape[:2])
    padding = [(0, rows * SIDE - pixels.shape[0]), (0, columns * SIDE - pixels.shape[1])]
    if any(after for _, after in padding):
        pixels = np.pad(pixels, padding + [(0, 0)] * (pixels.ndim - 2), "edge")
    cells = as_planes(pixels).reshape(-1, rows, SIDE, columns, SIDE)
    return cells.transpose(0, 2, 4, 1, 3).reshape(-1, AREA, rows * columns)


def _assemble(patches: Array, columns: int) -> Array:
    """Lay (patches, side * side) out as one image, `columns` patches wide."""
    side = round(patches.shape[1] ** 0.5)
    # Moving a patch's row as one item is several times as fast as moving its numbers.
    runs = np.ascontiguousarray(patches).view(f"V{side * patches.itemsize}")
    image = np.ascontiguousarray(runs.reshape(-1, columns, side).transpose(0, 2, 1))
    return image.view(patches.dtype).reshape(-1, columns * side)


def _scores_within(picture: Picture, channel: Factors, rows: slice, columns: slice) -> Array:
    """The scores, as (components, rows, columns), of the patches that cover these pixels."""
    scores = channel.left.reshape(-1, *_grid(picture.height, picture.width))
    bottom, right = _grid(rows.stop, columns.stop)
    return scores[:, rows.start // SIDE : bottom, columns.start // SIDE : right]


class ResizedPatches:
    """The scores of the patches in view, and the basis resized to the size they are shown at."""

    def __init__(self, scores: Array, channel: Factors, viewport: Viewport) -> None:
        assert channel.mean is not None
        self._scores = scores
        side = viewport.rows.size // scores.shape[1]
        span = Span(0, SIDE, side, viewport.rows.sampled)
        weights = span.shrink(np.eye(SIDE, dtype=scores.dtype))
        resize = np.kron(weights, weights).T
        self._basis, self.mean = channel.right @ resize, channel.mean @ resize
        self.shape = scores.shape[1] * scores.shape[2], side * side

    def sides(self, components: slice) -> tuple[Array, Array]:
        return self._scores[components].reshape(-1, self.shape[0]), self._basis[components]

    def as_image(self, product: Array) -> Array:
        return _assemble(product, self._scores.shape[2])


class Patches:
    samples, patch_side = "patches", SIDE

    def full_rank(self, picture: Picture) -> int:
        return AREA

    def working_numbers(self, picture: Picture, count: int) -> int:
        return picture.pixels.size

    def solve(
        self, picture: Picture, axes: Array, count: int, centre: bool, rough: bool, tell: Progress
    ) -> list[Factors]:
        return [channel.truncated(count) for channel in _solve(picture.pixels, axes, tell)]

    def product(
        self, picture: Picture, channel: Factors, count: int, area: tuple[slice, slice], out: Array
    ) -> None:
        scores = _scores_within(picture, channel, *area)[:count]
        flat = scores.reshape(count, scores.shape[1] * scores.shape[2])
        cells = flat.T @ channel.right[:count] + channel.mean
        out[...] = _assemble(cells, scores.shape[2])[: len(out), : out.shape[1]]

    def resized(self, picture: Picture, channel: Factors, view: Viewport) -> ResizedPatches:
        scores = _scores_within(picture, channel, view.rows.pixels, view.columns.pixels)
        return ResizedPatches(scores, channel, view)

    def places(self, picture: Picture, rows: Array, columns: Array) -> tuple[Array, Array]:
        top, left = np.divmod(rows[:, None], _grid(picture.height, picture.width)[1])
        down = np.minimum(top * SIDE + columns // SIDE, picture.height - 1)
        across = np.minimum(left * SIDE + columns % SIDE, picture.width - 1)
        return down, across

    def sample(self, picture: Picture, index: int) -> tuple[str, Area]:
        top, left = (SIDE * each for each in divmod(index, _grid(*picture.pixels.shape[:2])[1]))
        return f"patch at {left}, {top}", (left, top, SIDE, SIDE)


LAYOUT = Patches()
