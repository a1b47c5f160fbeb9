"""With no target nothing is lost that need not be, and a lossy result says what it gave up."""

import numpy as np
import pytest
from PIL import Image, ImageSequence

import imgsvd
from tests.formats.samples import by_pillow, gradient
from tests.other_readers import numbers_in


@pytest.fixture
def instances():
    """400 colours that look much alike."""
    ids = np.random.default_rng(0).permutation(6400).reshape(80, 80) % 400
    return np.dstack([ids % 20, ids // 20, ids * 0]).astype(np.uint8) + 100


def delays_of(path):
    with Image.open(path) as image:
        return [frame.info["duration"] for frame in ImageSequence.Iterator(image)]


@pytest.mark.parametrize("extension", ["png", "tif", "npy", "isvd"])
def test_what_can_be_lossless_is(instances, tmp_path, extension):
    report = imgsvd.compress(instances, tmp_path / f"a.{extension}")
    assert np.array_equal(numbers_in(report.path), instances)
    assert report.exact and "--look" in report.hint


def test_gif_is_lossless_if_the_colours_fit(instances, tmp_path):
    report = imgsvd.compress(instances[:3], tmp_path / "a.gif")
    assert report.exact and np.array_equal(numbers_in(report.path)[0], instances[:3])


def test_gif_keeps_the_levels_of_a_measurement_with_holes(tmp_path):
    values = gradient(1) // 2 * np.float32(2)
    values[5:20, 5:30] = np.nan
    assert imgsvd.compress(values, tmp_path / "a.gif").max_error == 0


def test_a_reduced_palette_counts_its_colours(instances, tmp_path):
    report = imgsvd.compress(instances, tmp_path / "a.png", look=70)
    left = len(np.unique(numbers_in(report.path).reshape(-1, 3), axis=0))
    assert report.notes == (f"400 colours reduced to {left}",) and report.hint is None


def test_a_method_without_a_target_is_named_as_unused(photo, tmp_path):
    report = imgsvd.compress(photo, tmp_path / "a.isvd", method="svd")
    assert report.exact and "svd was not used" in report.notes[0]


@pytest.mark.parametrize("extension", ["gif", "webp", "avif", "png", "isvd"])
def test_every_frame_reaches_the_look(photo, tmp_path, extension):
    frames = np.full((12, 64, 96, 3), 250, np.uint8)
    frames[np.arange(12), 5, np.arange(12) * 8], frames[7] = 0, photo[60:124, 100:196]
    report = imgsvd.compress(frames, tmp_path / f"a.{extension}", look=70)
    scores = list(map(imgsvd.ssimulacra2, frames, numbers_in(report.path)[..., :3]))
    assert 70 <= report.look == pytest.approx(min(scores), abs=0.5)


@pytest.mark.parametrize("target", [{}, {"look": 60}, {"psnr": 30}, {"size": 7000}])
@pytest.mark.parametrize("extension", ["jpg", "webp", "avif", "gif", "png", "isvd"])
def test_compressing_a_result_again_changes_no_pixel(photo, tmp_path, extension, target):
    first = imgsvd.compress(photo[:120, :160], tmp_path / f"a.{extension}", **target)
    second = imgsvd.compress(first.path, tmp_path / f"b.{extension}", **target)
    assert np.array_equal(numbers_in(second.path), numbers_in(first.path))


def test_a_tiff_cut_to_a_psnr_is_not_cut_again(photo, tmp_path):
    first = imgsvd.compress(photo, tmp_path / "a.tif", psnr=20)
    second = imgsvd.compress(first.path, tmp_path / "b.tif", psnr=20)
    assert first.rank and np.array_equal(numbers_in(second.path), numbers_in(first.path))


@pytest.mark.parametrize("extension", ["jpg", "webp", "avif"])
def test_a_quality_is_not_applied_twice(photo, tmp_path, extension):
    first = imgsvd.compress(photo, tmp_path / f"a.{extension}", quality=60)
    second = imgsvd.compress(first.path, tmp_path / f"b.{extension}", quality=60)
    assert second.path.read_bytes() == first.path.read_bytes()
    assert imgsvd.compress(first.path, tmp_path / f"c.{extension}", quality=20).quality == 20


def test_webp_at_its_best_quality_is_lossless_where_that_is_smaller(tmp_path):
    is_red = np.random.default_rng(0).random((10, 1)) * np.arange(200) % 2 > 1
    text = np.where(np.tile(is_red, (10, 1))[..., None], [255, 0, 0], [0, 0, 255]).astype(np.uint8)
    report = imgsvd.compress(text, tmp_path / "a.webp", quality=100)
    assert report.exact and report.bytes < 1000


@pytest.mark.parametrize(("delay", "count"), [(17, 15), (20, 30), (0, 30)])
def test_a_gif_plays_at_its_sources_speed(tmp_path, delay, count):
    first, *others = (Image.fromarray(np.roll(gradient(1), shift, 1)) for shift in range(30))
    source = by_pillow(
        first, "WEBP", save_all=True, append_images=others, duration=delay, lossless=True
    )
    report = imgsvd.compress(source, tmp_path / "a.gif")
    delays = delays_of(report.path)
    assert (len(delays), sum(delays)) == (count, 30 * (delay or 100)) and min(delays) >= 20
    assert any("dropped" in note for note in report.notes) == (count < 30)


@pytest.mark.parametrize("target", [{"max_error": 25}, {"psnr": 20}, {"rank": 2}])
def test_a_second_loss_does_not_hide_the_first(photo, tmp_path, target):
    first = imgsvd.compress(photo, tmp_path / "a.isvd", max_error=10)
    second = imgsvd.compress(first.path, tmp_path / "b.isvd", **target)
    assert "lossy already" in imgsvd.compress(second.path, tmp_path / "a.png").notes[0]


def test_a_lossy_isvd_is_never_decoded_as_exact(photo, tmp_path):
    for target, words in (({"psnr": 30}, "30.0 dB"), ({"rank": 5}, "rank 5")):
        lossy = imgsvd.compress(photo, tmp_path / "a.isvd", overwrite=True, **target).path
        report = imgsvd.compress(lossy, tmp_path / "a.png", overwrite=True)
        assert not report.exact and words in report.notes[0]
