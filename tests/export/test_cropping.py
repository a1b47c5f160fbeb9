import numpy as np
import pytest
from rasterio import Affine

import imgsvd
from tests.formats.samples import by_pillow, orientation_exif
from tests.other_readers import in_gdal
from tests.pictures import load, photograph


@pytest.mark.parametrize("box", [(100, 100), (40, 200), (600, 600), (301, 1), 203])
def test_the_box_is_filled_exactly_whatever_the_size(photo, tmp_path, box):
    report = imgsvd.compress(photo, tmp_path / "a.jpg", resize=box, crop=True, size=5000)
    assert load(report.path).shape[1::-1] == tuple(np.broadcast_to(box, 2))
    assert report.bytes <= 5000


def test_the_centre_of_the_upright_picture_is_kept(tmp_path):
    pixels = photograph(40, 100)
    source = by_pillow(pixels, "PNG", exif=orientation_exif(6))
    report = imgsvd.compress(source, tmp_path / "a.png", resize=(40, 20), crop=True)
    assert np.array_equal(load(report.path), np.rot90(pixels, -1)[40:60])
    assert not report.exact and "cropped from 40 × 100 to 40 × 20" in report.notes


def test_a_raster_stays_in_its_place(tmp_path):
    place = {"transform": Affine(10, 0, 1000, 0, -10, 5000), "crs": "EPSG:32633"}
    layout = {"width": 60, "height": 20, "count": 2, "dtype": "int16"}
    with in_gdal(tmp_path / "in.tif", "w", **layout, **place) as file:
        file.write(np.ones((2, 20, 60), "i2"))
    report = imgsvd.compress(tmp_path / "in.tif", tmp_path / "a.tif", resize=10, crop=True)
    with in_gdal(report.path) as file:
        assert file.bounds == (1200, 4800, 1400, 5000) and file.read().shape == (2, 10, 10)


def test_a_box_past_the_limit_is_refused(photo, tmp_path):
    with pytest.raises(imgsvd.LimitError, match="megapixels"):
        imgsvd.compress(photo, tmp_path / "a.png", resize=60_000, crop=True)


def test_crop_needs_a_box(photo, tmp_path):
    with pytest.raises(imgsvd.ArgumentError, match="resize"):
        imgsvd.compress(photo, tmp_path / "a.jpg", crop=True)
