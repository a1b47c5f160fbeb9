"""The pictures that are timed: public photographs, and other kinds derived from them."""

import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

IMAGES = Path(sys.argv[1]).absolute()
_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)

SMALL, KODAK, MEDIUM, PHONE, LARGE = "0.1 MP", "768×512", "2 MP", "12 MP phone", "24 MP"
_PUBLIC = {
    KODAK: "kodak/kodim15.png",
    MEDIUM: "photos/clic_tulips_c80999cd.png",
    "11 MP": "large/lake.jpg",
    PHONE: "large/dog_phone_orient6.jpg",
    LARGE: "large/facade.jpg",
    "12 MP HEIC": "formats/heic/iphone8_rotated.heic",
}
_HUGE = {"100 MP": (12248, 8165), "120 MP": (13416, 8944)}
KINDS = ("3 MP grey", "3 MP alpha", "2.5 MP 16-bit", "30000×200")


def _photo(pattern):
    return Image.open(next(IMAGES.glob(pattern))).convert("RGB")


@cache
def path(name):
    if name in _PUBLIC:
        return IMAGES / _PUBLIC[name]
    rng, file = np.random.default_rng(0), SCRATCH / f"{name}.png"
    if name == SMALL:
        _photo("kodak/kodim21.png").resize((384, 256)).save(file)
    elif name == "3 MP grey":
        _photo("photos/clic_palace*").convert("L").save(file)
    elif name == "3 MP alpha":
        image = _photo("photos/clic_jetty*")
        image.putalpha(Image.radial_gradient("L").resize(image.size).point(lambda v: 700 - 4 * v))
        image.save(file)
    elif name == "2.5 MP 16-bit":
        grey = np.asarray(_photo("photos/clic_highlands*").convert("L"))
        file = file.with_suffix(".tif")
        tifffile.imwrite(file, rng.poisson(grey * 12.0 + 400).astype(np.uint16))
    elif name == "30000×200":
        bands = np.asarray(_photo("large/facade.jpg"))[1500:2700, :5000].reshape(6, 200, 5000, 3)
        Image.fromarray(np.hstack(bands)).save(file)
    elif name in _HUGE:
        pixels = np.array(_photo("large/facade.jpg").resize(_HUGE[name]))
        pixels ^= rng.integers(0, 4, pixels.shape, np.uint8)  # Grain gives it a photograph's rank.
        file = file.with_suffix(".jpg")
        Image.fromarray(pixels).save(file, quality=92)
    return file
