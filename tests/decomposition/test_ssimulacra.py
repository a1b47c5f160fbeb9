import numpy as np
import pytest
from scipy.ndimage import correlate1d

import imgsvd
from imgsvd.data.color import profiles
from imgsvd.data.showing import in_srgb
from imgsvd.measure import ssimulacra
from tests.pictures import photograph


def plain_score(*pictures):
    """The definition, on whole float64 arrays."""

    def blur(plane):
        for axis in (0, 1):
            plane = correlate1d(plane, ssimulacra._TAPS, axis, mode="constant")
        return plane

    def xyb(rgb):
        roots = np.cbrt(rgb @ ssimulacra._TO_LMS.T + 0.00379307) - np.cbrt(0.00379307)
        long, medium, short = roots.transpose(2, 0, 1)
        y = (long + medium) / 2
        return 7 * (long - medium) + 0.42, y + 0.01, short - y + 0.55

    def halved(rgb):
        rgb = np.pad(rgb, [(0, len(rgb) % 2), (0, rgb.shape[1] % 2), (0, 0)], "edge")
        return rgb.reshape(len(rgb) // 2, 2, -1, 2, 3).mean(axis=(1, 3))

    pair = [np.where(v <= 0.04045, v / 12.92, ((v + 0.055) / 1.055) ** 2.4) for v in pictures]
    t = 0
    for weights in ssimulacra._WEIGHTS:
        for channel, row in weights.items():
            p, q = (xyb(each)[channel] for each in pair)
            m, n = blur(p), blur(q)
            alike = (2 * (blur(p * q) - m * n) + 9e-4) / (
                blur(p * p + q * q) - m * m - n * n + 9e-4
            )
            edge = (1 + abs(q - n)) / (1 + abs(p - m)) - 1
            maps = np.maximum([1 - (1 - (m - n) ** 2) * alike, edge, -edge], 0)
            t += 0.956238 * np.dot(row, [*maps.mean((1, 2)), *(maps**4).mean((1, 2)) ** 0.25])
        pair = [halved(each) for each in pair]
    return 100 - 10 * (2.326766 * t - 0.0208845 * t**2 + 6.2485e-5 * t**3) ** 0.627634


def noisy(pixels, spread=5):
    noise = np.random.default_rng(0).normal(0, spread, pixels.shape)
    return np.clip(pixels + noise, 0, 255).astype(np.uint8)


@pytest.mark.parametrize("shape", [(1, 1), (3, 70), (97, 33), (203, 301), (50, 2051)])
def test_tiles_give_the_score_of_the_definition(shape):
    first = photograph(*shape)
    expected = plain_score(first / 255, noisy(first) / 255)
    assert imgsvd.ssimulacra2(first, noisy(first)) == pytest.approx(expected, abs=0.05)
    assert imgsvd.ssimulacra2(first, first.copy()) == 100


def test_grey_and_16_bits_are_the_same_picture(photo):
    grey, other = photo[..., 1], noisy(photo[..., 1])
    expected = pytest.approx(imgsvd.ssimulacra2(grey, other), abs=0.01)
    assert imgsvd.ssimulacra2(np.dstack([grey] * 3) * np.uint16(257), other) == expected


def test_alpha_is_judged_on_the_worse_background(photo):
    alpha = photo[..., :1] | 1
    scores = [
        plain_score(
            *((each / 255 - ground) * (alpha / 255) + ground for each in (photo, noisy(photo)))
        )
        for ground in (0.1, 0.9)
    ]
    found = imgsvd.ssimulacra2(np.dstack([photo, alpha]), np.dstack([noisy(photo), alpha]))
    assert found == pytest.approx(min(scores), abs=0.1)


def test_the_score_is_of_what_is_displayed(photo):
    wide = imgsvd.Picture(photo, icc=profiles.profile_for_code_points(9, 13, is_grey=False))
    assert imgsvd.ssimulacra2(wide, in_srgb(wide)) == 100 and imgsvd.ssimulacra2(wide, photo) < 80
    with pytest.raises(imgsvd.ArgumentError, match="same dimensions"):
        imgsvd.ssimulacra2(photo, photo[1:])
