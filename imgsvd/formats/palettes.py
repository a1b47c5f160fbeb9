"""A picture as at most 256 colours and an index for each pixel."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_strips
from imgsvd.data.filling import blanked
from imgsvd.data.picture import Picture
from imgsvd.data.transparency import interleaved
from imgsvd.formats.record import Mode

MOST_COLORS = 256


@dataclass(frozen=True, eq=False)
class Indexed:
    indices: Array
    colors: Array
    """(n, 4) RGBA."""


def modes(write: Callable[[Picture, int, float], bytes]) -> list[Mode]:
    """Dithering costs bytes, and pays only where there are gradients."""

    def mode(dithering: float) -> Mode:
        return Mode(lambda picture, at: write(picture, at, dithering), guess=100, span=25)

    return [mode(0), replace(mode(0.75), suits=lambda picture: not looks_drawn(picture.pixels))]


def rgba_of(picture: Picture) -> Array:
    """All the frames under each other, in 8 bits."""
    from PIL import Image

    samples = interleaved(picture.tall)
    if picture.is_deep:
        samples = ((samples + np.uint32(128)) // 257).astype(np.uint8)
    return np.array(Image.fromarray(samples).convert("RGBA"))


def colors_of(rgba: Array, most: int = MOST_COLORS) -> Array | None:
    """Each colour once, as (n, 4), or None if there are more than `most`."""
    from PIL import Image

    found = Image.fromarray(rgba).getcolors(most)
    return None if found is None else np.array([color for _, color in found], np.uint8)


def count_colors(picture: Picture, most: int) -> int | None:
    """Of those that show. None if there are more than `most`."""
    # A few rows are enough to rule out a photograph.
    every = picture.height // 16 + 1
    some_rows = picture.part(lambda frames: frames[0, ::every])
    if colors_of(rgba_of(blanked(some_rows)), most) is None:
        return None
    colors = colors_of(rgba_of(blanked(picture)), most)
    return None if colors is None else len(colors)


def exact(rgba: Array) -> Indexed | None:
    """None if there are too many colours."""
    colors = colors_of(rgba)
    if colors is None:
        return None
    keys = np.sort(colors.view(np.uint32).ravel())
    indices = np.empty(rgba.shape[:2], np.uint8)

    def look_up(rows: slice) -> None:
        indices[rows] = np.searchsorted(keys, rgba[rows].view(np.uint32)[..., 0])

    in_strips(look_up, rgba)
    return _ordered(indices, keys.view(np.uint8).reshape(-1, 4))


def reduced(rgba: Array, setting: int, dithering: float) -> Indexed:
    """Through libimagequant, with 2 to 256 colours for a setting of 1 to 100."""
    import imagequant

    height, width = rgba.shape[:2]
    count = round(2 ** (1 + 7 * setting / 100))
    visible = rgba.view(np.uint32) * (rgba[..., 3:] != 0)
    indices, colors = imagequant.quantize_raw_rgba_bytes(
        visible.tobytes(), width, height, dithering, count
    )
    grid = np.frombuffer(indices, np.uint8).reshape(height, width)
    table = np.array(colors, np.uint8).reshape(-1, 4)[: int(grid.max()) + 1]
    return _ordered(grid, table)


def _ordered(indices: Array, colors: Array) -> Indexed:
    """The transparent colours first, and then from dark to light.

    In this order PNG's list of alphas is short, and its filters have a chance.
    """
    order = np.lexsort((colors[:, :3] @ [3, 6, 1], colors[:, 3]))
    return Indexed(np.argsort(order).astype(np.uint8)[indices], colors[order])


def own_indices(picture: Picture) -> Indexed | None:
    """A picture's own numbers and colour table, if a palette can hold them and any alpha."""
    table, tall = picture.meaning.table, picture.tall
    if table is None or picture.channels > 1 or picture.values.dtype not in (bool, np.uint8):
        return None
    indices = tall.pixels.astype(np.uint8, copy=False)
    colors = table.in_8_bits[:MOST_COLORS]
    lacking = max(int(indices.max()) + 1 - len(colors), 0)
    colors = np.pad(colors, [(0, lacking), (0, 0)], "edge")
    if tall.alpha is not None:
        colors[indices, 3] = tall.alpha
        if not np.array_equal(colors[indices, 3], tall.alpha):
            return None
    return Indexed(indices, colors)


def looks_drawn(pixels: Array) -> bool:
    """Whether most pixels repeat their neighbour, as in a screenshot or a chart."""
    rows = pixels[:: len(pixels) // 64 + 1]
    return bool(2 * np.count_nonzero(rows[:, 1:] == rows[:, :-1]) > rows.size)
