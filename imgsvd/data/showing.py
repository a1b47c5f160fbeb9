"""A picture's values as they are seen: between black and white, and in sRGB."""

import numpy as np

from imgsvd.base.arrays import Array, as_planes, full_scale, store_rounded
from imgsvd.base.parallel import in_strips
from imgsvd.data.color import profiles
from imgsvd.data.picture import Levels, Picture
from imgsvd.data.transparency import opaque_value


def scaled(
    values: Array, to: type[np.generic], levels: Levels, matte: Array | None = None
) -> Array:
    """Map `levels` to the range of a type, and lay the result over white by the alpha `matte`."""
    result = np.empty(values.shape, to)
    white = full_scale(result.dtype)
    real = np.float32 if values.itemsize <= 2 else np.float64
    opaque = real(1 if matte is None else opaque_value(matte))
    # In halves, since the span of the largest floats is no float.
    low, high = levels[0] / 2, levels[1] / 2

    def convert(rows: slice) -> None:
        strip: Array = np.multiply(values[rows], 0.5, dtype=real)
        np.clip(strip, low, high, out=strip)
        strip -= low
        strip /= high - low or 1
        strip *= white
        if matte is not None:
            strip -= white
            opacity = np.clip(matte[rows] / opaque, 0, 1)
            for plane in as_planes(strip):
                plane *= opacity
            strip += white
        store_rounded(strip, result[rows])

    in_strips(convert, values)
    return result


def ramp_of(picture: Picture, levels: Levels) -> Array | None:
    """The 256 colours that a measurement has in place of black to white, if it has its own."""
    if not picture.is_measurement or picture.channels > 1:
        return None
    if table := picture.meaning.table:
        colors = table.in_8_bits[:, :3]
        # A table with an entry for each value is read by value. Any other is a ramp.
        is_by_value = len(colors) > 256 or not picture.is_deep
        first, last = levels if is_by_value else (0, len(colors) - 1)
        places = np.linspace(first, last, 256).clip(0, len(colors) - 1)
        return np.asarray(colors[np.rint(places).astype(int)])
    if picture.meaning.coloring.is_inverted:
        return np.arange(256, dtype=np.uint8)[::-1, None].repeat(3, axis=1)
    return None


def is_srgb(picture: Picture) -> bool:
    space = profiles.space_of(picture.channels)
    return not picture.icc or profiles.looks_like_srgb(picture.icc, space)


def in_srgb(picture: Picture) -> Array:
    """The first frame's 8- or 16-bit pixels as a screen shows them."""
    if not picture.icc or is_srgb(picture):
        return picture.pixels
    space = profiles.space_of(picture.channels)
    rgb = profiles.to_srgb(np.atleast_3d(picture.pixels), picture.icc, space)
    return rgb if picture.channels == 3 else rgb[..., 1].copy()
