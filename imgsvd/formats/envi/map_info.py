"""A georeference as ENVI's map info and coordinate system string."""

import math
import re

from imgsvd.data.georeference import Georeference
from imgsvd.formats.envi.fields import braced, items_of, unbraced

MAP_INFO, SYSTEM, POINTS = "map info", "coordinate system string", "geo points"
_MODEL_TYPE, _GEOGRAPHIC_CODE, _PROJECTED_CODE = "1024", "2048", "3072"
_UTM, _GEOGRAPHIC, _ARBITRARY = "UTM", "Geographic Lat/Lon", "Arbitrary"
# The EPSG codes of UTM's zone 0, and of latitude and longitude.
_ZONES = {
    ("North", "WGS-84"): 32600,
    ("South", "WGS-84"): 32700,
    ("North", "North America 1983"): 26900,
    ("North", "North America 1927"): 26700,
}
_DATUMS = {"WGS-84": 4326, "North America 1983": 4269, "North America 1927": 4267}
_LAST_ZONES = {32600: 60, 32700: 60, 26900: 23, 26700: 22}


def read(fields: dict[str, str]) -> Georeference | None:
    text = unbraced(fields.get(SYSTEM, ""))
    items = items_of(fields.get(MAP_INFO, ""))
    numbers = list(map(float, items_of(fields.get(POINTS, ""))))
    points = tuple(
        (column - 1, row - 1, 0, longitude, latitude, 0)
        for column, row, latitude, longitude in zip(
            *(numbers[at::4] for at in range(4)), strict=False
        )
    )
    if len(items) < 7:
        return Georeference(control_points=points, well_known_text=text) if points or text else None
    column, row, x, y, across, down = map(float, items[1:7])
    options = dict(re.findall(r"(\w+)\s*=\s*(\S+)", " ".join(items[7:]).lower()))
    angle = math.radians(float(options.get("rotation", 0)))
    cosine, sine = math.cos(angle), math.sin(angle)
    # Positions count from 1, and this is how GDAL reads a rotation.
    left, top = x - (column - 1) * across, y + (row - 1) * down
    transform = (cosine * across, sine * across, left, sine * down, -cosine * down, top)
    projection = (
        items[0],
        *(item for item in items[7:] if not item.lower().startswith("rotation")),
    )
    return Georeference(
        transform,
        system=_system(projection),
        well_known_text=text,
        projection=() if items[0] == _ARBITRARY else projection,
    )


def _system(projection: tuple[str, ...]) -> dict[str, int | str | tuple[float, ...]]:
    name, *rest = projection
    is_metric = not any(re.match(r"units\s*=\s*(?!m)", item.lower()) for item in rest)
    if name.upper() == _UTM and len(rest) >= 2 and is_metric and rest[0].isdecimal():
        datum = rest[2] if rest[2:] and "=" not in rest[2] else "North America 1927"
        if first := _ZONES.get((rest[1].capitalize(), datum)):
            return {_MODEL_TYPE: 1, _PROJECTED_CODE: first + int(rest[0])}
    if name == _GEOGRAPHIC and rest and rest[0] in _DATUMS:
        return {_MODEL_TYPE: 2, _GEOGRAPHIC_CODE: _DATUMS[rest[0]]}
    return {}


def fields_for(place: Georeference) -> dict[str, str]:
    fields = {SYSTEM: f"{{{place.well_known_text}}}"} if place.well_known_text else {}
    if not place.transform:
        if place.control_points and not place.system.get(_PROJECTED_CODE):
            rows = ((column + 1, row + 1, y, x) for column, row, _, x, y, _ in place.control_points)
            fields[POINTS] = braced([str(number) for row in rows for number in row])
        return fields
    a, b, x, d, e, y = place.transform
    if place.names_centres:
        x, y = x - (a + b) / 2, y - (d + e) / 2
    across, down, angle = math.hypot(a, b), math.hypot(d, e), math.atan2(b, a)
    if math.dist((math.sin(angle) * down, -math.cos(angle) * down), (d, e)) > 1e-9 * down:
        return fields  # ENVI can turn a grid, but not shear or mirror it.
    name, *rest = place.projection or _projection(place)
    rotation = [f"rotation={math.degrees(angle)}"] if angle else []
    numbers = map(str, (1, 1, x, y, across, down))
    return {MAP_INFO: braced([name, *numbers, *rest, *rotation])} | fields


def _projection(place: Georeference) -> tuple[str, ...]:
    projected, geographic = (place.system.get(key) for key in (_PROJECTED_CODE, _GEOGRAPHIC_CODE))
    for (hemisphere, datum), first in _ZONES.items():
        if isinstance(projected, int) and 0 < projected - first <= _LAST_ZONES[first]:
            return _UTM, str(projected - first), hemisphere, datum
    datums = [datum for datum, code in _DATUMS.items() if code == geographic and not projected]
    return (
        (_GEOGRAPHIC, *datums) if datums and place.system.get(_MODEL_TYPE) == 2 else (_ARBITRARY,)
    )
