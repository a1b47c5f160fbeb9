"""Levels as JPEG-LS scans. The headers are made here, so damage cannot claim another size."""

import math
import struct
from typing import Any

import imagecodecs
import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import strips
from imgsvd.codec.chunks.codings import Shape
from imgsvd.codec.entropy.bits import ByteReader, block, require

_LONGEST_SIDE = 65535
_START_OF_SCAN = 0xDA
_END = b"\xff\xd9"


def holds(shape: Shape, dtype: np.dtype[Any]) -> bool:
    return dtype.itemsize <= 2 and shape[2] <= _LONGEST_SIDE


def largest_error(dtype: np.dtype[Any]) -> int:
    return 127 if dtype.itemsize == 1 else 255


def encode(levels: Array, error: int = 0) -> bytes:
    planes = np.moveaxis(levels, 3, 0).copy()
    _flip_odd_frames(planes)
    rows = planes.reshape(-1, levels.shape[2])
    scans = [block(_scan(rows[part], error)) for part in strips(len(rows), _LONGEST_SIDE)]
    return bytes([error]) + b"".join(scans)


def decode(reader: ByteReader, shape: Shape, dtype: np.dtype[Any]) -> Array:
    require(holds(shape, dtype), "JPEG-LS cannot hold these levels")
    error = reader.take(1)[0]
    planes = np.zeros((shape[3], *shape[:3]), dtype)
    rows = planes.reshape(-1, shape[2])
    for part in strips(len(rows), _LONGEST_SIDE):
        stream = b"".join([_header(rows[part], error), reader.block(), _END])
        try:
            imagecodecs.jpegls_decode(stream, out=rows[part])
        except imagecodecs.JpeglsError:
            require(False, "a JPEG-LS scan is not valid")
    _flip_odd_frames(planes)
    return np.moveaxis(planes, 0, 3)


def _flip_odd_frames(planes: Array) -> None:
    """So that a frame's first row follows the same row of the frame before."""
    planes[:, 1::2] = planes[:, 1::2, ::-1]


def _scan(rows: Array, error: int) -> bytes:
    # Noise grows, and would not fit the room that imagecodecs makes.
    room = 1024 + math.ceil(4.5 * rows.nbytes)
    stream = imagecodecs.jpegls_encode(rows, level=error, out=room)
    start = 2
    while True:
        marker, length = struct.unpack_from(">xBH", stream, start)
        start += 2 + length
        if marker == _START_OF_SCAN:
            return bytes(stream[start : -len(_END)])


def _header(rows: Array, error: int) -> bytes:
    frame = struct.pack(">BHH", 8 * rows.itemsize, *rows.shape)
    return b"".join(
        [
            bytes.fromhex("ffd8 fff7 000b") + frame + bytes.fromhex("01 01 11 00"),
            bytes.fromhex("ffda 0008 01 01 00") + bytes([error, 0, 0]),
        ]
    )
