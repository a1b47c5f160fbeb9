"""GIF, through Pillow."""

import io
import struct

import numpy as np

from imgsvd.files.content import Content, check_size
from imgsvd.files.formats import palettes
from imgsvd.files.formats.record import Format, Mode
from imgsvd.files.raster import Raster
from imgsvd.picture import Picture


def read(content: Content) -> Raster:
    from PIL.GifImagePlugin import GifImageFile

    from imgsvd.files.pillow_images import from_image, open_strictly

    width, height = struct.unpack_from("<HH", content, 6)
    check_size(width, height, 4)
    image = open_strictly(GifImageFile, content)
    raster = from_image(image)
    raster.from_palette = True
    raster.note_first_of(image.n_frames, "frames")
    if content[-2:] != b"\0;":
        # Without its trailer the file may be cut short, which only the last frame can tell.
        image.seek(image.n_frames - 1)
        image.load()
    return raster


def write_reduced(picture: Picture, setting: int, dithering: float) -> bytes:
    return _file(palettes.reduced(picture, setting, dithering))


def write_few_colors(picture: Picture, _: int) -> bytes:
    return _file(palettes.exact(picture))


def _file(indexed: palettes.Indexed) -> bytes:
    from PIL import GifImagePlugin, Image

    # The transparent colours come first, and GIF has one.
    hidden = int(np.count_nonzero(indexed.colors[:, 3] < 128))
    image = Image.fromarray(np.maximum(indexed.indices, hidden - 1) if hidden else indexed.indices)
    image.putpalette(indexed.colors[:, :3].tobytes())
    image.info |= {"transparency": hidden - 1} if hidden else {}
    file = io.BytesIO()
    image.save(file, GifImagePlugin.GifImageFile.format, interlace=False, optimize=False)
    return file.getvalue()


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
    has_binary_alpha=True,
    is_srgb_only=True,
    holds_metadata=False,
)
