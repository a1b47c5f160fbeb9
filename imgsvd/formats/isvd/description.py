"""A dataset's meaning and attachments as JSON, under the names of their records' fields."""

import base64
import json
import math
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from imgsvd.codec.entropy.bits import require
from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import Meaning
from imgsvd.data.metadata.record import Attachment


@dataclass(frozen=True)
class Description:
    meaning: Meaning = field(default_factory=Meaning)
    attachments: tuple[Attachment, ...] = ()


def to_json(dataset: Dataset) -> bytes:
    """Empty if there is nothing to say. The profile has a place of its own."""
    said = _plain(
        Description(dataset.meaning.with_coloring(icc=None), dataset.metadata.attachments)
    )
    return json.dumps(said, separators=(",", ":")).encode() if said else b""


def from_json(text: bytes) -> Description:
    try:
        description: Description = _typed(json.loads(text or b"{}"), Description)
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        require(False, "the description is not valid")
    return description


def _plain(value: Any) -> Any:
    """A record leaves out what has its default."""
    if is_dataclass(value):
        own = ((each, getattr(value, each.name)) for each in fields(value))
        return {each.name: _plain(part) for each, part in own if part != _default(each)}
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, tuple):
        return list(map(_plain, value))
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)  # JSON has no such numbers.
    return value


def _default(of: Any) -> object:
    return of.default if of.default_factory is MISSING else of.default_factory()


def _typed(value: Any, kind: Any) -> Any:
    """The reverse of `_plain`. It raises if the value is not of that kind."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return _first_fitting(value, parts)
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(**{name: _typed(value[name], hints[name]) for name in value.keys() & hints})
    if origin is dict:
        return {key: _typed(part, parts[1]) for key, part in value.items()}
    if origin is tuple and isinstance(value, list):
        kinds = parts[:1] * len(value) if parts[-1] is Ellipsis else parts
        return tuple(_typed(*pair) for pair in zip(value, kinds, strict=True))
    if kind is bytes:
        return base64.b64decode(value)
    if kind is float and (type(value) in (int, float) or value in ("nan", "inf", "-inf")):
        number = float(value)
        # An integer with more digits than a float, such as a no-data value, stays exact.
        return value if type(value) is int else number
    if type(value) is kind or (origin is Literal and value in parts):
        return value
    raise TypeError


def _first_fitting(value: Any, kinds: tuple[Any, ...]) -> Any:
    if value is None and NoneType in kinds:
        return None
    for kind in kinds[:-1]:
        try:
            return _typed(value, kind)
        except TypeError:
            continue
    return _typed(value, kinds[-1])


def check_fits(dataset: Dataset) -> None:
    """Refuse a description that could not be that of these values."""
    meaning, dtype = dataset.meaning, dataset.values.dtype
    coloring, place = meaning.coloring, meaning.georeference
    tables = [channel.table.entries for channel in meaning.channels if channel.table]
    colors = {None: (1, 3), "rgb": (1, 3), "cmyk": (4,)}.get(coloring.model, (3,))
    conditions = [
        dataset.channels in colors,
        len(meaning.labels) in (0, dataset.frame_count),
        len(meaning.column_names) in (0, dataset.width),
        len(meaning.row_names) in (0, dataset.height),
        len(meaning.durations) in (0, dataset.frame_count),
        min((*meaning.durations, meaning.plays)) >= 0,
        len(meaning.channels) <= 1 or dataset.channel_axis is not None,
        1 <= meaning.orientation <= 8,
        coloring.bits is None or (dtype.kind == "u" and 0 < coloring.bits <= 8 * dtype.itemsize),
        all(entries and len(entries) % 8 == 0 for entries in tables),
        all(0 < abs(scale.step) < math.inf for scale in meaning.scales.values()),
        all(1 < dots < 4e6 for dots in meaning.dpi or ()),
    ]
    if place:
        conditions += [
            len(place.transform) in (0, 6),
            len(place.heights) in (0, 2),
            len(place.camera_model) in (0, 92),
            all(len(point) == 6 for point in place.control_points),
        ]
    require(all(conditions), "the description does not fit the values")
