"""Choosing a format, conforming a picture to it, and encoding it."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from imgsvd.data.picture import Picture
from imgsvd.data.transparency import interleaved
from imgsvd.errors import ArgumentError, WriteError
from imgsvd.export.conversion import conform
from imgsvd.formats import AVIF, ISVD, JPEG, NPY, NPZ, PNG, TIFF, WEBP, format_for
from imgsvd.formats.png import filters
from imgsvd.formats.reading import read
from tests.formats.samples import encode, gradient, mean_error, noise, opened, through_pypng


def as_picture(samples):
    """An even number of channels ends in alpha, whatever its values."""
    if samples.ndim == 2 or samples.shape[2] == 3:
        return Picture(samples)
    colors = samples[..., :3] if samples.shape[2] == 4 else samples[..., 0]
    return Picture(colors, samples[..., -1])


def each(*formats):
    return pytest.mark.parametrize("format", formats, ids=lambda format: format.name)


@pytest.mark.parametrize("name", ["a.b/c.JPEG", Path("c.jpg"), ".Jpg", "jpg"])
def test_a_format_is_named_by_its_extension(name):
    assert format_for(name) is JPEG


@pytest.mark.parametrize("name", ["a.heic", "", "photo", "folder/png", Path("png")])
def test_an_unknown_format_lists_the_choices(name):
    with pytest.raises(ArgumentError, match=r"\.jpg, \.png"):
        format_for(name)


@each(TIFF, NPY)
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i8", "f4", "f8"])
def test_every_type_comes_back_exactly(format, channels, dtype):
    samples = noise(channels, dtype)
    conformed = conform(read(samples), format)
    again = interleaved(opened(encode(conformed, format)))
    assert again.dtype == dtype and np.array_equal(again, samples)
    assert conformed.conversions == ()


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("window", [np.s_[:], np.s_[:1], np.s_[:, :1]])
def test_png_is_exact_for_an_independent_decoder(channels, dtype, window):
    for samples in (noise(channels, dtype)[window], gradient(channels, dtype)[window]):
        assert np.array_equal(
            through_pypng(encode(as_picture(samples), PNG)),
            np.atleast_3d(samples),
        )


@pytest.mark.parametrize("kind", [*range(5), None])
def test_every_png_filter_is_right_across_strips(monkeypatch, kind):
    monkeypatch.setattr(filters, "deflated", lambda samples: filters.deflated_as(samples, kind))
    samples = np.random.default_rng(0).integers(0, 256, (400, 300, 3), np.uint8)
    assert np.array_equal(Image.open(io.BytesIO(encode(Picture(samples), PNG))), samples)


@each(WEBP, AVIF)
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("dpi", [None, (72, 72)])
def test_alpha_is_exact_in_lossy_formats(format, channels, dpi):
    data = encode(Picture(gradient(channels), noise(1), dpi=dpi), format, quality=30)
    again = opened(data)
    assert np.array_equal(again.alpha, noise(1))
    assert np.array_equal(Image.open(io.BytesIO(data)).getchannel("A"), noise(1))
    assert mean_error(np.atleast_3d(again.pixels)[..., 0], gradient(1)) < 6


@each(JPEG, AVIF)
def test_grey_stays_one_channel(format):
    assert mean_error(opened(encode(Picture(gradient(1)), format)).pixels, gradient(1)) < 1


@each(JPEG, WEBP, AVIF)
def test_quality_trades_bytes_for_error(format):
    low, high = (encode(Picture(noise(1)), format, quality=quality) for quality in (1, 100))
    assert len(low) < len(high)
    errors = [mean_error(np.atleast_3d(opened(d).pixels)[..., 0], noise(1)) for d in (low, high)]
    assert errors[0] > 5 * errors[1]


@each(JPEG, AVIF)
def test_full_chroma_keeps_fine_colour(format):
    files = (encode(Picture(noise()), format, mode=mode) for mode in (0, 1))
    subsampled, full = (mean_error(opened(data).pixels, noise()) for data in files)
    assert full < subsampled / 3


def test_lossless():
    assert np.array_equal(interleaved(opened(encode(read(noise(4)), WEBP, mode=1))), noise(4))


@each(PNG, JPEG, WEBP, AVIF, TIFF, NPY)
def test_a_single_pixel_and_a_strided_view(format):
    for pixels in (gradient()[:1, :1], gradient()[::-1, ::2]):
        assert mean_error(opened(encode(Picture(pixels), format)).pixels, pixels) < 4


def test_jpeg_flattens_onto_white():
    picture = Picture(np.zeros((1, 3), np.uint8), np.uint8([[0, 51, 255]]))
    flat = conform(picture, JPEG)
    assert flat.pixels.tolist() == [[255, 204, 0]] and flat.alpha is None
    assert flat.conversions == ("transparency flattened onto white for JPEG",)
    assert conform(Picture(noise(), np.full_like(noise(1), 255)), JPEG).conversions == ()


def test_a_deep_photograph_keeps_its_tones_in_8_bits():
    picture = Picture(gradient() // 2 * np.uint16(257), noise(1) * np.uint16(257))
    conformed = conform(picture, WEBP)
    assert np.array_equal(conformed.pixels, gradient() // 2)
    assert np.array_equal(conformed.alpha, noise(1))
    assert conformed.conversions == ("values from 0 to 65535 scaled to 8 bits for WebP",)


@pytest.mark.parametrize("dtype", [np.int16, np.float32])
def test_measurements_are_scaled_and_their_approximation_likewise(dtype):
    picture = Picture(np.array([[-100, 0, 400]], dtype))
    assert conform(picture, JPEG).pixels.tolist() == [[0, 51, 255]]
    assert conform(picture, PNG).pixels.tolist() == [[0, 13107, 65535]]
    approximation = picture.on_its_scale(Picture(np.array([[-500, 0, 100]], dtype)))
    assert conform(approximation, JPEG).pixels.tolist() == [[0, 51, 102]]


def test_other_integers_keep_their_values_in_png_if_they_fit():
    assert conform(Picture(np.uint32([[3, 4000]])), PNG).pixels.tolist() == [[3, 4000]]
    assert conform(Picture(np.int16([[3, 4000]])), PNG).pixels.tolist() == [[3, 4000]]
    assert conform(Picture(np.uint32([[3, 400_000]])), PNG).pixels.tolist() == [[0, 65535]]


@each(NPZ, ISVD)
def test_factor_formats_hold_everything(format):
    picture = read(noise(4, np.float32))
    conformed = conform(picture, format)
    assert conformed.values is picture.values and conformed.opacity is picture.opacity


@each(JPEG, WEBP, AVIF, PNG)
def test_the_longest_side_works_and_a_longer_one_is_refused(format):
    longest = Picture(np.zeros((1, format.capacity.max_side), np.uint8))
    assert opened(encode(longest, format)).width == format.capacity.max_side
    with pytest.raises(WriteError, match=f"{format.capacity.max_side:,}"):
        conform(Picture(np.zeros((format.capacity.max_side + 1, 1), np.uint8)), format)
