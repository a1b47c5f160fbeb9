"""GIF, through Pillow."""

import struct

import numpy as np

from imgsvd.data.picture import Picture
from imgsvd.formats import palettes
from imgsvd.formats.animation import changed_areas
from imgsvd.formats.content import Content, check_size
from imgsvd.formats.raster import Raster
from imgsvd.formats.record import Format, Mode


def read(content: Content) -> Raster:
    from PIL.GifImagePlugin import GifImageFile

    from imgsvd.formats.pillow_images import from_animation, open_strictly

    width, height = struct.unpack_from("<HH", content, 6)
    check_size(width, height, 4)
    image = open_strictly(GifImageFile, content)
    count = image.n_frames
    if content[-2:] != b"\0;":
        # Without its trailer the file may be cut short, which only the last frame can tell.
        image.seek(count - 1)
        image.load()
    # GIF counts the repeats after the first play, and has no count if there are none.
    repeats = open_strictly(GifImageFile, content).info.get("loop")
    return from_animation(image, count, 1 if repeats is None else repeats and repeats + 1)


def write_reduced(picture: Picture, setting: int, dithering: float) -> bytes:
    return _file(picture, palettes.reduced(picture, setting, dithering))


def write_few_colors(picture: Picture, _: int) -> bytes:
    return _file(picture, palettes.exact(picture))


def _file(picture: Picture, indexed: palettes.Indexed) -> bytes:
    """Put together here, because Pillow merges a frame that repeats."""
    from PIL import GifImagePlugin, Image

    # The transparent colours come first, and GIF has one.
    hidden = int(np.count_nonzero(indexed.colors[:, 3] < 128))
    frames = np.maximum(indexed.indices, max(hidden - 1, 0)).reshape(picture.frames.shape[:3])
    bits = max(1, (len(indexed.colors) - 1).bit_length())
    parts = [b"GIF89a", struct.pack("<HHB2x", picture.width, picture.height, 0xF0 | bits - 1)]
    parts.append(indexed.colors[:, :3].tobytes().ljust(3 << bits, b"\0"))
    timing = picture.stack.arrangement.timing if picture.stack else (0,)
    if picture.stack and (plays := picture.stack.arrangement.plays) != 1:
        parts.append(
            b"!\xff\x0bNETSCAPE2.0" + struct.pack("<BBHx", 3, 1, min(max(plays - 1, 0), 65535))
        )
    # Hundredths of a second, rounded so that the errors do not add up.
    delays = np.diff(np.rint(np.cumsum([0, *timing]) / 10)).clip(0, 65535).astype(int)
    areas = list(changed_areas(frames))
    for frame, area, delay in zip(frames, areas, delays, strict=True):
        # What is transparent would show the last frame, so that is cleared and all is drawn anew.
        area = areas[0] if hidden else area
        if hidden or picture.stack:
            parts.append(
                b"!\xf9" + struct.pack("<BBHBx", 4, 9 if hidden else 4, delay, max(hidden - 1, 0))
            )
        image = Image.fromarray(np.ascontiguousarray(frame[area]))
        parts += GifImagePlugin.getdata(image, (area[1].start, area[0].start))
    return b"".join([*parts, b";"])


def repack(content: bytes, _: Picture) -> bytes:
    """Every frame with its timing, and no comment or other program's block."""

    def after_colors(position: int, flags: int) -> int:
        return position + (6 << (flags & 7) if flags & 128 else 0)

    position = after_colors(13, content[10])
    parts = [content[:position]]
    while (kind := content[position : position + 1]) in (b"!", b","):
        start = position
        position = start + 2 if kind == b"!" else after_colors(start + 11, content[start + 9])
        while content[position]:
            position += content[position] + 1
        position += 1
        if content.startswith((b",", b"!\xf9", b"!\xff\x0bNETSCAPE2.0"), start):
            parts.append(content[start:position])
    return b"".join([*parts, b";"])


GIF = Format(
    "GIF",
    (".gif",),
    rb"GIF8[79]a",
    read,
    (
        Mode(write_few_colors, is_lossless=True, suits=palettes.has_few_colors),
        *palettes.modes(write_reduced),
    ),
    repack=repack,
    default_look=90,
    hint="Opens anywhere, but has only 256 colours.",
    working_memory=12,
    max_side=65_535,
    max_bits=8,
    holds_frames=True,
    has_binary_alpha=True,
    is_srgb_only=True,
    holds_metadata=False,
)
