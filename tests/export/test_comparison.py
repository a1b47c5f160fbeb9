import math

import numpy as np
import pytest

import imgsvd
from imgsvd.base.progress import unwatched
from imgsvd.export import tracing
from imgsvd.export.comparison import CURVES, Coding, Comparison, Point, Score, sizes_at
from tests.pictures import photograph, psnr, screenshot


def compared(picture, score):
    comparison = Comparison()
    tracing.first_points(picture, score, (), None, unwatched, comparison.add)
    return comparison


@pytest.mark.parametrize(("score", "value"), [(Score.PSNR, 33), (Score.LOOK, 70)])
def test_a_small_pictures_curves_are_those_of_its_exports(tmp_path, score, value):
    picture = imgsvd.read(photograph(192, 256))
    curves = compared(picture, score).curves(score)
    assert not any(point.is_estimate for points in curves.values() for point in points)
    sizes = sizes_at(curves, score, value)
    assert sizes.keys() == set(CURVES)
    for name, extension in (("JPEG", "jpg"), ("AVIF", "avif"), (".isvd cosine", "isvd")):
        report = imgsvd.compress(picture, tmp_path / f"a.{extension}", **{score.value: value})
        assert sizes[name] == pytest.approx(report.bytes, rel=0.12)


def test_estimates_are_near_the_real_files_that_replace_them():
    picture = imgsvd.read(photograph(900, 1100, "L"))
    comparison = compared(picture, Score.PSNR)
    before = comparison.curves(Score.PSNR)
    assert all(point.is_estimate for points in before.values() for point in points)
    for name in ("JPEG", ".isvd cosine"):
        while estimates := [p for p in comparison.curves(Score.PSNR)[name] if p.is_estimate]:
            tracing.refine(picture, estimates, None, unwatched, comparison.refine)
        guess, real = before[name][-1], comparison.curves(Score.PSNR)[name][-1]
        assert guess.bytes == pytest.approx(real.bytes, rel=0.3)
        assert guess.psnr == pytest.approx(real.psnr, abs=1)


def test_a_large_measurement_with_gaps_gets_every_curve():
    values = photograph(800, 1100, "L").astype(np.float32) * 1e-3
    values[::7, ::5] = np.nan
    curves = compared(imgsvd.read(values), Score.PSNR).curves(Score.PSNR)
    assert curves.keys() == set(CURVES)
    assert all(p.look is None and math.isfinite(p.psnr) for c in curves.values() for p in c)


def test_lossless_webp_counts_for_a_screenshot():
    picture = imgsvd.read(screenshot(120, 160).astype(np.uint8))
    curves = compared(picture, Score.LOOK).curves(Score.LOOK)
    assert curves["WebP"][-1].psnr == math.inf
    assert sizes_at(curves, Score.LOOK, 100)["WebP"] == curves["WebP"][-1].bytes


def test_a_format_too_narrow_for_the_picture_has_no_curve():
    picture = imgsvd.read(photograph(4, 16_400, "L"))
    assert compared(picture, Score.PSNR).curves(Score.PSNR).keys() == set(CURVES) - {"WebP"}


def test_no_size_is_interpolated_towards_an_exact_file():
    files = (100, 20), (400, 40), (9000, math.inf)
    curves = {"a": [Point(Coding("a"), 0, *file) for file in files]}
    sizes = [sizes_at(curves, Score.PSNR, value)["a"] for value in (10, 30, 41)]
    assert sizes == pytest.approx([100, 200, 9000])


def test_deep_data_is_compared_on_one_scale(photo):
    eight, deep = imgsvd.read(photo), imgsvd.read(photo.astype(np.uint16) * 64 + 6000)
    (_, plain), (decoded, scaled) = (tracing.jpeg_within(p, 6000, unwatched) for p in (eight, deep))
    assert scaled.psnr == pytest.approx(psnr(deep.pixels, decoded.pixels, deep.peak))
    assert scaled.psnr < plain.psnr + 0.5
