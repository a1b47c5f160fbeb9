"""The frames of an animated PNG. Pillow would cut them to 8 bits, and blends alpha wrongly."""

import struct
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from imgsvd.base.arrays import Array, full_scale
from imgsvd.formats.content import DamageError, check_stack
from imgsvd.formats.png_writer import CONTROL, assemble, chunk
from imgsvd.formats.raster import Raster

_CLEAR, _RESTORE = 1, 2


def read(
    still: Raster, chunks: list[tuple[bytes, bytes]], decode: Callable[[bytes], Array]
) -> Raster:
    named, parts = dict(chunks), list[tuple[tuple[int, ...], list[bytes]]]()
    for kind, body in chunks:
        if kind == b"fcTL":
            parts.append((CONTROL.unpack(body)[1:], []))
        elif kind in (b"IDAT", b"fdAT") and parts:
            parts[-1][1].append(body[4 * (kind == b"fdAT") :])
    count, plays = struct.unpack(">II", named[b"acTL"])
    if count != len(parts):
        raise DamageError("some of its frames are missing")
    samples = np.atleast_3d(still.samples)
    check_stack(count, samples.size, 2 * samples.itemsize)
    tables = b"".join(chunk(kind, named[kind]) for kind in (b"PLTE", b"tRNS") if kind in named)
    colors = 3 if samples.shape[2] > 2 else 1
    canvas, frames = np.zeros((*samples.shape[:2], colors + 1), samples.dtype), list[Array]()

    def page(index: int) -> Raster:
        while len(frames) <= index:
            (width, height, left, top, _, _, disposal, blends), data = parts[len(frames)]
            area = canvas[top : top + height, left : left + width]
            if area.shape[:2] != (height, width):
                raise DamageError("a frame lies outside the picture")
            header = chunk(b"IHDR", struct.pack(">II", width, height) + named[b"IHDR"][8:])
            before = area.copy()
            _draw(
                area, np.atleast_3d(decode(assemble(header + tables, b"".join(data)))), bool(blends)
            )
            frames.append(canvas.copy())
            if disposal in (_CLEAR, _RESTORE):
                area[...] = before * (disposal == _RESTORE)
        return replace(still, samples=frames[index])

    durations = [round(1000 * control[4] / (control[5] or 100)) for control, _ in parts]
    return replace(page(0), count=count, page=page, durations=durations, plays=plays)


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
