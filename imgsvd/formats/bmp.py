"""BMP, through Pillow."""

import struct

import numpy as np

from imgsvd.base.arrays import full_scale
from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import Coloring, Meaning
from imgsvd.formats.building import check_frame, dataset_of
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.damage import CutShortError, DamageError
from imgsvd.formats.record import Format

_FILE_HEADER, _V5_HEADER = 14, 124
_BIT_FIELDS = (b"\3\0\0\0", b"\6\0\0\0")


def open_bmp(source: ByteSource) -> Dataset:
    from PIL.BmpImagePlugin import BmpImageFile

    from imgsvd.formats.pillow_images import from_image, open_strictly

    head, icc = source[: _FILE_HEADER + _V5_HEADER], None
    if head[_FILE_HEADER] == _V5_HEADER and head[70:74] == b"DEBM":
        offset, length = struct.unpack_from("<II", head, 126)
        icc = source[_FILE_HEADER + offset : _FILE_HEADER + offset + length]
    if head[_FILE_HEADER] >= 40 and head[30:34] in _BIT_FIELDS:
        return _from_bit_fields(source.whole(), icc)
    return from_image(open_strictly(BmpImageFile, source), icc)


def _from_bit_fields(content: bytes, icc: bytes | None) -> Dataset:
    """The libraries know only the common widths, and misread or crash on the others."""
    start, header, width, height, _, bits = struct.unpack_from("<IIiiHH", content, 10)
    check_frame(width, abs(height), 8)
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
    dataset = dataset_of(np.dstack(planes), Meaning(coloring=Coloring(icc), dpi=(across, down)))
    if set(tops) == {full_scale(dtype)}:
        return dataset
    widths = "-".join(str(top.bit_length()) for top in tops)
    return dataset.converted(f"{widths}-bit values scaled to {8 * dtype.itemsize} bits")


BMP = Format("BMP", (".bmp",), rb"BM.{13}\0\0\0", open_bmp)
