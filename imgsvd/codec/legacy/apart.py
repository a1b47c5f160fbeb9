"""Values that are stored beside the coded ones, exactly: those missing, and far outliers."""

import lzma

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.entropy.bits import ByteReader, require

_LZMA = [{"id": lzma.FILTER_LZMA2, "preset": 1, "dict_size": 1 << 22}]


def put_back(data: memoryview, frames: Array) -> None:
    """Overwrite the decoded frames with the values kept apart."""
    if not data:
        return
    reader, pixels = ByteReader(data), frames.reshape(-1, *frames.shape[3:])
    bits = np.frombuffer(_unpacked(reader.block(), -(-len(pixels) // 8)), np.uint8)
    places = np.unpackbits(bits, count=len(pixels), bitorder="little").view(bool)
    raw = _unpacked(reader.block(), int(np.count_nonzero(places)) * (pixels.nbytes // len(pixels)))
    values = np.frombuffer(raw, frames.dtype.newbyteorder("<"))
    pixels[places] = values.reshape(-1, *frames.shape[3:])


def _unpacked(packed: memoryview, size: int) -> bytes:
    try:
        raw = lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=_LZMA).decompress(packed, size + 1)
    except lzma.LZMAError:
        raw = b""
    require(len(raw) == size, "the values kept apart do not unpack")
    return raw
