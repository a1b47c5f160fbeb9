"""How alike two pictures look on a screen."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from imgsvd.core import ssimulacra
from imgsvd.core.view.packing import Levels
from imgsvd.files.conversion import in_srgb, scaled
from imgsvd.picture import Picture, opaque_value

# A search compares many files with one reference, whose profile need be applied only once.
_references: WeakKeyDictionary[Picture, ssimulacra.Shown] = WeakKeyDictionary()


def look(reference: Picture, other: Picture) -> float:
    if other.pixels is reference.pixels and other.alpha is reference.alpha:
        return 100.0
    levels = reference.levels if reference.is_measurement else None
    if (shown := _references.get(reference)) is None:
        shown = _references[reference] = _as_shown(reference, levels)
    return ssimulacra.score(shown, _as_shown(other, levels if other.is_measurement else None))


def _as_shown(picture: Picture, levels: Levels | None) -> ssimulacra.Shown:
    alpha, wide = picture.alpha, np.dtype(np.uint16)
    if picture.is_measurement:
        picture = replace(picture, pixels=scaled(picture.pixels, wide, levels or picture.levels))
    if alpha is not None and alpha.dtype not in (np.uint8, wide):
        alpha = scaled(alpha, wide, (0, opaque_value(alpha)))
    return in_srgb(picture), alpha
