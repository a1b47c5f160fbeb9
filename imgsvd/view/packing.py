"""Screen pixels as one 32-bit number each, 0xAARRGGBB.

numpy is slow on runs of three bytes, and this is the form that Qt paints without conversion.
"""

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import strips
from imgsvd.data.picture import Levels
from imgsvd.decomposition.channels import mix

OPAQUE = np.uint32(0xFF000000)

# float32 holds the 24-bit sum exactly.
_PLACES = {1: np.array([0x010101], np.float32), 3: np.array([1 << 16, 1 << 8, 1], np.float32)}
_RUN = 1 << 16


def stretch(planes: Array, levels: Levels, axes: Array | None = None) -> Array:
    """Show (channels, h, w) floats from black to white, after `axes` has turned them to RGB."""
    black, white = levels
    # In halves, since the span of the largest floats is no float.
    gain = 255 / (white / 2 - black / 2)
    values = planes.reshape(len(planes), -1)
    packed = np.empty(values.shape[1], np.uint32)
    for run in strips(len(packed), _RUN):
        part = values[:, run] if axes is None else mix(axes, values[:, run])
        if levels != (0, 255):
            part = (part / 2 - black / 2) * gain
        part = np.clip(part, 0, 255).astype(np.float32, copy=False)
        np.rint(part, out=part)
        packed[run].view(np.int32)[...] = np.dot(_PLACES[len(planes)], part)
        packed[run] |= OPAQUE
    return packed.reshape(planes.shape[1:])


def pack(rgb: Array) -> Array:
    """From 8-bit (..., 3)."""
    packed = np.full(rgb.shape[:-1], OPAQUE)
    for channel, shift in enumerate((16, 8, 0)):
        packed |= rgb[..., channel].astype(np.uint32) << shift
    return packed


def unpack(packed: Array, channels: int = 3) -> Array:
    """To 8-bit RGB, or RGBA if `channels` is 4."""
    return np.stack([(packed >> shift).astype(np.uint8) for shift in (16, 8, 0, 24)[:channels]], -1)
