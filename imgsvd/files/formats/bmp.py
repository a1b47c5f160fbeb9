"""BMP, through Pillow."""

import struct

from imgsvd.files.content import Content, check_size
from imgsvd.files.formats.record import Format
from imgsvd.files.raster import Raster

_FILE_HEADER, _V5_HEADER = 14, 124
_BIT_FIELDS = (b"\3\0\0\0", b"\6\0\0\0")


def read(content: Content) -> Raster:
    from PIL.BmpImagePlugin import BmpImageFile

    from imgsvd.files.pillow_images import from_image, open_strictly

    try:
        image = open_strictly(BmpImageFile, content)
    except OSError:
        if content[30:34] not in _BIT_FIELDS:
            raise
        # Pillow knows only the common bit fields.
        import imagecodecs

        width, height = struct.unpack_from("<ii", content, 18)
        check_size(width, abs(height), 4)
        has_alpha_mask = content[_FILE_HEADER] >= 56 or content[30] == 6
        raster = Raster(imagecodecs.bmp_decode(content)[..., : 3 + has_alpha_mask])
    else:
        raster = from_image(image)
    if content[_FILE_HEADER] == _V5_HEADER and content[70:74] == b"DEBM":
        offset, length = struct.unpack_from("<II", content, 126)
        raster.icc = content[_FILE_HEADER + offset : _FILE_HEADER + offset + length]
    return raster


BMP = Format("BMP", (".bmp",), rb"BM.{13}\0\0\0", read)
