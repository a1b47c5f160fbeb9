import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import imgsvd
from imgsvd.export import decompositions
from tests.pictures import load, low_rank, photograph, psnr

LOSSY = ["jpg", "webp", "avif"]
EVERY = [*LOSSY, "png", "tif", "isvd"]


def decoded(path):
    return imgsvd.read(path).pixels if path.suffix in (".isvd", ".npy") else load(path)


@pytest.mark.parametrize("method", ["svd", "pca", "patch"])
@pytest.mark.parametrize("extension", [*EVERY, "npy"])
def test_a_rank_is_saved_and_measured_on_the_file(photo, photo_file, extension, method):
    path = photo_file.with_name(f"out.{extension}")
    report = imgsvd.compress(photo_file, path, rank=8, method=method)
    assert (report.rank, report.method, report.bytes) == (8, method, path.stat().st_size)
    assert report.psnr == pytest.approx(psnr(photo, decoded(path)), abs=0.01)
    shown = psnr(photo, imgsvd.decompose(photo, method).reconstruct(8))
    assert report.psnr == pytest.approx(shown, abs=1.5 if extension in LOSSY else 0.3)
    assert 0.3 < report.ssim < 1


@pytest.mark.parametrize("extension", [*EVERY, "npy"])
@pytest.mark.parametrize("target", [28, 38])
def test_a_psnr_is_reached(photo, tmp_path, extension, target):
    path = tmp_path / f"out.{extension}"
    report = imgsvd.compress(photo, path, psnr=target)
    assert target <= psnr(photo, decoded(path)) == pytest.approx(report.psnr, abs=0.01)
    if extension in LOSSY:
        assert report.rank is None and any("no rank was cut" in note for note in report.notes)


@pytest.mark.parametrize("extension", EVERY)
def test_a_size_is_not_exceeded_and_mostly_used(photo, tmp_path, extension):
    size = {"png": 80_000, "tif": 120_000}.get(extension, 9_000)
    method = "svd" if extension in ("png", "tif") else None
    report = imgsvd.compress(photo, tmp_path / f"out.{extension}", size=size, method=method)
    assert 0.9 * size <= report.bytes == report.path.stat().st_size <= size


def test_the_jpeg_found_is_the_smallest_of_its_kind(photo, tmp_path):
    def trial(quality):
        file = io.BytesIO()
        Image.fromarray(photo).save(file, "JPEG", quality=quality, optimize=True)
        return file.tell(), psnr(photo, load(file))

    smallest = min(size for size, reached in map(trial, range(1, 101)) if reached >= 31)
    assert imgsvd.compress(photo, tmp_path / "out.jpg", psnr=31).bytes <= smallest * 1.01


@pytest.mark.parametrize("target", [{"size": 90_000}, {"psnr": 36}])
def test_a_large_picture_is_searched_by_a_sample_and_checked_whole(tmp_path, target):
    pixels = photograph(1300, 1500)
    report = imgsvd.compress(pixels, tmp_path / "out.jpg", **target)
    assert 0.93 * target.get("size", 0) <= report.bytes <= target.get("size", np.inf)
    assert psnr(pixels, load(report.path)) >= target.get("psnr", 0)


def test_rank_with_size_encodes_that_picture_to_fit(photo, tmp_path):
    for extension in ("jpg", "isvd"):
        report = imgsvd.compress(photo, tmp_path / f"out.{extension}", rank=20, size=4000)
        assert report.rank == 20 and report.bytes <= 4000


def test_webp_goes_lossless_if_it_must(photo, tmp_path):
    imgsvd.compress(photo, tmp_path / "out.webp", psnr=55)
    assert np.array_equal(load(tmp_path / "out.webp"), photo)


def test_the_uncut_picture_wins_where_it_is_smaller(tmp_path):
    report = imgsvd.compress(255 * np.tri(200, dtype=np.uint8), tmp_path / "out.png", psnr=30)
    assert report.rank is None and report.psnr == np.inf


def test_an_impossible_target_names_the_best_and_writes_nothing(photo, tmp_path):
    with pytest.raises(imgsvd.TargetError, match=r"at best \d\d\.\d+ dB"):
        imgsvd.compress(photo, tmp_path / "out.jpg", psnr=70)
    for extension in ("jpg", "png", "npy", "npz"):
        with pytest.raises(imgsvd.TargetError, match=r"smallest .* is [\d,]+ bytes"):
            imgsvd.compress(photo, tmp_path / f"out.{extension}", size=100)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("target", [{"rank": 10}, {"energy": 0.99}, {"psnr": 26}])
def test_only_the_components_needed_are_computed(tmp_path, monkeypatch, target):
    pixels, counts, real = photograph(900, 1000), [], decompositions.decompose_any

    def recording(*arguments, **options):
        counts.append(arguments[3])
        return real(*arguments, **options)

    monkeypatch.setattr(decompositions, "decompose_any", recording)
    report = imgsvd.compress(pixels, tmp_path / "out.npy", **target)
    exact = imgsvd.decompose(pixels)
    assert max(counts) <= max(32, 3 * report.rank)
    assert report.psnr == pytest.approx(psnr(pixels, exact.reconstruct(report.rank)), abs=0.02)
    if "energy" in target:
        assert report.rank == exact.rank_for(**target)


@pytest.mark.parametrize(
    "name, options, words",
    [
        ("a.npz", {}, "needs a target"),
        ("a.jpg", {"look": "nice"}, "no look"),
        ("a.jpg", {"look": 101}, "at most 100"),
        ("a.jpg", {"look": 70, "size": 9000}, "conflict"),
        ("a.jpg", {"resize": (0, 5)}, "resize"),
        ("a.jpg", {"rank": 5, "energy": 0.9}, "conflict"),
        ("a.jpg", {"psnr": 30, "size": 9000}, "conflict"),
        ("a.jpg", {"size": 9000, "quality": 50}, "conflict"),
        ("a.jpg", {"size": 9000, "method": "pca"}, "no effect"),
        ("a.png", {"rank": 5, "quality": 50}, "no effect"),
        ("a.png", {"rank": 204}, "from 1 to 203"),
        ("a.png", {"rank": 65, "method": "patch"}, "from 1 to 64"),
        ("a.png", {"size": "9KB"}, "whole number"),
        ("a.doc", {"rank": 5}, r"\.png"),
    ],
)
def test_wrong_options_are_explained(photo, tmp_path, name, options, words):
    with pytest.raises(imgsvd.ArgumentError, match=words):
        imgsvd.compress(photo, tmp_path / name, **options)


def test_nothing_is_replaced_unasked_and_the_source_never(photo_file):
    before, path = photo_file.read_bytes(), photo_file.with_name("out.png")
    path.write_bytes(b"precious")
    with pytest.raises(imgsvd.WriteError, match="exists"):
        imgsvd.compress(photo_file, path, rank=5)
    assert path.read_bytes() == b"precious"
    assert imgsvd.compress(photo_file, path, rank=5, overwrite=True).bytes == path.stat().st_size
    for source in (photo_file, imgsvd.read(photo_file)):
        with pytest.raises(imgsvd.WriteError, match="input"):
            imgsvd.compress(source, photo_file, rank=5, overwrite=True)
    assert photo_file.read_bytes() == before


def test_a_result_larger_than_its_source_says_so(photo, tmp_path):
    Image.fromarray(photo).save(tmp_path / "small.jpg", quality=40)
    report = imgsvd.compress(tmp_path / "small.jpg", tmp_path / "out.png", rank=30)
    assert report.grew and any("larger than its source" in note for note in report.notes)


@pytest.mark.parametrize("extension", EVERY)
def test_grey_with_alpha_is_measured_in_every_format(photo, tmp_path, extension):
    alpha = np.where(np.arange(301) < 200, photo[..., 0], 0)
    report = imgsvd.compress(
        np.dstack([photo[..., 1], alpha]), tmp_path / f"a.{extension}", psnr=33
    )
    assert report.psnr >= 33
    if extension != "jpg":
        assert np.array_equal(imgsvd.read(report.path).alpha, alpha)


@pytest.mark.parametrize("dtype", ["u2", "i2", "i4", "f4", "f8"])
def test_deep_data_keeps_its_type_and_values(tmp_path, dtype):
    values = (low_rank(50, 60, 4) * 100).astype(dtype)
    report = imgsvd.compress(values, tmp_path / "out.tif", rank=4)
    back = imgsvd.read(report.path).pixels
    assert back.dtype == dtype and np.allclose(back, values, atol=1e-6)


@pytest.mark.parametrize("target", [{"psnr": 30}, {"size": 200_000}])
def test_factors_meet_a_target_by_their_rank(photo, tmp_path, target):
    report = imgsvd.compress(photo, tmp_path / "out.npz", **target)
    with np.load(report.path) as factors:
        assert factors["s"].shape == (3, report.rank)
    assert report.psnr >= target.get("psnr", 0) and report.bytes <= target.get("size", np.inf)


def test_the_library_loads_no_qt(photo_file):
    script = "import imgsvd, sys; imgsvd.compress(*sys.argv[1:], rank=3); print(*sys.modules)"
    command = [sys.executable, "-c", script, photo_file, photo_file.with_suffix(".jpg")]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "numpy" in modules and not {"PySide6", "scipy"} & set(modules)


@pytest.mark.parametrize("dtype", ["f4", "i8"])
def test_alpha_in_a_wide_type_keeps_its_numbers_and_its_meaning(photo, tmp_path, dtype):
    rgba = np.dstack([photo, photo[..., 0] | 1]).astype(dtype)
    for name in ("a.npy", "a.tif"):
        assert np.array_equal(
            imgsvd.read(imgsvd.compress(rgba, tmp_path / name, rank=203).path).alpha, rgba[..., 3]
        )
    imgsvd.compress(rgba, tmp_path / "a.webp", rank=203)
    assert np.array_equal(load(tmp_path / "a.webp")[..., 3], rgba[..., 3])
    assert len(imgsvd.read(rgba - 100).frames) == 4


def test_the_predicted_psnr_is_that_of_the_visible_pixels(photo, tmp_path):
    rgba = np.dstack([photo, np.zeros(photo.shape[:2], np.uint8)])
    rgba[60:140, 100:200, 3] = 255
    measured = imgsvd.compress(rgba, tmp_path / "a.png", rank=10).psnr
    assert imgsvd.decompose(rgba).psnr(10) == pytest.approx(measured, abs=1)


def test_a_reduced_palette_is_not_called_lossless(photo, tmp_path):
    report = imgsvd.compress(photo, tmp_path / "a.gif", psnr=25)
    assert report.notes == (
        f"reduced to {len(Image.open(io.BytesIO(report.path.read_bytes())).getcolors())} colours",
        "no rank was cut: GIF does better by itself, with fewer colours",
    )
