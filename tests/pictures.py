"""Pictures made by code, and measures that share nothing with the package's."""

import numpy as np
from PIL import Image

from imgsvd.bundled import resource


def psnr(first, second, peak=255):
    error = np.mean((np.asarray(first, float) - np.asarray(second, float)) ** 2)
    return 10 * np.log10(peak**2 / error) if error else np.inf


def load(path):
    with Image.open(path) as image:
        return np.asarray(image)


def photograph(height, width, mode="RGB"):
    """Enlarged, with a little grain so that it has full rank as a real one does."""
    with Image.open(resource("astronaut.png")) as image:
        pixels = np.asarray(image.convert(mode).resize((width, height)))
    grain = np.random.default_rng(0).integers(-3, 4, pixels.shape)
    return np.clip(pixels + grain, 0, 255).astype(np.uint8)


def low_rank(height, width, rank, seed=0):
    rng = np.random.default_rng(seed)
    return rng.integers(0, 5, (height, rank)) @ rng.integers(0, 5, (rank, width))


def screenshot(height, width):
    rng = np.random.default_rng(1)
    glyphs = np.where(rng.random((20, 12, 8)) < 0.3, 20, 250)
    glyphs[:6] = 250
    text = glyphs[rng.integers(0, 20, (height // 12 + 1, width // 8 + 1))]
    pixels = text.swapaxes(1, 2).reshape(len(text) * 12, -1)[:height, :width].copy()
    pixels[: height // 8], pixels[:, : width // 5] = 60, 225
    return pixels


AWKWARD = {
    "photograph": lambda h, w: photograph(h, w, "L"),
    "black": lambda h, w: np.zeros((h, w)),
    "flat": lambda h, w: np.full((h, w), 201),
    "chequered": lambda h, w: 255 * (np.add.outer(np.arange(h) // 7, np.arange(w) // 7) % 2),
    "low rank": lambda h, w: low_rank(h, w, 12),
    "one pixel off": lambda h, w: 255 - np.eye(1, h * w, h * w // 2).reshape(h, w),
    "diagonal": lambda h, w: 255 * np.eye(h, w),
    "screenshot": screenshot,
    "noise": lambda h, w: np.random.default_rng(2).integers(0, 256, (h, w)),
}
