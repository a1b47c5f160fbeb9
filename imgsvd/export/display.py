"""A picture's values as 8-bit sRGB, for the screen and for slides."""

from functools import cached_property

import numpy as np

from imgsvd import files
from imgsvd.core.render import Levels, to_bytes
from imgsvd.core.viewport import Viewport
from imgsvd.picture import Array, Picture, full_scale


class Display:
    """One picture in one viewport. Results are (h, w, 1) grey, (h, w, 3) RGB or (h, w, 4) RGBA."""

    def __init__(self, picture: Picture, viewport: Viewport) -> None:
        self.picture, self.viewport = picture, viewport
        self._to_srgb = files.display_transform(picture)
        self._stretched: tuple[Levels, Array] | None = None

    @cached_property
    def planes(self) -> Array:
        return self.viewport.shrink(self.picture.pixels)

    @cached_property
    def alpha(self) -> Array | None:
        alpha = self.picture.alpha
        if alpha is None:
            return None
        return to_bytes(self.viewport.shrink(alpha), (0, full_scale(alpha.dtype)))

    def original(self, levels: Levels) -> Array:
        if self._stretched is None or self._stretched[0] != levels:
            self._stretched = levels, self.finished(to_bytes(self.planes, levels))
        return self._stretched[1]

    def finished(self, pixels: Array) -> Array:
        """Apply the colour profile and the alpha to 8-bit (h, w, channels) pixels."""
        if self._to_srgb is not None:
            flat = pixels[..., 0] if pixels.shape[2] == 1 else pixels
            pixels = self._to_srgb(flat).reshape(pixels.shape)
        if self.alpha is None:
            return pixels
        with_alpha = np.empty((*pixels.shape[:2], 4), np.uint8)
        for channel in range(3):
            with_alpha[..., channel] = pixels[..., channel % pixels.shape[2]]
        with_alpha[..., 3:] = self.alpha
        return with_alpha
