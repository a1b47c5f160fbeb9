"""Making a picture fit a format, and saying what that changed."""

from dataclasses import replace
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array, as_planes, full_scale, store_rounded
from imgsvd.base.parallel import in_strips
from imgsvd.data.color import profiles
from imgsvd.data.filling import filled, without
from imgsvd.data.picture import Picture, opaque_value
from imgsvd.data.transparency import opacity
from imgsvd.errors import ArgumentError, WriteError
from imgsvd.formats import WRITABLE
from imgsvd.formats.record import Format
from imgsvd.view.screen import is_srgb


def conform(picture: Picture, format: Format) -> Picture:
    """The picture as `format` must hold it, with notes on this conversion only."""
    _check_sides(picture, format)
    if picture.stack and not format.holds_frames:
        raise ArgumentError(frames_refusal(picture, f"{format.name} holds only one"))
    format = _for_picture(format, picture)
    result = _conform_still(_as_still(picture, format), format)
    if not picture.stack:
        return result
    shape = picture.frames.shape
    alphas = None if result.alpha is None else result.alpha.reshape(shape[:3])
    missing = None if result.missing is None else picture.missing
    stacked = replace(result, stack=picture.stack, given_range=None)
    return stacked.with_frames(result.pixels.reshape(shape), alphas, missing=missing)


def frames_refusal(picture: Picture, reason: str) -> str:
    """The message for a picture whose frames cannot all be written."""
    count = len(picture.frames) + picture.unread
    extensions = ", ".join(each.extensions[0] for each in WRITABLE if each.holds_frames)
    others = "" if picture.unread else f", or choose {extensions}"
    return f"It has {count:,} frames, and {reason}. Name one, from 0, with frame (--frame){others}."


def _for_picture(format: Format, picture: Picture) -> Format:
    """An animation is written in 8 bits even where a still picture could be deeper."""
    return replace(format, holds_deep_pictures=False) if picture.stack else format


def _as_still(picture: Picture, format: Format) -> Picture:
    """All frames as one, in which missing values are transparent if the format cannot hold them."""
    if picture.missing is None or format.holds_missing:
        return replace(picture.tall, notes=())
    tall = filled(picture).tall
    return replace(
        tall, alpha=opacity(tall), missing=None, notes=("missing values made transparent",)
    )


def _conform_still(picture: Picture, format: Format) -> Picture:
    pixels, alpha, notes = picture.pixels, picture.alpha, list(picture.notes)
    dtype, levels = _stored_type(picture, format)
    if levels:
        bits = 8 * dtype.itemsize
        notes.append(
            f"values from {levels[0]:g} to {levels[1]:g} scaled to {bits} bits for {format.name}"
        )
    if alpha is not None and not format.holds_alpha:
        if alpha.min() < opaque_value(alpha):
            notes.append(f"transparency flattened onto white for {format.name}")
        alpha = None
    pixels = _converted(picture, format, pixels)
    # Beside signed or wider integers, alpha keeps its own range.
    has_opaque_value = dtype.kind == "f" or dtype in (np.uint8, np.uint16)
    if alpha is not None and alpha.dtype != dtype and has_opaque_value:
        alpha = scaled(alpha, dtype, (0, opaque_value(alpha)))
    if alpha is not None and format.has_binary_alpha and ((alpha > 0) & (alpha < 255)).any():
        notes.append(f"partial transparency made full or none for {format.name}")
        alpha = np.where(alpha > 127, np.uint8(255), np.uint8(0))
    if picture.icc and format.is_srgb_only:
        notes.append(f"colours converted to sRGB for {format.name}")
        picture = replace(picture, icc=None)
    if picture.calibration and not format.holds_calibration:
        if names := picture.calibration.names:
            notes.append(f"left out of {format.name}: {', '.join(names)}")
        picture = replace(picture, calibration=None)
    if levels:
        picture = replace(picture, given_range=None, given_levels=None)
    result = replace(picture, pixels=pixels, alpha=alpha, notes=tuple(notes))
    return _with_fitting_metadata(result, format)


def stays_a_measurement(picture: Picture, format: Format) -> bool:
    """Written to an 8-bit format, a measurement becomes a picture."""
    return picture.is_measurement and format.max_bits != 8


def conform_pixels(picture: Picture, format: Format, pixels: Array) -> Array:
    """Convert an approximation of the picture's values as `conform` converts those."""
    if picture.missing is not None and not format.holds_missing:
        pixels = without(pixels.reshape(picture.frames.shape), picture.missing)
    still = _as_still(picture, format)
    converted = _converted(still, _for_picture(format, picture), pixels.reshape(still.pixels.shape))
    return converted.reshape(picture.values.shape)


def _converted(picture: Picture, format: Format, pixels: Array) -> Array:
    dtype, levels = _stored_type(picture, format)
    matte = None if format.holds_alpha else picture.alpha
    if pixels.dtype != dtype or matte is not None:
        pixels = scaled(pixels, dtype, levels or (0, full_scale(dtype)), matte)
    return in_srgb(replace(picture, pixels=pixels)) if format.is_srgb_only else pixels


def in_srgb(picture: Picture) -> Array:
    """8- or 16-bit pixels as a screen shows them."""
    if not picture.icc or is_srgb(picture):
        return picture.pixels
    space = profiles.space_of(picture.pixels)
    rgb = profiles.to_srgb(np.atleast_3d(picture.pixels), picture.icc, space)
    return rgb if picture.channels == 3 else rgb[..., 1].copy()


def _check_sides(picture: Picture, format: Format) -> None:
    side = max(picture.width, picture.height)
    if side > format.max_side:
        others = ", ".join(other.extensions[0] for other in WRITABLE if other.max_side >= side)
        raise WriteError(
            f"{format.name} holds at most {format.max_side:,} pixels a side, and this picture is "
            f"{picture.width:,} × {picture.height:,}. Use one of {others}."
        )


def _stored_type(
    picture: Picture, format: Format
) -> tuple[np.dtype[Any], tuple[float, float] | None]:
    """The type in the file and, if the values must be scaled, those that become black and white."""
    dtype = picture.pixels.dtype
    if format.max_bits is None or dtype == np.uint8:
        return dtype, None
    if format.holds_deep_pictures and not picture.is_measurement:
        return dtype, None
    stored = np.dtype(f"u{format.max_bits // 8}")
    keeps_values = dtype == stored or (
        stored == np.uint16 and dtype.kind == "u" and picture.limits[1] <= full_scale(stored)
    )
    return stored, None if keeps_values else picture.levels


def scaled(
    values: Array, dtype: np.dtype[Any], levels: tuple[float, float], matte: Array | None = None
) -> Array:
    """Map `levels` to the range of `dtype`, and lay the result over white by the alpha `matte`."""
    low, high = levels
    white = full_scale(dtype)
    real = np.float32 if values.itemsize <= 2 else np.float64
    opaque = real(1 if matte is None else opaque_value(matte))
    result = np.empty(values.shape, dtype)

    def convert(rows: slice) -> None:
        strip: Array = values[rows].astype(real)
        np.clip(strip, low, high, out=strip)
        strip -= low
        strip *= white / (high - low or 1)
        if matte is not None:
            strip -= white
            opacity = np.clip(matte[rows] / opaque, 0, 1)
            for plane in as_planes(strip):
                plane *= opacity
            strip += white
        store_rounded(strip, result[rows])

    in_strips(convert, values)
    return result


def _with_fitting_metadata(picture: Picture, format: Format) -> Picture:
    """Without the metadata that the format cannot hold, and with a profile that it can."""
    if not format.holds_metadata:
        parts = {
            "colour profile": picture.icc,
            "EXIF tags": picture.exif,
            "XMP": picture.xmp,
            "dpi": picture.dpi,
        }
        lost = ", ".join(name for name, part in parts.items() if part)
        notes = (*picture.notes, f"left out of {format.name}: {lost}") if lost else picture.notes
        return replace(picture, icc=None, exif=None, xmp=None, dpi=None, notes=notes)
    # Viewers ignore a grey profile on pixels that are stored as RGB.
    if picture.icc and not format.holds_grey and profiles.is_usable(picture.icc, "gray"):
        return replace(picture, icc=profiles.grey_profile_as_rgb(picture.icc))
    return picture
