"""What the attributes of xarray, h5py and Zarr say of an array, by the CF conventions."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from imgsvd.data.meaning import Channel, Meaning
from imgsvd.data.metadata.record import Attachment, Metadata

_MARKERS = ("_FillValue", "missing_value", "nodata")
_OFFSET, _SCALE, _UNIT = "add_offset", "scale_factor", "units"


def said_of(array: Any) -> tuple[Meaning, Metadata]:
    """Whatever is not understood is remembered by name."""
    attributes = getattr(array, "attrs", None)
    attributes = dict(attributes) if isinstance(attributes, Mapping) else {}

    def number(name: str) -> float | None:
        value = np.ravel(attributes.get(name, ()))
        if value.size != 1 or value.dtype.kind not in "iuf":
            return None
        del attributes[name]
        found: float = value.item()
        return found

    marker = next((found for name in _MARKERS if (found := number(name)) is not None), None)
    line = number(_OFFSET) or 0, number(_SCALE) or 1
    unit = attributes.pop(_UNIT) if isinstance(attributes.get(_UNIT), str) else ""
    channel = Channel(unit=unit, coefficients=() if line == (0, 1) else line)
    meaning = Meaning(channels=() if channel == Channel() else (channel,), no_data=marker)
    others = [Attachment("the array’s other attributes")] if attributes else []
    if len(getattr(array, "coords", ())):
        others.append(Attachment("coordinates"))
    return meaning, Metadata(attachments=tuple(others))
