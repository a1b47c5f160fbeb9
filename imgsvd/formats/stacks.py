"""From what a decoder hands over to a picture with all of its frames, or with the one named."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from imgsvd.base import checks
from imgsvd.base.arrays import Array, full_scale, native_type
from imgsvd.data import stack as stacks
from imgsvd.data.picture import Picture
from imgsvd.data.stack import AXES, AXIS_NOTE, Arrangement, Stack
from imgsvd.errors import ArgumentError
from imgsvd.formats.content import check_stack
from imgsvd.formats.raster import Raster, to_picture, with_missing

FirstFrame = Callable[[Picture], None]
"""Is shown a stack's first frame before the rest are read."""


def assemble(
    found: Raster | Picture,
    frame: int | None,
    frame_axis: int | None,
    on_first: FirstFrame | None = None,
) -> Picture:
    """`frame` and `frame_axis` are those of `imgsvd.read`."""
    if isinstance(found, Raster) and not found.axes:
        if on_first and found.count > 1:
            on_first(to_picture(found))
        if frame is not None and frame_axis is None:  # The other pages need not be decoded.
            index = _checked(frame, found.count)
            calibration = found.calibration and found.calibration.of_band(index)
            page = _page(found, index) if index else found
            return to_picture(replace(page, calibration=calibration))
    picture = _whole(found) if frame_axis is None else _along(found, frame_axis)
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


def _whole(raster: Raster | Picture) -> Picture:
    """With every frame, or only the first if the pages make no stack."""
    if isinstance(raster, Picture):
        return raster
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
        if later.axes or not are_alike(page, first):
            note = f"first of {raster.count} pages, which differ in size or kind"
            return replace(first, unread=raster.count - 1, notes=(*first.notes, note))
    axis = "T" if raster.durations else "Q"
    return joined(pages, _timed(Arrangement(axis, (len(pages),)), raster))


def are_alike(first: Picture, second: Picture) -> bool:
    """Whether they have one size, depth and profile, as the frames of a stack must."""
    is_same_size = first.pixels.shape[:2] == second.pixels.shape[:2]
    return is_same_size and first.pixels.dtype == second.pixels.dtype and first.icc == second.icc


def joined(pages: list[Picture], arrangement: Arrangement) -> Picture:
    """Still pictures as one stack. If any has colour or transparency, every frame gets it."""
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


def _along(found: Raster | Picture, frame_axis: int) -> Picture:
    """The source's array, with its frames along this axis."""
    # A decoder's array is cut as it is, which spares a copy along the wrong axis.
    if isinstance(found, Raster) and found.axes:
        array, axes = found.samples, found.axes
    else:
        array, axes = _as_array(found := _whole(found))
    axis = checks.whole_number("frame_axis", frame_axis, -array.ndim, array.ndim - 1) % array.ndim
    if array.ndim == 4 and axes.endswith("YXS") and axis == 0:
        return _whole(found)
    if array.ndim != 3:
        raise ArgumentError(
            f"frame_axis is for an array of three axes, and this has the shape {array.shape}."
        )
    check_stack(array.shape[axis], array.size // array.shape[axis], array.itemsize)
    notes = [note for note in found.notes if not note.startswith(AXIS_NOTE)]
    # An axis that already counts the frames keeps its meaning, such as time, and its timing.
    is_unchanged = axes[axis] not in "YXS"
    if isinstance(found, Raster):
        turned = found if is_unchanged else replace(found, axes=AXES[axis], durations=None)
        return _whole(replace(turned, notes=notes))
    picture = replace(found, notes=tuple(notes))
    if is_unchanged:
        return picture
    frames, arrangement = stacks.split(array, AXES[axis])
    plain = replace(picture, icc=None, missing=None, given_range=None)
    return _stacked(plain, np.ascontiguousarray(frames), None, arrangement)


def _as_array(picture: Picture) -> tuple[Array, str]:
    """Like `transparency.arranged`, but in a type that holds the colours and the alpha."""
    array, alphas = picture.frames, picture.alphas
    if alphas is not None:
        array = np.concatenate([array.reshape(*alphas.shape, -1), alphas[..., None]], axis=3)
    if picture.stack:
        return picture.stack.arrangement.to_array(array)
    return array[0], "YXS"[: array.ndim - 1]
