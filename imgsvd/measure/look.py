"""How alike two pictures look on a screen."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from imgsvd.base.parallel import in_threads
from imgsvd.data.filling import filled
from imgsvd.data.picture import Picture, opaque_value
from imgsvd.data.transparency import opacity
from imgsvd.export.conversion import in_srgb, scaled
from imgsvd.measure import metrics, ssimulacra
from imgsvd.view.packing import Levels

# A search compares many files with one reference, whose profile need be applied only once.
_references: WeakKeyDictionary[Picture, list[ssimulacra.Shown]] = WeakKeyDictionary()


def look(reference: Picture, other: Picture) -> float:
    """Of a stack, the mean over its frames."""
    if other.pixels is reference.pixels and other.alpha is reference.alpha:
        return 100.0
    levels = reference.levels if reference.is_measurement else None
    indices = metrics.spaced_frames(reference)
    if (shown := _references.get(reference)) is None:
        shown = _references[reference] = [_as_shown(reference.frame(at), levels) for at in indices]

    def score(place: int) -> float:
        frame = other.frame(indices[place] if other.stack else 0)
        return ssimulacra.score(
            shown[place], _as_shown(frame, levels if other.is_measurement else None)
        )

    return float(np.mean(in_threads(score, range(len(indices)))))


def _as_shown(picture: Picture, levels: Levels | None) -> ssimulacra.Shown:
    picture, alpha, wide = filled(picture), opacity(picture), np.dtype(np.uint16)
    if picture.is_measurement:
        picture = replace(picture, pixels=scaled(picture.pixels, wide, levels or picture.levels))
    if alpha is not None and alpha.dtype not in (np.uint8, wide):
        alpha = scaled(alpha, wide, (0, opaque_value(alpha)))
    return in_srgb(picture), alpha
