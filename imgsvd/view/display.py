"""A picture's values as 8-bit sRGB, for the screen and for slides."""

from imgsvd.base.arrays import Array
from imgsvd.base.lazy import lazy
from imgsvd.data.filling import filled
from imgsvd.data.picture import Levels, Picture
from imgsvd.data.transparency import opaque_value, shown_alphas
from imgsvd.data.viewport import Viewport
from imgsvd.view.packing import OPAQUE, stretch
from imgsvd.view.screen import display_transform


class Display:
    """One picture in one viewport. Results are packed screen pixels."""

    def __init__(self, picture: Picture, viewport: Viewport) -> None:
        self.picture, self.viewport = picture, viewport
        self._stretched: tuple[Levels, Array] | None = None

    @lazy
    def planes(self) -> Array:
        # Values with a colour table may be labels, and the mean of two labels is a third.
        viewport = self.viewport.sampled() if self.picture.meaning.table else self.viewport
        return viewport.shrink(filled(self.picture).pixels)

    @lazy
    def alpha(self) -> Array | None:
        """In its place in a packed pixel."""
        alphas = shown_alphas(self.picture)
        if alphas is None:
            return None
        return stretch(self.viewport.shrink(alphas[0]), (0, opaque_value(alphas))) << 24

    def original(self, levels: Levels) -> Array:
        if self._stretched is None or self._stretched[0] != levels:
            self._stretched = levels, self.finished(stretch(self.planes, levels), levels)
        return self._stretched[1]

    def finished(self, pixels: Array, levels: Levels) -> Array:
        """Apply the colour profile or table, and the alpha."""
        if to_srgb := display_transform(self.picture, levels):
            pixels = to_srgb(pixels)
        return pixels if self.alpha is None else pixels & ~OPAQUE | self.alpha
