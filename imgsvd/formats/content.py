"""A file's bytes, and the checks that come before decoding them."""

import io
from typing import IO, Any, Literal

import numpy as np

from imgsvd.base.memory import require_memory
from imgsvd.data.picture import MAX_PIXELS
from imgsvd.data.stack import MAX_FRAMES, MAX_VALUES
from imgsvd.errors import LimitError

Content = bytes


class DamageError(Exception):
    """The content breaks its format's rules. The message is a clause, such as "it has no size"."""


class CutShortError(DamageError):
    def __init__(self) -> None:
        super().__init__("it is cut short")


def check_size(width: int, height: int, bytes_per_pixel: float) -> None:
    """Refuse, from a header, what is past the limit or would not fit in memory."""
    if width <= 0 or height <= 0:
        raise DamageError(f"its size is {width} × {height}")
    size = f"{width:,} × {height:,}"
    if width * height > MAX_PIXELS:
        raise LimitError(
            f"{size} is {width * height / 1e6:,.1f} megapixels, and the limit is "
            f"{MAX_PIXELS // 10**6}. Crop the image or scale it down."
        )
    # The decoder's own buffers, its result, and the upright copy.
    require_memory(3 * width * height * bytes_per_pixel, f"Reading {size} pixels")


def check_stack(frames: int, values_each: int, itemsize: int) -> None:
    """Refuse, from a header, a stack that is past the limits or would not fit in memory."""
    if frames > MAX_FRAMES or frames * values_each > MAX_VALUES:
        raise LimitError(
            f"It has {frames:,} frames and {frames * values_each / 1e6:,.0f} million values, and "
            f"the limits are {MAX_FRAMES:,} and {MAX_VALUES // 10**6:,} million. Give a part of it."
        )
    require_memory(frames * values_each * itemsize, f"Reading {frames:,} frames")


def stream(content: Content) -> IO[bytes]:
    return io.BufferedReader(_RawStream(content))


class _RawStream(io.RawIOBase):
    """Unlike BytesIO, it releases the GIL in a long read, which would stall the window."""

    def __init__(self, content: Content) -> None:
        self._bytes = np.frombuffer(content, np.uint8)
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, len(self._bytes))[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        target = np.frombuffer(buffer, np.uint8)
        part = self._bytes[self._position : self._position + len(target)]
        target[: len(part)] = part
        self._position += len(part)
        return len(part)


class Bits:
    """Fields of any width, from the lowest bit of each byte or, if "big", the highest."""

    def __init__(self, data: bytes, order: Literal["little", "big"]) -> None:
        self._value, self._order, self._left = int.from_bytes(data, order), order, 8 * len(data)

    def take(self, count: int = 1) -> int:
        self._left -= count
        if self._left < 0:
            raise CutShortError
        if self._order == "big":
            taken, self._value = divmod(self._value, 1 << self._left)
        else:
            self._value, taken = divmod(self._value, 1 << count)
        return taken
