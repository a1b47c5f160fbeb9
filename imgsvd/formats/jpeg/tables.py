"""Quantisation tables that spend their bits where the eye looks.

A table is a smooth curve over the distance from the zero frequency. The curves were fitted for
the smallest files at SSIMULACRA 2 scores of 60 to 80, on Kodak images and crops of photographs.
"""

import numpy as np

_FREQUENCIES = (0, 1, 2.2, 4, 6.5, 10)
# By whether chroma is full: luma's steps, Cb's, Cr over Cb, and how fast chroma follows quality.
_CURVES = {
    False: ((5.6, 7.4, 20.9, 33, 59.4, 70), (4.7, 10.2, 18, 27.3, 36.4, 90), 0.74, 1.15),
    True: ((5.6, 6.7, 18.1, 25.7, 42.4, 70), (7.7, 29.5, 56.8, 74.5, 105, 134), 0.64, 1.05),
}


def tables(quality: int, full_chroma: bool) -> list[list[int]]:
    """For Y, Cb and Cr. A quality looks about as it does with libjpeg's own tables."""
    scale = 1.45 * (50 / quality if quality < 50 else 2 - quality / 50)
    luma, blue, red_share, power = _CURVES[full_chroma]
    distances = np.hypot(*np.indices((8, 8))).ravel()
    y, cb = (np.exp(np.interp(distances, _FREQUENCIES, np.log(curve))) for curve in (luma, blue))
    steps = np.stack([y * scale, cb * scale**power, cb * red_share * scale**power])
    return [list(map(int, row)) for row in np.clip(np.rint(steps), 1, 255)]
