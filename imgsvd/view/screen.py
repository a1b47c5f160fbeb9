"""Showing a picture's colours on an sRGB screen, fast enough for every frame."""

import threading
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import strips
from imgsvd.data.color import profiles
from imgsvd.data.picture import Levels, Picture
from imgsvd.data.showing import is_srgb, ramp_of
from imgsvd.view.packing import pack, unpack

_COLORS = 1 << 24
_WORTH_A_TABLE = 300_000


def display_transform(picture: Picture, levels: Levels) -> Callable[[Array], Array] | None:
    """A thread-safe function from packed screen pixels to sRGB, or None if they are sRGB."""
    if (ramp := ramp_of(picture, levels)) is not None:
        return _by_grey_level(ramp)
    if not picture.icc or is_srgb(picture):
        return None
    return _transform_for(picture.icc, profiles.space_of(picture.channels))


@lru_cache(maxsize=2)
def _transform_for(icc: bytes, space: str) -> Callable[[Array], Array]:
    if space != "gray":
        return ProfileTable(icc)
    levels = np.arange(256, dtype=np.uint8).reshape(1, -1, 1)
    greys = profiles.to_srgb(levels, icc, space)[0, :, 1]
    return _by_grey_level(np.stack([greys] * 3, axis=-1))


def _by_grey_level(colors: Array) -> Callable[[Array], Array]:
    table = pack(colors)
    return lambda packed: table.take(packed & 255)


class ProfileTable:
    """Converts to sRGB by a table of all 8-bit colours: several times as fast as LittleCMS.

    The table is filled in the background once frames keep coming. Until then LittleCMS is asked.
    """

    def __init__(self, icc: bytes) -> None:
        self._icc = icc
        self._table: Array | None = None
        self._pixels_converted = 0
        self._filling = threading.Lock()

    def __call__(self, packed: Array) -> Array:
        if self._table is None:
            if self._pixels_converted > _WORTH_A_TABLE and self._filling.acquire(blocking=False):
                threading.Thread(target=self.fill, name="colour table").start()
            self._pixels_converted += packed.size
            return self._convert(packed)
        colors, shown = packed.reshape(-1), np.empty(packed.size, np.uint32)
        for run in strips(len(colors), 1 << 17):
            self._table.take(colors[run] & (_COLORS - 1), mode="wrap", out=shown[run])
        return shown.reshape(packed.shape)

    def fill(self) -> None:
        table = np.arange(_COLORS, dtype=np.uint32).reshape(1 << 12, -1)
        for rows in strips(len(table), 1 << 7):
            table[rows] = self._convert(table[rows])
        self._table = table.reshape(-1)

    def _convert(self, packed: Array) -> Array:
        return pack(profiles.to_srgb(unpack(packed), self._icc, "rgb"))
