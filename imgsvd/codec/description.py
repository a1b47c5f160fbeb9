"""A stack's arrangement and a measurement's calibration, as JSON."""

import json
import math
import re
from dataclasses import asdict
from typing import Any

from imgsvd.codec.entropy.bits import require
from imgsvd.data.calibration import Calibration
from imgsvd.data.picture import Picture
from imgsvd.data.stack import Arrangement


def write(picture: Picture) -> bytes:
    """Empty for a still picture with no calibration."""
    parts = picture.stack and picture.stack.arrangement, picture.calibration
    said = {
        k: v
        for part in parts
        if part
        for k, v in asdict(part).items()
        if v or (k == "no_data" and v == 0)
    }
    if "no_data" in said:
        said["no_data"] = repr(said["no_data"])  # It may be NaN, which JSON lacks.
    return json.dumps(said, separators=(",", ":")).encode() if said else b""


def read(text: bytes | None, frames: int) -> tuple[Arrangement | None, Calibration | None]:
    try:
        said = json.loads(text or b"{}")
        return _arrangement(said, frames) if frames > 1 else None, _calibration(said)
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        require(False, "the description is not valid")
        raise


def _arrangement(said: dict[str, Any], frames: int) -> Arrangement:
    axes, counts = said["axes"], tuple(map(int, said["counts"]))
    durations, plays = tuple(map(int, said.get("durations", ()))), int(said.get("plays", 0))
    others = re.sub("[YXS]", "", axes)
    has_frame_axes = axes.count("Y") == axes.count("X") == 1 and axes.count("S") <= 1
    is_whole = has_frame_axes and len(others) == len(counts)
    is_timed = len(durations) in (0, frames) and min((*durations, plays)) >= 0
    require(
        is_whole and is_timed and math.prod(counts) == frames and min(counts) > 0,
        "the axes are not valid",
    )
    return Arrangement(axes, counts, durations or None, plays)


def _calibration(said: dict[str, Any]) -> Calibration | None:
    known: dict[str, Any] = {
        name: str(said[name]) for name in ("unit", "time_unit", "convention") if name in said
    }
    known |= {
        name: float(said[name]) for name in ("z_step", "time_step", "no_data") if name in said
    }
    if names := said.get("channel_names"):
        known["channel_names"] = tuple(map(str, names))
    if "pixel_size" in said:
        across, down = map(float, said["pixel_size"])
        known["pixel_size"] = across, down
    if tags := said.get("geo_tags"):
        known["geo_tags"] = {
            str(int(k)): v if isinstance(v, str) else list(map(float, v)) for k, v in tags.items()
        }
    return Calibration(**known) if known else None
