"""What a decoder hands over, and the steps from there to a picture that every format shares."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array, as_planes, full_scale, native_type, store_rounded
from imgsvd.base.parallel import in_strips, strips
from imgsvd.data import transparency
from imgsvd.data.calibration import Calibration
from imgsvd.data.color import profiles
from imgsvd.data.color.hdr import tone_mapped
from imgsvd.data.filling import fill_hidden
from imgsvd.data.metadata import policy, xmp
from imgsvd.data.metadata.exif import Tags
from imgsvd.data.picture import Picture

_TILE_SIDE = 512


@dataclass
class Raster:
    samples: Array
    """(H, W) or (H, W, C), as stored. One channel more than the colours need is alpha."""
    space: str | None = None
    """Either "cmyk" or "lab", or None for grey and RGB."""
    bits: int | None = None
    """How many bits of each integer are in use, if not all."""
    premultiplied: bool = False
    from_palette: bool = False
    is_shared: bool = False
    """The samples belong to the caller or the file, so the picture needs its own copy."""
    orientation: int | None = None
    """As EXIF numbers them. None leaves it to the tags."""
    icc: bytes | None = None
    code_points: tuple[int, int] | None = None
    """H.273 primaries and transfer, which count where there is no profile."""
    is_narrow: bool = False
    """Whether black is 16 and white 235, as in video."""
    tags: Tags = field(default_factory=Tags)
    dpi: tuple[float, float] | None = None
    notes: list[str] = field(default_factory=list)
    extras: list[str] = field(default_factory=list)
    """What else the file holds, such as "depth map"."""
    gain_map: "Raster | None" = None
    calibration: Calibration | None = None
    axes: str | None = None
    """If given, `samples` is a whole stack with these axes."""
    count: int = 1
    page: Callable[[int], "Raster"] | None = None
    """Reads each of `count` frames, which is quickest in their order."""
    whole: Callable[[], "Raster"] | None = None
    """Reads them all at once, with `axes`."""
    durations: list[int] | None = None
    """It may be filled in only as the frames are read."""
    plays: int = 0


def to_picture(raster: Raster) -> Picture:
    """One frame: upright, in grey or RGB, with straight alpha and its metadata sifted."""
    orientation = raster.orientation or raster.tags.orientation
    notes = list(raster.notes)
    pixels, alpha = _upright_pixels_and_alpha(raster, orientation)
    hdr = _hdr_code_points(raster)
    icc = None if hdr else _usable_profile(raster, pixels, notes)
    if raster.bits and raster.bits < 8 * pixels.itemsize:
        largest = 2**raster.bits - 1
        alpha = None if alpha is None else widen(alpha, largest)
        # Deep grey without a profile is most often a measurement, whose numbers matter.
        if pixels.ndim == 3 or pixels.itemsize == 1 or icc or raster.code_points:
            pixels = widen(pixels, largest)
            if pixels.itemsize > 1:
                notes.append(f"{raster.bits}-bit values scaled to {8 * pixels.itemsize} bits")
    if raster.is_narrow:
        black = 16 << 8 * (pixels.itemsize - 1)
        store_rounded(
            (pixels - np.float32(black)) * (full_scale(pixels.dtype) / (219 * black / 16)), pixels
        )
    if alpha is not None and raster.premultiplied:
        transparency.unpremultiply(pixels, alpha)
    if hdr:
        notes.append(f"HDR ({profiles.HDR_TRANSFERS[hdr[1]]}) tone-mapped to an ordinary picture")
        pixels = tone_mapped(pixels, *hdr)
        if alpha is not None:
            alpha = np.rint(alpha * (255 / full_scale(alpha.dtype))).astype(np.uint8)
    elif raster.space == "cmyk":
        notes.append(f"CMYK converted to sRGB {'through its' if icc else 'without a'} profile")
        pixels, icc = profiles.inks_to_srgb(pixels, icc), None
    elif raster.space == "lab":
        notes.append("Lab converted to sRGB")
        pixels = profiles.lab_to_srgb(pixels)
    elif raster.from_palette and not icc and _is_grey(pixels, alpha):
        pixels = pixels[..., 0].copy()
    dpi = _upright_dpi(raster.dpi or raster.tags.dpi, orientation)
    picture = Picture(
        pixels, alpha, icc, dpi=dpi, notes=tuple(notes), calibration=raster.calibration
    )
    picture = with_missing(picture)
    if alpha is not None and not picture.is_measurement and picture.missing is None:
        fill_hidden(pixels, alpha)
    gain_map = None
    if raster.gain_map:
        said = raster.gain_map.tags.properties
        packet = xmp.to_packet({name: said[name] for name in said if name.startswith("hdrgm:")})
        gain_map = Picture(oriented(np.squeeze(raster.gain_map.samples), orientation), xmp=packet)
    return policy.with_tags(picture, raster.tags, raster.extras, gain_map)


def with_missing(picture: Picture) -> Picture:
    """With `missing` marking where the frames hold NaN, infinity or the no-data value."""
    frames, marker = picture.frames, picture.calibration and picture.calibration.no_data
    samples = frames.reshape(*frames.shape[:3], -1)
    missing: Any = ~np.isfinite(samples).all(axis=3) if frames.dtype.kind == "f" else None
    if isinstance(marker, int | float):
        with np.errstate(over="ignore"):
            is_marker = (samples == marker).all(axis=3)
        missing = is_marker if missing is None else missing | is_marker
    return replace(picture, missing=missing if missing is not None and missing.any() else None)


def oriented(samples: Array, orientation: int) -> Array:
    """A view that is upright, for one of EXIF's eight orientations."""
    if orientation > 4:
        samples = samples.swapaxes(0, 1)
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return samples[::down, ::across]


def widen(values: Array, largest: int) -> Array:
    """Scale 0..largest to the whole range of the type. No two values merge."""
    result = np.empty_like(values)
    factor = full_scale(values.dtype) / largest
    in_strips(lambda rows: store_rounded(values[rows] * factor, result[rows]), values)
    return result


def _upright_pixels_and_alpha(raster: Raster, orientation: int) -> tuple[Array, Array | None]:
    samples = np.atleast_3d(oriented(raster.samples, orientation))
    if samples.dtype == bool:
        samples = np.where(samples, np.uint8(255), np.uint8(0))
    channels = samples.shape[2]
    colors = 4 if raster.space == "cmyk" else 3 if channels >= 3 else 1
    pixels = samples[..., 0] if colors == 1 else samples[..., :colors]
    alpha = _packed(samples[..., colors], raster.is_shared) if channels > colors else None
    return _packed(pixels, raster.is_shared), alpha


def _packed(view: Array, must_copy: bool) -> Array:
    """Contiguous, writable and in a native type that the solvers take."""
    dtype = native_type(view.dtype)
    if view.flags.c_contiguous:
        return view.astype(dtype, copy=must_copy or not view.flags.writeable).view(dtype)
    result = np.empty(view.shape, dtype)

    # numpy is slow on runs of three samples, and a turn misses the cache unless done in tiles.
    def copy_strip(rows: slice) -> None:
        for columns in strips(view.shape[1], _TILE_SIDE):
            tiles = as_planes(result[rows, columns]), as_planes(view[rows, columns])
            for target, source in zip(*tiles, strict=True):
                target[...] = source

    in_strips(copy_strip, view, _TILE_SIDE // 2)
    return result


def _hdr_code_points(raster: Raster) -> tuple[int, int] | None:
    if raster.code_points and raster.code_points[1] in profiles.HDR_TRANSFERS:
        return raster.code_points
    return profiles.hdr_code_points(raster.icc) if raster.icc and not raster.space else None


def _usable_profile(raster: Raster, pixels: Array, notes: list[str]) -> bytes | None:
    if raster.icc and raster.space != "lab":
        if profiles.is_usable(raster.icc, raster.space or profiles.space_of(pixels)):
            return raster.icc
        notes.append("colour profile ignored: it is damaged or for another kind of image")
    if raster.code_points:
        return profiles.profile_for_code_points(*raster.code_points, is_grey=pixels.ndim == 2)
    is_rgb = pixels.ndim == 3 and not raster.space
    return profiles.adobe_rgb() if raster.tags.is_adobe_rgb and is_rgb else None


def _is_grey(pixels: Array, alpha: Array | None) -> bool:
    if pixels.ndim == 2:
        return False
    red, green, blue = as_planes(pixels)
    colored = (red != green) | (green != blue)
    return not (colored if alpha is None else colored & (alpha != 0)).any()


def _upright_dpi(dpi: tuple[float, float] | None, orientation: int) -> tuple[float, float] | None:
    # Outside this range it is a placeholder or damage, and some formats could not hold it.
    if not dpi or not all(1 < dots < 4e6 for dots in dpi):
        return None
    across, down = (float(dots) for dots in dpi)
    return (down, across) if orientation > 4 else (across, down)
