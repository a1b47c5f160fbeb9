"""From what a decoder hands over to a picture with all of its frames, or with the one named."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from imgsvd import stack as stacks
from imgsvd.core import checks
from imgsvd.errors import ArgumentError
from imgsvd.files.content import check_stack
from imgsvd.files.raster import Raster, to_picture, with_missing
from imgsvd.picture import Array, Picture, full_scale, native_type
from imgsvd.stack import AXES, AXIS_NOTE, Arrangement, Stack

FirstFrame = Callable[[Picture], None]
"""Is shown a stack's first frame before the rest are read."""


def assemble(
    found: Raster | Picture,
    frame: int | None,
    frame_axis: int | None,
    on_first: FirstFrame | None = None,
) -> Picture:
    if on_first and isinstance(found, Raster) and found.count > 1 and not found.axes:
        on_first(to_picture(found))
    if isinstance(found, Raster) and not found.axes and frame_axis is None and frame is not None:
        index = _checked(frame, found.count)
        calibration = found.calibration and found.calibration.of_band(index)
        return to_picture(replace(_page(found, index) if index else found, calibration=calibration))
    if isinstance(found, Raster) and found.axes and frame_axis is not None:
        if found.samples.ndim == 3:
            notes = [note for note in found.notes if not note.startswith(AXIS_NOTE)]
            axis = checks.whole_number("frame_axis", frame_axis, -3, 2)
            found, frame_axis = replace(found, axes=AXES[axis], notes=notes), None
            check_stack(
                found.samples.shape[axis], found.samples.size // found.samples.shape[axis], 1
            )
        elif frame_axis in (0, -4) and found.axes == "QYXS":
            frame_axis = None
    picture = found if isinstance(found, Picture) else _whole(found)
    if frame_axis is not None:
        picture = _along(picture, frame_axis)
    if frame is None:
        return picture
    calibration = picture.calibration and picture.calibration.of_band(frame)
    one = picture.frame(_checked(frame, len(picture.frames)))
    return with_missing(
        replace(one, pixels=one.pixels.copy(), given_range=None, unread=0, calibration=calibration)
    )


def _checked(frame: int, count: int) -> int:
    return checks.whole_number("frame, counted from 0,", frame, 0, count - 1)


def _page(raster: Raster, index: int) -> Raster:
    assert raster.page is not None
    page = raster.page(index)
    if raster.durations is None:
        return page
    # An animation says once what holds for every frame.
    return replace(raster, samples=page.samples, from_palette=page.from_palette)


def _whole(raster: Raster) -> Picture:
    if raster.count > 1:
        check_stack(raster.count, raster.samples.size, raster.samples.itemsize)
    raster = raster.whole() if raster.whole else raster
    if raster.axes:
        return replace(_from_array(raster, raster.axes), unread=raster.count - 1)
    first = to_picture(raster)
    if raster.count == 1:
        return first
    pages = [first]
    for index in range(1, raster.count):
        later = _page(raster, index)
        pages.append(page := to_picture(replace(later, axes=None)))
        is_alike = (page.pixels.shape[:2], page.pixels.dtype) == (
            first.pixels.shape[:2],
            first.pixels.dtype,
        )
        if later.axes or not is_alike or page.icc != first.icc:
            note = f"first of {raster.count} pages, which differ in size or kind"
            return replace(first, unread=raster.count - 1, notes=(*first.notes, note))
    return joined(
        pages, _timed(Arrangement("T" if raster.durations else "Q", (len(pages),)), raster)
    )


def joined(pages: list[Picture], arrangement: Arrangement) -> Picture:
    """One frame in colour, or with transparency, gives that to all."""
    shape = max((page.pixels.shape for page in pages), key=len)
    frames = np.empty((len(pages), *shape), pages[0].pixels.dtype)
    opaque, alphas = full_scale(frames.dtype), None
    if any(page.alpha is not None and page.alpha.min() < opaque for page in pages):
        alphas = np.full(frames.shape[:3], opaque, frames.dtype)
    for index, page in enumerate(pages):
        frames[index] = np.atleast_3d(page.pixels) if len(shape) == 3 else page.pixels
        if alphas is not None and page.alpha is not None:
            alphas[index] = page.alpha
    axes = arrangement.axes + "YXS"[: len(shape)]
    return _stacked(pages[0], frames, alphas, replace(arrangement, axes=axes))


def _timed(arrangement: Arrangement, raster: Raster) -> Arrangement:
    return replace(arrangement, durations=tuple(raster.durations or ()) or None, plays=raster.plays)


def _from_array(raster: Raster, axes: str) -> Picture:
    frames, arrangement = stacks.split(raster.samples, axes)
    if frames.dtype == bool:
        frames = np.where(frames, np.uint8(255), np.uint8(0))
    first, alphas = to_picture(replace(raster, samples=frames[0], is_shared=True)), None
    if first.alpha is not None:
        frames, alphas = frames[..., : first.channels], frames[..., -1].astype(first.alpha.dtype)
    must_copy = raster.is_shared and np.may_share_memory(frames, raster.samples)
    frames = frames.astype(native_type(frames.dtype), order="C", copy=must_copy)
    return _stacked(
        first, frames.reshape(-1, *first.pixels.shape), alphas, _timed(arrangement, raster)
    )


def _stacked(
    first: Picture, frames: Array, alphas: Array | None, arrangement: Arrangement
) -> Picture:
    stack = Stack(frames, alphas, arrangement) if len(frames) > 1 else None
    alpha = None if alphas is None else alphas[0]
    return with_missing(replace(first, pixels=frames[0], alpha=alpha, stack=stack))


def _along(picture: Picture, frame_axis: int) -> Picture:
    """The same array, with its frames along another axis."""
    array, alphas = picture.frames, picture.alphas
    if alphas is not None:
        array = np.concatenate([array.reshape(*alphas.shape, -1), alphas[..., None]], axis=3)
    array, axes = picture.stack.arrangement.to_array(array) if picture.stack else (array[0], "")
    axis = checks.whole_number("frame_axis", frame_axis, -array.ndim, array.ndim - 1) % array.ndim
    if array.ndim == 4 and axes.endswith("YXS") and axis == 0:
        return picture
    if array.ndim != 3:
        raise ArgumentError(
            f"frame_axis is for an array of three axes, and this has the shape {array.shape}."
        )
    frames, arrangement = stacks.split(array, AXES[axis])
    check_stack(len(frames), frames[0].size, frames.itemsize)
    notes = tuple(note for note in picture.notes if not note.startswith(AXIS_NOTE))
    plain = replace(picture, icc=None, missing=None, given_range=None, notes=notes)
    return _stacked(plain, np.ascontiguousarray(frames), None, arrangement)
