"""The source's own coded picture as a candidate, so that nothing is re-encoded for no gain."""

import struct
import zlib
from dataclasses import replace

import numpy as np

from imgsvd.data.picture import Picture
from imgsvd.errors import ReadError
from imgsvd.export.goal import Trial
from imgsvd.formats.content import DamageError
from imgsvd.formats.reading import decode
from imgsvd.formats.record import Format


class SourceData:
    def __init__(self, picture: Picture, format: Format) -> None:
        self._picture, self._format = picture, format
        origin, self._data = picture.origin, None
        if origin and origin.content and origin.format == format.name and format.repack:
            try:
                self._data = format.repack(origin.content, picture)
            except (DamageError, LookupError, ValueError, OverflowError, struct.error, zlib.error):
                self._data = None  # A decoder forgave what is wrong with it. It is encoded anew.

    def within(self, size: float) -> Trial | None:
        """The repacked file, if it takes at most `size` bytes and holds this very picture."""
        data, picture, polish = self._data, self._picture, self._format.polish
        if data is None or len(data) > size * self._format.polish_gain:
            return None
        data = polish(data) if polish else data
        if len(data) > size or not _holds(data, picture):
            return None
        notes = ("the source’s own coded picture was kept, without loss",)
        reference = replace(picture, notes=())
        return Trial(data, reference, lambda: reference, notes=notes, is_source=True)


def _holds(data: bytes, picture: Picture) -> bool:
    """The caller may have drawn on the picture since it was read, perhaps to hide something."""
    try:
        again = decode(data, "the repacked file")
    except ReadError:
        return False
    pairs = (again.frames, picture.frames), (again.alphas, picture.alphas)
    return again.unread == picture.unread and all(
        a is b
        or (a is not None and b is not None and np.array_equal(a, b, equal_nan=a.dtype.kind == "f"))
        for a, b in pairs
    )
