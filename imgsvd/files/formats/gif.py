"""GIF, through Pillow."""

import struct

from imgsvd.files.content import Content, check_size
from imgsvd.files.formats.record import Format
from imgsvd.files.raster import Raster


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


GIF = Format("GIF", (".gif",), rb"GIF8[79]a", read)
