import numpy as np
import pytest
from sklearn.decomposition import PCA

import imgsvd
from imgsvd.base import memory
from imgsvd.decomposition.noise import noise_threshold
from tests.pictures import low_rank, psnr

CHOICES = [(method, color) for method in ("svd", "pca", "patch") for color in ("rgb", "principal")]


@pytest.mark.parametrize("method, color", CHOICES)
@pytest.mark.parametrize("seed", range(6))
def test_error_is_the_discarded_energy_and_axes_are_orthonormal(seed, method, color):
    rng = np.random.default_rng(seed)
    shape = (*(8 * rng.integers(1, 9, 2)), *([3] if seed % 3 else []))
    pixels = rng.normal(size=shape).cumsum(axis=seed % 2)
    d = imgsvd.decompose(pixels, method, color)
    assert np.all(np.diff(d.energies) >= 0) and d.energy(d.max_rank) == 1
    for rank in rng.integers(1, d.max_rank + 1, 4).tolist():
        tails = (
            values[count:] for values, count in zip(d.singular_values, d.kept(rank), strict=True)
        )
        discarded = sum(np.sum(tail**2) for tail in tails)
        assert np.sum((d.reconstruct(rank) - pixels) ** 2) == pytest.approx(discarded, abs=1e-9)
        assert sum(d.kept(rank)) == rank * len(d.channels)
    assert np.allclose(d.axes @ d.axes.T, np.eye(len(d.axes)))
    for channel in d.channels:
        axes = channel.right if channel.scaled == "left" else channel.left
        assert np.allclose(axes @ axes.T, np.eye(len(axes)))


@pytest.mark.parametrize("method, color", CHOICES)
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (7, 13), (203, 301)], ids=str)
def test_any_size_comes_back_from_its_factors(photo, shape, method, color):
    pixels = photo[: shape[0], : shape[1]]
    d = imgsvd.decompose(pixels, method, color)
    planes = d.planes(d.max_rank, 0, slice(0, shape[0]), slice(0, shape[1]))
    assert np.array_equal(np.rint(planes).transpose(1, 2, 0), pixels)
    assert d.reconstruct(1).shape == pixels.shape and d.reconstruct(1).dtype == np.uint8


@pytest.mark.parametrize("method, color", CHOICES)
def test_predicted_psnr_is_the_pictures(photo, method, color):
    d = imgsvd.decompose(photo, method, color)
    assert d.psnr(10) == pytest.approx(psnr(photo, d.reconstruct(10)), abs=0.25)
    partial = imgsvd.decompose(photo, method, color, max_rank=10)
    assert partial.max_rank == 10 and partial.psnr(10) == pytest.approx(d.psnr(10), abs=0.02)


def test_pca_and_patches_agree_with_scikit_learn(photo):
    green = photo[:200, :296, 1]
    patches = green.reshape(25, 8, 37, 8).swapaxes(1, 2).reshape(-1, 64)
    for method, samples in (("pca", green), ("patch", patches)):
        expected = PCA(svd_solver="full").fit(samples.astype(float)).singular_values_
        values = imgsvd.decompose(green, method).singular_values[0]
        assert np.allclose(values, expected, atol=1e-5 * expected[0])


def test_principal_colours_beat_rgb_at_equal_rank(photo):
    rgb, principal = (imgsvd.decompose(photo, color=color) for color in ("rgb", "principal"))
    assert principal.psnr(20) > rgb.psnr(20) + 1
    expected = PCA().fit(photo.reshape(-1, 3).astype(float)).components_
    assert np.allclose(np.abs(principal.axes @ expected.T), np.eye(3), atol=1e-4)


def test_rank_for_is_the_smallest_rank_that_reaches(photo):
    d = imgsvd.decompose(photo)
    rank = d.rank_for(energy=0.995)
    assert d.energy(rank - 1) < 0.995 <= d.energy(rank)
    rank = d.rank_for(psnr=35)
    assert d.psnr(rank - 1) < 35 <= d.psnr(rank)
    assert imgsvd.decompose(low_rank(90, 70, 5).astype(np.uint8)).rank_for(energy=1) == 5


def test_a_partial_result_refuses_what_needs_the_whole_spectrum(photo):
    d = imgsvd.decompose(photo, max_rank=5)
    for call in (d.noise_rank, lambda: d.sum_share(2), lambda: d.rank_for(psnr=50)):
        with pytest.raises(imgsvd.ImgsvdError, match="max_rank"):
            call()


@pytest.mark.parametrize("seed", range(4))
def test_noise_rank_finds_a_rank_12_image(seed):
    clean = low_rank(240, 320, 12, seed).astype(float)
    noisy = clean + np.random.default_rng(seed).normal(0, 6, clean.shape)
    d = imgsvd.decompose(noisy)
    assert d.noise_rank() == 12
    assert psnr(clean, d.reconstruct(12)) > psnr(clean, noisy) + 8


def test_noise_threshold_has_the_published_coefficient_for_squares():
    assert noise_threshold(np.ones(100), (100, 100)) == pytest.approx(2.858, abs=1e-3)
    assert imgsvd.decompose(np.zeros((9, 9), np.uint8)).noise_rank() == 1


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda d: d.energy(0), "from 1 to 203"),
        (lambda d: d.reconstruct(204), "from 1 to 203"),
        (lambda d: d.psnr(2.5), "whole number"),
        (lambda d: d.rank_for(), "either"),
        (lambda d: d.rank_for(energy=99), "0.99"),
        (lambda d: d.rank_for(psnr=float("nan")), "positive"),
        (lambda d: imgsvd.decompose(d.picture, "dct"), "svd, pca, patch"),
        (lambda d: imgsvd.decompose(d.picture, color="yuv"), "rgb, principal"),
        (lambda d: imgsvd.decompose(d.picture, max_rank=0), "at least 1"),
        (lambda d: imgsvd.decompose(np.eye(3) * 1e200), "Rescale"),
    ],
)
def test_mistakes_are_explained(photo, call, words):
    with pytest.raises(imgsvd.ArgumentError, match=words):
        call(imgsvd.decompose(photo))


def test_a_job_too_large_for_memory_is_refused_with_the_figure(monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 1e8)
    with pytest.raises(imgsvd.LimitError, match=r"needs about \d\.\d GB"):
        imgsvd.decompose(np.zeros((4000, 4000), np.uint8))
