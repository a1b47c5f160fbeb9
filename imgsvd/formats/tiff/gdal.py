"""The two tags in which GDAL keeps the no-data value and what each band means."""

import html
import math
from collections import defaultdict
from contextlib import suppress
from xml.etree import ElementTree

from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import Channel
from imgsvd.data.metadata.directories import Directory, text_entry, text_of
from imgsvd.data.metadata.record import Attachment

_ITEMS, _NO_DATA = 42112, 42113
TAGS = {_ITEMS, _NO_DATA}
_OF_A_BAND = (
    "description",
    "unittype",
    "offset",
    "scale",
    "wavelength",
    "wavelength_units",
    "fwhm",
)
_IN_MICRONS = {"central_wavelength_um": "wavelength", "fwhm_um": "fwhm"}


def no_data_of(tags: Directory) -> float | None:
    text = text_of(tags, _NO_DATA).replace(",", ".")
    for parse in (int, float):  # A float would drop the last digits of a 64-bit marker.
        with suppress(ValueError):
            return parse(text)
    return None


def channels_of(tags: Directory, count: int) -> tuple[tuple[Channel, ...], list[Attachment]]:
    """What is said of each of that many bands, and all the other items."""
    said: dict[int, dict[str, str]] = defaultdict(dict)
    others, roles = [], list[Attachment]()
    with suppress(ElementTree.ParseError, ValueError):
        for item in ElementTree.fromstring(text_of(tags, _ITEMS)):
            name = (item.get("role") or item.get("name", "")).lower()
            # GDAL escapes its texts twice.
            text, band = html.unescape(item.text or ""), int(item.get("sample", -1))
            if band >= 0 and name in _OF_A_BAND:
                said[band][name] = text
            elif band >= 0 and name in _IN_MICRONS:
                said[band].setdefault(_IN_MICRONS[name], text)
                said[band].setdefault("wavelength_units", "Micrometers")
            elif name == "colorinterp":
                if text.lower() not in ("gray", "palette", "undefined"):
                    roles = [Attachment("the bands’ colour roles")]
            elif item.get("domain") != "IMAGE_STRUCTURE":
                item.tail = None
                others.append(ElementTree.tostring(item))
    channels = tuple(_channel(said[band]) for band in range(count))
    # The items of each band hold only while there are that many bands.
    rest = [Attachment("GDAL’s other metadata", "gdal", str(count), b"".join(others))]
    return (channels if set(channels) - {Channel()} else ()), (rest if others else []) + roles


def _channel(said: dict[str, str]) -> Channel:
    def number(name: str) -> float | None:
        with suppress(KeyError, ValueError):
            return float(said[name])
        return None

    offset, scale = number("offset") or 0, number("scale")
    is_scaled = offset or scale not in (None, 1)
    return Channel(
        name=said.get("description", ""),
        unit=said.get("unittype", ""),
        coefficients=(offset, 1 if scale is None else scale) if is_scaled else (),
        wavelength=number("wavelength"),
        bandwidth=number("fwhm"),
        wavelength_unit=said.get("wavelength_units", ""),
    )


def no_data_tag(marker: float | None) -> Directory:
    if marker is None:
        return {}
    is_whole = math.isfinite(marker) and marker == int(marker) and abs(marker) <= 2**64
    return {_NO_DATA: text_entry(str(int(marker) if is_whole else marker))}


def items_tag(dataset: Dataset, bands: int) -> Directory:
    """For a page with that many samples besides alpha."""
    channels = dataset.meaning.channels
    if len(channels) == 1:
        channels *= bands
    elif len(channels) != bands:
        channels = ()
    items = [item for band, channel in enumerate(channels) for item in _items(channel, band)]
    items.append(dataset.metadata.in_slot("gdal").get(str(bands), b"").decode())
    text = "".join(items)
    return {_ITEMS: text_entry(f"<GDALMetadata>{text}</GDALMetadata>")} if text else {}


def _items(channel: Channel, band: int) -> list[str]:
    roles: dict[str, object] = {"description": channel.name, "unittype": channel.unit}
    if len(channel.coefficients) == 2 and not channel.function:
        roles["offset"], roles["scale"] = channel.coefficients
    plain = {
        "wavelength": channel.wavelength,
        "wavelength_units": channel.wavelength_unit,
        "fwhm": channel.bandwidth,
    }
    items = []
    for name, value in (roles | plain).items():
        if value not in (None, ""):
            kind = f'name="{name.upper()}" role="{name}"' if name in roles else f'name="{name}"'
            text = html.escape(html.escape(str(value), quote=False), quote=False)
            items.append(f'<Item {kind} sample="{band}">{text}</Item>')
    return items
