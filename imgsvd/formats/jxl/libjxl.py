"""Colour, which imagecodecs does not ask of the libjxl that it has loaded.

On Windows that library's functions are not visible, and neither can be had.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.formats.damage import DamageError

_NEEDS_BUFFER, _COLOR_KNOWN, _FRAME_DONE = 5, 0x100, 0x1000
_SAMPLE_TYPES = {"float32": 0, "uint8": 2, "uint16": 3, "float16": 5}


class _PixelFormat(ctypes.Structure):
    _fields_ = (
        ("channels", ctypes.c_uint32),
        ("sample_type", ctypes.c_int),
        ("byte_order", ctypes.c_int),
        ("alignment", ctypes.c_size_t),
    )


def profile(data: bytes, *, of_source: bool = False) -> bytes | None:
    """The ICC profile of the pixels that imagecodecs returns, or of those that were encoded."""
    if not (library := _library()):
        return None
    with _decoder(library, data) as decoder:
        target, size = int(not of_source), ctypes.c_size_t()
        library.JxlDecoderGetICCProfileSize(decoder, target, ctypes.byref(size))
        icc = ctypes.create_string_buffer(size.value)
        failed = library.JxlDecoderGetColorAsICCProfile(decoder, target, icc, size)
        return None if failed else icc.raw


def is_available() -> bool:
    return _library() is not None


def in_srgb(data: bytes, shape: tuple[int, int, int], dtype: type[np.generic]) -> Array:
    """The first frame of a lossy file in sRGB, if the library `is_available`."""
    library = _library()
    assert library is not None
    samples, channels = np.empty(shape, dtype), shape[2]
    layout = ctypes.byref(_PixelFormat(channels, _SAMPLE_TYPES[samples.dtype.name]))
    srgb = (ctypes.c_double * 32)()  # Room to spare for a JxlColorEncoding.
    library.JxlColorEncodingSetToSRGB(srgb, channels < 3)
    with _decoder(library, data) as decoder:
        size = ctypes.c_size_t(samples.nbytes)
        succeeded = (
            not library.JxlDecoderSetPreferredColorProfile(decoder, srgb)
            and library.JxlDecoderProcessInput(decoder) == _NEEDS_BUFFER
            and not library.JxlDecoderSetImageOutBuffer(decoder, layout, samples.ctypes, size)
            and library.JxlDecoderProcessInput(decoder) == _FRAME_DONE
        )
    if not succeeded:
        raise DamageError("its pixels are missing or garbled")
    return samples


@cache
def _library() -> ctypes.CDLL | None:
    try:
        library = ctypes.CDLL(import_module("imagecodecs._jpegxl").__file__)
        library.JxlDecoderCreate.restype = ctypes.c_void_p
    except (ImportError, OSError, AttributeError):
        return None
    return library


@contextmanager
def _decoder(library: ctypes.CDLL, data: bytes) -> Iterator[ctypes.c_void_p]:
    """A decoder that has read as far as the colour profile."""
    decoder = ctypes.c_void_p(library.JxlDecoderCreate(None))
    try:
        library.JxlDecoderSubscribeEvents(decoder, _COLOR_KNOWN | _FRAME_DONE)
        library.JxlDecoderSetInput(decoder, data, ctypes.c_size_t(len(data)))
        library.JxlDecoderProcessInput(decoder)
        yield decoder
    finally:
        library.JxlDecoderDestroy(decoder)
