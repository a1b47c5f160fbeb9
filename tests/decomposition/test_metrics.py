import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from imgsvd.data.picture import Picture
from imgsvd.measure import metrics
from tests.pictures import photograph, psnr


def textbook_ssim(first, second, peak):
    def blur(values):
        return gaussian_filter(values, 1.5, radius=5)[5:-5, 5:-5]

    x, y = (each @ [0.299, 0.587, 0.114] for each in (first, second))
    mx, my, c1, c2 = blur(x), blur(y), (0.01 * peak) ** 2, (0.03 * peak) ** 2
    vx, vy, cov = blur(x * x) - mx**2, blur(y * y) - my**2, blur(x * y) - mx * my
    return np.mean((2 * mx * my + c1) * (2 * cov + c2) / ((mx**2 + my**2 + c1) * (vx + vy + c2)))


@pytest.mark.parametrize("shape", [(11, 11), (75, 1100), (300, 45)])
def test_agree_with_the_textbook(shape):
    first = photograph(*shape)
    second = first // 16 * 16
    assert metrics.psnr(Picture(first), second) == pytest.approx(psnr(first, second), abs=1e-4)
    expected = textbook_ssim(first, second, 255)
    assert metrics.ssim(Picture(first), second) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("shape", [(1, 1), (3, 50), (40, 40)])
def test_only_visible_pixels_count(shape):
    first = photograph(*shape)
    alpha = np.full(shape, 255, np.uint8)
    alpha[:, shape[1] // 2 :] = 0
    second = np.where(alpha[..., None] > 0, first, 255 - first)
    assert metrics.psnr(Picture(first, alpha), second) == np.inf
    assert metrics.ssim(Picture(first, alpha), second) == 1
