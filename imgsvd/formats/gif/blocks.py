"""The blocks of a GIF file."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from imgsvd.formats.damage import CutShortError

IMAGE, CONTROL, COMMENT, APPLICATION = b",", b"!\xf9", b"!\xfe", b"!\xff\x0b"
LOOPING, STAMP = APPLICATION + b"NETSCAPE2.0", APPLICATION + b"IMGSVD  1.0"
SHORTEST_DELAY = 2
"""In hundredths of a second. Browsers show a frame with a shorter one for a tenth."""


class Screen(NamedTuple):
    width: int
    height: int
    colors: bytes
    end: int
    """Where its blocks begin."""


def screen_of(content: bytes) -> Screen:
    width, height, flags = struct.unpack_from("<HHB", content, 6)
    end = 13 + _table_bytes(flags)
    return Screen(width, height, content[13:end], end)


def _table_bytes(flags: int) -> int:
    return 6 << (flags & 7) if flags & 128 else 0


def blocks_of(content: bytes) -> Iterator[bytes]:
    position = screen_of(content).end
    try:
        while position < len(content) and content[position] != ord(";"):
            start = position
            if content[start] == ord(IMAGE):
                position += 11 + _table_bytes(content[start + 9])
            elif content[start] == ord("!"):
                position += 2
            else:  # Some writers leave stray bytes between blocks.
                position += 1
                continue
            while content[position]:
                position += content[position] + 1
            position += 1
            yield content[start:position]
    except IndexError:
        raise CutShortError from None


def own_colors(image: bytes) -> bytes:
    return image[10 : 10 + _table_bytes(image[9])]


def is_within(image: bytes, screen: Screen) -> bool:
    left, top, width, height = struct.unpack_from("<4H", image, 1)
    return bool(left + width <= screen.width and top + height <= screen.height)


def delay_of(control: bytes) -> int:
    return int.from_bytes(control[4:6], "little")


def text_of(comment: bytes) -> bytes:
    parts, position = [], len(COMMENT)
    while length := comment[position]:
        parts.append(comment[position + 1 : position + 1 + length])
        position += length + 1
    return b"".join(parts)


def in_runs(data: bytes) -> bytes:
    """As a block holds it: 255 bytes at a time, each run after its length."""
    runs = (data[start : start + 255] for start in range(0, len(data), 255))
    return b"".join(bytes([len(run)]) + run for run in runs) + b"\0"
