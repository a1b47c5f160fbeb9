"""Which format suits a picture, before the user has said anything."""

import numpy as np

from imgsvd.data.picture import Picture
from imgsvd.formats import JPEG, PNG, TIFF, WEBP, Format, named

_SAMPLED_ROWS = 200
_LEAST_FLAT_SHARE = 0.7
"""Noise keeps a photograph far below this share of pixels that equal their neighbour."""


def suitable_format(picture: Picture, for_photographs: Format = JPEG) -> Format:
    if picture.meaning.durations:
        own = _own_format(picture)
        return own if own and own.is_writable else WEBP
    if picture.is_measurement or picture.frames_in_all_series > 1:
        return TIFF
    if is_drawn(picture):
        return PNG
    loses_alpha = picture.alpha is not None and for_photographs.capacity.alpha == "none"
    return PNG if loses_alpha else for_photographs


def is_drawn(picture: Picture) -> bool:
    """Whether it is mostly flat colour, as a screenshot or a chart is."""
    # A scan or a photograph on white is flat too, but would grow if JPEG's noise were kept.
    own = _own_format(picture)
    if (own and own.has_quality) or picture.width < 2:
        return False
    rows = picture.frames[0, :: max(1, picture.height // _SAMPLED_ROWS)]
    is_same = np.atleast_3d(rows[:, 1:] == rows[:, :-1]).all(axis=2)
    return bool(is_same.mean() >= _LEAST_FLAT_SHARE)


def _own_format(picture: Picture) -> Format | None:
    return named(picture.origin.format) if picture.origin else None
