"""The .isvd format, through `read` and through Pillow."""

import numpy as np
import pytest
from PIL import Image

import imgsvd
from imgsvd import codec
from imgsvd.errors import ReadError
from imgsvd.export.pillow_plugin import register_pillow
from imgsvd.formats.reading import read
from tests.formats.samples import gradient, mean_error, noise, wide_profile


@pytest.fixture
def path(tmp_path):
    register_pillow()
    return tmp_path / "picture.isvd"


def psnr(first, second):
    return 10 * np.log10(255**2 / np.mean((first.astype(float) - second) ** 2))


@pytest.mark.parametrize(("options", "wanted"), [({}, 35), ({"psnr": 25}, 25)])
def test_saving_reaches_the_psnr(path, options, wanted):
    Image.fromarray(noise()).save(path, **options)
    with Image.open(path) as image:
        assert image.format == read(path).origin.format == "ISVD"
        assert wanted <= psnr(noise(), np.asarray(image)) < wanted + 3


def test_saving_fits_the_size_with_the_method_named(path):
    Image.fromarray(noise()).save(path, size=1500, method="svd", color="rgb")
    header = codec.read_header(path.read_bytes())
    assert path.stat().st_size <= 1500 and (header.method, header.color) == ("svd", "rgb")


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "I;16", "I", "F"])
def test_modes_come_back(path, mode):
    original = Image.fromarray(gradient(4) if "A" in mode else gradient(1)).convert(mode)
    original.save(path, psnr=45)
    with Image.open(path) as image:
        assert (image.mode, image.size) == (mode, original.size)
        assert mean_error(np.asarray(image), np.asarray(original)) < 2


def test_deep_colour_is_scaled_for_pillow_and_kept_by_read(path):
    imgsvd.compress(gradient(3, np.uint16, 65535), path, psnr=50, overwrite=True)
    with Image.open(path) as image:
        assert read(image).pixels.dtype == np.uint16
        assert mean_error(np.asarray(image), gradient()) < 1


def test_the_profile_and_dpi_travel(path):
    original = Image.fromarray(gradient())
    original.info = {"icc_profile": wide_profile(), "dpi": (300, 300)}
    original.save(path)
    with Image.open(path) as image:
        image.load()
        assert image.info == original.info


def test_a_damaged_file_is_refused_by_name(path):
    Image.fromarray(gradient()).save(path)
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(ReadError, match=path.name):
        read(path)
    with pytest.raises(OSError, match=path.name):
        Image.open(path)
