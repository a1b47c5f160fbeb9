"""Colour profiles: checking them, making them, and converting through them."""

import re
from functools import cache, lru_cache
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array, full_scale, srgb_to_linear, store_rounded
from imgsvd.base.parallel import CORES, in_strips
from imgsvd.errors import ReadError

_SIGNATURES = {"gray": b"GRAY", "rgb": b"RGB ", "cmyk": b"CMYK"}
_CHANNELS = {"gray": 1, "rgb": 3, "cmyk": 4}
_RELATIVE_COLORIMETRIC = 1
_NO_OPTIMIZATION, _BLACK_POINT_COMPENSATION = 0x0100, 0x2000

# The code points of ITU-T H.273, which PNG, AVIF, HEIC and JPEG XL share.
_SRGB_PRIMARIES = 1
_D65 = (0.3127, 0.3290)
Chromaticities = tuple[tuple[float, float], ...]
"""x and y of white, red, green and blue."""
PRIMARIES: dict[int, Chromaticities] = {
    _SRGB_PRIMARIES: (_D65, (0.640, 0.330), (0.300, 0.600), (0.150, 0.060)),
    4: ((0.310, 0.316), (0.670, 0.330), (0.210, 0.710), (0.140, 0.080)),  # NTSC
    5: (_D65, (0.640, 0.330), (0.290, 0.600), (0.150, 0.060)),  # PAL
    **dict.fromkeys((6, 7), (_D65, (0.630, 0.340), (0.310, 0.595), (0.155, 0.070))),  # SMPTE C
    22: (_D65, (0.630, 0.340), (0.295, 0.605), (0.155, 0.077)),  # EBU 3213
    9: (_D65, (0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),  # BT.2020
    11: ((0.314, 0.351), (0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),  # cinema P3
    12: (_D65, (0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),  # Display P3
}
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
_ADOBE_RGB = (_D65, (0.640, 0.330), (0.210, 0.710), (0.150, 0.060))
HDR_TRANSFERS = {16: "PQ", 18: "HLG"}


def hdr_refusal(kind: str) -> ReadError:
    return ReadError(
        f"It is an HDR image ({kind}), which would look washed out here. "
        "Export it as a standard (SDR) image first."
    )


def profile_for_code_points(primaries: int, transfer: int, *, is_grey: bool) -> bytes | None:
    """The profile that says what these code points do, or None for sRGB."""
    # Viewers show the video curves (BT.709 and its kin) as sRGB's, and so do we.
    return profile_for(PRIMARIES.get(primaries), _GAMMAS.get(transfer), is_grey=is_grey)


def profile_for(
    corners: Chromaticities | None, gamma: float | None, *, is_grey: bool
) -> bytes | None:
    """A profile, or None for sRGB. `corners` or `gamma` may be None, which means sRGB's."""
    srgb = PRIMARIES[_SRGB_PRIMARIES]
    is_usual = is_grey or corners is None or np.allclose(corners, srgb, atol=0.002)
    if gamma:
        return _build_profile(None if is_grey else corners or srgb, gamma=gamma)
    if is_usual:
        return None
    return _build_profile(corners, transferfunction=_curve(np.linspace(0, 1, 256)))


def adobe_rgb() -> bytes:
    return _build_profile(_ADOBE_RGB, gamma=563 / 256)


def hdr_code_points(icc: bytes) -> tuple[int, int] | None:
    """The primaries and transfer of a PQ or HLG profile."""
    if code_points := _tag(icc, b"cicp")[8:10]:
        return (code_points[0], code_points[-1]) if code_points[-1] in HDR_TRANSFERS else None
    # Older HDR profiles say so only in their name, which may be in UTF-16.
    name = _tag(icc, b"desc").replace(b"\0", b"")
    named = re.search(rb"(2100|2020|P3)\b.*(?<![A-Za-z])(PQ|HLG)", name)
    return (12 if named[1] == b"P3" else 9, 16 if named[2] == b"PQ" else 18) if named else None


@lru_cache(maxsize=8)
def is_usable(icc: bytes, space: str) -> bool:
    """Whether the profile describes pixels in `space`: "gray", "rgb" or "cmyk"."""
    if icc[16:20] != _SIGNATURES[space] or icc[36:40] != b"acsp":
        return False
    try:
        _transform(np.zeros((1, 1, _CHANNELS[space]), np.uint8), icc, space, _NO_OPTIMIZATION)
    except RuntimeError:
        return False
    return True


@lru_cache(maxsize=8)
def looks_like_srgb(icc: bytes, space: str) -> bool:
    """Whether applying the profile would change nothing that shows, or cannot be done."""
    if not is_usable(icc, space):
        return True
    ramp = np.arange(256, dtype=np.uint8)
    if space == "gray":
        colors = ramp.reshape(1, -1, 1)
    else:
        colors = np.stack(np.meshgrid(*[ramp[::15]] * 3), axis=-1).reshape(1, -1, 3)
    # The many sRGB profiles differ by rounding, most of all beside a saturated channel.
    difference = np.abs(to_srgb(colors, icc, space).astype(np.int16) - colors)
    return bool(difference.max() <= 4 and difference.mean() < 0.5)


def space_of(channels: int) -> str:
    return "gray" if channels == 1 else "rgb"


def to_srgb(pixels: Array, icc: bytes, space: str) -> Array:
    """Convert (H, W, channels) pixels, keeping their type."""
    # LittleCMS's shortcuts are coarse in grey's shadows, and tint Lab's white.
    flags = _NO_OPTIMIZATION if space in ("gray", "lab") else 0
    rgb = np.empty((*pixels.shape[:2], 3), pixels.dtype)

    def convert(rows: slice) -> None:
        rgb[rows] = _transform(pixels[rows], icc, space, flags)

    # Each call prepares the transform anew, so there is one a core.
    in_strips(convert, pixels, -(-len(pixels) // CORES) if pixels.size > 1e6 else len(pixels))
    return rgb


def grey_profile_as_rgb(icc: bytes) -> bytes:
    """An RGB profile under which equal channels look as the grey profile says."""
    ramp = np.linspace(0, 65535, 256).astype(np.uint16).reshape(1, -1, 1)
    shown = to_srgb(ramp, icc, "gray")[0, :, 1] / 65535
    return _build_profile(PRIMARIES[_SRGB_PRIMARIES], transferfunction=_curve(shown))


def inks_to_srgb(inks: Array, icc: bytes | None) -> Array:
    """Convert CMYK in which 0 is no ink. Without a profile, each ink just absorbs its light."""
    if icc and inks.dtype in (np.uint8, np.uint16):
        return to_srgb(inks, icc, "cmyk")
    white = np.float32(full_scale(inks.dtype))
    rgb = np.empty((*inks.shape[:2], 3), inks.dtype)

    def absorb(rows: slice) -> None:
        light = white - inks[rows]
        store_rounded(light[..., :3] * (light[..., 3:] / white), rgb[rows])

    in_strips(absorb, inks)
    return rgb


def lab_to_srgb(stored: Array, *, is_signed: bool) -> Array:
    """Convert 8- or 16-bit Lab. Unless they are signed, a* and b* are offset by half the range."""
    import imagecodecs

    lab = stored.view(f"u{stored.itemsize}").copy()
    if is_signed:
        lab[..., 1:] ^= 1 << (8 * lab.itemsize - 1)
    if lab.itemsize == 2:
        # TIFF counts a* and b* (and L* beside offset ones) in steps of 256, and ICC of 257.
        coarse = lab[..., 1:] if is_signed else lab
        np.minimum(coarse, 0xFF00, out=coarse)
        coarse += coarse >> 8
    return to_srgb(lab, imagecodecs.cms_profile("lab4"), "lab")


def _transform(pixels: Array, icc: bytes, space: str, flags: int) -> Array:
    import imagecodecs

    return imagecodecs.cms_transform(
        np.ascontiguousarray(pixels[..., 0] if space == "gray" else pixels),
        icc,
        _srgb_profile(),
        colorspace=space,
        outcolorspace="rgb",
        planar=False,
        intent=_RELATIVE_COLORIMETRIC,
        flags=flags | _BLACK_POINT_COMPENSATION,
    )


@cache
def _srgb_profile() -> bytes:
    import imagecodecs

    return imagecodecs.cms_profile("srgb")


def _curve(values: Array) -> Array:
    table: Array = np.rint(srgb_to_linear(values) * 65535).astype(np.uint16)
    return table


def _build_profile(primaries: Chromaticities | None, **curve: Any) -> bytes:
    import imagecodecs

    if primaries is None:
        icc = imagecodecs.cms_profile("gray", whitepoint=(*_D65, 1.0), **curve)
    else:
        white, *corners = primaries
        xyy = [value for corner in corners for value in (*corner, 1.0)]
        icc = imagecodecs.cms_profile("rgb", whitepoint=(*white, 1.0), primaries=xyy, **curve)
    # A fixed date in place of the present, so that exports repeat byte for byte.
    return icc[:24] + np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes() + icc[36:]


def _tag(icc: bytes, signature: bytes) -> bytes:
    table_end = min(132 + 12 * int.from_bytes(icc[128:132]), len(icc))
    for row in range(132, table_end, 12):
        if icc[row : row + 4] == signature:
            start = int.from_bytes(icc[row + 4 : row + 8])
            return icc[start : start + int.from_bytes(icc[row + 8 : row + 12])]
    return b""
