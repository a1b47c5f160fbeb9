"""A few bytes by which imgsvd knows a lossy file of its own, and what it was made to reach.

Encoding such a file again for the same goal would only add a second loss to the first.
"""

import struct
from collections.abc import Callable
from dataclasses import dataclass

MARK = b"isvd\0"
_FIELDS = struct.Struct(">cfI")
"""The measure's first letter, the score, and the length of the file. Any edit changes that."""


@dataclass(frozen=True)
class Stamp:
    measure: str
    """The first letter of "look", "psnr" or "quality"."""
    score: float


def stamped(data: bytes, stamp: Stamp, insert: Callable[[bytes, bytes], bytes]) -> bytes:
    length = len(insert(data, MARK + bytes(_FIELDS.size)))
    return insert(data, MARK + _FIELDS.pack(stamp.measure.encode(), stamp.score, length % 2**32))


def stamp_of(data: bytes) -> Stamp | None:
    start = data.rfind(MARK) + len(MARK)
    if start < len(MARK) or start + _FIELDS.size > len(data):
        return None
    measure, score, length = _FIELDS.unpack_from(data, start)
    return Stamp(measure.decode("latin-1"), score) if length == len(data) % 2**32 else None
