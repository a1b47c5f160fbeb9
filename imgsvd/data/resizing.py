"""Making a picture smaller, without inventing a value."""

from dataclasses import replace

import numpy as np

from imgsvd.base.arrays import Array, as_planes, store_rounded
from imgsvd.base.parallel import CORES, in_threads, strips
from imgsvd.data.filling import avoid_marker
from imgsvd.data.georeference import Regridding
from imgsvd.data.outliers import is_usual_marker
from imgsvd.data.picture import Picture
from imgsvd.data.transparency import opaque_value
from imgsvd.data.viewport import Span, Viewport

Box = tuple[int, int]
"""A width and a height."""


def fitted(picture: Picture, box: int | Box) -> Picture:
    """The picture within this longest side, or this width and height. It is never enlarged."""
    width, height = (box, box) if isinstance(box, int) else box
    scale = min(width / picture.width, height / picture.height)
    if scale >= 1:
        return picture
    size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    if not picture.is_measurement:
        result = _filtered(picture, size)
    elif picture.meaning.table:  # Its values may be labels, and the mean of two is a third.
        result = by_nearest(picture, size)
    else:
        result = _averaged(picture, size)
    grid = Regridding((picture.width / size[0], picture.height / size[1]))
    return result.converted(
        f"resized from {picture.width} × {picture.height} to {size[0]} × {size[1]}",
        meaning=picture.meaning.regridded(grid),
        origin=picture.origin and replace(picture.origin, content=None),
        whole=None,
    )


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
    gaps, marker = _gaps_and_marker(picture)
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
    avoid_marker(frames, marker)
    masks = None
    if picture.masks is not None:
        masks = is_gap.reshape(*shape[:3], -1).all(axis=3)
    if marker is not None and is_gap.any():
        frames[is_gap] = marker
    elif frames.dtype.kind == "f":
        frames[is_gap] = np.nan
    alphas = None
    if picture.alphas is not None:
        alphas = np.empty(shape[:3], picture.alphas.dtype)
        for alpha, out in zip(picture.alphas, alphas, strict=True):
            store_rounded(_by_area(alpha.astype(np.float64), size), out)
    return picture.with_frames(frames, alphas=alphas, masks=masks)


def _gaps_and_marker(picture: Picture) -> tuple[Array | None, float | None]:
    """The values that hold no data, and what marks them, even if the file does not declare it."""
    gaps, marker = picture.holes, picture.meaning.no_data
    dtype = picture.frames.dtype
    type_ends = () if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    for end, usual in zip(picture.limits, picture.usual_range, strict=True):
        if end != usual and (is_usual_marker(end) or end in type_ends):
            marked = picture.frames == end
            gaps = marked if gaps is None else gaps | marked
            if marker is None:
                marker = picture.frames[marked][0].item()
    return gaps, marker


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
