import math

import numpy as np
import pytest

import imgsvd
from imgsvd.base.progress import unwatched
from imgsvd.export import tracing
from imgsvd.export.comparison import CURVES, Comparison, Point, Variant, sizes_at
from imgsvd.measure.measures import LOOK, PSNR
from tests.pictures import photograph, psnr, screenshot


def compared(picture, measure):
    comparison = Comparison()
    tracing.first_points(picture, measure, (), None, unwatched, comparison.add)
    return comparison


@pytest.mark.parametrize(("measure", "value"), [(PSNR, 33), (LOOK, 70)])
def test_a_small_pictures_curves_are_those_of_its_exports(tmp_path, measure, value):
    picture = imgsvd.read(photograph(192, 256))
    curves = compared(picture, measure).curves(measure)
    assert not any(point.is_estimate for points in curves.values() for point in points)
    sizes = sizes_at(curves, measure, value)
    assert sizes.keys() == set(CURVES)
    for name, extension in (("JPEG", "jpg"), ("AVIF", "avif"), (".isvd cosine", "isvd")):
        report = imgsvd.compress(picture, tmp_path / f"a.{extension}", **{measure.name: value})
        assert sizes[name] == pytest.approx(report.bytes, rel=0.12)


def test_a_large_pictures_estimates_are_near_its_exports(tmp_path):
    picture = imgsvd.read(photograph(900, 1100, "L"))
    curves = compared(picture, PSNR).curves(PSNR)
    assert all(point.is_estimate for points in curves.values() for point in points)
    for name, extension in (("JPEG", "jpg"), (".isvd cosine", "isvd")):
        guess = curves[name][-1]
        real = imgsvd.compress(picture, tmp_path / f"a.{extension}", psnr=guess.psnr)
        assert guess.bytes == pytest.approx(real.bytes, rel=0.3)


def test_a_large_measurement_with_gaps_gets_every_curve():
    values = photograph(800, 1100, "L").astype(np.float32) * 1e-3
    values[::7, ::5] = np.nan
    curves = compared(imgsvd.read(values), PSNR).curves(PSNR)
    assert curves.keys() == set(CURVES)
    assert all(p.look is None and math.isfinite(p.psnr) for c in curves.values() for p in c)


def test_lossless_webp_counts_for_a_screenshot():
    picture = imgsvd.read(screenshot(120, 160).astype(np.uint8))
    curves = compared(picture, LOOK).curves(LOOK)
    assert curves["WebP"][-1].psnr == math.inf
    assert sizes_at(curves, LOOK, 100)["WebP"] == curves["WebP"][-1].bytes


def test_a_format_too_narrow_for_the_picture_has_no_curve():
    picture = imgsvd.read(photograph(4, 16_400, "L"))
    assert compared(picture, PSNR).curves(PSNR).keys() == set(CURVES) - {"WebP"}


def test_no_size_is_interpolated_towards_an_exact_file():
    files = (100, 20), (400, 40), (9000, math.inf)
    curves = {"a": [Point(Variant("a"), 0, *file) for file in files]}
    sizes = [sizes_at(curves, PSNR, value)["a"] for value in (10, 30, 41)]
    assert sizes == pytest.approx([100, 200, 9000])


def test_deep_data_is_compared_on_one_scale(photo):
    eight, deep = imgsvd.read(photo), imgsvd.read(photo.astype(np.uint16) * 64 + 6000)
    (_, plain), (decoded, scaled) = (tracing.jpeg_within(p, 6000, unwatched) for p in (eight, deep))
    assert scaled.psnr == pytest.approx(psnr(deep.pixels, decoded.pixels, deep.peak))
    assert scaled.psnr < plain.psnr + 0.5
