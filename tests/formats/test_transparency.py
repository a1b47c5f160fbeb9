import numpy as np
import pytest

from imgsvd.data.filling import filled
from imgsvd.data.picture import Picture
from imgsvd.data.transparency import interleaved
from imgsvd.export.conversion import conform
from imgsvd.formats import JPEG, TIFF
from imgsvd.formats.reading import read
from tests.formats.samples import by_pillow, encode, gradient, mean_error, noise, opened


def cut_out(colors, hidden_colors):
    y, x = np.indices(colors.shape[:2]) / np.reshape(colors.shape[:2], (2, 1, 1))
    is_visible = np.hypot(x - 0.5, y - 0.5) < 0.4
    pixels = np.where(is_visible[..., None], colors, hidden_colors)
    return np.dstack([pixels, is_visible * np.uint8(255)]), is_visible


def smoothed(samples):
    return filled(read(samples)).pixels


def test_reading_keeps_hidden_colours():
    samples, _ = cut_out(gradient(), noise())
    assert np.array_equal(interleaved(read(samples)), samples)


def test_filled_hidden_colours_leave_no_trace_and_visible_ones_are_untouched():
    noisy, is_visible = cut_out(gradient(), noise())
    original = noisy.copy()
    picture = filled(read(noisy))
    assert np.array_equal(picture.pixels, smoothed(cut_out(gradient(), np.uint8(0))[0]))
    assert np.array_equal(picture.pixels[is_visible], gradient()[is_visible])
    assert np.array_equal(picture.alpha, original[..., 3])
    assert np.array_equal(noisy, original)


@pytest.mark.parametrize("shape", [(33, 47), (701, 903), (3, 100_001)])
def test_a_flat_shape_becomes_a_flat_picture(shape):
    flat = np.full((*shape, 3), (10, 200, 77), np.uint8)
    assert np.array_equal(smoothed(cut_out(flat, np.uint8(255))[0]), flat)


def test_the_fill_costs_less_rank_than_black():
    samples, _ = cut_out(gradient(), np.uint8(0))
    smooth, black = (
        np.linalg.svd(pixels[..., 0], compute_uv=False)[4:].sum()
        for pixels in (smoothed(samples), samples)
    )
    assert smooth < black / 4


def test_a_wholly_transparent_picture_is_flat():
    assert not smoothed(np.dstack([noise(), noise(1) * 0])).any()


@pytest.mark.parametrize("dtype", [np.int16, np.int64, np.float64])
def test_alpha_up_to_255_in_a_wide_type_is_not_taken_for_invisible(dtype):
    samples = np.array([[[0, 255], [255, 255], [0, 51]]], dtype)
    assert conform(read(samples), JPEG).pixels.tolist() == [[0, 255, 204]]


def test_alpha_of_another_type_is_scaled_for_the_file():
    picture = Picture(noise(3, np.uint16), noise(1))
    assert np.array_equal(opened(encode(picture, TIFF)).alpha, noise(1) * np.uint16(257))


def test_premultiplied_avif():
    data = by_pillow(gradient(4), "AVIF", alpha_premultiplied=True, quality=100)
    assert mean_error(opened(data).pixels, gradient()) < 3
