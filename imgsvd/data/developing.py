"""From values as they are stored to a picture: upright, grey or RGB, and with straight alpha."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from imgsvd.base.arrays import Array, full_scale, native_type, store_rounded
from imgsvd.base.parallel import in_strips
from imgsvd.data import limits
from imgsvd.data.color import profiles
from imgsvd.data.color.hdr import tone_mapped
from imgsvd.data.dataset import Dataset, Kind
from imgsvd.data.meaning import Channel
from imgsvd.data.picture import Picture
from imgsvd.data.transparency import is_opaque, unpremultiplied

NO_STACK = "which make no stack"
"""How the note ends on a picture that is only the first of its file."""


def develop(dataset: Dataset) -> Picture:
    """Every step works on a copy, and names itself among the conversions."""
    if isinstance(dataset, Picture):
        return dataset
    first, *others = map(_develop_series, dataset.series)
    if not others:
        return first
    stored = (first.stored or first).changed(others=tuple(each.stored or each for each in others))
    pages = [first, *others]
    if all(are_alike(first, page) and not (page.is_stack or page.meaning.name) for page in pages):
        return joined(pages).converted("pages of different kinds made one stack", stored=stored)
    note = f"first of {len(pages)} {'series' if first.is_stack else 'pages'}, {NO_STACK}"
    return first.changed(others=tuple(others), stored=stored, notes=(*first.notes, note))


def _develop_series(dataset: Dataset) -> Picture:
    if dataset.is_stack:
        each = math.prod(dataset.values.shape) // dataset.frame_count
        limits.check_stack(dataset.frame_count, each, dataset.values.dtype.itemsize)
    stored = dataset.loaded()
    picture = start = Picture.of(stored.upright())
    for step in _STEPS:
        picture = step(picture)
    return picture if picture is start else picture.changed(stored=stored)


def needs_developing(dataset: Dataset) -> bool:
    """Whether its picture may have other numbers than it stores."""
    coloring = dataset.meaning.coloring
    is_plain = coloring.model in (None, "rgb") and not (
        coloring.is_premultiplied or coloring.is_narrow or coloring.hdr
    )
    if not dataset.is_measurement and (dataset.meaning.table or coloring.is_inverted):
        return True
    return not is_plain or bool(coloring.bits) or dataset.values.dtype == np.bool


def _noted(picture: Picture, conversion: str) -> Picture:
    """For a conversion that changes what a user sees or measures."""
    return picture.converted(conversion, notes=(*picture.notes, conversion))


def _through_table(picture: Picture) -> Picture:
    table = picture.meaning.table
    if table is None or picture.is_measurement:
        return picture
    indices = picture.frames.astype(np.uint8) if picture.frames.dtype == np.bool else picture.frames
    colors = table.in_8_bits
    alphas = picture.alphas
    if not table.is_opaque:
        alphas = looked_up(colors[:, 3], indices)
    elif alphas is not None:
        alphas = _scaled_up(alphas, 2 ** (picture.meaning.coloring.bits or 8) - 1, np.uint8)
    is_used = np.zeros(len(colors), bool)
    in_strips(lambda rows: is_used.put(indices[rows], True, "clip"), indices)
    visible = colors[is_used & (colors[:, 3] > 0), :3]
    is_grey = not picture.icc and (visible == visible[:, :1]).all()
    frames = looked_up(colors[:, 0] if is_grey else colors[:, :3], indices)
    meaning = picture.meaning.without_tables().with_coloring(bits=None)
    picture = picture.with_frames(frames, alphas=alphas, meaning=meaning)
    return picture.converted("colour table applied")


def looked_up(table: Array, indices: Array) -> Array:
    """`table[indices]`, where an index past the end takes the last entry."""
    flat = indices.reshape(-1, indices.shape[-1])
    result = np.empty((*flat.shape, *table.shape[1:]), table.dtype)
    table = np.ascontiguousarray(table)

    def look_up(rows: slice) -> None:
        table.take(flat[rows], axis=0, out=result[rows], mode="clip")

    in_strips(look_up, result)
    return result.reshape(*indices.shape, *table.shape[1:])


def _in_whole_types(picture: Picture) -> Picture:
    """In a type that the solvers take, whose largest value is white."""
    frames, alphas, bits = picture.frames, picture.alphas, picture.meaning.coloring.bits
    if frames.dtype == np.bool:
        bits, frames = 1, frames.astype(np.uint8)
    elif bits is None:
        dtype = native_type(frames.dtype)
        if dtype == frames.dtype:
            return picture
        alphas = None if alphas is None else alphas.astype(dtype)
        if dtype.itemsize > frames.itemsize:
            picture = picture.converted(f"{frames.dtype.name} widened to {dtype.name}")
        return picture.with_frames(frames.astype(dtype), alphas=alphas)
    largest, dtype = 2**bits - 1, frames.dtype
    alphas = None if alphas is None else _scaled_up(alphas, largest, dtype.type)
    meaning = picture.meaning.with_coloring(bits=None)
    if picture.is_measurement and picture.frames.dtype != np.bool:
        return picture.with_frames(frames, alphas=alphas, meaning=meaning)
    if meaning.no_data == largest:
        meaning = replace(meaning, no_data=full_scale(dtype))
    frames = _scaled_up(frames, largest, dtype.type)
    picture = picture.with_frames(frames, alphas=alphas, meaning=meaning)
    conversion = f"{bits}-bit values scaled to {8 * dtype.itemsize} bits"
    return _noted(picture, conversion) if bits > 8 else picture.converted(conversion)


def _scaled_up(values: Array, largest: int, to: type[np.generic]) -> Array:
    """Scale 0..largest to the whole range of a type. No two values merge."""
    flat = values.reshape(-1, values.shape[-1])
    result = np.empty(flat.shape, to)
    factor = full_scale(result.dtype) / largest
    in_strips(lambda rows: store_rounded(flat[rows] * factor, result[rows]), flat)
    return result.reshape(values.shape)


def _with_black_lowest(picture: Picture) -> Picture:
    if picture.is_measurement or not picture.meaning.coloring.is_inverted:
        return picture
    meaning = picture.meaning.with_coloring(is_inverted=False)
    return picture.with_frames(~picture.frames, meaning=meaning).converted("min-is-white inverted")


def _in_full_range(picture: Picture) -> Picture:
    if not picture.meaning.coloring.is_narrow:
        return picture
    frames = np.empty_like(picture.frames)
    level = 256 ** (frames.itemsize - 1)
    gain = full_scale(frames.dtype) / (219 * level)
    store_rounded((picture.frames - np.float32(16 * level)) * gain, frames)
    meaning = picture.meaning.with_coloring(is_narrow=False)
    return picture.with_frames(frames, meaning=meaning).converted("video range stretched")


def _with_straight_alpha(picture: Picture) -> Picture:
    if not picture.meaning.coloring.is_premultiplied:
        return picture
    result = picture.changed(meaning=picture.meaning.with_coloring(is_premultiplied=False))
    tall = picture.tall
    if tall.alpha is None or is_opaque(picture):
        return result
    straight = unpremultiplied(tall.pixels, tall.alpha)
    return result.approximated(straight).converted("premultiplied colours made straight")


def _in_srgb(picture: Picture) -> Picture:
    """HDR, CMYK and Lab. Grey and RGB keep their numbers and their profile."""
    coloring, alphas = picture.meaning.coloring, picture.alphas
    if not coloring.hdr and coloring.model in (None, "rgb"):
        return picture
    pixels = picture.frames.reshape(-1, *picture.frames.shape[2:])
    if coloring.hdr:
        transfer = profiles.HDR_TRANSFERS[coloring.hdr[1]]
        conversion = f"HDR ({transfer}) tone-mapped to an ordinary picture"
        pixels = tone_mapped(pixels, *coloring.hdr)
        if alphas is not None:
            alphas = np.rint(alphas * (255 / full_scale(alphas.dtype))).astype(np.uint8)
    elif coloring.model == "cmyk":
        how = "through its profile" if coloring.icc else "without a profile"
        conversion = f"CMYK converted to sRGB {how}"
        pixels = profiles.inks_to_srgb(pixels, coloring.icc)
    else:
        conversion = "Lab converted to sRGB"
        pixels = profiles.lab_to_srgb(pixels, is_signed=coloring.model == "lab")
    frames = pixels.reshape(picture.frame_count, picture.height, *pixels.shape[1:])
    meaning = picture.meaning.with_coloring(icc=None, model=None, hdr=None)
    picture = picture.with_frames(frames, alphas=alphas, meaning=meaning)
    if not picture.is_deep and coloring.hdr:
        picture = picture.changed(kind=Kind.PICTURE)
    return _noted(picture, conversion)


_STEPS = (
    _through_table,
    _in_whole_types,
    _with_black_lowest,
    _in_full_range,
    _with_straight_alpha,
    _in_srgb,
)


def are_alike(first: Picture, second: Picture) -> bool:
    """Whether they have one size, depth and profile, as the frames of a stack must."""
    is_same_size = (first.height, first.width) == (second.height, second.width)
    return is_same_size and first.values.dtype == second.values.dtype and first.icc == second.icc


def joined(pictures: Sequence[Picture]) -> Picture:
    """Their frames as one stack. If any has colour or transparency, every frame gets it."""
    first = pictures[0]
    count = sum(each.frame_count for each in pictures)
    shape = max((each.pixels.shape for each in pictures), key=len)
    frames = np.empty((count, *shape), first.values.dtype)
    alphas = None
    if not all(map(is_opaque, pictures)):
        alphas = np.full(frames.shape[:3], full_scale(frames.dtype), frames.dtype)
    start = 0
    for each in pictures:
        run = slice(start, start + each.frame_count)
        is_grey_among_colors = each.frames.ndim < frames.ndim
        frames[run] = each.frames[..., None] if is_grey_among_colors else each.frames
        if alphas is not None and each.alphas is not None:
            alphas[run] = each.alphas
        start = run.stop
    if alphas is not None and frames.ndim == 4:
        alphas = alphas[..., None]
    shared: tuple[Channel, ...] = first.meaning.channels if first.channel_axis is None else ()
    return first.changed(
        values=frames,
        axes="QYXS"[: frames.ndim],
        opacity=alphas,
        mask=None,
        meaning=replace(first.meaning, channels=shared, labels=(), durations=()),
        conversions=tuple(dict.fromkeys(one for each in pictures for one in each.conversions)),
        others=(),
    )
