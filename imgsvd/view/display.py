"""A picture's values as 8-bit sRGB, for the screen and for slides."""

from imgsvd.base.arrays import Array
from imgsvd.base.lazy import lazy
from imgsvd.data.filling import filled
from imgsvd.data.picture import Picture, opaque_value
from imgsvd.data.transparency import opacity
from imgsvd.data.viewport import Viewport
from imgsvd.view.packing import OPAQUE, Levels, stretch
from imgsvd.view.screen import display_transform


class Display:
    """One picture in one viewport. Results are packed screen pixels."""

    def __init__(self, picture: Picture, viewport: Viewport) -> None:
        self.picture, self.viewport = picture, viewport
        self._to_srgb = display_transform(picture)
        self._stretched: tuple[Levels, Array] | None = None

    @lazy
    def planes(self) -> Array:
        return self.viewport.shrink(filled(self.picture).pixels)

    @lazy
    def alpha(self) -> Array | None:
        """In its place in a packed pixel."""
        alpha = opacity(self.picture)
        if alpha is None:
            return None
        return stretch(self.viewport.shrink(alpha), (0, opaque_value(alpha))) << 24

    def original(self, levels: Levels) -> Array:
        if self._stretched is None or self._stretched[0] != levels:
            self._stretched = levels, self.finished(stretch(self.planes, levels))
        return self._stretched[1]

    def finished(self, pixels: Array) -> Array:
        """Apply the colour profile and the alpha."""
        if self._to_srgb is not None:
            pixels = self._to_srgb(pixels)
        return pixels if self.alpha is None else pixels & ~OPAQUE | self.alpha
