"""Arrays to QImages and back, and the colour scales."""

import numpy as np
from PySide6.QtGui import QColorSpace, QImage

from imgsvd.picture import Array

_Format = QImage.Format
_BY_CHANNELS = {1: _Format.Format_Grayscale8, 3: _Format.Format_RGB888, 4: _Format.Format_RGBA8888}


def _scale(*stops: tuple[int, int, int]) -> Array:
    positions = np.linspace(0, 255, len(stops))
    ramps = [np.interp(np.arange(256), positions, ramp) for ramp in zip(*stops, strict=True)]
    return np.stack(ramps, axis=1).round().astype(np.uint8)


# Lightness rises all the way, and the signs are blue and red: both read without colour vision.
ERROR_SCALE = _scale((4, 4, 12), (80, 20, 110), (185, 55, 85), (248, 140, 20), (252, 252, 190))
SIGNED_SCALE = _scale(
    (20, 70, 150), (110, 170, 215), (247, 247, 247), (240, 150, 110), (160, 20, 35)
)


def to_image(pixels: Array) -> QImage:
    """Copy 8-bit (h, w, 1, 3 or 4) pixels into a format that paints without conversion."""
    pixels = np.ascontiguousarray(pixels)
    height, width, channels = pixels.shape
    view = QImage(pixels.data, width, height, width * channels, _BY_CHANNELS[channels])
    native = _Format.Format_ARGB32_Premultiplied if channels == 4 else _Format.Format_RGB32
    return view.convertToFormat(native)


def colored(shares: Array, scale: Array) -> QImage:
    """Show (h, w) values from 0 to 1 on a colour scale."""
    indices = np.ascontiguousarray(np.clip(shares * 255 + 0.5, 0, 255).astype(np.uint8))
    height, width = indices.shape
    view = QImage(indices.data, width, height, width, _Format.Format_Indexed8)
    view.setColorTable((scale @ np.array([1 << 16, 1 << 8, 1]) | 0xFF000000).tolist())
    return view.convertToFormat(_Format.Format_RGB32)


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
