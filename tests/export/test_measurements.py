"""Outliers, missing values, bands and calibration."""

import numpy as np
import pytest
import tifffile

import imgsvd
from tests.other_readers import in_gdal
from tests.pictures import load


@pytest.fixture
def field(photo):
    return photo[..., 1] * np.uint16(4) + np.uint16(200)


@pytest.mark.parametrize(
    ("dtype", "outliers"),
    [
        ("u2", [65535]),
        ("f4", [1e30, -3e38]),
        ("i4", [9e4, 2e5, -7e4]),
        ("u2", [2500, 4000, 12000, 30000, 65535]),
    ],
)
def test_far_outliers_set_no_scale_and_keep_their_values(field, tmp_path, dtype, outliers):
    clean, spoiled = field.astype(dtype), field.astype(dtype)
    spoiled[9, 20 : 20 + len(outliers)] = outliers
    assert imgsvd.read(spoiled).peak == imgsvd.read(clean).peak == np.ptp(field)
    first, second = (
        imgsvd.compress(a, tmp_path / f"{n}.isvd", psnr=50) for n, a in enumerate((clean, spoiled))
    )
    assert second.bytes < first.bytes + 200 and second.psnr >= 50
    assert np.array_equal(
        imgsvd.read(second.path).pixels[9, 20:][: len(outliers)], spoiled[9, 20:][: len(outliers)]
    )
    assert load(imgsvd.compress(spoiled, tmp_path / "a.jpg").path).std() > 40


def test_an_outlier_is_found_on_a_flat_background(field):
    values = np.zeros((600, 600), "f4")
    values[100:150, 100:150], values[5, 5] = field[:50, :50], 1e7
    assert imgsvd.read(values).peak == field[:50, :50].max()


@pytest.mark.parametrize("extension", ["tif", "isvd"])
def test_an_undeclared_fill_does_not_drown_a_rank(field, tmp_path, extension):
    values = field.astype("f4")
    values[:60] = np.finfo("f4").min
    report = imgsvd.compress(values, tmp_path / f"a.{extension}", rank=20)
    assert report.psnr > 24 and np.array_equal(imgsvd.read(report.path).pixels[:60], values[:60])


def test_one_band_keeps_its_own_scale(field, tmp_path):
    items = '<Item name="SCALE" sample="0">0.01</Item><Item name="SCALE" sample="1">5</Item>'
    tags = [(42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>")]
    layout = {"photometric": "minisblack", "planarconfig": "separate"}
    tifffile.imwrite(tmp_path / "a.tif", np.stack([field, field]), extratags=tags, **layout)
    saved = imgsvd.compress(tmp_path / "a.tif", tmp_path / "b.tif", frame=1).path
    with in_gdal(saved) as file:
        assert file.scales == (5,)


def test_ome_channels_keep_their_names(field, tmp_path):
    said = {"axes": "CYX", "Channel": {"Name": ["DAPI", "GFP"]}}
    tifffile.imwrite(tmp_path / "a.tif", np.stack([field, field]), ome=True, metadata=said)
    with by_way_of_isvd(tmp_path / "a.tif") as file:
        assert 'Name="DAPI"' in file.ome_metadata and 'Name="GFP"' in file.ome_metadata


def test_a_long_tail_is_no_outlier():
    values = np.random.default_rng(0).lognormal(0, 1.5, (300, 300))
    assert imgsvd.read(values).peak == np.ptp(values)


@pytest.mark.parametrize("extension", ["tif", "npy", "isvd"])
@pytest.mark.parametrize("target", [{}, {"rank": 12}, {"rank": 9, "method": "patch"}, {"psnr": 38}])
def test_missing_values_come_back_exactly(field, tmp_path, extension, target):
    values = field.astype("f4")
    values[30:70, 50:90], values[0, :2] = np.nan, (np.inf, -np.inf)
    report = imgsvd.compress(values, tmp_path / f"a.{extension}", **target)
    again, holes = imgsvd.read(report.path), ~np.isfinite(values)
    assert np.array_equal(again.missing[0], holes)
    assert np.array_equal(again.pixels[holes], values[holes], equal_nan=True)
    errors = again.pixels[~holes] - values[~holes].astype(float)
    assert report.max_error == pytest.approx(np.abs(errors).max()) and 0.3 < report.ssim <= 1
    assert np.mean(errors**2) == pytest.approx(
        np.ptp(values[~holes]) ** 2 * 10 ** (-report.psnr / 10), rel=1e-3
    )


@pytest.mark.parametrize("dtype", ["u2", "f8"])
def test_a_masked_array_shows_as_missing(field, tmp_path, dtype):
    masked = np.ma.masked_greater(field.astype(dtype), 1100)
    for name in ("a.tif", "a.isvd"):
        again = imgsvd.read(imgsvd.compress(masked, tmp_path / name).path)
        assert np.array_equal(again.missing[0], masked.mask)
    assert np.array_equal(
        load(imgsvd.compress(masked, tmp_path / "a.webp").path)[..., 3] == 0, masked.mask
    )
    assert imgsvd.decompose(masked).psnr(20) == pytest.approx(
        imgsvd.decompose(field).psnr(20), abs=2.5
    )


def test_a_band_is_no_alpha_and_hidden_values_stay(field, tmp_path):
    bands = np.dstack([field, field // 2, field // 3, np.maximum(field, 700) - 700]).astype("f4")
    with_alpha = np.dstack([bands[..., :3], field > 700]).astype("f4")
    assert imgsvd.read(bands).frames.shape == (4, 203, 301)
    for values in (bands, with_alpha):
        stored = imgsvd.compress(values, tmp_path / "a.tif", overwrite=True).path
        assert np.array_equal(tifffile.imread(stored), values)
        assert np.array_equal(
            np.load(imgsvd.compress(stored, tmp_path / "a.npy", overwrite=True).path), values
        )


def by_way_of_isvd(source, **options):
    stored = imgsvd.compress(source, source.with_suffix(".isvd"), **options).path
    return tifffile.TiffFile(imgsvd.compress(stored, source.with_name("out.tif")).path)


def test_imagej_scale_follows_a_resize(field, tmp_path):
    said = {"unit": "um", "spacing": 2.5, "axes": "ZYX"}
    tifffile.imwrite(
        tmp_path / "a.tif",
        np.stack([field[:200, :300]] * 2),
        imagej=True,
        resolution=(4, 4),
        metadata=said,
    )
    with by_way_of_isvd(tmp_path / "a.tif", resize=150) as file:
        assert file.pages[0].resolution == (2, 2) and file.series[0].axes == "ZYX"
        assert (file.imagej_metadata["unit"], file.imagej_metadata["spacing"]) == ("um", 2.5)
    notes = imgsvd.compress(tmp_path / "a.tif", tmp_path / "a.png").notes
    assert notes == ("left out: Z step, pixel size",)


def test_ome_scale_is_kept(field, tmp_path):
    said = {
        "PhysicalSizeX": 30,
        "PhysicalSizeXUnit": "nm",
        "PhysicalSizeY": 40,
        "PhysicalSizeYUnit": "nm",
    }
    tifffile.imwrite(tmp_path / "a.tif", field, ome=True, metadata=said)
    with by_way_of_isvd(tmp_path / "a.tif") as file:
        assert (
            said.items() <= tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"].items()
        )


def test_georeference_and_no_data_follow_a_resize(field, tmp_path):
    values = field[:200, :300].astype("i2")
    values[:40] = -9999
    keys = (1, 1, 0, 2, 1025, 0, 1, 1, 3072, 0, 1, 32633)
    tags = [
        (33550, "d", 3, (30, 30, 0)),
        (33922, "d", 6, (10, 10, 0, 5e5, 4e6, 0)),
        (34735, "H", 12, keys),
        (42113, "s", 0, "-9999"),
    ]
    tifffile.imwrite(tmp_path / "a.tif", values, extratags=tags)
    with by_way_of_isvd(tmp_path / "a.tif", resize=150) as file:
        found = [file.pages[0].tags.valueof(tag[0]) for tag in tags]
        assert found == [(60, 60, 0), (0, 0, 0, 499_700, 4_000_300, 0), keys, "-9999"]
        assert (file.asarray()[:20] == -9999).all() and file.asarray()[20:].min() >= 200


def test_a_dark_deep_picture_keeps_its_tone(photo, tmp_path):
    dark = photo * np.uint16(50)
    assert load(imgsvd.compress(dark, tmp_path / "a.jpg").path).mean() == pytest.approx(
        dark.mean() / 257, abs=1
    )
