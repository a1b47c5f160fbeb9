"""Targets by look, the defaults, and fewer pixels in place of a ruined picture."""

import numpy as np
import pytest
from PIL import Image

import imgsvd
from imgsvd.export import batch
from imgsvd.export.batch_names import find_inputs, name_results
from imgsvd.export.target import Target
from tests.formats.samples import by_pillow
from tests.pictures import load, photograph


@pytest.mark.parametrize("extension", ["jpg", "webp", "avif", "isvd"])
@pytest.mark.parametrize(("look", "least"), [("fair", 50), (64.5, 64.5), ("very good", 80)])
def test_a_look_is_reached_narrowly(photo, tmp_path, extension, look, least):
    report = imgsvd.compress(photo, tmp_path / f"a.{extension}", look=look)
    assert least <= report.look == imgsvd.ssimulacra2(photo, report.path)
    assert report.look <= least + 3 or extension == "webp"


def test_a_large_picture_reaches_its_look_too(tmp_path):
    assert 70 <= imgsvd.compress(photograph(1400, 1500), tmp_path / "a.jpg").look <= 73


def test_a_look_out_of_reach_names_the_best(photo, tmp_path):
    with pytest.raises(imgsvd.TargetError, match=r"at best a score of \d\d"):
        imgsvd.compress(photo, tmp_path / "a.gif", look=99)


@pytest.mark.parametrize(
    ("extension", "least"), [("jpg", 70), ("png", 90), ("tif", 100), ("npy", 100)]
)
def test_no_target_is_needed(photo, tmp_path, extension, least):
    assert imgsvd.compress(photo, tmp_path / f"a.{extension}").look >= least


def test_jpeg_is_smaller_than_libjpegs_at_the_same_look(photo, tmp_path):
    (tmp_path / "plain.jpg").write_bytes(plain := by_pillow(photo, "JPEG", optimize=True))
    look = imgsvd.ssimulacra2(photo, tmp_path / "plain.jpg")
    assert imgsvd.compress(photo, tmp_path / "a.jpg", look=look).bytes < 0.92 * len(plain)


@pytest.mark.parametrize("extension", ["png", "gif", "tif"])
@pytest.mark.parametrize("colors", [2, 3, 16, 256])
def test_few_colours_are_kept_exactly(tmp_path, extension, colors):
    random = np.random.default_rng(colors)
    labels = random.integers(0, 256, (colors, 3), np.uint8)[random.integers(colors, size=(33, 45))]
    report = imgsvd.compress(labels, tmp_path / f"a.{extension}")
    with Image.open(report.path) as image:
        assert np.array_equal(image.convert("RGB"), labels)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_black_and_white_keeps_its_depth(tmp_path, name):
    page = photograph(300, 400, "L") > 110
    for source, mode in ((page, "1"), (page * np.uint8(255), "L")):
        report = imgsvd.compress(source, tmp_path / name, overwrite=True)
        with Image.open(report.path) as image:
            assert image.mode == mode and np.array_equal(image, source)


def test_a_measurement_is_kept_and_never_judged_by_look(photo, tmp_path):
    values = photo[..., 0] * np.uint16(9)
    report = imgsvd.compress(values, tmp_path / "a.png")
    assert report.look is None and np.array_equal(load(report.path), values)
    assert imgsvd.compress(values, tmp_path / "a.isvd").exact
    assert imgsvd.compress(values, tmp_path / "a.jpg").look >= 70
    with pytest.raises(imgsvd.ArgumentError, match="measurement"):
        imgsvd.compress(values, tmp_path / "b.png", look=70)
    with pytest.raises(imgsvd.TargetError, match="smallest"):
        imgsvd.compress(values, tmp_path / "b.png", size=9000)


def test_a_deep_picture_gets_10_bit_avif_with_its_metadata(photo, tmp_path):
    picture = imgsvd.Picture(
        photo * np.uint16(257),
        np.full((203, 301), 65535, "u2") * np.tri(203, 301, 250, "u2"),
        dpi=(300, 300),
    )
    again = imgsvd.read(imgsvd.compress(picture, tmp_path / "a.avif").path)
    assert (
        again.pixels.dtype == np.uint16
        and again.dpi == (300, 300)
        and np.array_equal(again.alpha, picture.alpha)
    )
    assert imgsvd.ssimulacra2(picture, again) >= 70 and load(tmp_path / "a.avif").shape == (
        203,
        301,
        4,
    )


@pytest.mark.parametrize("extension", ["jpg", "avif"])
def test_fine_colour_gets_full_chroma(tmp_path, extension):
    stripes = np.uint8([[220, 0, 0], [0, 0, 220]])[np.indices((64, 96)).sum(axis=0) % 2]
    assert imgsvd.compress(stripes, tmp_path / f"a.{extension}", quality=100).psnr > 40


@pytest.mark.parametrize("extension", ["jpg", "webp", "avif", "png", "gif"])
def test_a_tight_size_gives_fewer_pixels_that_look_right(photo, tmp_path, extension):
    report = imgsvd.compress(photo, tmp_path / f"a.{extension}", size=3500)
    assert 2800 < report.bytes <= 3500 and report.look >= 60 and report.width < 301
    assert load(report.path).shape[:2] == (report.height, report.width)
    if extension == "jpg":
        kept = imgsvd.compress(photo, tmp_path / "b.jpg", size=3500, shrink=False)
        assert kept.width == 301 and kept.look_word == "poor"


def test_a_size_is_a_ceiling(photo, tmp_path):
    assert 90 <= imgsvd.compress(photo, tmp_path / "a.jpg", size=10**7).look < 92


@pytest.mark.parametrize(
    ("box", "size"), [(100, (100, 67)), ((900, 50), (74, 50)), (999, (301, 203))]
)
def test_resize_keeps_the_shape_and_the_printed_size(photo, tmp_path, box, size):
    report = imgsvd.compress(imgsvd.Picture(photo, dpi=(301, 301)), tmp_path / "a.tif", resize=box)
    again = imgsvd.read(report.path)
    assert (report.width, report.height) == size and again.dpi[0] == pytest.approx(size[0])
    assert (
        np.abs(
            again.pixels - np.asarray(Image.fromarray(photo).resize(size, Image.LANCZOS), int)
        ).max()
        <= 1
    )


def test_hidden_colours_do_not_bleed_into_a_resized_edge(tmp_path):
    is_seen = np.hypot(*np.indices((90, 90)) - 45) < 30
    pixels = np.uint8([[0, 255, 0], [200, 10, 10]])[is_seen.astype(int)]
    picture = imgsvd.Picture(pixels, is_seen * np.uint8(255))
    small = load(imgsvd.compress(picture, tmp_path / "a.tif", resize=31).path)
    assert np.abs(small[small[..., 3] > 0][:, :3] - [200, 10, 10]).max() <= 1


@pytest.fixture
def run(photo, tmp_path):
    (tmp_path / "in").mkdir()
    Image.fromarray(photo).save(tmp_path / "in/a.png")
    Image.fromarray(photograph(400, 600)).save(tmp_path / "in/a.jpg", quality=97)
    Image.fromarray(photo[:40, :40]).save(tmp_path / "in/b.png")

    def run(target, **options):
        tasks = name_results(find_inputs([tmp_path / "in"]), tmp_path / "out", None)
        return {
            e.report.path.name: e.report
            for e in batch.run(tasks, target, overwrite=True, **options)
        }

    return run


def test_a_png_that_would_have_to_shrink_becomes_jpeg(run):
    reports = run(Target(size=12_000))
    assert set(reports) == {"a.jpg", "a-png.jpg", "b.png"} and reports["a-png.jpg"].width == 301


def test_a_rank_too_high_for_one_picture_of_a_batch_means_its_highest(run):
    assert {name: each.rank for name, each in run(Target(rank=90)).items()}["b.png"] == 40


@pytest.mark.parametrize("total", [20_000, 60_000, 90_000])
def test_a_total_is_shared_for_equal_looks(run, total):
    reports = run(Target(), total=total)
    assert 0.8 * total < sum(each.bytes for each in reports.values()) <= total
    looks = [each.look for name, each in reports.items() if name.startswith("a")]
    assert min(looks) >= 60 and max(looks) - min(looks) < 8
