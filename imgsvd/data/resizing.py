"""Making a picture smaller."""

from dataclasses import replace

import numpy as np

from imgsvd.base.arrays import Array, as_planes, store_rounded
from imgsvd.base.parallel import CORES, in_threads, strips
from imgsvd.data.filling import fill_hidden, filled
from imgsvd.data.picture import Picture, opaque_value
from imgsvd.data.viewport import Span, Viewport

Box = tuple[int, int]


def fitted(picture: Picture, box: int | Box) -> Picture:
    """The picture within this longest side, or this width and height. It is never enlarged."""
    width, height = (box, box) if isinstance(box, int) else box
    scale = min(width / picture.width, height / picture.height)
    if scale >= 1:
        return picture
    size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    # The printed size stays.
    shares = size[0] / picture.width, size[1] / picture.height
    dpi = picture.dpi and (picture.dpi[0] * shares[0], picture.dpi[1] * shares[1])
    origin = picture.origin and replace(picture.origin, content=None)
    whole = picture if picture.missing is None else filled(picture)
    pixels, alphas = zip(
        *in_threads(lambda at: _resized(whole.frame(at), size), range(len(picture.frames))),
        strict=True,
    )
    calibration = picture.calibration and picture.calibration.resized(1 / shares[0], 1 / shares[1])
    frames, missing = np.stack(pixels), None
    if picture.missing is not None:
        missing = np.stack(
            [_by_area(each.astype(np.float32), size) >= 0.5 for each in picture.missing]
        )
        marker = calibration.no_data if calibration else None
        frames[missing] = np.nan if marker is None else marker
    new_alphas = None if picture.alpha is None else np.stack(alphas)
    return picture.with_frames(
        frames,
        new_alphas,
        dpi=dpi,
        origin=origin,
        calibration=calibration,
        missing=missing,
        given_range=None,
    )


def _resized(picture: Picture, size: Box) -> tuple[Array, Array | None]:
    if picture.alpha is None and not picture.is_deep and picture.missing is None:
        return _lanczos(picture.pixels, size), None
    # Lanczos overshoots, which would put values into a measurement that were never measured.
    shrink = _by_area if picture.is_measurement else _lanczos
    real = np.float64 if picture.is_measurement else np.float32
    pixels, alpha = np.empty((*size[::-1], *picture.pixels.shape[2:]), picture.pixels.dtype), None
    weights: Array = np.ones((), real)
    cover = weights
    if picture.alpha is not None:
        # Colours count as much as they show, or hidden ones would bleed into the edges.
        opaque, alpha = opaque_value(picture.alpha), np.empty(size[::-1], picture.alpha.dtype)
        weights = picture.alpha / real(opaque)
        cover = shrink(weights, size)
        store_rounded(np.clip(cover, 0, 1).astype(np.float64) * opaque, alpha)
        if picture.is_measurement:  # Its hidden values count too.
            weights = cover = np.ones((), real)
    if picture.missing is not None and picture.alpha is None:
        weights, shrink = (~picture.missing[0]).astype(real), _by_area
        cover = shrink(weights, size)
    for plane, out in zip(as_planes(picture.pixels), as_planes(pixels), strict=True):
        store_rounded(shrink(plane.astype(real) * weights, size) / np.maximum(cover, 1e-6), out)
    if alpha is not None and not picture.is_measurement:
        fill_hidden(pixels, alpha)
    return pixels, alpha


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
