"""Draw the samples whose rank teaches something: `python tools/draw_samples.py`."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from imgsvd.bundled import resource

SIDE = 480
NAVY, GREEN, RED = (24, 42, 94), (26, 110, 72), (196, 40, 48)
GOLD, CREAM, BLACK = (240, 196, 64), (244, 238, 222), (16, 16, 20)


def threads(*bands: tuple[tuple[int, int, int], int]) -> NDArray[np.int64]:
    """A run of colours that is mirrored and repeated, as a weaver's sett is."""
    half = np.repeat([color for color, _ in bands], [width for _, width in bands], axis=0)
    return np.resize(np.concatenate([half, half[::-1]]), (SIDE, 3))


def stripes() -> NDArray[np.int64]:
    """Rank 1: every row is the same."""
    row = threads((NAVY, 24), (CREAM, 12), (RED, 20), (GOLD, 8), (CREAM, 16))
    return np.tile(row, (SIDE, 1, 1))


def tartan() -> NDArray[np.int64]:
    """Rank 2: a function of the row plus a function of the column."""
    sett = threads((GOLD, 3), (GREEN, 37), (BLACK, 14), (NAVY, 34), (CREAM, 4), (RED, 28)) // 2
    return sett[:, None] + sett[None, :]


def diagonal() -> NDArray[np.int64]:
    """Full rank, though as simple to the eye as the stripes."""
    return np.where(np.tri(SIDE, dtype=bool)[..., None], NAVY, GOLD)


def noise() -> NDArray[np.int64]:
    """Full rank, with no component after the first worth much more than another."""
    return np.random.default_rng(0).integers(0, 256, (SIDE // 2, SIDE // 2))


if __name__ == "__main__":
    for draw in (stripes, tartan, diagonal, noise):
        path = resource(f"{draw.__name__}.png")
        Image.fromarray(draw().astype(np.uint8)).save(path, optimize=True)
