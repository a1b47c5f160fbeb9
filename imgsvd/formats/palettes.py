"""A picture as at most 256 colours and an index for each pixel."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_strips
from imgsvd.data.picture import Picture
from imgsvd.data.transparency import with_alpha
from imgsvd.formats.record import Mode


@dataclass(frozen=True, eq=False)
class Indexed:
    indices: Array
    """Of all the frames, under each other."""
    colors: Array
    """(n, 4) RGBA: the transparent ones first, and then from dark to light."""


def modes(write: Callable[[Picture, int, float], bytes]) -> list[Mode]:
    """Dithering costs bytes, and pays only where there are gradients."""

    def mode(dithering: float) -> Mode:
        return Mode(lambda picture, at: write(picture, at, dithering), guess=100, span=25)

    return [mode(0), replace(mode(0.75), suits=lambda picture: not looks_drawn(picture.pixels))]


def has_few_colors(picture: Picture) -> bool:
    picture = picture.tall
    if picture.is_deep:
        return False
    if picture.channels == 1 and picture.alpha is None:
        return True
    from PIL import Image

    # A few rows are enough to rule out a photograph.
    steps = (picture.height // 16 + 1, 1)
    return all(Image.fromarray(_rgba(picture, step)).getcolors(256) for step in steps)


def is_black_and_white(picture: Picture) -> bool:
    if picture.is_deep or picture.channels > 1 or picture.alpha is not None:
        return False
    return not (picture.frames + np.uint8(1) > 1).any()


def exact(picture: Picture) -> Indexed:
    """Of a picture that `has_few_colors`."""
    from PIL import Image

    rgba = _rgba(picture)
    found = Image.fromarray(rgba).getcolors(256) or []
    keys = np.sort(np.array([color for _, color in found], np.uint8).view(np.uint32).ravel())
    indices = np.empty(rgba.shape[:2], np.uint8)

    def look_up(rows: slice) -> None:
        indices[rows] = np.searchsorted(keys, rgba[rows].view(np.uint32)[..., 0])

    in_strips(look_up, rgba)
    return _ordered(indices, keys.view(np.uint8).reshape(-1, 4))


def reduced(picture: Picture, setting: int, dithering: float) -> Indexed:
    """Through libimagequant, with 2 to 256 colours for a setting of 1 to 100."""
    import imagequant

    picture, count = picture.tall, round(2 ** (1 + 7 * setting / 100))
    indices, colors = imagequant.quantize_raw_rgba_bytes(
        _rgba(picture).tobytes(), picture.width, picture.height, dithering, count
    )
    grid = np.frombuffer(indices, np.uint8).reshape(picture.height, picture.width)
    return _ordered(grid, np.array(colors, np.uint8).reshape(-1, 4)[: int(grid.max()) + 1])


def _rgba(picture: Picture, every: int = 1) -> Array:
    """8 bits, with one colour for all that is hidden."""
    from PIL import Image

    picture = picture.tall
    alpha = None if picture.alpha is None else picture.alpha[::every]
    samples = with_alpha(Picture(picture.pixels[::every], alpha))
    if picture.is_deep:
        samples = ((samples + np.uint32(128)) // 257).astype(np.uint8)
    rgba = np.array(Image.fromarray(samples).convert("RGBA"))
    if alpha is not None:
        rgba.view(np.uint32)[rgba[..., 3] == 0] = 0
    return rgba


def _ordered(indices: Array, colors: Array) -> Indexed:
    """In this order PNG's list of alphas is short, and its filters have a chance."""
    order = np.lexsort((colors[:, :3] @ [3, 6, 1], colors[:, 3]))
    return Indexed(np.argsort(order).astype(np.uint8)[indices], colors[order])


def looks_drawn(pixels: Array) -> bool:
    """Whether most pixels repeat their neighbour, as in a screenshot or a chart."""
    rows = pixels[:: len(pixels) // 64 + 1]
    return bool(2 * np.count_nonzero(rows[:, 1:] == rows[:, :-1]) > rows.size)
