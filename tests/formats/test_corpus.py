"""Real files, from the `formats` folder inside the one that IMGSVD_CORPUS names."""

import os
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import png
import pytest
import tifffile
from PIL import Image

import imgsvd
from imgsvd.errors import ReadError
from imgsvd.formats.reading import read
from tests.formats.samples import mean_error, through_pypng
from tests.other_readers import in_gdal, numbers_in

CORPUS = os.environ.get("IMGSVD_CORPUS")
pytestmark = pytest.mark.skipif(not CORPUS, reason="IMGSVD_CORPUS is not set")


def files(pattern):
    found = sorted(Path(CORPUS or "", "formats").glob(pattern))
    assert found
    return found


def is_refused(path):
    return "damaged" in path.parent.name


def test_only_damaged_files_are_refused():
    for path in filter(is_refused, files("*/*")):
        with pytest.raises(ReadError, match=f"{path.name}: .*damaged"):
            read(path)


def test_pngsuite_agrees_with_an_independent_decoder():
    for path in files("pngsuite/*.png"):
        picture, expected = read(path), through_pypng(path.read_bytes())
        is_visible = np.ones(expected.shape[:2], bool)
        if expected.shape[2] % 2 == 0:
            assert np.array_equal(picture.alpha, expected[..., -1]), path
            is_visible, expected = expected[..., -1] > 0, expected[..., :-1]
        assert (np.atleast_3d(picture.pixels) == expected)[is_visible].all(), path


def test_all_orientations_show_the_same_scene():
    first, *others = (read(path).pixels for path in files("orientation/*"))
    assert max(mean_error(first, other) for other in others) < 4


def by_another_library(path):
    """Its numbers, with any alpha as the last sample, and where GDAL finds them missing."""
    if path.suffix in (".tif", ".tiff"):
        with in_gdal(path) as file:
            return tifffile.imread(path), file.read_masks(1) == 0
    if path.suffix == ".png":
        width, height, rows, info = png.Reader(bytes=path.read_bytes()).read()
        samples = np.array(list(map(list, rows))).reshape(height, width, -1)
        if "transparent" in info:
            is_shown = (samples != info["transparent"]).any(axis=2)
            samples = np.dstack([samples, is_shown * (2 ** info["bitdepth"] - 1)])
        return samples, None
    if path.suffix in (".npy", ".hdr"):
        return numbers_in(path), None
    if path.suffix in (".jxl", ".avif") or path.name.startswith(("12bit", "rgb32bf")):
        return imagecodecs.imread(path), None
    if path.suffix in (".heic", ".heif"):
        return np.asarray(pillow_heif.open_heif(path, False, hdr_to_16bit=False)), None
    with Image.open(path) as image:
        if image.format == "MPO" or getattr(image, "n_frames", 1) == 1:
            return np.asarray(image), None
    return numbers_in(path), None


@pytest.mark.parametrize("folder", ["formats", "science", "stacks"])
def test_a_lossless_export_has_the_sources_numbers_or_says_why_not(folder, tmp_path):
    paths = [path for path in sorted(Path(CORPUS, folder).rglob("*.*")) if not is_refused(path)]
    for path in paths:
        if path.suffix in (".dcm", ".img"):
            continue
        report = imgsvd.compress(path, tmp_path / "a.tif", overwrite=True)
        if not report.exact or "turned upright" in report.notes:
            assert report.notes, path
            continue
        (before, gaps), (after, gaps_after) = map(by_another_library, (path, report.path))
        assert np.array_equal(before.squeeze(), after.squeeze(), equal_nan=True), path
        assert gaps is None or np.array_equal(gaps, gaps_after), path
