"""8-bit levels as a lossless WebP picture, for colour and for graphics."""

import struct
from typing import Any

import imagecodecs
import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.chunks.codings import Shape
from imgsvd.codec.entropy.bits import ByteReader, require

_LONGEST_SIDE = 16383
_HEADER_BYTES = 25
# libwebp's method and effort. A longer search pays only where the picture repeats itself.
_QUICK, _THOROUGH = (2, 25), (4, 75)


def holds(shape: Shape, dtype: np.dtype[Any]) -> bool:
    frames, height, width, samples = shape
    fits = max(frames * height, width) <= _LONGEST_SIDE
    return fits and dtype.itemsize == 1 and samples in (1, 3)


def encode(levels: Array, is_thorough: bool) -> bytes:
    method, effort = _THOROUGH if is_thorough else _QUICK
    rows = levels.reshape(-1, *levels.shape[2:])
    colours = np.empty((*rows.shape[:2], 3), np.uint8)
    colours[...] = rows
    file = imagecodecs.webp_encode(colours, effort, lossless=True, method=method)
    return bytes(file[_HEADER_BYTES:])


def decode(reader: ByteReader, shape: Shape, dtype: np.dtype[Any]) -> Array:
    require(holds(shape, dtype), "WebP cannot hold these levels")
    frames, height, width, samples = shape
    # The header is made here, so that damage cannot claim another size.
    sides = (width - 1) | (frames * height - 1) << 14
    stream = struct.pack("<BI", 0x2F, sides) + reader.rest()
    body = b"WEBPVP8L" + struct.pack("<I", len(stream)) + stream
    colours = np.zeros((frames * height, width, 3), np.uint8)
    try:
        file = b"RIFF" + struct.pack("<I", len(body)) + body
        imagecodecs.webp_decode(file, hasalpha=False, out=colours)
    except (imagecodecs.WebpError, RuntimeError, ValueError):
        require(False, "a WebP stream is not valid")
    return colours[..., :samples].reshape(shape)
