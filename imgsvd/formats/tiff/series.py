"""Which of a TIFF's pages belong together, and in which shape."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from tifffile import PHOTOMETRIC, TiffFile, TiffPage, TiffPageSeries

from imgsvd.data.axes import are_valid
from imgsvd.data.parts import Shape
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.damage import CutShortError, DamageError
from imgsvd.formats.tiff.pages import Page, end_of, is_bare_ycbcr

_SHARED_BY_A_STACK = (
    *("ColorMap", "JPEGTables", "Orientation", "XResolution", "YResolution", "ResolutionUnit"),
    *("ModelPixelScaleTag", "ModelTiepointTag", "ModelTransformationTag", "GDAL_NODATA"),
)


@dataclass(frozen=True)
class Series:
    pages: list[Page]
    shape: Shape
    axes: str
    start: int | None
    """Where its values begin, if they lie in one piece as they would in memory."""
    masks: list[Page]
    """One for each page, or none."""
    has_previews: bool = False

    @property
    def first(self) -> TiffPage:
        return self.pages[0].aspage()


def series_of(file: TiffFile, source: ByteSource) -> list[Series]:
    if not len(file.pages):
        raise CutShortError
    # tifffile stops at a broken link between pages.
    at = file.pages.next_page_offset or 0
    (link,) = struct.unpack(file.tiff.offsetformat, source.exactly(at, file.tiff.offsetsize))
    if max(link, end_of(file.pages[-1])) > len(source):
        raise CutShortError
    is_described = file.is_imagej or file.is_ome or file.is_shaped or file.is_stk or file.is_lsm
    described = [each for each in file.series if _is_main(each.keyframe)] if is_described else []
    # tifffile falls back on the bare pages where a file has fewer than it claims.
    claimed = int((file.imagej_metadata or {}).get("images", 0))
    if described and claimed * described[0].keyframe.size > described[0].size:
        raise DamageError("some of its frames are missing")
    # A file of an OME set describes the planes of the other files too.
    is_complete = all(page is not None for each in described for page in _listed(each))
    is_page_by_page = (
        len(described) > 1
        and not file.is_ome
        and all(each.shape == each.keyframe.shape for each in described)
    )
    is_usable = is_complete and not is_page_by_page and all(map(_has_own_shape, described))
    if described and is_usable:
        return [_described(each, file) for each in described]
    return list(_alike_pages(file))


def _listed(series: TiffPageSeries) -> list[Page | None]:
    """Pages that lie in one piece are not parsed, since their number may be huge."""
    return [series.keyframe] if series.dataoffset is not None else list(series)


def _has_own_shape(series: TiffPageSeries) -> bool:
    return series.kind not in ("generic", "uniform") and not is_bare_ycbcr(series.keyframe)


def _is_main(page: TiffPage) -> bool:
    return not (page.is_reduced or _is_mask(page))


def _is_mask(page: TiffPage) -> bool:
    return bool(page.is_mask or page.photometric == PHOTOMETRIC.MASK)


def _described(series: TiffPageSeries, file: TiffFile) -> Series:
    shape, axes, key = series.shape, series.axes.replace("I", "Q"), series.keyframe
    if series.kind == "shaped":  # Its axes of length 1 are the writer's own.
        said = (file.shaped_metadata or ({},))[file.series.index(series)]
        shape = tuple(said.get("shape", shape))
        axes = said.get("axes") or _letters(shape, key)
    if not are_valid(axes, shape):
        axes = _letters(shape, key)
    pages = [page for page in _listed(series) if page is not None]
    every = (each.keyframe for each in file.series)
    masks: list[Page] = [page for page in every if _is_mask(page) and not page.is_reduced]
    is_single = len(pages) == len(masks) == 1 and series.size == key.size
    has_previews = any(each.keyframe.is_reduced or len(each.levels) > 1 for each in file.series)
    return Series(pages, shape, axes, series.dataoffset, masks if is_single else [], has_previews)


def _letters(shape: Shape, key: TiffPage) -> str:
    """For a shape that ends in that of its pages, but for any last axis of length 1."""
    own = key.axes
    if shape[-len(own) :] != key.shape and shape[-1] == 1 and "S" not in own:
        own += "S"
    return own.rjust(len(shape), "Q") if len(shape) >= len(own) else "YX"


def _alike_pages(file: TiffFile) -> Iterator[Series]:
    """Alike pages that follow each other are a stack, whatever previews lie between them."""
    every = [page.aspage() for page in file.pages]
    main = [page for page in every if _is_main(page)] or every
    masks: dict[object, Page] = {}
    owner = every[0]
    for page in every:
        if _is_main(page):
            owner = page
        elif _is_mask(page) and page.shaped[2:4] == owner.shaped[2:4] and page is not owner:
            masks[owner.offset] = page
    has_previews = any(page.is_reduced for page in every) and main is not every

    def kind_of(page: TiffPage) -> object:
        tables = map(page.tags.valueof, _SHARED_BY_A_STACK)
        looks = [each.tobytes() if hasattr(each, "tobytes") else each for each in tables]
        return page.hash, page.iccprofile, looks, page.offset in masks

    for _, group in groupby(main, kind_of):
        pages: list[Page] = list(group)
        first = pages[0].aspage()
        shape, axes = first.shape, first.axes
        if is_bare_ycbcr(first):
            shape, axes = (first.imagelength, first.imagewidth, 3), "YXS"
        if len(pages) > 1:
            shape, axes = (len(pages), *shape), "Q" + axes
        start = first.dataoffsets[0] if len(pages) == 1 and first.is_final else None
        own_masks = [masks[page.offset] for page in pages if page.offset in masks]
        yield Series(pages, shape, axes, start, own_masks, has_previews)
