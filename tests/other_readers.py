"""Files as other people's libraries read them."""

import warnings
from contextlib import contextmanager

import imagecodecs
import numpy as np
import png
import rasterio
import tifffile
from PIL import Image, ImageSequence

from tests.codec import reference_container


@contextmanager
def in_gdal(path, mode="r", **profile):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        with rasterio.open(path, mode, **profile) as file:
            yield file


def numbers_in(path):
    """With any alpha as the last sample. A palette is applied."""
    data = path.read_bytes()
    match path.suffix:
        case ".npy":
            return np.load(path)
        case ".tif":
            return tifffile.imread(path)
        case ".hdr":
            with in_gdal(path.with_suffix(".img")) as file:
                return file.read()
        case ".isvd":
            [series] = reference_container.decode(data)
            planes = [series[name] for name in ("values", "alpha") if name in series]
            return np.concatenate(planes, axis=-1)
        case ".avif":
            return imagecodecs.avif_decode(data)
        case ".png" if b"acTL" not in data:
            width, height, rows, _ = png.Reader(bytes=data).asDirect()
            return np.array(list(map(list, rows))).reshape(height, width, -1)
    with Image.open(path) as image:
        mode = "RGBA" if image.has_transparency_data else "RGB"
        return np.stack([frame.convert(mode) for frame in ImageSequence.Iterator(image)])
