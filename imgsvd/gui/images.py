"""Arrays to QImages and back, and the colour scales."""

from functools import cache

import numpy as np
from PySide6.QtGui import QColorSpace, QImage

from imgsvd.base.arrays import Array
from imgsvd.view.packing import OPAQUE, pack

_Format = QImage.Format


def _scale(*stops: tuple[int, int, int]) -> Array:
    positions = np.linspace(0, 255, len(stops))
    ramps = [np.interp(np.arange(256), positions, ramp) for ramp in zip(*stops, strict=True)]
    return pack(np.stack(ramps, axis=1).round())


# Lightness rises all the way, and the signs are blue and red: both read without colour vision.
ERROR_SCALE = _scale((4, 4, 12), (80, 20, 110), (185, 55, 85), (248, 140, 20), (252, 252, 190))
SIGNED_SCALE = _scale(
    (20, 70, 150), (110, 170, 215), (247, 247, 247), (240, 150, 110), (160, 20, 35)
)
COLORMAPS = {"Grey": None, "Viridis": "viridis", "Magma": "magma", "Cividis": "cividis"}


def to_image(packed: Array) -> QImage:
    """Copy packed screen pixels into a format that paints without conversion."""
    packed = np.ascontiguousarray(packed)
    height, width = packed.shape
    if packed.min() >= OPAQUE:
        return QImage(packed.data, width, height, _Format.Format_RGB32).copy()
    view = QImage(packed.data, width, height, _Format.Format_ARGB32)
    return view.convertToFormat(_Format.Format_ARGB32_Premultiplied)


def colored(shares: Array, scale: Array) -> QImage:
    """Show (h, w) values from 0 to 1 on a colour scale."""
    return to_image(scale.take((shares * 255 + 0.5).astype(np.int32), mode="clip"))


@cache
def _map_colors(name: str) -> Array:
    import pyqtgraph as pg

    return pack(pg.colormap.get(name).getLookupTable(nPts=256, alpha=False)) & ~OPAQUE


def through_map(packed: Array, name: str | None) -> Array:
    """Grey screen pixels in one of `COLORMAPS`."""
    return packed if name is None else _map_colors(name).take(packed & 255) | packed & OPAQUE


def to_array(image: QImage) -> Array:
    """A pasted or dropped image as sRGB, keeping its depth, its greyness and any transparency."""
    is_grey = image.format() in (_Format.Format_Grayscale8, _Format.Format_Grayscale16)
    is_deep = image.depth() > 32 or image.format() == _Format.Format_Grayscale16
    wide = image.convertToFormat(_Format.Format_RGBA64 if is_deep else _Format.Format_RGBA8888)
    if wide.colorSpace().isValid() and not is_grey:
        wide.convertToColorSpace(QColorSpace(QColorSpace.NamedColorSpace.SRgb))
    values = np.frombuffer(wide.constBits(), np.uint16 if is_deep else np.uint8)
    pixels = values.reshape(wide.height(), wide.width(), 4)
    return pixels[..., : 1 if is_grey else 4 if image.hasAlphaChannel() else 3].copy()
