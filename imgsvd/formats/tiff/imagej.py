"""What ImageJ says of a stack: in its description, and in a tag of its own."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import tifffile

from imgsvd.data.axes import length_of
from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import Channel, ColorTable, Meaning, Scale
from imgsvd.data.metadata.directories import Directory, entry_of_bytes
from imgsvd.data.metadata.record import Attachment

CONVENTION = "imagej"
TAGS = {50838, 50839}
_TYPES = ("uint8", "uint16", "int16", "float32")
_COUNTS = {"C": "channels", "Z": "slices", "T": "frames"}
_UNDERSTOOD = re.compile(
    r"ImageJ|images|channels|slices|frames|hyperstack|mode|loop|[yztv]?unit|spacing|finterval"
    r"|[xyz]origin|cf|c\d|min|max|Labels|Ranges|LUTs"
)
_BINARY = {"ROI": "selection", "Overlays": "overlays", "Plot": "plot"}


def meaning_of(
    said: dict[str, Any], resolution: tuple[float, float], frames: int, channels: int
) -> Meaning:
    labels = said.get("Labels", [])
    labels = [labels] if isinstance(labels, str) else labels
    return Meaning(
        scales=_scales(said, resolution),
        channels=_channels(said, channels),
        channel_mode=str(said.get("mode", "")),
        labels=tuple(labels) if len(labels) == frames else (),
        convention=CONVENTION,
    )


def _scales(said: dict[str, Any], resolution: tuple[float, float]) -> dict[str, Scale]:
    unit = _unescaped(said.get("unit", ""))
    steps = {"Z": _number(said, "spacing"), "T": _number(said, "finterval")}
    if unit and all(resolution):
        steps |= {"X": 1 / resolution[0], "Y": 1 / resolution[1]}
    scales = {}
    for letter, step in steps.items():
        if step:
            own = said.get(f"{letter.lower()}unit", "sec" if letter == "T" else unit)
            start = -step * _number(said, f"{letter.lower()}origin")
            scales[letter] = Scale(step, _unescaped(own), start or 0)
    return scales


def _channels(said: dict[str, Any], count: int) -> tuple[Channel, ...]:
    coefficients = tuple(_number(said, f"c{at}") for at in range(10) if f"c{at}" in said)
    shared = Channel(
        unit=_unescaped(said.get("vunit", "")),
        coefficients=coefficients,
        function=int(_number(said, "cf")),
        display_range=(_number(said, "min"), _number(said, "max")) if "max" in said else (),
    )
    ranges, tables = np.reshape(said.get("Ranges", []), (-1, 2)).tolist(), said.get("LUTs", [])
    tables = [tables] if isinstance(tables, np.ndarray) else tables
    channels = [shared] * count
    if len(ranges) == count:
        channels = [replace(shared, display_range=tuple(each)) for each in ranges]
    if len(tables) == count:
        pairs = zip(channels, tables, strict=True)
        channels = [replace(channel, table=ColorTable.of(table.T)) for channel, table in pairs]
    if len(set(channels)) == 1:
        return () if channels[0] == Channel() else (channels[0],)
    return tuple(channels)


def attachments_of(said: dict[str, Any]) -> Iterator[Attachment]:
    lines = ""
    for key, value in said.items():
        if key == "Info":
            yield Attachment("ImageJ’s Info", "imagej", key, str(value).encode(errors="replace"))
        elif key == "Properties":
            yield Attachment("ImageJ’s properties", "imagej", key, json.dumps(value).encode())
        elif key in _BINARY:
            for index, part in enumerate(value if isinstance(value, list) else [value]):
                yield Attachment(f"ImageJ’s {_BINARY[key]}", "imagej", f"{key} {index}", part)
        elif isinstance(key, str) and not _UNDERSTOOD.fullmatch(key):
            lines += f"{key}={str(value).lower() if isinstance(value, bool) else value}\n"
    if lines:
        yield Attachment("ImageJ’s other settings", "imagej", "settings", lines.encode())


def _number(said: dict[str, Any], name: str) -> float:
    with suppress(KeyError, ValueError, TypeError):
        return float(said[name])
    return 0


def _unescaped(text: object) -> str:
    return re.sub(r"\\u([0-9A-Fa-f]{4})", lambda found: chr(int(found[1], 16)), str(text))


def _escaped(text: str) -> str:
    return re.sub(r"[^ -~]", lambda found: f"\\u{ord(found[0]):04X}", text)


def can_describe(dataset: Dataset, axes: str) -> bool:
    dtype = dataset.values.dtype
    if dataset.others or dataset.opacity is not None or not re.fullmatch("T?Z?C?YXS?", axes):
        return False
    if dataset.channels == 1:
        return dtype.name in _TYPES
    return dtype == np.uint8 or (dtype == np.uint16 and not dataset.is_stack)


def description(dataset: Dataset, axes: str) -> str:
    meaning = dataset.meaning
    said: dict[str, object] = {"ImageJ": "1.11a"}
    if dataset.is_stack:
        said["images"] = dataset.frame_count
    for letter, name in _COUNTS.items():
        if letter in axes:
            said[name] = length_of(letter, axes, dataset.values.shape)
    if dataset.channels > 1 and dataset.values.dtype != np.uint8:
        said["channels"] = dataset.channels
    if len(dataset.counts) > 1:
        said["hyperstack"] = "true"
    said["mode"] = meaning.channel_mode
    said |= _said_of_scales(meaning.scales)
    if meaning.channels:
        first = meaning.channels[0]
        if first.coefficients or first.function:
            said["cf"] = first.function
            said |= {f"c{at}": value for at, value in enumerate(first.coefficients)}
        said["vunit"] = first.unit
        said |= zip(("min", "max"), first.display_range, strict=False)
    lines = (f"{key}={_escaped(str(value))}\n" for key, value in said.items() if value != "")
    return "".join(lines) + dataset.metadata.in_slot("imagej").get("settings", b"").decode()


def _said_of_scales(scales: dict[str, Scale]) -> dict[str, object]:
    unit = next((scales[letter].unit for letter in "XYZ" if letter in scales), "")
    said: dict[str, object] = {"unit": unit}
    for letter in "XYZT":
        if scale := scales.get(letter):
            if scale.unit != ("sec" if letter == "T" else unit):
                said[f"{letter.lower()}unit"] = scale.unit
            if letter in "ZT":
                said["spacing" if letter == "Z" else "finterval"] = scale.step
            if scale.start and letter != "T":
                said[f"{letter.lower()}origin"] = -scale.start / scale.step
    return said


def own_tags(dataset: Dataset) -> Directory:
    meaning, kept = dataset.meaning, dataset.metadata.in_slot("imagej")
    said: dict[str, Any] = {}
    if "Info" in kept:
        said["Info"] = kept["Info"].decode()
    if meaning.labels:
        said["Labels"] = list(meaning.labels)
    count = max(length_of("C", dataset.axes, dataset.values.shape), dataset.channels)
    channels = meaning.channels * count if len(meaning.channels) == 1 else meaning.channels
    if count > 1 and channels and all(channel.display_range for channel in channels):
        said["Ranges"] = [end for channel in channels for end in channel.display_range]
    tables = [channel.table.in_8_bits[:, :3].T for channel in channels if channel.table]
    if count > 1 and len(tables) == count and all(each.shape[1] == 256 for each in tables):
        said["LUTs"] = [np.ascontiguousarray(table) for table in tables]
    for key in _BINARY:
        if found := [part for name, part in kept.items() if name.startswith(key)]:
            said[key] = found if key == "Overlays" else found[0]
    if "Properties" in kept:
        said["Properties"] = json.loads(kept["Properties"])
    made = tifffile.imagej_metadata_tag(said, "<")
    return {code: entry_of_bytes(kind, data) for code, kind, _, data, _ in made}
