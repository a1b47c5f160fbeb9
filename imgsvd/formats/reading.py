"""From any source to a picture in memory."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from imgsvd.base.arrays import Array
from imgsvd.base.progress import Progress
from imgsvd.data.developing import are_alike, develop, joined
from imgsvd.data.limits import check_stack
from imgsvd.data.parts import watched
from imgsvd.data.picture import Picture
from imgsvd.data.selecting import select
from imgsvd.errors import ReadError
from imgsvd.formats import FORMATS
from imgsvd.formats.opening import Source, identify, name_of, open_bytes, opened, reported

FirstFrame = Callable[[Picture], None]
"""Is shown a stack's first frame before the rest are read."""


def read(source: Source, frame: int | None = None, frame_axis: int | None = None) -> Picture:
    """Read a picture, upright and with all of its frames.

    Args:
        source: a path, bytes, a binary file, a Pillow image, an array or a `Picture`. An array is
            (H, W), or (H, W, C) with C from 1 to 4, where 2 and 4 include alpha. Any other is a
            stack.
        frame: read only this frame, counted from 0.
        frame_axis: the axis along which an array of three axes has its frames.

    Raises:
        ArgumentError: `source` is none of these, or `frame` or `frame_axis` is out of range.
        ReadError: it is missing, damaged or of a kind that is not supported.
        LimitError: it has too many pixels, or would not fit in memory.
    """
    return load(source, frame, frame_axis).changed(is_editable=True)


def load(
    source: Source,
    frame: int | None = None,
    frame_axis: int | None = None,
    on_first: FirstFrame | None = None,
    progress: Progress | None = None,
) -> Picture:
    """Like `read`, for a picture that nobody will change."""
    with opened(source, FORMATS if frame is None else ()) as dataset:
        format = dataset.origin.format if dataset.origin else "image"
        with reported(name_of(source), format):
            dataset = select(dataset, frame, frame_axis)
            if on_first and dataset.is_stack:
                on_first(develop(dataset.frame(0)))
            if progress and dataset.is_stack and not isinstance(dataset, Picture):
                dataset = dataset.changed(values=watched(dataset.values, progress))
            picture = develop(dataset)

    def its_own(values: Array) -> Array:
        is_borrowed = not values.flags.writeable or (
            isinstance(source, Picture) and frame is not None
        )
        return values.copy("K") if is_borrowed else values

    return picture.mapped(its_own, stored=picture.stored)


def decode(data: bytes, name: str) -> Picture:
    """Read a file's content. `name` is for messages."""
    dataset = open_bytes(data, name)
    with reported(name, "image"):
        return develop(dataset).changed(origin=None)


def read_as_stack(paths: Sequence[Path], on_first: FirstFrame) -> Picture:
    """Still pictures of one size as frames, in the order of their names: 2 comes before 10."""

    def by_name(path: Path) -> list[str]:
        parts = re.split(r"(\d+)", os.fspath(path).lower())
        return [part.zfill(20) if part.isdecimal() else part for part in parts]

    images = sorted(filter(identify, paths), key=by_name) or list(paths)
    first = load(images[0])
    check_stack(len(images), first.pixels.size, 2 * first.pixels.itemsize)
    on_first(first.shown_frame(0))
    pages: list[Picture] = []
    for path in images:
        page = load(path) if pages else first
        if page.frames_in_all_series > 1 or not are_alike(page, first):
            raise ReadError(
                f"{path}: It is no single picture with the size, depth and profile of "
                f"{images[0].name}, so they make no stack."
            )
        pages.append(page.changed(origin=None, stored=None))
    size = sum(path.stat().st_size for path in images)
    origin = first.origin and replace(first.origin, bytes=size, content=None)
    return joined(pages).changed(origin=origin)
