"""PBM, PGM, PPM, PAM and PFM. Pillow rescales their values, and cuts deep colour to 8 bits."""

import re

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.formats.content import Content, CutShortError, DamageError, check_size
from imgsvd.formats.raster import Raster, widen
from imgsvd.formats.record import Format

_FIELD = rb"(?:\s|#[^\r\n]*+)++([-+.\deE]++)"
_BITMAP_HEADER = re.compile(rb"P[14]" + 2 * _FIELD)
_HEADER = re.compile(rb"P." + 3 * _FIELD + rb"\s")
_CHANNELS = {b"P2": 1, b"P5": 1, b"Pf": 1, b"P3": 3, b"P6": 3, b"PF": 3}


def read(content: Content) -> Raster:
    kind = content[:2]
    if bitmap := _BITMAP_HEADER.match(content):
        check_size(int(bitmap[1]), int(bitmap[2]), 1)
        return Raster(_through_pillow(content))
    width, height, channels, scale, start = _read_header(content)
    shape = height, width, channels
    if kind in (b"Pf", b"PF"):
        check_size(width, height, 4 * channels)
        # The sign gives the byte order, and the rows run upwards.
        floats = _stored(content, start, shape, "<f4" if scale < 0 else ">f4")
        return Raster(floats[::-1], is_shared=True)
    largest = int(scale)
    if not 0 < largest < 65536 or not 0 < channels < 5:
        raise DamageError("its header is wrong")
    size = 1 if largest < 256 else 2
    check_size(width, height, size * channels)
    if kind in (b"P2", b"P3"):
        # Pillow leaves the numbers alone if they seem to be grey and to fill their type.
        header = b"P2 %d %d %d " % (width * channels, height, 256**size - 1)
        samples = _through_pillow(header + content[start:]).astype(f"u{size}").reshape(shape)
    else:
        samples = _stored(content, start, shape, f">u{size}")
    if largest & (largest + 1) == 0:
        return Raster(samples, bits=largest.bit_length(), is_shared=True)
    if size == 2 and channels == 1:
        return Raster(samples, is_shared=True)
    note = f"values up to {largest} scaled to {8 * size} bits"
    return Raster(widen(samples.astype(f"u{size}"), largest), notes=[note])


def _read_header(content: Content) -> tuple[int, int, int, float, int]:
    """Width, height, channels, the largest value, and where the samples begin."""
    if content[:2] == b"P7":
        text, end, _ = content[:4096].partition(b"ENDHDR\n")
        fields = dict(re.findall(rb"^(WIDTH|HEIGHT|DEPTH|MAXVAL)\s+(\d+)", text, re.MULTILINE))
        if end and len(fields) == 4:
            channels, height, largest, width = (int(fields[name]) for name in sorted(fields))
            return width, height, channels, largest, len(text + end)
    elif found := _HEADER.match(content):
        return int(found[1]), int(found[2]), _CHANNELS[content[:2]], float(found[3]), found.end()
    raise DamageError("its header is wrong")


def _stored(content: Content, start: int, shape: tuple[int, int, int], dtype: str) -> Array:
    try:
        return np.ndarray(shape, dtype, content, start)
    except TypeError:
        raise CutShortError from None


def _through_pillow(content: Content) -> Array:
    from PIL.PpmImagePlugin import PpmImageFile

    from imgsvd.formats.pillow_images import open_strictly, to_array

    return to_array(open_strictly(PpmImageFile, content))


PNM = Format("PNM", (".pnm", ".pbm", ".pgm", ".ppm", ".pam", ".pfm"), rb"P[1-7Ff][\s#]", read)
