"""The OME-XML that describes a microscope's series."""

import re
from collections.abc import Sequence
from contextlib import suppress
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from imgsvd.data.axes import WITHIN_A_FRAME, length_of
from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import Channel, ColorTable, Meaning, Scale
from imgsvd.data.metadata.record import Attachment

CONVENTION = "ome"
_SCHEMA = "http://www.openmicroscopy.org/Schemas/OME/2016-06"
_STEPS = {"X": "PhysicalSizeX", "Y": "PhysicalSizeY", "Z": "PhysicalSizeZ", "T": "TimeIncrement"}
_TYPES = {name: name for name in ("uint8", "uint16", "uint32", "int8", "int16", "int32")}
_TYPES |= {"float32": "float", "float64": "double", "bool": "bit"}
_SYMBOLS = {"um": "µm", "micron": "µm", "microns": "µm", "μm": "µm", "sec": "s", "inch": "in"}
_WHITE = -1
# The elements and attributes that are interpreted, or that only say where the planes lie.
_UNDERSTOOD = re.compile(
    r"OME|Image|Pixels|Channel|LightPath|TiffData|UUID|FileName|First[CZT]|IFD|PlaneCount"
    r"|schemaLocation|Creator|ID|Name|DimensionOrder|Type|Size[XYZCT]|SamplesPerPixel|Interleaved"
    r"|BigEndian|Color|(PhysicalSize[XYZ]|TimeIncrement|EmissionWavelength)(Unit)?"
)
_PLACES = re.compile(r"(<(\w+:|)TiffData\b[^>]*?(/>|>.*?</\2TiffData>)\s*)+", re.DOTALL)


def meanings_of(xml: str) -> list[Meaning]:
    """One for each series."""
    with suppress(ElementTree.ParseError):
        return list(map(_meaning, ElementTree.fromstring(xml).iterfind("{*}Image")))
    return []


def _meaning(image: Element) -> Meaning:
    pixels = image.find("{*}Pixels")
    said = {} if pixels is None else pixels.attrib
    scales = {}
    for letter, name in _STEPS.items():
        if step := _number(said, name):
            scales[letter] = Scale(step, said.get(f"{name}Unit", "s" if letter == "T" else "µm"))
    channels = tuple(_channel(each.attrib) for each in image.iterfind("{*}Pixels/{*}Channel"))
    return Meaning(
        scales,
        channels if set(channels) - {Channel()} else (),
        name=image.get("Name", ""),
        convention=CONVENTION,
    )


def _channel(said: dict[str, str]) -> Channel:
    color, table = int(_number(said, "Color") or _WHITE), None
    if color != _WHITE:
        brightest = list((color % 2**32).to_bytes(4)[:3])
        table = ColorTable.of(np.linspace(0, brightest, 256).round().astype(np.uint8))
    wavelength = _number(said, "EmissionWavelength")
    unit = said.get("EmissionWavelengthUnit", "nm") if wavelength else ""
    return Channel(said.get("Name", ""), wavelength=wavelength, wavelength_unit=unit, table=table)


def _number(said: dict[str, str], name: str) -> float | None:
    with suppress(KeyError, ValueError):
        return float(said[name])
    return None


def attachment_of(xml: str, is_in_order: bool) -> list[Attachment]:
    """The whole description, if it says more than the meanings do.

    Unless its planes lie in their order, as they will be written, it is made to say that they do.
    """
    try:
        root = ElementTree.fromstring(xml)
    except ElementTree.ParseError:
        return [Attachment("OME description")]
    names = (name for element in root.iter() for name in (element.tag, *element.attrib))
    if all(_UNDERSTOOD.fullmatch(name.rpartition("}")[2]) for name in names):
        return []
    if not is_in_order:
        counts = [_planes(pixels) for pixels in root.iterfind("{*}Image/{*}Pixels")]
        places = iter(zip(np.cumsum([0, *counts]).tolist(), counts, strict=False))
        xml = _PLACES.sub(
            lambda found: '<{}TiffData IFD="{}" PlaneCount="{}"/>'.format(found[2], *next(places)),
            xml,
        )
    return [Attachment("OME description", "ome", "", xml.encode())]


def _planes(pixels: Element) -> int:
    samples = int(next((c.get("SamplesPerPixel", 1) for c in pixels.iterfind("{*}Channel")), 1))
    return int(np.prod([int(pixels.get(f"Size{letter}", 1)) for letter in "ZCT"])) // samples


def can_describe(dataset: Dataset, axes: str) -> bool:
    is_in_order = bool(re.fullmatch("[TZC]*S?YXS?", axes)) and len(set(axes)) == len(axes)
    return is_in_order and dataset.values.dtype.name in _TYPES


def description(series: Sequence[tuple[Dataset, str]]) -> str:
    """Of each series with its axes. The source's own serves if it still holds."""
    root, first_page = Element("OME", xmlns=_SCHEMA), 0
    for index, (dataset, axes) in enumerate(series):
        image = SubElement(root, "Image", ID=f"Image:{index}")
        if dataset.meaning.name:
            image.set("Name", dataset.meaning.name)
        pixels = SubElement(image, "Pixels", _pixels(dataset, axes), ID=f"Pixels:{index}")
        _add_channels(pixels, dataset, axes, index)
        SubElement(pixels, "TiffData", IFD=str(first_page), PlaneCount=str(dataset.frame_count))
        first_page += dataset.frame_count
    made = '<?xml version="1.0" encoding="UTF-8"?>' + ElementTree.tostring(root, "unicode")
    own = series[0][0].metadata.in_slot("ome").get("", b"").decode()
    return own if own and _layout(own) == _layout(made) else made


def _layout(xml: str) -> list[object]:
    """All that must be the same for one description to stand in for another."""
    found: list[object] = [meaning.scales for meaning in meanings_of(xml)]
    for pixels in ElementTree.fromstring(xml).iterfind("{*}Image/{*}Pixels"):
        sizes = {letter: pixels.get(f"Size{letter}") for letter in "XYZCT"}
        order = [letter for letter in pixels.get("DimensionOrder", "") if sizes[letter] != "1"]
        found.append((sizes, order, pixels.get("Type")))
    return found


def _samples(dataset: Dataset) -> int:
    return dataset.channels + (dataset.opacity is not None)


def _pixels(dataset: Dataset, axes: str) -> dict[str, str]:
    sizes = {letter: length_of(letter, axes, dataset.values.shape) for letter in "XYZCT"}
    sizes["C"] *= _samples(dataset)
    fastest_first = [letter for letter in axes[::-1] if letter not in WITHIN_A_FRAME]
    said = {
        "DimensionOrder": "XY" + "".join(dict.fromkeys([*fastest_first, *"CZT"])),
        "Type": _TYPES[dataset.values.dtype.name],
        **{f"Size{letter}": str(size) for letter, size in sizes.items()},
    }
    for letter, name in _STEPS.items():
        if scale := dataset.meaning.scales.get(letter):
            said[name] = str(scale.step)
            said[f"{name}Unit"] = _SYMBOLS.get(scale.unit, scale.unit or "pixel")
    return said


def _add_channels(pixels: Element, dataset: Dataset, axes: str, series: int) -> None:
    count, channels = length_of("C", axes, dataset.values.shape), dataset.meaning.channels
    if len(channels) != count:
        channels = (channels[0] if len(channels) == 1 else Channel(),) * count
    for index, channel in enumerate(channels):
        said = {"ID": f"Channel:{series}:{index}", "SamplesPerPixel": str(_samples(dataset))}
        if channel.name:
            said["Name"] = channel.name
        if channel.wavelength:
            said["EmissionWavelength"] = str(channel.wavelength)
            said["EmissionWavelengthUnit"] = channel.wavelength_unit
        if channel.table:
            brightest = channel.table.in_8_bits[-1].tobytes()
            said["Color"] = str(int.from_bytes(brightest, signed=True))
        SubElement(pixels, "Channel", said)
