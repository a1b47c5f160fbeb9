"""A colour picture as one matrix."""

from dataclasses import replace

import numpy as np

from imgsvd.base.arrays import store_rounded, working_type
from imgsvd.base.parallel import in_strips
from imgsvd.data.picture import Picture
from imgsvd.data.showing import in_srgb
from imgsvd.measure.metrics import LUMA


def in_grey(picture: Picture) -> Picture:
    """The luma of every frame in sRGB, shown between the same black and white."""
    colors = picture.tall.pixels if picture.is_measurement else in_srgb(picture.tall)
    grey, weights = np.empty(colors.shape[:2], colors.dtype), LUMA.astype(working_type(colors))

    def fill(rows: slice) -> None:
        store_rounded(colors[rows].astype(weights.dtype) @ weights, grey[rows])

    in_strips(fill, colors)
    meaning = replace(picture.meaning.with_coloring(icc=None), channels=())
    result = picture.with_frames(
        grey.reshape(picture.frames.shape[:3]),
        meaning=meaning,
        # The file's coded picture and its gain map are in colour, and must not be exported.
        origin=picture.origin and replace(picture.origin, content=None),
        metadata=replace(picture.metadata, gain_map=None),
        others=(),
    )
    return picture.on_its_scale(result).converted("colours made grey")
