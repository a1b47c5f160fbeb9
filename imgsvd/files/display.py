"""Showing a picture's colours on an sRGB screen, fast enough for every frame."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from imgsvd.core.parallel import strips
from imgsvd.files import color
from imgsvd.picture import Array, Picture

_KNOWN = 1 << 24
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
    return None if _look_alike(color.to_srgb(cube, icc, space), cube) else _ColorTable(icc)


def _look_alike(first: Array, second: Array) -> bool:
    """The many sRGB profiles differ by rounding, most of all beside a saturated channel."""
    difference = np.abs(first.astype(np.int16) - second)
    return bool(difference.max() <= 4 and difference.mean() < 0.5)


class _ColorTable:
    """Remembers what LittleCMS made of each colour, since looking it up is several times faster.

    Threads need no lock: those that fill the same entry write the same value.
    """

    def __init__(self, icc: bytes) -> None:
        self._icc = icc
        self._table = np.zeros(1 << 24, _PACKED)

    def __call__(self, pixels: Array) -> Array:
        if pixels.ndim == 2:
            return self(np.repeat(pixels[..., None], 3, axis=2))[..., 1].copy()
        colors = np.ascontiguousarray(pixels).reshape(-1, 3)
        shown = np.empty_like(colors)
        for run in strips(len(colors), 1 << 17):
            keys = _pack(colors[run])
            found = self._table.take(keys, mode="wrap")
            if found.min() < _KNOWN:
                new = np.flatnonzero(found < _KNOWN)
                converted = color.to_srgb(colors[run].take(new, axis=0)[None], self._icc, "rgb")
                found[new] = self._table[keys[new]] = _pack(converted[0]) | _KNOWN
            for channel in range(3):
                shown[run, channel] = found.view(np.uint8)[channel::4]
        return shown.reshape(pixels.shape)


def _pack(colors: Array) -> Array:
    """Each row's three bytes as one number, by reading four and dropping the neighbour's."""
    keys = np.empty(len(colors), np.intp)
    keys[:-1] = np.ndarray(len(colors) - 1, _PACKED, colors, strides=3)
    keys[-1] = int.from_bytes(colors[-1].tobytes(), "little")
    keys &= _KNOWN - 1
    return keys
