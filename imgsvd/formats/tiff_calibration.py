"""Pixel size, georeference and the no-data value, as ImageJ, OME and GeoTIFF store them."""

import html
import math
import re
from contextlib import suppress
from typing import Any

import tifffile

from imgsvd.data.calibration import Calibration

_GEO_TYPES = {
    33550: "d",
    33922: "d",
    34264: "d",
    34735: "H",
    34736: "d",
    34737: "s",
    42112: "s",
    50844: "d",
}
NO_DATA = 42113
TAGS = {*_GEO_TYPES, NO_DATA}
_IMAGEJ_TYPES = ("uint8", "uint16", "int16", "float32")
_MICRONS = {"um": "µm", "micron": "µm", "microns": "µm", "\\u00B5m": "µm"}


def read(file: tifffile.TiffFile, page: tifffile.TiffPage) -> Calibration | None:
    found: dict[str, Any] = {}
    with suppress(ValueError, TypeError, ArithmeticError):
        found = (
            _from_ome(file)
            if file.is_ome
            else _from_imagej(file, page)
            if file.is_imagej
            else _from_resolution(page)
        )
    values = {str(tag): page.tags.valueof(tag) for tag in _GEO_TYPES if tag in page.tags}
    found["geo_tags"] = {
        tag: value
        if isinstance(value, str)
        else list(map(float, value if isinstance(value, tuple) else [value]))
        for tag, value in values.items()
        if isinstance(value, str | tuple | float)
    }
    with suppress(ValueError, TypeError):
        found["no_data"] = (
            float(page.tags.valueof(NO_DATA).replace(",", ".")) if NO_DATA in page.tags else None
        )
    calibration = Calibration(**found)
    return None if calibration == Calibration() else calibration


def _from_ome(file: tifffile.TiffFile) -> dict[str, Any]:
    pixels = re.search(r"<(?:\w+:)?Pixels\b[^>]*", file.ome_metadata or "")
    said = dict(re.findall(r"""(\w+)=["']([^"']*)""", pixels[0] if pixels else ""))
    x, y, z, time = (
        float(said.get(name, 0))
        for name in ("PhysicalSizeX", "PhysicalSizeY", "PhysicalSizeZ", "TimeIncrement")
    )
    first = (file.ome_metadata or "").partition("Pixels>")[0]
    names = tuple(
        map(html.unescape, re.findall(r'<(?:\w+:)?Channel\b[^>]*\bName="([^"]*)"', first))
    )
    unit = html.unescape(said.get("PhysicalSizeXUnit", "µm"))
    steps = {
        "z_step": z or None,
        "time_step": time or None,
        "time_unit": said.get("TimeIncrementUnit", "s"),
    }
    return {
        "convention": "ome",
        "pixel_size": (x, y or x) if x else None,
        "unit": unit,
        "channel_names": names,
        **steps,
    }


def _from_imagej(file: tifffile.TiffFile, page: tifffile.TiffPage) -> dict[str, Any]:
    said = file.imagej_metadata or {}
    size = (1 / page.resolution[0], 1 / page.resolution[1]) if "unit" in said else None
    z, time = (float(said.get(name, 0)) or None for name in ("spacing", "finterval"))
    units = {"unit": str(said.get("unit", "")), "time_unit": str(said.get("tunit", "s"))}
    return {"convention": "imagej", "pixel_size": size, "z_step": z, "time_step": time, **units}


def _from_resolution(page: tifffile.TiffPage) -> dict[str, Any]:
    """A microscope's resolution may be too fine for dots an inch."""
    microns = {2: 25_400, 3: 10_000}.get(page.resolutionunit, 0)
    size = microns / page.resolution[0], microns / page.resolution[1]
    return (
        {"convention": "imagej", "pixel_size": size, "unit": "um"} if 0 < min(size) < 0.01 else {}
    )


def options(calibration: Calibration, axes: str, dtype: str) -> dict[str, Any]:
    """For `tifffile.imwrite`."""
    tags = [
        (
            int(tag),
            kind,
            0 if kind == "s" else len(value),
            [int(v) for v in value] if kind == "H" else value,
            True,
        )
        for tag, value in calibration.geo_tags.items()
        if (kind := _GEO_TYPES.get(int(tag)))
    ]
    if (marker := calibration.no_data) is not None:
        is_whole = math.isfinite(marker) and marker == int(marker) and abs(marker) <= 2**63
        tags.append((NO_DATA, "s", 0, str(int(marker) if is_whole else marker), True))
    said: dict[str, Any]
    size, unit = calibration.pixel_size, calibration.unit
    axes = axes.replace("Q", "Z").replace("I", "Z")
    if (
        calibration.convention == "imagej"
        and dtype in _IMAGEJ_TYPES
        and re.fullmatch("T?Z?C?YXS?", axes)
    ):
        said = {
            "unit": size and unit.replace("µ", "u"),
            "spacing": calibration.z_step,
            "finterval": calibration.time_step,
        }
        said["tunit"] = calibration.time_step and calibration.time_unit
        style = {"imagej": True, "resolution": size and (1 / size[0], 1 / size[1])}
    elif calibration.convention and re.fullmatch("[TZC]*YXS?", axes):
        said = {
            "TimeIncrement": calibration.time_step,
            "TimeIncrementUnit": calibration.time_step and calibration.time_unit,
        }
        for axis, step in zip("XYZ", (*(size or (None, None)), calibration.z_step), strict=True):
            said |= {
                f"PhysicalSize{axis}": step,
                f"PhysicalSize{axis}Unit": step and _MICRONS.get(unit, unit or "µm"),
            }
        if calibration.channel_names and "C" in axes:
            said["Channel"] = {"Name": [html.escape(name) for name in calibration.channel_names]}
        style = {"ome": True}
    else:
        return {"extratags": tags}
    return {
        "extratags": tags,
        "metadata": {"axes": axes} | {k: v for k, v in said.items() if v},
        **style,
    }
