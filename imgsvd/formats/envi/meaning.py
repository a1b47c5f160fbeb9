"""What an ENVI header says of its bands and its place, and the other way round."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import Channel, ColorTable, Meaning
from imgsvd.data.metadata.record import Attachment
from imgsvd.formats.envi import map_info
from imgsvd.formats.envi.fields import braced, fields_of, items_of, text_of

LAYOUT = (
    "samples",
    "lines",
    "bands",
    "header offset",
    "file type",
    "data type",
    "interleave",
    "byte order",
)
_NAMES, _WAVELENGTHS, _WIDTHS, _UNITS = "band names", "wavelength", "fwhm", "wavelength units"
_OFFSETS, _GAINS, _NO_DATA = "data offset values", "data gain values", "data ignore value"
_CLASSES, _CLASS_COLORS, _REFLECTANCE = "classes", "class lookup", "reflectance scale factor"
_UNDERSTOOD = {
    *LAYOUT,
    *(_NAMES, _WAVELENGTHS, _WIDTHS, _UNITS, _OFFSETS, _GAINS, _NO_DATA),
    *(_CLASSES, _CLASS_COLORS, _REFLECTANCE),
    *(map_info.MAP_INFO, map_info.SYSTEM, map_info.POINTS),
}


def meaning_of(fields: dict[str, str], bands: int) -> Meaning:
    def each_band(name: str) -> list[str]:
        items = items_of(fields.get(name, ""))
        return items if len(items) == bands else [""] * bands

    def number(text: str) -> float | None:
        return float(text) if text else None

    reflectance = number(fields.get(_REFLECTANCE, "")) or 1
    colors = np.array(items_of(fields.get(_CLASS_COLORS, "")), float).astype(np.uint8)
    table = ColorTable.of(colors.reshape(-1, 3)) if colors.size and bands == 1 else None
    channels = []
    listed = map(each_band, (_NAMES, _WAVELENGTHS, _WIDTHS, _OFFSETS, _GAINS))
    for name, wavelength, width, offset, gain in zip(*listed, strict=True):
        line = (number(offset) or 0, number(gain) or 1 / reflectance)
        channel = Channel(name, coefficients=() if line == (0, 1) else line, table=table)
        if wavelength:
            unit = fields.get(_UNITS, "")
            channel = replace(channel, wavelength=number(wavelength), wavelength_unit=unit)
        channels.append(replace(channel, bandwidth=number(width)))
    marker = fields.get(_NO_DATA, "")
    return Meaning(
        channels=tuple(channels) if set(channels) - {Channel()} else (),
        no_data=int(marker) if marker.lstrip("-").isdecimal() else number(marker),
        georeference=map_info.read(fields),
    )


def attachments_of(fields: dict[str, str], bands: int) -> tuple[Attachment, ...]:
    """A list may have an item for each band, and so holds only while there are that many."""
    return tuple(
        Attachment(f"ENVI’s “{name}”", "envi", f"{bands} {name}", text_of({name: value}))
        for name, value in fields.items()
        if name not in _UNDERSTOOD and items_of(value)
    )


def fields_for(dataset: Dataset, bands: int) -> dict[str, str]:
    meaning, fields = dataset.meaning, dict[str, str]()
    channels = meaning.channels * bands if len(meaning.channels) == 1 else meaning.channels

    def add(name: str, value: Callable[[Channel], object]) -> None:
        if len(channels) == bands and all(value(each) not in (None, "") for each in channels):
            fields[name] = braced([str(value(each)) for each in channels])

    add(_NAMES, lambda channel: channel.name)
    add(_WAVELENGTHS, lambda channel: channel.wavelength)
    add(_WIDTHS, lambda channel: channel.bandwidth)
    if _WAVELENGTHS in fields and channels[0].wavelength_unit:
        fields[_UNITS] = " ".join(channels[0].wavelength_unit.split())
    if any(each.coefficients for each in channels) and not any(each.function for each in channels):
        add(_OFFSETS, lambda channel: (channel.coefficients or (0, 1))[0])
        add(_GAINS, lambda channel: (channel.coefficients or (0, 1))[-1])
    if meaning.table and bands == 1 and dataset.values.dtype == np.uint8:
        colors = meaning.table.in_8_bits[:, :3]
        fields |= {"file type": "ENVI Classification", _CLASSES: str(len(colors))}
        fields[_CLASS_COLORS] = braced(list(map(str, colors.ravel().tolist())))
    if meaning.no_data is not None:
        fields[_NO_DATA] = str(meaning.no_data)
    if meaning.georeference:
        fields |= map_info.fields_for(meaning.georeference)
    for key, line in dataset.metadata.in_slot("envi").items():
        if key.startswith(f"{bands} "):
            fields = fields_of(line) | fields
    return fields
