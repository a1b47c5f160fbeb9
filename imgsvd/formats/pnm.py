"""PBM, PGM, PPM, PAM and PFM. Pillow rescales their values, and cuts deep colour to 8 bits."""

import re

import numpy as np

from imgsvd.base.arrays import Array, full_scale, store_rounded
from imgsvd.data import parts
from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import Coloring, Meaning
from imgsvd.formats.building import check_frame, dataset_of, one_frame
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.damage import DamageError
from imgsvd.formats.raw import raw_values
from imgsvd.formats.record import Format

_FIELD = rb"(?:\s|#[^\r\n]*+)++([-+.\deE]++)"
_BITMAP_HEADER = re.compile(rb"P[14]" + 2 * _FIELD)
_HEADER = re.compile(rb"P." + 3 * _FIELD + rb"\s")
_CHANNELS = {b"P2": 1, b"P5": 1, b"Pf": 1, b"P3": 3, b"P6": 3, b"PF": 3}


_LONGEST_HEADER = 1 << 20


def open_pnm(source: ByteSource) -> Dataset:
    from PIL.PpmImagePlugin import PpmImageFile

    from imgsvd.formats.pillow_images import from_image, open_strictly, to_array

    head = source[:_LONGEST_HEADER]
    if bitmap := _BITMAP_HEADER.match(head):
        check_frame(int(bitmap[1]), int(bitmap[2]), 1)
        return from_image(open_strictly(PpmImageFile, source))
    width, height, channels, scale, start = _read_header(head)
    shape = (height, width) if channels == 1 else (height, width, channels)
    if head[:2] in (b"Pf", b"PF"):
        # The sign gives the byte order, and the rows run upwards.
        upwards = raw_values(source, start, shape, np.dtype("<f4" if scale < 0 else ">f4"))
        floats = one_frame(
            (width, height), channels, np.float32, lambda: parts.whole(upwards)[::-1]
        )
        return dataset_of(floats, Meaning())
    largest = int(scale)
    if not 0 < largest < 65536 or not 0 < channels < 5:
        raise DamageError("its header is wrong")
    dtype = np.dtype(np.uint8 if largest < 256 else np.uint16)

    def decode() -> Array:
        if head[:2] not in (b"P2", b"P3"):
            return parts.whole(raw_values(source, start, shape, dtype.newbyteorder(">")))
        # Pillow leaves the numbers alone if they seem to be grey and to fill their type.
        header = b"P2 %d %d %d " % (width * channels, height, full_scale(dtype))
        image = open_strictly(PpmImageFile, ByteSource(header + source[start:]))
        return to_array(image).astype(dtype).reshape(shape)

    def decode_scaled() -> Array:
        samples = decode()
        store_rounded(samples * (full_scale(dtype) / largest), samples)
        return samples

    fills_bits = largest & (largest + 1) == 0
    if fills_bits or (dtype == np.uint16 and channels == 1):
        bits = largest.bit_length() if fills_bits and largest < full_scale(dtype) else None
        samples = one_frame((width, height), channels, dtype.type, decode)
        return dataset_of(samples, Meaning(coloring=Coloring(bits=bits)))
    note = f"values up to {largest} scaled to {8 * dtype.itemsize} bits"
    samples = one_frame((width, height), channels, dtype.type, decode_scaled)
    return dataset_of(samples, Meaning()).converted(note, notes=(note,))


def _read_header(content: bytes) -> tuple[int, int, int, float, int]:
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


PNM = Format("PNM", (".pnm", ".pbm", ".pgm", ".ppm", ".pam", ".pfm"), rb"P[1-7Ff][\s#]", open_pnm)
