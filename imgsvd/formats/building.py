"""What every reader does with the header that it has parsed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.data import limits, parts
from imgsvd.data.axes import length_of
from imgsvd.data.color import profiles
from imgsvd.data.dataset import Dataset, Kind
from imgsvd.data.meaning import Meaning, usable_dpi
from imgsvd.data.metadata.record import Metadata
from imgsvd.data.parts import Values
from imgsvd.formats.damage import DamageError


def check_frame(width: int, height: int, bytes_per_pixel: float) -> None:
    if width <= 0 or height <= 0:
        raise DamageError(f"its size is {width} × {height}")
    limits.check_frame(width, height, bytes_per_pixel)


def _frame_shape(width: int, height: int, samples: int, dtype: np.dtype[Any]) -> parts.Shape:
    check_frame(width, height, samples * dtype.itemsize)
    return (height, width) if samples == 1 else (height, width, samples)


def one_frame(
    size: tuple[int, int], samples: int, dtype: type[np.generic], decode: Callable[[], Array]
) -> Values:
    """Of this width and height. It is decoded when it is first asked for."""
    return parts.AllAtOnce(_frame_shape(*size, samples, np.dtype(dtype)), np.dtype(dtype), decode)


def animated(
    count: int,
    size: tuple[int, int],
    samples: int,
    dtype: type[np.generic],
    decode: Callable[[int], Array],
) -> tuple[Values, str]:
    """An animation's frames, and the letters of their axes."""
    shape = _frame_shape(*size, samples, np.dtype(dtype))
    return parts.in_pages((count,), shape, np.dtype(dtype), decode), "TYXS"[: 1 + len(shape)]


def dataset_of(
    samples: Values,
    meaning: Meaning,
    metadata: Metadata | None = None,
    *,
    axes: str | None = None,
    code_points: tuple[int, int] | None = None,
    is_described: bool = False,
) -> Dataset:
    """One sample more than the colours need is alpha. Without `axes` it is one frame.

    `code_points` are H.273's primaries and transfer, which count where there is no profile.
    Data that `is_described` as a measurement is one in any type.
    """
    metadata = metadata or Metadata()
    axes = axes or "YXS"[: len(samples.shape)]
    count = length_of("S", axes, samples.shape)
    colors = 4 if meaning.coloring.model == "cmyk" else 3 if count >= 3 else 1
    values, opacity = samples, None
    if count > colors:
        values, opacity = parts.split(samples, axes.index("S"), colors)
    is_described = is_described or "B" in axes or meaning.no_data is not None
    is_grey = colors == 1 and (is_described or not meaning.table)
    meaning, notes = _with_usable_profile(meaning, metadata, code_points, is_grey)
    kind = Kind.by_type(values.dtype, is_grey, bool(meaning.coloring.icc or code_points))
    return Dataset(
        values,
        axes,
        Kind.MEASUREMENT if is_described else kind,
        opacity,
        meaning=replace(meaning, dpi=usable_dpi(meaning.dpi)),
        metadata=metadata,
        notes=notes,
    )


def _with_usable_profile(
    meaning: Meaning, metadata: Metadata, code_points: tuple[int, int] | None, is_grey: bool
) -> tuple[Meaning, tuple[str, ...]]:
    icc, model = meaning.coloring.icc, meaning.coloring.model
    if model in ("lab", "offset lab"):
        return meaning.with_coloring(icc=None), ()
    if code_points and code_points[1] in profiles.HDR_TRANSFERS:
        return meaning.with_coloring(icc=None, hdr=code_points), ()
    if icc and model != "cmyk" and (hdr := profiles.hdr_code_points(icc)):
        return meaning.with_coloring(icc=None, hdr=hdr), ()
    space = "cmyk" if model == "cmyk" else "gray" if is_grey else "rgb"
    if icc and profiles.is_usable(icc, space):
        return meaning, ()
    notes = ("colour profile ignored: it is damaged or for another kind of image",) if icc else ()
    icc = None
    if code_points:
        icc = profiles.profile_for_code_points(*code_points, is_grey=is_grey)
    elif metadata.tags.is_adobe_rgb and space == "rgb":
        icc = profiles.adobe_rgb()
    return meaning.with_coloring(icc=icc), notes


def of_pages(pages: Sequence[Dataset]) -> Dataset:
    """A file of these pages. Alike ones that follow each other make one stack."""

    def kind_of(page: Dataset) -> object:
        meaning = page.meaning
        looks = meaning.coloring, meaning.table, meaning.orientation
        planes = page.opacity is None, page.mask is None
        return page.values.shape, page.values.dtype, page.axes, planes, looks

    first, *others = (_stacked(list(alike)) for _, alike in groupby(pages, kind_of))
    return first.changed(others=tuple(others))


def _stacked(pages: list[Dataset]) -> Dataset:
    if len(pages) == 1:
        return pages[0]

    def stack(planes: list[Values]) -> Values:
        first = planes[0]
        return parts.in_pages(
            (len(planes),), first.shape, first.dtype, lambda at: parts.whole(planes[at])
        )

    opacities = [page.opacity for page in pages if page.opacity is not None]
    masks = [page.mask for page in pages if page.mask is not None]
    return pages[0].changed(
        values=stack([page.values for page in pages]),
        axes="Q" + pages[0].axes,
        opacity=stack(opacities) if opacities else None,
        mask=stack(masks) if masks else None,
    )
