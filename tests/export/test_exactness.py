"""Kinds of file whose values a reader is tempted to interpret."""

import io

import numpy as np
import png
import pytest
import tifffile
from PIL import Image, ImageOps

import imgsvd
from tests.formats.samples import by_pillow, by_pypng, by_tifffile, gradient, noise
from tests.other_readers import in_gdal, numbers_in

CLASSES = (np.indices((96, 128)).sum(axis=0) // 7 % 6 * 10).astype(np.uint8)


def saved(source, path, **target):
    return imgsvd.compress(source, path, overwrite=True, **target).path


def raster(path, values, **options):
    count, height, width = values.shape
    layout = {"count": count, "height": height, "width": width, "dtype": values.dtype}
    with in_gdal(path, "w", crs="EPSG:32633", **layout, **options) as file:
        file.write(values)
    return path


@pytest.mark.parametrize("dtype", ["u1", "u2", "i4"])
def test_a_last_channel_of_counts_is_no_alpha(tmp_path, dtype):
    counts = np.random.default_rng(0).poisson(2, (30, 40, 4)).astype(dtype)
    assert imgsvd.read(counts).alpha is None
    assert np.array_equal(np.load(saved(counts, tmp_path / "a.npy")), counts)


@pytest.fixture
def hidden():
    return np.dstack([noise(), (gradient(1) > 128) * np.uint8(255)])


@pytest.mark.parametrize(
    ("extension", "target"),
    [
        *((each, {}) for each in ("tif", "npy", "isvd")),
        *((each, {"max_error": 0}) for each in ("png", "webp", "avif")),
    ],
)
def test_hidden_colours_stay_where_every_value_is_promised(hidden, tmp_path, extension, target):
    report = imgsvd.compress(by_pillow(hidden, "PNG"), tmp_path / f"a.{extension}", **target)
    assert report.exact and np.array_equal(numbers_in(report.path).squeeze(), hidden)


@pytest.mark.parametrize("target", [{}, {"size": 10**6}, {"psnr": 30}, {"rank": 30}])
@pytest.mark.parametrize("format", ["PNG", "WEBP"])
def test_what_was_erased_is_gone(hidden, tmp_path, format, target):
    source = by_pillow(hidden, format, exact=True, lossless=True)
    report = imgsvd.compress(source, tmp_path / f"a.{format.lower()}", **target)
    is_erased = hidden[..., 3] == 0
    left = numbers_in(report.path).squeeze()[is_erased, 0] + np.linspace(0, 0.1, is_erased.sum())
    assert not report.exact and abs(np.corrcoef(left, hidden[is_erased, 0])[0, 1]) < 0.15


@pytest.mark.parametrize("options", [{"greyscale": True}, {"palette": [(9, 9, 9)] * 256}])
def test_a_label_mask_keeps_its_numbers(tmp_path, options):
    labels = np.uint8([0, 7, 15, 255])[CLASSES // 10 % 4]
    for path in (tmp_path / "a.png", tmp_path / "a.isvd"):
        again = saved(saved(by_pypng(labels, **options), path), tmp_path / "b.png")
        assert np.array_equal(list(png.Reader(bytes=again.read_bytes()).read()[2]), labels)


def test_counts_keep_their_colour_table(tmp_path):
    counts, table = np.stack([noise(1)] * 5), noise(3, np.uint16)[:8, :32].reshape(-1, 3).T
    source = by_tifffile(counts, imagej=True, colormap=table, metadata={"axes": "ZYX"})
    with tifffile.TiffFile(saved(saved(source, tmp_path / "a.isvd"), tmp_path / "a.tif")) as file:
        assert np.array_equal(file.asarray(), counts)
        assert np.array_equal(file.pages[0].colormap, table)


def test_classes_keep_their_mask_and_a_resize_invents_none(tmp_path):
    with in_gdal(raster(tmp_path / "in.tif", CLASSES[None], nodata=0), "r+") as file:
        file.write_colormap(1, {value: (0, value, 0) for value in range(256)})
    with in_gdal(saved(tmp_path / "in.tif", tmp_path / "a.tif")) as file:
        assert np.array_equal(file.read(1), CLASSES) and file.colormap(1)[20][:3] == (0, 20, 0)
        assert np.array_equal(file.read_masks(1) > 0, CLASSES > 0)
    small = tifffile.imread(saved(tmp_path / "in.tif", tmp_path / "a.tif", resize=50))
    assert set(small.ravel()) == set(CLASSES.ravel())


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.npy"])
def test_an_indexed_label_mask_is_resized_to_the_same_classes(tmp_path, name):
    source = by_pypng(CLASSES, palette=[(value, 0, 0) for value in range(256)])
    path = saved(source, tmp_path / name, resize=50)
    small = (
        np.load(path)
        if path.suffix == ".npy"
        else np.asarray(Image.open(io.BytesIO(path.read_bytes())))
    )
    assert small.shape == (38, 50) and set(small.ravel()) == set(CLASSES.ravel())


@pytest.mark.parametrize(
    ("dtype", "marker"),
    [
        ("i2", -9999),
        ("i2", 32767),
        ("u2", 0),
        ("u2", 65535),
        ("f4", -999.9),
        ("f4", 1e20),
        ("f8", -1.797e308),
    ],
)
def test_an_undeclared_marker_is_not_averaged_in(tmp_path, dtype, marker):
    values = (CLASSES * np.uint16(100) + 2000).astype(dtype)
    values[11:50, 13:71] = marker
    small = np.load(saved(values, tmp_path / "a.npy", resize=50))
    rest = small[small != values[20, 20]]
    assert rest.size < 0.85 * small.size and 1999 <= rest.min() <= rest.max() <= 7001


def test_huge_integers_are_resized_to_values_that_they_had(tmp_path):
    values = CLASSES + np.uint64(2**63 + 1)
    assert set(np.load(saved(values, tmp_path / "a.npy", resize=50)).ravel()) == set(values.ravel())


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_min_is_white_keeps_the_stored_values(tmp_path, dtype):
    source = by_tifffile(noise(1, dtype), photometric="miniswhite")
    assert np.array_equal(np.load(saved(source, tmp_path / "a.npy")), noise(1, dtype))
    with tifffile.TiffFile(saved(saved(source, tmp_path / "a.isvd"), tmp_path / "a.tif")) as file:
        assert file.pages[0].photometric == tifffile.PHOTOMETRIC.MINISWHITE


def test_ten_bits_keep_their_numbers_and_their_units(tmp_path):
    values = noise(3, np.uint16, 1023)
    source = b"P6 48 32 1023\n" + values.astype(">u2").tobytes()
    report = imgsvd.compress(source, tmp_path / "a.tif", max_error=0)
    assert np.array_equal(numbers_in(report.path), values) and "bit depth" in report.notes[0]
    report = imgsvd.compress(source, tmp_path / "a.isvd", max_error=2)
    assert np.abs(numbers_in(report.path).astype(int) - values).max() == report.max_error == 2


def test_a_palettes_transparency_reaches_tiff(tmp_path):
    source = by_pypng(CLASSES // 10, palette=[(9, 0, 0, 0), *[(9, 9, 0, 255)] * 5])
    again = numbers_in(saved(source, tmp_path / "a.tif", max_error=0))
    assert np.array_equal(again[..., 3] > 0, CLASSES > 0)


def test_a_bound_clears_what_a_stack_hides(hidden, tmp_path):
    frames = np.stack([hidden] * 5)
    again = numbers_in(saved(frames, tmp_path / "a.isvd", max_error=2)).astype(int)
    is_shown = frames[..., 3] > 0
    assert np.abs(again - frames)[is_shown].max() <= 2 and again[~is_shown].max() <= 2


@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_stack_is_turned_in_parts(tmp_path, orientation):
    frames = np.stack([noise(1, np.uint16), gradient(1, np.uint16)])
    source = by_tifffile(frames, extratags=[(274, "H", 1, orientation)])
    again = numbers_in(saved(source, tmp_path / "a.isvd"))
    assert np.array_equal(again[0], ImageOps.exif_transpose(Image.open(io.BytesIO(source))))


def test_the_holes_of_lerc_are_nan(tmp_path):
    values = np.where(CLASSES == 20, np.nan, CLASSES).astype("f4")
    source = raster(tmp_path / "in.tif", values[None], compress="lerc")
    assert np.array_equal(np.load(saved(source, tmp_path / "a.npy")), values, equal_nan=True)


@pytest.mark.parametrize("marker", [0, None])
def test_no_data_is_each_bands_own_and_is_never_averaged_in(tmp_path, marker):
    values = np.full((3, 96, 128), 2000, "i2") + CLASSES
    values[1, 11:40, 13:51] = -32768 if marker is None else marker
    source = raster(tmp_path / "in.tif", values, nodata=marker, photometric="rgb")
    with in_gdal(saved(source, tmp_path / "a.tif", resize=50)) as file:
        small = file.read()
    is_missing = small == values.min()
    assert is_missing[1].any() and not is_missing[[0, 2]].any()
    assert small[~is_missing].min() > 1980


@pytest.mark.parametrize("target", [{}, {"max_error": 1}, {"psnr": 60}, {"rank": 32}])
def test_what_was_drawn_after_a_decomposition_is_what_is_written(tmp_path, target):
    values = noise(1, np.float32) * 1000
    values[0, 0] = np.nan
    picture = imgsvd.read(values)
    imgsvd.decompose(picture)
    picture.pixels[10:20, 10:20] = 0
    again = imgsvd.read(saved(picture, tmp_path / "a.isvd", **target))
    assert np.abs(again.pixels[10:20, 10:20]).max() < 20


def test_the_largest_floats_give_a_picture_that_is_not_called_exact(tmp_path):
    values = (gradient(1) / 255 * 2 - 1) * 1.7e308
    report = imgsvd.compress(values, tmp_path / "a.png")
    with Image.open(report.path) as image:
        assert np.abs(np.asarray(image) / 257 - gradient(1)).max() < 2
    assert not report.exact and "scaled to 16 bits" in report.notes[0]


@pytest.mark.parametrize(("first", "second"), [(5, 6), (6, 5)])
def test_stacks_of_unequal_length_have_no_score(first, second):
    with pytest.raises(imgsvd.ArgumentError, match="frames"):
        imgsvd.ssimulacra2(np.stack([noise()] * first), np.stack([noise()] * second))


def test_a_largest_error_that_a_format_cannot_promise_is_refused(tmp_path):
    for name in ("a.jpg", "a.gif"):
        with pytest.raises(imgsvd.TargetError, match="max_error"):
            imgsvd.compress(noise(), tmp_path / name, max_error=0)
    assert not list(tmp_path.iterdir())
