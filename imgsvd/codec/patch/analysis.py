"""Choosing each channel's patches and taking its spectrum, ready to be coded at nearby steps."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_threads
from imgsvd.base.progress import Checkpoint
from imgsvd.codec.patch.partition import CELL, LEARNED, QUARTERED, SPANS, cheapest_partition, grid
from imgsvd.codec.patch.reader import AREA, band_rows, cell_strips, layer_shapes, samples_of
from imgsvd.codec.patch.scan import ORDER
from imgsvd.codec.patch.transform import (
    Basis,
    lap_across,
    lap_down,
    lap_matrix,
    side_matrices,
    transform,
    transform_thumbnail,
)
from imgsvd.codec.ranges import STRIP_PIXELS, Range, row_strips

# A number x, in steps, is taken to cost log2(1 + (sharpness * x) ** 2); a split in the same units.
_SPLIT_COST = 2.5
_SHARPNESS = 4.0


@dataclass(frozen=True)
class Spectra:
    """One layer of every channel."""

    kinds: Array
    """(channels, rows, columns) of cells."""
    bands: list[Array]
    """For each band, (channels, 64, places), laid out as the scan expects."""
    thumbnails: Array


def to_planes(pixels: Array, limits: Range, matrix: Array) -> Array:
    """The channels that `matrix` mixes into these pixels, padded to whole patches."""
    height, width = pixels.shape[:2]
    rows, columns = layer_shapes(height, width)[0]
    planes = np.empty((len(matrix), CELL * rows, CELL * columns), limits.working_type)
    unmixing = np.linalg.inv(matrix).T.astype(planes.dtype)

    def fill(strip: slice) -> None:
        values = limits.normalise(pixels[strip]).reshape(-1, len(matrix))
        planes[:, strip, :width] = (unmixing @ values.T).reshape(len(matrix), -1, width)

    in_threads(fill, row_strips(height, width))
    planes[:, :height, width:] = planes[:, :height, width - 1 : width]
    planes[:, height:] = planes[:, height - 1 : height]
    return planes


@cache
def _window_matrix(kind: int, side: int, is_lapped: bool) -> Array:
    """Lapping and transform in one, for a patch's samples and four more at each end."""
    matrix = side_matrices(kind)[side]
    lapping = np.eye(len(matrix) + CELL)
    if is_lapped:
        lapping[:CELL, :CELL] = lapping[-CELL:, -CELL:] = lap_matrix(False)
    return np.asarray(matrix @ lapping[4:-4], np.float32)


def _down_columns(samples: Array, matrix: Array) -> Array:
    windows = sliding_window_view(samples, matrix.shape[1], axis=0)[:: len(matrix)]
    return np.asarray(matrix @ windows.swapaxes(1, 2)).reshape(-1, samples.shape[1])


def _patch_costs(spectrum: Array, tall: int, wide: int) -> Array:
    """A smooth stand-in for each patch's bits and error. Overwrites `spectrum`."""
    spectrum[::CELL, ::CELL] = 0
    np.square(spectrum, out=spectrum)
    spectrum += 1
    np.log2(spectrum, out=spectrum)
    rows = np.ones(CELL * tall, np.float32) @ spectrum.reshape(-1, CELL * tall, spectrum.shape[1])
    return np.asarray(rows.reshape(len(rows), -1, CELL * wide) @ np.ones(CELL * wide, np.float32))


def _choose_kinds(plane: Array, rows: slice, step: float, is_lapped: bool) -> Array:
    around = np.arange(CELL * rows.start - 4, CELL * rows.stop + 4)
    samples = plane.take(around, axis=0, mode="clip")
    turned = np.empty((plane.shape[1] + CELL, len(around)), np.float32)
    np.multiply(samples.T, _SHARPNESS / step, out=turned[4:-4], casting="unsafe")
    turned[:4], turned[-4:] = turned[4], turned[-5]
    across: dict[tuple[int, bool], Array] = {}
    costs = []
    for kind, (tall, wide) in enumerate(SPANS[:LEARNED]):
        key = (wide, kind == QUARTERED)
        if key not in across:
            across[key] = _down_columns(turned, _window_matrix(kind, 1, is_lapped)).T.copy()
        spectrum = _down_columns(across[key], _window_matrix(kind, 0, is_lapped))
        costs.append(_patch_costs(spectrum, tall, wide))
    return cheapest_partition(costs, _SPLIT_COST)


def _analyse_layer(
    planes: Array,
    bands: list[slice],
    step: float,
    is_lapped: bool,
    bases: list[Basis],
    checkpoint: Checkpoint,
) -> Spectra:
    channels, height, width = len(planes), planes.shape[1] // CELL, planes.shape[2] // CELL
    kinds = np.full((channels, height, width), LEARNED, np.uint8)
    thumbnails = np.empty(kinds.shape, planes.dtype)
    spectra = [
        np.zeros((channels, AREA, band.stop - band.start + 1, width + 1), planes.dtype)
        for band in bands
    ]
    jobs = [
        (
            channel,
            spectrum[channel, :, rows],
            slice(band.start + rows.start, band.start + rows.stop),
        )
        for band, spectrum in zip(bands, spectra, strict=True)
        for rows in cell_strips(kinds[0, band], 4 * STRIP_PIXELS)
        for channel in range(channels)
    ]

    def choose(job: tuple[int, Array, slice]) -> None:
        channel, _, rows = job
        checkpoint()
        kinds[channel, rows] = _choose_kinds(planes[channel], rows, step, is_lapped)

    def take_spectrum(job: tuple[int, Array, slice]) -> None:
        channel, out, rows = job
        checkpoint()
        strip, own = planes[channel, samples_of(rows)], kinds[channel, rows]
        if is_lapped:
            lap_down(planes[channel], kinds[channel], slice(rows.start + 1, rows.stop), False)
            lap_across(strip, own, inverse=False)
        transform(strip, own, bases[channel] if bases else None, inverse=False)
        thumbnails[channel, rows] = strip[::CELL, ::CELL]
        out[np.argsort(ORDER).reshape(CELL, CELL), :, :width] = grid(strip, CELL, CELL).transpose(
            1, 3, 0, 2
        )

    if not bases:
        in_threads(choose, jobs)
    for channel, _, rows in jobs if is_lapped else ():
        lap_down(planes[channel], kinds[channel], slice(rows.start, rows.start + 1), False)
    in_threads(take_spectrum, jobs)
    for thumbnail, own in zip(thumbnails, kinds, strict=True):
        transform_thumbnail(thumbnail, own, inverse=False)
    return Spectra(kinds, [band.reshape(channels, AREA, -1) for band in spectra], thumbnails)


def analyse(
    planes: Array, step: float, is_lapped: bool, bases: list[Basis], checkpoint: Checkpoint
) -> list[Spectra]:
    """Both layers' spectra. With `bases`, every patch is of that kind. Overwrites `planes`."""
    shapes = layer_shapes(*planes.shape[1:])
    fine_bands, coarse_bands = map(list, zip(*band_rows(shapes), strict=True))
    fine = _analyse_layer(planes, fine_bands, step, is_lapped, bases, checkpoint)
    padding = [(0, CELL * coarse - cells) for cells, coarse in zip(*shapes, strict=True)]
    thumbnails = np.pad(fine.thumbnails, [(0, 0), *padding], mode="edge")
    return [fine, _analyse_layer(thumbnails, coarse_bands, step, True, [], checkpoint)]
