"""BMP, through Pillow."""

import struct

import numpy as np

from imgsvd.base.arrays import full_scale
from imgsvd.formats.content import Content, CutShortError, DamageError, check_size
from imgsvd.formats.raster import Raster
from imgsvd.formats.record import Format

_FILE_HEADER, _V5_HEADER = 14, 124
_BIT_FIELDS = (b"\3\0\0\0", b"\6\0\0\0")


def read(content: Content) -> Raster:
    from PIL.BmpImagePlugin import BmpImageFile

    from imgsvd.formats.pillow_images import from_image, open_strictly

    has_bit_fields = content[_FILE_HEADER] >= 40 and content[30:34] in _BIT_FIELDS
    raster = (
        _from_bit_fields(content)
        if has_bit_fields
        else from_image(open_strictly(BmpImageFile, content))
    )
    if content[_FILE_HEADER] == _V5_HEADER and content[70:74] == b"DEBM":
        offset, length = struct.unpack_from("<II", content, 126)
        raster.icc = content[_FILE_HEADER + offset : _FILE_HEADER + offset + length]
    return raster


def _from_bit_fields(content: Content) -> Raster:
    """The libraries know only the common widths, and misread or crash on the others."""
    start, header, width, height, _, bits = struct.unpack_from("<IIiiHH", content, 10)
    check_size(width, abs(height), 8)
    if bits not in (16, 24, 32):
        raise DamageError(f"it has bit fields in {bits} bits")
    size, stride = bits // 8, (width * bits + 31) // 32 * 4
    if start + stride * (abs(height) - 1) + width * size > len(content):
        raise CutShortError
    shape = abs(height), width, size
    octets = np.ndarray(shape, np.uint8, content, start, (stride, size, 1))
    octets = octets[::-1] if height > 0 else octets
    words = sum(octets[..., at].astype(np.uint32) << 8 * at for at in range(size))
    masks = list(
        struct.unpack_from("<4I" if header >= 56 or content[30] == 6 else "<3I", content, 54)
    )
    # An alpha of all zeros is one that its writer never filled in.
    masks = masks if masks[3:] and np.any(words & masks[3]) else masks[:3]
    shifts = [max((mask & -mask).bit_length() - 1, 0) for mask in masks]
    tops = [mask >> shift for mask, shift in zip(masks, shifts, strict=True)]
    dtype = np.dtype("u2" if max(tops) > 255 else "u1")
    planes = [
        np.rint((words >> shift & top) * (full_scale(dtype) / max(top, 1))).astype(dtype)
        for shift, top in zip(shifts, tops, strict=True)
    ]
    across, down = (round(dots * 0.0254, 1) for dots in struct.unpack_from("<ii", content, 38))
    return Raster(np.dstack(planes), dpi=(across, down))


BMP = Format("BMP", (".bmp",), rb"BM.{13}\0\0\0", read)
