"""SSIMULACRA 2.1, Jon Sneyers's score of how alike two pictures look, from its definition.

The terms that weigh less than 0.003 are left out, so most scales need only some channels.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from imgsvd.base.arrays import Array, full_scale, srgb_to_linear
from imgsvd.base.parallel import in_threads, strips
from imgsvd.measure import blur

_BIAS = 0.00379307
_TO_LMS = np.array(
    [[0.30, 0.622, 0.078], [0.23, 0.692, 0.078], [0.243423, 0.204767, 0.551810]], "f4"
)
# Rows X, Y and B, from the cube roots of L, M and S.
_TO_XYB = np.array([[7, -7, 0], [0.5, 0.5, 0], [-0.5, -0.5, 1]], "f4")
_OFFSETS = np.array([0.42, 0.01 - np.cbrt(_BIAS), 0.55], "f4")
_HALF_TAPS = (0.00941437, 0.03601111, 0.10933537, 0.2129286)
_TAPS = (*_HALF_TAPS, 0.2646211, *_HALF_TAPS[::-1])
_REACH = len(_HALF_TAPS)
_X, _Y, _B = range(3)
# By scale and channel: the means of structure, added and lost detail, and then their 4-norms.
_WEIGHTS: list[dict[int, tuple[float, ...]]] = [
    {_Y: (0, 0, 0, 7.46689, 0, 17.4458)},
    {_X: (0, 0, 0, 1.10417, 0, 0), _Y: (0, 0, 0, 6.68368, 0, 1.02789)},
    {_X: (0, 0, 0, 1.84225, 11.4412, 0), _Y: (225.205, 0, 0, 19.2132, 0, 0)},
    {
        _X: (0, 0, 0, 1.87876, 10.9491, 0),
        _Y: (176.393, 0, 0, 24.433, 0.285208, 0),
        _B: (0, 0, 0, 8.82698, 23.1924, 0),
    },
    {
        _X: (0, 0.967794, 0, 0, 0.998177, 0),
        _Y: (0, 0, 0, 34.7791, 44.8356, 0),
        _B: (95.108, 0.986398, 0.983438, 0, 171.267, 0.980786),
    },
]
_ROWS, _COLUMNS = 48, 1024

Area = tuple[slice, slice]
Light = Callable[[Area], Array]
"""Part of a picture as (3, h, w) linear L, M and S, with the bias added."""
Shown = tuple[Array, Array | None]
"""Grey or RGB in sRGB, and any alpha, each as uint8 or uint16."""


def score(original: Shown, other: Shown) -> float:
    """100 for identical pictures, 90 for flawless, 70 for good, and below 50 for poor."""
    is_opaque = all(a is None or a.min() == full_scale(a.dtype) for _, a in (original, other))
    backgrounds = [None] if is_opaque else [0.1, 0.9]
    if len(original[0]) > 20 * original[0].shape[1]:  # Few long tiles are quicker than many short.
        original, other = (
            (p.swapaxes(0, 1), a if a is None else a.T) for p, a in (original, other)
        )
    shape = original[0].shape[0], original[0].shape[1]
    return min(_score([_light(original, b), _light(other, b)], shape) for b in backgrounds)


@cache
def _linear_table(itemsize: int) -> Array:
    # The rows of `_TO_LMS` add up to 1, so the bias can be added beforehand.
    return np.asarray(srgb_to_linear(np.linspace(0, 1, 256**itemsize)) + _BIAS, np.float32)


def _light(shown: Shown, background: float | None) -> Light:
    def light(area: Area) -> Array:
        codes, alpha = np.atleast_3d(shown[0][area]), shown[1]
        if alpha is not None and background is not None:
            opacity = alpha[area][..., None] / np.float32(full_scale(alpha.dtype))
            above = codes * np.float32(65535 / full_scale(codes.dtype)) - 65535 * background
            codes = (above * opacity + (65535 * background + 0.5)).astype(np.uint16)
        linear = _linear_table(codes.itemsize).take(codes, mode="wrap")
        if linear.shape[2] == 1:
            return np.repeat(linear[None, ..., 0], 3, axis=0)
        return np.asarray(_TO_LMS @ linear.reshape(-1, 3).T).reshape(3, *linear.shape[:2])

    return light


def _score(pair: list[Light], shape: tuple[int, int]) -> float:
    total = 0.0
    for weights in _WEIGHTS:
        error, halves = _compare_at_scale(pair, shape, weights)
        pair = [_stored(half) for half in halves]
        total, shape = total + 0.956238 * error, halves.shape[2:]
    return float(
        100 - 10 * (2.326766 * total - 0.0208845 * total**2 + 6.2485e-5 * total**3) ** 0.627634
    )


def _stored(planes: Array) -> Light:
    return lambda area: planes[:, area[0], area[1]]


def _compare_at_scale(
    pair: list[Light], shape: tuple[int, int], weights: dict[int, tuple[float, ...]]
) -> tuple[float, Array]:
    """The weighted error, and both pictures at the next scale."""
    halves = np.empty((2, 3, (shape[0] + 1) // 2, (shape[1] + 1) // 2), np.float32)
    channels = list(weights)
    needed = 3 if _B in weights else 2

    def compare(tile: Area) -> Array:
        size = [run.stop - run.start for run in tile]
        around = [slice(max(r.start - _REACH, 0), r.stop + _REACH) for r in tile]
        top, left = (run.start - wider.start for run, wider in zip(tile, around, strict=True))
        planes = []
        for light, half in zip(pair, halves, strict=True):
            lms = light((around[0], around[1]))
            rows, columns = (slice(run.start // 2, (run.stop + 1) // 2) for run in tile)
            half[:, rows, columns] = _halved(lms[:, top : top + size[0], left : left + size[1]])
            xyb = _TO_XYB[channels, :needed] @ np.cbrt(lms[:needed]).reshape(needed, -1)
            xyb += _OFFSETS[channels, None]
            planes.append(xyb.reshape(-1, *lms.shape[1:]))
        margins = _REACH - top, _REACH - left
        return np.array([_sums(p, q, margins, size) for p, q in zip(*planes, strict=True)])

    width = min(shape[1], _COLUMNS)
    down = strips(shape[0], _ROWS if width > 256 else 2 * _ROWS)
    tiles = [
        (rows, columns)
        for rows in down
        for columns in strips(shape[1], _COLUMNS * max(1, _ROWS // (shape[0] + 4)))
    ]
    norms = np.sum(in_threads(compare, tiles), axis=0) / (shape[0] * shape[1])
    norms[:, 3:] **= 0.25
    return float(np.sum(norms * list(weights.values()))), halves


def _halved(planes: Array) -> Array:
    if planes.shape[1] % 2 or planes.shape[2] % 2:
        planes = np.pad(planes, [(0, 0), *((0, side % 2) for side in planes.shape[1:])], "edge")
    rows = planes[:, ::2] + planes[:, 1::2]
    return np.asarray((rows[..., ::2] + rows[..., 1::2]) * 0.25)


def _sums(p: Array, q: Array, margins: tuple[int, int], size: list[int]) -> list[float]:
    """The three maps' sums, then their sums of fourth powers. Zeros lie outside the picture.

    Working from the sum and the difference of the channels takes four blurs, not five.
    """
    maps = blur.blank(4, size[0] + 2 * _REACH, size[1], _TAPS)
    inside = maps[:, margins[0] : margins[0] + len(p), margins[1] : margins[1] + p.shape[1]]
    np.add(p, q, out=inside[0])
    np.subtract(p, q, out=inside[1])
    np.square(maps[:2], out=maps[2:])
    means = blur.blurred(maps, _TAPS, _TAPS)
    detail = maps[:2, _REACH:-_REACH, _REACH:-_REACH] - means[:2]
    np.square(means[:2], out=means[:2])
    means[2:] -= means[:2]
    _, squared_gap, spread_sum, spread_gap = means
    spread_sum += spread_gap
    spread_sum += 2 * 0.0009
    spread_gap /= spread_sum
    structure = squared_gap + 2 * spread_gap * (1 - squared_gap)
    before, after = np.abs(detail[0] + detail[1]), np.abs(detail[0] - detail[1])
    after -= before
    before += 2
    after /= before
    found = np.stack([structure, after, -after])
    found[..., size[1] :] = 0
    found = np.maximum(found, 0, out=found).reshape(3, -1)
    sums = found.sum(axis=1).tolist()
    np.square(found, out=found)
    return [*sums, *np.vecdot(found, found).tolist()]
