import os

import numpy as np
import pytest
from PIL import Image

from imgsvd.bundled import resource

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(scope="session")
def photo():
    """A real photograph, with sides that are no multiple of a patch."""
    with Image.open(resource("coffee.png")) as image:
        pixels = np.asarray(image.convert("RGB").resize((301, 203)))
    pixels.flags.writeable = False
    return pixels


@pytest.fixture
def photo_file(photo, tmp_path):
    path = tmp_path / "photo.png"
    Image.fromarray(photo).save(path)
    return path
