"""What a dataset holds besides its values, so that a result can be compared with its source."""

from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import Channel, Meaning

_SCALE_NAMES = {"X": "pixel size", "Y": "pixel size", "Z": "Z step", "T": "time step"}


def left_out(source: Dataset, result: Dataset | None) -> list[str]:
    """The names of all that the source holds and the result does not."""
    kept = _contents(result) if result else {}
    lost = (name for identity, name in _contents(source).items() if identity not in kept)
    return list(dict.fromkeys(lost))


def _contents(dataset: Dataset) -> dict[object, str]:
    """The name of each thing, by what tells it from the others in any format."""
    found: dict[object, str] = {}
    for series in dataset.series:
        held = _meaning(series.meaning) | {
            "mask": series.mask is not None,
            "gain map": series.metadata.gain_map,
        }
        found |= {name: name for name, value in held.items() if value}
        found |= series.metadata.tags.contents()
        found |= {each.content or each.name: each.name for each in series.metadata.attachments}
    return found


def _meaning(meaning: Meaning) -> dict[str, object]:
    """Whether it has each thing, by its name."""
    held: dict[str, object] = {
        _SCALE_NAMES.get(letter, "step between frames"): True for letter in meaning.scales
    }
    for channel in meaning.channels:
        held |= {name: True for name, value in _channel(channel).items() if value}
    if place := meaning.georeference:
        held |= {
            "georeference": place.transform,
            "control points": place.control_points,
            "camera model (RPC)": place.camera_model,
            "coordinate system": place.system or place.well_known_text or place.projection,
        }
    return held | {
        "channel mode": meaning.channel_mode not in ("", "grayscale"),
        "labels": any(meaning.labels),
        "text under labels": any(label.partition("\n")[2].strip() for label in meaning.labels),
        "column names": meaning.column_names,
        "row names": meaning.row_names,
        "timing": meaning.durations,
        "no-data value": meaning.no_data is not None,
        "colour profile": meaning.coloring.icc,
        "colour model": meaning.coloring.model in ("cmyk", "lab", "offset lab"),
        "bit depth": (meaning.coloring.bits or 0) > 8,
        "video range": meaning.coloring.is_narrow,
        "HDR transfer": meaning.coloring.hdr,
        "premultiplied alpha": meaning.coloring.is_premultiplied,
        "min-is-white": meaning.coloring.is_inverted,
        "dpi": meaning.dpi,
        "series name": meaning.name,
    }


def _channel(channel: Channel) -> dict[str, object]:
    return {
        "channel names": channel.name,
        "value scale": channel.coefficients or channel.function,
        "value unit": channel.unit,
        "wavelengths": channel.wavelength is not None,
        "bandwidths": channel.bandwidth is not None,
        "colour table": channel.table,
        "display range": channel.display_range,
    }
