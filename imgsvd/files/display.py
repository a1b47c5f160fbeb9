"""Showing a picture's colours on an sRGB screen, fast enough for every frame."""

import threading
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from imgsvd.core.parallel import strips
from imgsvd.files import color
from imgsvd.picture import Array, Picture

_COLORS = 1 << 24
_WORTH_A_TABLE = 2_000_000
_PACKED = np.dtype("<u4")


def display_transform(picture: Picture) -> Callable[[Array], Array] | None:
    """A thread-safe function from the picture's 8-bit pixels to sRGB, or None if they are sRGB."""
    return _transform_for(picture.icc, color.space_of(picture.pixels)) if picture.icc else None


@lru_cache(maxsize=2)
def _transform_for(icc: bytes, space: str) -> Callable[[Array], Array] | None:
    if not color.is_usable(icc, space):
        return None
    ramp = np.arange(256, dtype=np.uint8)
    if space == "gray":
        greys = color.to_srgb(ramp.reshape(1, -1, 1), icc, space)[0, :, 1].copy()
        return None if _look_alike(greys, ramp) else greys.take
    cube = np.stack(np.meshgrid(*[ramp[::15]] * 3), axis=-1).reshape(1, -1, 3)
    return None if _look_alike(color.to_srgb(cube, icc, space), cube) else ColorTable(icc)


def _look_alike(first: Array, second: Array) -> bool:
    """The many sRGB profiles differ by rounding, most of all beside a saturated channel."""
    difference = np.abs(first.astype(np.int16) - second)
    return bool(difference.max() <= 4 and difference.mean() < 0.5)


class ColorTable:
    """What LittleCMS makes of every 8-bit colour, since a look-up is several times faster.

    The table is filled in the background once frames keep coming. Until then LittleCMS is asked.
    """

    def __init__(self, icc: bytes) -> None:
        self._icc = icc
        self._table: Array | None = None
        self._pixels_converted = 0
        self._filling = threading.Lock()

    def __call__(self, pixels: Array) -> Array:
        if pixels.ndim == 2:
            return self(np.repeat(pixels[..., None], 3, axis=2))[..., 1].copy()
        if self._table is None:
            self._pixels_converted += pixels.size // 3
            if self._pixels_converted > _WORTH_A_TABLE and self._filling.acquire(blocking=False):
                threading.Thread(target=self.fill, name="colour table").start()
            return color.to_srgb(pixels, self._icc, "rgb")
        colors = np.ascontiguousarray(pixels).reshape(-1, 3)
        shown = np.empty_like(colors)
        for run in strips(len(colors), 1 << 16):
            found = self._table.take(_pack(colors[run]), mode="wrap").view(np.uint8)
            for channel in range(3):
                shown[run, channel] = found[channel::4]
        return shown.reshape(pixels.shape)

    def fill(self) -> None:
        table = np.arange(_COLORS, dtype=_PACKED)
        for run in strips(_COLORS, 1 << 20):
            colors = table[run].view(np.uint8).reshape(1, -1, 4)[..., :3]
            table[run] = _pack(color.to_srgb(colors, self._icc, "rgb")[0])
        self._table = table


def _pack(colors: Array) -> Array:
    """Each row's three bytes as one number, by reading four and dropping the neighbour's."""
    keys = np.empty(len(colors), np.intp)
    keys[:-1] = np.ndarray(len(colors) - 1, _PACKED, colors, strides=3)
    keys[-1] = int.from_bytes(colors[-1].tobytes(), "little")
    keys &= _COLORS - 1
    return keys
