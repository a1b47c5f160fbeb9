"""The .isvd format, through `read` and through Pillow."""

import io

import numpy as np
import pytest
from PIL import Image, ImageSequence

import imgsvd
from imgsvd.errors import ReadError
from imgsvd.export.pillow_plugin import register_pillow
from imgsvd.formats.reading import read
from tests.formats.samples import by_pillow, exported, gradient, mean_error, noise, wide_profile


@pytest.fixture
def path(tmp_path):
    register_pillow()
    return tmp_path / "picture.isvd"


def psnr(first, second):
    return 10 * np.log10(255**2 / np.mean((first.astype(float) - second) ** 2))


def test_saving_with_no_target_loses_nothing(path):
    Image.fromarray(noise()).save(path)
    with Image.open(path) as image:
        assert np.array_equal(image, noise())


def test_only_save_all_saves_every_frame_and_its_timing(path):
    first, *others = (Image.fromarray(np.roll(noise(1), shift, 0)) for shift in range(3))
    data = by_pillow(first, "GIF", save_all=True, append_images=others, duration=[20, 300, 50])
    with Image.open(io.BytesIO(data)) as animation:
        animation.save(path)
        assert np.array_equal(read(path).frames, [noise(1)])
        animation.save(path, save_all=True)
    with Image.open(path) as image:
        timing = [frame.copy().info["duration"] for frame in ImageSequence.Iterator(image)]
    assert timing == [20, 300, 50]


def test_saving_reaches_the_psnr(path):
    Image.fromarray(noise()).save(path, psnr=25)
    with Image.open(path) as image:
        assert image.format == read(path).origin.format == "ISVD"
        assert 25 <= psnr(noise(), np.asarray(image)) < 28


def test_saving_fits_the_size_with_the_method_named(path):
    Image.fromarray(noise()).save(path, size=1500, method="svd", color="rgb")
    named = exported(noise(), "isvd", size=1500, method="svd", color="rgb")
    assert path.read_bytes() == named != exported(noise(), "isvd", size=1500)
    assert len(named) <= 1500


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
    with pytest.raises(OSError, match=path.name), Image.open(path) as image:
        image.load()
