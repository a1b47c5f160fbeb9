"""How alike two pictures look on a screen."""

from weakref import WeakKeyDictionary

import numpy as np

from imgsvd.base.parallel import in_threads
from imgsvd.data.filling import filled
from imgsvd.data.picture import Levels, Picture
from imgsvd.data.showing import in_srgb, scaled
from imgsvd.data.transparency import opaque_value, shown_alphas
from imgsvd.measure import ssimulacra

# A search compares many files with one reference, whose profile need be applied only once.
_references: WeakKeyDictionary[Picture, list[ssimulacra.Shown]] = WeakKeyDictionary()


def look(reference: Picture, other: Picture) -> float:
    """Of a stack, the worst frame's."""
    if other.values is reference.values and other.opacity is reference.opacity:
        return 100.0
    levels = reference.levels if reference.is_measurement else None
    indices = range(reference.frame_count)
    if (shown := _references.get(reference)) is None:
        shown = [_as_shown(reference.shown_frame(index), levels) for index in indices]
        if not reference.is_editable:
            _references[reference] = shown

    def score(index: int) -> float:
        frame = other.shown_frame(index)
        return ssimulacra.score(shown[index], _as_shown(frame, levels))

    return min(in_threads(score, indices))


def _as_shown(picture: Picture, levels: Levels | None) -> ssimulacra.Shown:
    alphas = shown_alphas(picture)
    alpha = None if alphas is None else alphas[0]
    if picture.is_measurement and picture.is_deep:
        pixels = scaled(filled(picture).pixels, np.uint16, levels or picture.levels)
        picture = picture.approximated(pixels)
    if alpha is not None and alpha.dtype not in (np.uint8, np.uint16):
        alpha = scaled(alpha, np.uint16, (0, opaque_value(alpha)))
    return in_srgb(picture), alpha
