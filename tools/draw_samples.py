"""Draw the samples whose rank teaches something, and every sample's icon."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps

import imgsvd
from imgsvd.bundled import resource
from imgsvd.gui.samples import SAMPLES, Sample
from imgsvd.gui.state.state import Labels

SIDE, ICON = 480, 144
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


def points_icon(table: NDArray[np.float64], groups: tuple[int, ...]) -> Image.Image:
    points = table if table.shape[1] == 2 else imgsvd.pca(table, 2).project(table)
    points = (points - (points.max(0) + points.min(0)) / 2) / np.ptp(points) * 0.8 * SIDE
    image, colors = Image.new("RGB", (SIDE, SIDE), "#eceff4"), ("#00875f", "#a87400", "#9c4a9f")
    pen = ImageDraw.Draw(image)
    for row, (x, y) in enumerate(points):
        color = colors[groups[row]] if groups else "#2457c5"
        pen.circle((SIDE / 2 + x, SIDE / 2 - y), 11 if groups else 22, color)
    return image


def icon(sample: Sample) -> Image.Image:
    if sample.path.suffix == ".tif":
        bands = imgsvd.read(sample.path).frames[[50, 27, 17]].astype(float)
        scaled = [np.interp(band, np.quantile(band, (0.01, 0.99)), (0, 255)) for band in bands]
        return Image.fromarray(np.dstack(scaled).astype(np.uint8))
    if sample.path.suffix == ".png":
        return Image.open(sample.path).convert("RGB")
    picture = imgsvd.read(sample.path)
    labels = Labels.of(picture)
    if labels.columns:
        return points_icon(picture.pixels, labels.groups)
    cells = Image.fromarray(
        np.kron(picture.pixels * 28, np.ones((SIDE // 5,) * 2)).astype(np.uint8)
    )
    return ImageOps.colorize(cells, "#f7f7f7", "#c8553f")


if __name__ == "__main__":
    for draw in (stripes, tartan, diagonal, noise):
        path = resource(f"{draw.__name__}.png")
        Image.fromarray(draw().astype(np.uint8)).save(path, optimize=True)
    for sample in SAMPLES.values():
        ImageOps.fit(icon(sample), (ICON, ICON)).quantize(128).save(sample.thumbnail, optimize=True)
