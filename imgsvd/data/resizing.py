"""Giving a picture another size, without inventing a value."""

from dataclasses import replace

import numpy as np

from imgsvd.base.arrays import Array, as_planes, store_rounded
from imgsvd.base.parallel import CORES, in_threads, strips
from imgsvd.data.filling import avoid_marker
from imgsvd.data.georeference import Regridding
from imgsvd.data.limits import check_frame
from imgsvd.data.outliers import undeclared_markers
from imgsvd.data.picture import Picture
from imgsvd.data.transparency import opaque_value
from imgsvd.data.viewport import Span, Viewport

Box = tuple[int, int]
"""A width and a height."""


def box_of(box: int | Box) -> Box:
    return (box, box) if isinstance(box, int) else box


def fitted(picture: Picture, box: int | Box) -> Picture:
    """The picture within this longest side, or this width and height. It is never enlarged."""
    width, height = box_of(box)
    scale = min(width / picture.width, height / picture.height)
    if scale >= 1:
        return picture
    size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    return _resized(picture, size)


def filling(picture: Picture, box: int | Box, position: float = 0.5) -> Picture:
    """The largest part of the picture that has the box's shape, at exactly the box's size.

    `position` places that part along the side that is too long, from 0 to 1.
    """
    size = box_of(box)
    pixel_bytes = 4 * (picture.channels + 1) * picture.frame_count
    check_frame(*size, pixel_bytes)
    rows, columns = crop_area((picture.width, picture.height), size, position)
    part = _cropped(picture, rows, columns)
    return part if (part.width, part.height) == size else _resized(part, size)


def crop_area(size: Box, box: Box, position: float) -> tuple[slice, slice]:
    """The rows and the columns that `filling` keeps of a picture of this size."""
    scale = min(size[0] / box[0], size[1] / box[1])

    def span(length: int, wanted: int) -> slice:
        kept = min(max(round(wanted * scale), 1), length)
        start = int((length - kept) * position)
        return slice(start, start + kept)

    return span(size[1], box[1]), span(size[0], box[0])


def _cropped(picture: Picture, rows: slice, columns: slice) -> Picture:
    size = columns.stop - columns.start, rows.stop - rows.start
    if size == (picture.width, picture.height):
        return picture
    region = tuple({"Y": rows, "X": columns}.get(letter, slice(None)) for letter in picture.axes)
    part = Picture.of(picture.mapped(lambda values: values[region]))
    # A gain map would still show all of the picture.
    part = part.changed(metadata=replace(part.metadata, gain_map=None))
    grid = Regridding((1, 1), starts=(columns.start, rows.start))
    return _regridded(part, grid, f"cropped from {_size_of(picture)} to {_size_of(part)}")


def _resized(picture: Picture, size: Box) -> Picture:
    is_enlarged = size[0] > picture.width or size[1] > picture.height
    if not _has_means(picture) or (is_enlarged and picture.is_measurement):
        result = by_nearest(picture, size)
    elif picture.is_measurement:
        result = _averaged(picture, size)
    else:
        result = _filtered(picture, size)
    grid = Regridding((picture.width / size[0], picture.height / size[1]))
    how = "enlarged" if is_enlarged else "resized"
    return _regridded(result, grid, f"{how} from {_size_of(picture)} to {_size_of(result)}")


def _has_means(picture: Picture) -> bool:
    """The mean of two labels would be a third, and that of huge integers would lose digits."""
    dtype = picture.values.dtype
    if picture.meaning.table or dtype == np.bool:
        return False
    return dtype.kind == "f" or dtype.itemsize < 8 or max(map(abs, picture.limits)) < 2**53


def _regridded(picture: Picture, grid: Regridding, conversion: str) -> Picture:
    origin = picture.origin and replace(picture.origin, content=None)
    meaning = picture.meaning.regridded(grid)
    return picture.converted(conversion, meaning=meaning, origin=origin, whole=None)


def _size_of(picture: Picture) -> str:
    return f"{picture.width} × {picture.height}"


def by_nearest(picture: Picture, size: Box) -> Picture:
    """Just the values, at any size. Each pixel is the one that lay nearest."""
    columns, rows = (
        ((np.arange(new) + 0.5) * (old / new)).astype(int)
        for new, old in zip(size, (picture.width, picture.height), strict=True)
    )

    def picked(frames: Array | None) -> Array | None:
        return None if frames is None else frames.take(rows, axis=1).take(columns, axis=2)

    frames = picture.frames.take(rows, axis=1).take(columns, axis=2)
    return picture.with_frames(frames, alphas=picked(picture.alphas), masks=picked(picture.masks))


def _averaged(picture: Picture, size: Box) -> Picture:
    """By area, since a filter that overshoots would give values that were never measured."""
    gaps, markers = _gaps_and_markers(picture)
    shape = (picture.frame_count, size[1], size[0], *picture.frames.shape[3:])
    frames = np.empty(shape, picture.frames.dtype)
    is_gap = np.zeros(shape, bool)

    def average(index: int) -> None:
        for channel, plane in enumerate(as_planes(picture.frames[index])):
            out = as_planes(frames[index])[channel]
            if gaps is None:
                store_rounded(_by_area(plane.astype(np.float64), size), out)
                continue
            is_present = ~as_planes(gaps[index])[channel]
            cover = _by_area(is_present.astype(np.float64), size)
            sums = _by_area(np.where(is_present, plane, 0).astype(np.float64), size)
            store_rounded(sums / np.maximum(cover, 1e-9), out)
            as_planes(is_gap[index])[channel] = cover <= 0.5

    in_threads(average, range(len(frames)))
    for marker in markers:
        avoid_marker(frames, marker)
    masks = None
    if picture.masks is not None:
        masks = is_gap.reshape(*shape[:3], -1).all(axis=3)
    if is_gap.any():
        if markers or frames.dtype.kind == "f":
            frames[is_gap] = markers[0] if markers else np.nan
        nearest = by_nearest(picture, size).frames
        for marker in markers[1:]:
            frames[is_gap & (nearest == marker)] = marker
    alphas = None
    if picture.alphas is not None:
        alphas = np.empty(shape[:3], picture.alphas.dtype)
        for alpha, out in zip(picture.alphas, alphas, strict=True):
            store_rounded(_by_area(alpha.astype(np.float64), size), out)
    return picture.with_frames(frames, alphas=alphas, masks=masks)


def _gaps_and_markers(picture: Picture) -> tuple[Array | None, list[float]]:
    """The values that hold no data, and what marks them, even if the file does not declare it."""
    gaps, frames = picture.holes, picture.frames
    markers = undeclared_markers(frames.ravel() if gaps is None else frames[~gaps])
    for marker in markers:
        gaps = frames == marker if gaps is None else gaps | (frames == marker)
    declared = picture.meaning.no_data
    return gaps, markers if declared is None else [declared, *markers]


def _filtered(picture: Picture, size: Box) -> Picture:
    if picture.alphas is None and not picture.is_deep:
        shrunk = in_threads(lambda frame: _lanczos(frame, size), picture.frames)
        return picture.with_frames(np.stack(shrunk))
    shape = (picture.frame_count, size[1], size[0])
    frames = np.empty((*shape, *picture.frames.shape[3:]), picture.frames.dtype)
    sources = picture.alphas
    alphas = None if sources is None else np.empty(shape, sources.dtype)

    def shrink(index: int) -> None:
        weights = cover = np.ones((), np.float32)
        if sources is not None and alphas is not None:
            # Colours count as much as they show, or hidden ones would bleed into the edges.
            opaque = opaque_value(sources)
            weights = (sources[index] / opaque).astype(np.float32)
            cover = _lanczos(weights, size)
            store_rounded(np.clip(cover, 0, 1).astype(np.float64) * opaque, alphas[index])
        planes = zip(as_planes(picture.frames[index]), as_planes(frames[index]), strict=True)
        for plane, out in planes:
            weighted = _lanczos(plane.astype(np.float32) * weights, size)
            store_rounded(weighted / np.maximum(cover, 1e-6), out)

    in_threads(shrink, range(len(frames)))
    return picture.with_frames(frames, alphas=alphas)


def _by_area(plane: Array, size: Box) -> Array:
    spans = (Span(0, old, new) for old, new in zip(plane.shape, size[::-1], strict=True))
    return np.asarray(Viewport(*spans).shrink(plane)[0])


def _lanczos(samples: Array, size: Box) -> Array:
    from PIL import Image

    image, step = Image.fromarray(samples), len(samples) / size[1]

    def part(rows: slice) -> Array:
        box = 0, rows.start * step, image.width, min(rows.stop * step, image.height)
        lanczos = Image.Resampling.LANCZOS
        return np.asarray(image.resize((size[0], rows.stop - rows.start), lanczos, box))

    return np.concatenate(in_threads(part, strips(size[1], -(-size[1] // CORES))))
