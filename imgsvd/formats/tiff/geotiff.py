"""A georeference as GeoTIFF's tags."""

import numpy as np

from imgsvd.data.georeference import Georeference
from imgsvd.data.metadata.directories import DOUBLE, SHORT, Directory, entry, text_entry
from imgsvd.data.metadata.xmp import as_text

_PIXEL_SCALE, _TIEPOINTS, _TRANSFORMATION, _CAMERA_MODEL = 33550, 33922, 34264, 50844
_KEYS, _KEY_DOUBLES, _KEY_TEXT = 34735, 34736, 34737
TAGS = {_PIXEL_SCALE, _TIEPOINTS, _TRANSFORMATION, _CAMERA_MODEL, _KEYS, _KEY_DOUBLES, _KEY_TEXT}

_MODEL_TYPE, _RASTER_TYPE, _PROJECTION_CITATION = "1024", "1025", "3073"
_PIXEL_IS_POINT, _USER_DEFINED = 2, 32767
_ESRI_PREFIX = "ESRI PE String = "

Keys = dict[str, int | str | tuple[float, ...]]


def read(tags: Directory) -> Georeference | None:
    def numbers(tag: int) -> list[float]:
        return tags[tag].words.astype(float).tolist() if tag in tags else []

    scale, ties, matrix = numbers(_PIXEL_SCALE), numbers(_TIEPOINTS), numbers(_TRANSFORMATION)
    points = tuple(tuple(ties[start : start + 6]) for start in range(0, len(ties) - 5, 6))
    transform, heights = tuple[float, ...](), tuple[float, ...]()
    if len(scale) >= 2 and scale[0] and scale[1]:
        column, row, _, x, y, z = points[0] if points else (0,) * 6
        transform = (scale[0], 0, x - column * scale[0], 0, -scale[1], y + row * scale[1])
        heights = (z, scale[2]) if scale[2:] and scale[2] else ()
        points = ()
    elif len(matrix) == 16:
        transform = tuple(matrix[at] for at in (0, 1, 3, 4, 5, 7))
    keys, model = _read_keys(tags), numbers(_CAMERA_MODEL)
    names_centres = keys.pop(_RASTER_TYPE, None) == _PIXEL_IS_POINT
    citation = keys.get(_PROJECTION_CITATION)
    is_esri = isinstance(citation, str) and citation.startswith(_ESRI_PREFIX)
    place = Georeference(
        transform,
        heights,
        points,
        names_centres,
        camera_model=tuple(model) if len(model) == 92 else (),
        system=keys,
        well_known_text=str(citation).removeprefix(_ESRI_PREFIX) if is_esri else "",
    )
    return None if place == Georeference() else place


def _read_keys(tags: Directory) -> Keys:
    listing = tags[_KEYS].words.tolist() if _KEYS in tags else []
    keys: Keys = {}
    for start in range(4, len(listing) - 3, 4):
        key, place, count, at = map(int, listing[start : start + 4])
        stored = tags[place].words[at : at + count] if place in tags else np.empty(0)
        if not place:
            keys[str(key)] = at
        elif place == _KEY_TEXT:
            keys[str(key)] = as_text(stored.tobytes()).rstrip("\0").removesuffix("|")
        elif len(stored):
            keys[str(key)] = tuple(stored.astype(float).tolist())
    return keys


def tags_for(place: Georeference) -> Directory:
    tags: Directory = {}
    if place.transform:
        a, b, c, d, e, f = place.transform
        z, z_scale = place.heights or (0, 0)
        if not (b or d) and a > 0 > e:
            tags[_PIXEL_SCALE] = entry(DOUBLE, a, -e, z_scale)
            tags[_TIEPOINTS] = entry(DOUBLE, 0, 0, 0, c, f, z)
        else:
            rows = (a, b, 0, c), (d, e, 0, f), (0, 0, z_scale, z), (0, 0, 0, 1)
            tags[_TRANSFORMATION] = entry(DOUBLE, *np.ravel(rows))
    elif place.control_points:
        tags[_TIEPOINTS] = entry(DOUBLE, *np.ravel(place.control_points))
    if place.camera_model:
        tags[_CAMERA_MODEL] = entry(DOUBLE, *place.camera_model)
    keys = dict(place.system)
    if place.well_known_text and not keys:  # As ArcGIS and GDAL write what has no keys.
        citation = _ESRI_PREFIX + place.well_known_text
        keys = {_MODEL_TYPE: _USER_DEFINED, _PROJECTION_CITATION: citation}
    if keys or place.names_centres:
        keys[_RASTER_TYPE] = _PIXEL_IS_POINT if place.names_centres else 1
        tags |= _key_tags(keys)
    return tags


def _key_tags(keys: Keys) -> Directory:
    listing, doubles, text = [1, 1, 0, len(keys)], list[float](), ""
    for key in sorted(keys, key=int):
        value = keys[key]
        if isinstance(value, int):
            listing += [int(key), 0, 1, value]
        elif isinstance(value, str):
            listing += [int(key), _KEY_TEXT, len(value.encode()) + 1, len(text.encode())]
            text += value + "|"
        else:
            listing += [int(key), _KEY_DOUBLES, len(value), len(doubles)]
            doubles += value
    tags = {_KEYS: entry(SHORT, *listing)}
    if doubles:
        tags[_KEY_DOUBLES] = entry(DOUBLE, *doubles)
    if text:
        tags[_KEY_TEXT] = text_entry(text)
    return tags
