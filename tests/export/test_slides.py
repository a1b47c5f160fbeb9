import csv
import io

import numpy as np
import pytest
from PIL import Image

import imgsvd
from imgsvd.base.progress import unwatched
from imgsvd.view import slides
from tests.pictures import load, psnr


@pytest.mark.parametrize("extension", [".webp", ".gif"])
@pytest.mark.parametrize("method", ["svd", "patch"])
def test_the_sweep_ends_at_the_picture(photo, extension, method):
    pixels = photo[:, :299]
    data = slides.animation(imgsvd.decompose(pixels, method), (0, 255), extension, unwatched)
    with Image.open(io.BytesIO(data)) as image:
        assert image.format == extension[1:].upper() and image.n_frames > 15
        first = np.asarray(image.convert("RGB"))[1 : 3 * 203 : 3, 1::3]
        image.seek(image.n_frames - 1)
        last = np.asarray(image.convert("RGB"))[1 : 3 * 203 : 3, 1::3]
    assert psnr(pixels, last) > max(28, psnr(pixels, first) + 3)


def test_the_strip_has_each_rank_and_the_original(photo):
    d = imgsvd.decompose(photo)
    sheet = load(io.BytesIO(slides.strip(d, [1, 20], (0, 255), unwatched)))
    for index, expected in enumerate([d.reconstruct(1), d.reconstruct(20), photo]):
        panel = sheet[:, index * 618 : index * 618 + 602]
        assert np.abs(panel[:406:2, ::2].astype(int) - expected).max() <= 1
        assert panel[406:].min() < 50  # its caption


def test_the_spectrum_is_a_table_of_plain_numbers(photo):
    d = imgsvd.decompose(photo)
    rows = list(csv.DictReader(io.StringIO(slides.spectrum_csv(d).decode())))
    assert [float(row["sigma_green"]) for row in rows] == d.singular_values[1].tolist()
    assert (rows[9]["rank"], float(rows[9]["energy"])) == ("10", d.energy(10))
