"""What people would otherwise run. `python -m benchmarks.peers SOLVER IN OUT` is a whole script."""

import io
import sys

import numpy as np
from PIL import Image, ImageOps

RANK = 50


def planes(pixels):
    return [pixels] if pixels.ndim == 2 else [pixels[..., channel] for channel in range(3)]


def numpy_svd(pixels):
    return [np.linalg.svd(plane.astype(float), full_matrices=False) for plane in planes(pixels)]


def scipy_svd(pixels):
    from scipy.linalg import svd

    return [svd(plane.astype(np.float32), full_matrices=False) for plane in planes(pixels)]


def randomized_svd(pixels):
    from sklearn.utils.extmath import randomized_svd

    return [randomized_svd(plane.astype(float), RANK, random_state=0) for plane in planes(pixels)]


def textbook_frame(factors, rank):
    """The full-size float64 product, clipped to 8 bits."""
    channels = [(u[:, :rank] * s[:rank]) @ vt[:rank] for u, s, vt in factors]
    return np.dstack([np.clip(channel, 0, 255).astype(np.uint8) for channel in channels])


def pillow_read(path):
    with Image.open(path) as image:
        return np.asarray(ImageOps.exif_transpose(image))


def pillow_save(pixels, format, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, format, **options)
    return file.getvalue()


def pillow_bisect(pixels, format, size=None, psnr=None):
    """The usual way to a target: halve the range of qualities."""
    low, high = 0, 101
    while high - low > 1:
        quality = (low + high) // 2
        data = pillow_save(pixels, format, quality=quality, optimize=True)
        if size:
            is_over = len(data) > size
        else:
            error = np.mean((pillow_read(io.BytesIO(data)).astype(np.float32) - pixels) ** 2)
            is_over = 10 * np.log10(255**2 / error) >= psnr
        low, high = (low, quality) if is_over else (quality, high)


if __name__ == "__main__":
    solver, source, destination = sys.argv[1:]
    factors = globals()[solver](np.asarray(Image.open(source).convert("RGB")))
    Image.fromarray(textbook_frame(factors, RANK)).save(destination, quality=90)
