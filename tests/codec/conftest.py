import numpy as np
import pytest


def _scene(height, width, seed=0, channels=3):
    """Something like a photograph, 0 to 1: detail at every scale, a disc and a slanted edge."""
    random = np.random.default_rng(seed)
    rows, columns = np.indices((height, width))
    frequencies = np.hypot(np.fft.fftfreq(height)[:, None], np.fft.fftfreq(width)) + 0.01
    clouds = np.fft.ifft2(np.fft.fft2(random.normal(size=(3, height, width))) / frequencies**1.4)
    clouds = clouds.real / (np.abs(clouds.real).max() or 1)
    disc = np.hypot(rows - height / 3, columns - width / 2) < min(height, width) / 4
    light = 0.4 + 0.25 * clouds[0] + 0.2 * disc - 0.12 * (2 * rows > columns + height / 2)
    colour = np.stack([light + 0.1 * clouds[1] + 0.1 * disc, light, light + 0.1 * clouds[2]], -1)
    return np.clip(colour if channels == 3 else light, 0, 1)


@pytest.fixture(scope="session")
def scene():
    return _scene


@pytest.fixture(scope="session")
def photo():
    def make(height=96, width=128, seed=0, channels=3):
        return np.rint(255 * _scene(height, width, seed, channels)).astype(np.uint8)

    return make
