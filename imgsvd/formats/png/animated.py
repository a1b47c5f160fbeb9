"""The frames of an animated PNG. Pillow would cut them to 8 bits, and blends alpha wrongly."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from imgsvd.base.arrays import Array, full_scale
from imgsvd.data.parts import Values
from imgsvd.formats.animation import Area, as_played
from imgsvd.formats.building import animated
from imgsvd.formats.damage import DamageError
from imgsvd.formats.png.chunks import (
    CONTROL,
    GREY,
    GREY_ALPHA,
    RGB_ALPHA,
    Chunk,
    ImageHeader,
    assemble,
    chunk,
    decoded,
)

_CLEAR, _RESTORE = 1, 2


@dataclass
class _Patch:
    """What one frame draws."""

    area: Area
    milliseconds: int
    disposal: int
    blends: bool
    data: list[bytes] = field(default_factory=list)


def has_hidden_still(chunks: list[Chunk]) -> bool:
    """Whether it has a picture that only programs which do not animate would show."""
    kinds = [kind for kind, _ in chunks]
    return b"fcTL" in kinds and b"IDAT" in kinds[: kinds.index(b"fcTL")]


def frames_of(header: ImageHeader, chunks: list[Chunk]) -> tuple[Values, str, tuple[int, ...], int]:
    """The frames, the letters of their axes, their durations, and how often they are played."""
    named, patches = dict(chunks), _patches(chunks)
    count, plays = struct.unpack(">II", named[b"acTL"])
    if count != len(patches):
        raise DamageError("some of its frames are missing")
    tables = b"".join(chunk(kind, named[kind]) for kind in (b"PLTE", b"tRNS") if kind in named)
    colors = 1 if header.color_type in (GREY, GREY_ALPHA) else 3
    dtype = np.uint16 if header.depth == 16 else np.uint8
    whole = slice(0, header.height), slice(0, header.width)
    leaves_gaps = patches[0].area != whole or (
        any(each.disposal for each in patches) and any(each.area != whole for each in patches)
    )
    has_alpha = header.color_type in (GREY_ALPHA, RGB_ALPHA) or b"tRNS" in named or leaves_gaps

    def play() -> Iterator[Array]:
        canvas = np.zeros((header.height, header.width, colors + 1), dtype)
        for patch in patches:
            rows, columns = patch.area
            if rows.stop > header.height or columns.stop > header.width:
                raise DamageError("a frame lies outside the picture")
            area = canvas[patch.area]
            own = header._replace(width=area.shape[1], height=area.shape[0]).to_chunk()
            before = area.copy()
            _draw(
                area,
                np.atleast_3d(decoded(assemble(own + tables, b"".join(patch.data)))),
                patch.blends,
            )
            yield canvas[..., : colors + has_alpha]
            if patch.disposal in (_CLEAR, _RESTORE):
                area[...] = before if patch.disposal == _RESTORE else 0

    playing, upcoming = play(), 0

    def frame(index: int) -> Array:
        """Each is drawn over those before it, so going back starts from the first."""
        nonlocal playing, upcoming
        if index < upcoming:
            playing, upcoming = play(), 0
        while upcoming <= index:
            upcoming += 1
            shown = next(playing)
        return shown

    samples, axes = animated(count, (header.width, header.height), colors + has_alpha, dtype, frame)
    return samples, axes, as_played(patch.milliseconds for patch in patches), plays


def _patches(chunks: list[Chunk]) -> list[_Patch]:
    patches: list[_Patch] = []
    for kind, body in chunks:
        if kind == b"fcTL":
            _, width, height, left, top, ticks, rate, disposal, blends = CONTROL.unpack(body)
            area = slice(top, top + height), slice(left, left + width)
            patches.append(
                _Patch(area, round(1000 * ticks / (rate or 100)), disposal, bool(blends))
            )
        elif kind == b"IDAT" and patches:
            patches[-1].data.append(body)
        elif kind == b"fdAT" and patches:
            patches[-1].data.append(body[4:])
    return patches


def _draw(area: Array, new: Array, blends: bool) -> None:
    opaque = full_scale(area.dtype)
    if new.shape[2] < area.shape[2]:
        area[..., :-1], area[..., -1] = new, opaque
    elif not blends:
        area[...] = new
    else:
        above = new[..., -1:] / opaque
        below = area[..., -1:] / opaque * (1 - above)
        area[..., :-1] = np.rint(
            (new * above + area * below)[..., :-1] / np.maximum(above + below, 1e-9)
        )
        area[..., -1:] = np.rint((above + below) * opaque)
