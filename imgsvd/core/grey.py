"""A colour picture as one matrix."""

from dataclasses import replace

import numpy as np

from imgsvd.core.color import working_type
from imgsvd.core.metrics import LUMA
from imgsvd.core.parallel import in_strips
from imgsvd.picture import Picture, store_rounded


def in_grey(picture: Picture) -> Picture:
    """The luma of every frame, shown between the same black and white."""
    colors = picture.frames.reshape(-1, picture.width, 3)
    grey, weights = np.empty(colors.shape[:2], colors.dtype), LUMA.astype(working_type(colors))

    def fill(rows: slice) -> None:
        store_rounded(colors[rows].astype(weights.dtype) @ weights, grey[rows])

    in_strips(fill, colors)
    return picture.with_frames(
        grey.reshape(picture.frames.shape[:3]),
        picture.alphas,
        icc=None,
        # The file's coded picture and its gain map are in colour, and must not be exported.
        origin=picture.origin and replace(picture.origin, content=None),
        withheld=picture.withheld and replace(picture.withheld, gain_map=None),
        given_levels=picture.levels if picture.is_deep else None,
    )
