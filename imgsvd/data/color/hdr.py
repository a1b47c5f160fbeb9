"""Tone-mapping PQ and HLG to an ordinary picture, after ITU-R BT.2408 and BT.2390."""

import numpy as np

from imgsvd.base.arrays import Array, as_planes, full_scale
from imgsvd.base.parallel import in_strips
from imgsvd.data.color.profiles import PRIMARIES, Chromaticities

_PQ = 16
# In cd/m²: the white of paper in HDR, and the peak that HLG and most PQ pictures are made for.
_WHITE, _USUAL_PEAK = 203, 1000
_M1, _M2, _C1, _C2, _C3 = 2610 / 16384, 2523 / 32, 3424 / 4096, 2413 / 128, 2392 / 128
_A, _B, _C = 0.17883277, 0.28466892, 0.55991073
_RAMP = np.linspace(0, 1, 4096)


def tone_mapped(pixels: Array, primaries: int, transfer: int) -> Array:
    """8-bit sRGB, in which shadows and midtones keep their light and highlights roll off."""
    to_xyz = _to_xyz(PRIMARIES.get(primaries, PRIMARIES[9]))
    to_srgb = np.linalg.solve(_to_xyz(PRIMARIES[1]), to_xyz).astype(np.float32)
    table = (_from_pq(_RAMP) if transfer == _PQ else _from_hlg(_RAMP)).astype(np.float32)
    codes = np.rint(
        255 * np.where(_RAMP**2 <= 0.0031308, 12.92 * _RAMP**2, 1.055 * _RAMP ** (2 / 2.4) - 0.055)
    ).astype(np.uint8)

    def light(part: Array) -> Array:
        planes = _looked_up(table, as_planes(part) / np.float32(full_scale(part.dtype)))
        if transfer != _PQ:
            luminance = (
                planes[0] if len(planes) == 1 else np.tensordot(to_xyz[1].astype("f4"), planes, 1)
            )
            planes *= _USUAL_PEAK * luminance**0.2
        return planes

    peak = max(_USUAL_PEAK, float(np.quantile(light(pixels[::4, ::4]).max(axis=0), 0.999)))
    nits = np.maximum(_RAMP**2 * 10_000, 1e-6)
    gains = (_rolled_off(nits, peak) / nits / _WHITE).astype(np.float32)
    result = np.empty(pixels.shape, np.uint8)

    def convert(rows: slice) -> None:
        planes = light(pixels[rows])
        planes = np.maximum(np.tensordot(to_srgb, planes, 1), 0) if len(planes) == 3 else planes
        # One gain for a pixel's channels keeps its hue.
        planes *= _looked_up(gains, np.sqrt(planes.max(axis=0) / 10_000))
        as_planes(result[rows])[...] = _looked_up(codes, np.sqrt(planes))

    in_strips(convert, pixels)
    return result


def _looked_up(table: Array, shares: Array) -> Array:
    return np.asarray(table.take((shares * (len(table) - 1) + 0.5).astype(np.int32), mode="clip"))


def _rolled_off(nits: Array, peak: float) -> Array:
    """BT.2390's curve, from a display with this peak to one whose peak is paper white."""
    top = _to_pq(np.array(peak))
    signal, most = np.minimum(_to_pq(nits) / top, 1), _to_pq(np.array(_WHITE)) / top
    knee = 1.5 * most - 0.5
    t = (signal - knee) / (1 - knee)
    spline = knee + (t**3 - 2 * t**2 + t) * (1 - knee) + (3 * t**2 - 2 * t**3) * (most - knee)
    return _from_pq(np.where(signal < knee, signal, spline) * top)


def _from_pq(signal: Array) -> Array:
    root = signal ** (1 / _M2)
    return np.asarray(10_000 * (np.maximum(root - _C1, 0) / (_C2 - _C3 * root)) ** (1 / _M1))


def _to_pq(nits: Array) -> Array:
    power = (nits / 10_000) ** _M1
    return np.asarray(((_C1 + _C2 * power) / (1 + _C3 * power)) ** _M2)


def _from_hlg(signal: Array) -> Array:
    return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - _C) / _A) + _B) / 12)


def _to_xyz(corners: Chromaticities) -> Array:
    white, *columns = (np.array([x / y, 1, (1 - x - y) / y]) for x, y in corners)
    matrix = np.transpose(columns)
    return np.asarray(matrix * np.linalg.solve(matrix, white))
