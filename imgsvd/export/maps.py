"""A stack's maps as data of their own, in the stack's place and on its scale."""

import numpy as np

from imgsvd.data.dataset import Dataset, Kind
from imgsvd.data.meaning import Channel, Meaning
from imgsvd.decomposition.protocol import Decomposition


def maps_of(decomposition: Decomposition, rank: int) -> Dataset:
    """The leading maps of a decomposition across frames, NaN where no frame has a value."""
    picture = decomposition.picture
    maps = decomposition.factor_arrays(rank)["maps"].astype(np.float32)
    if picture.missing is not None:
        maps[:, picture.missing.all(axis=0)] = np.nan
    own, names = picture.meaning, tuple(f"Map {index + 1}" for index in range(rank))
    scales = {letter: scale for letter, scale in own.scales.items() if letter in "XY"}
    if own.georeference and picture.channels == 1:  # GDAL sees only the first page, but all bands.
        meaning = Meaning(channels=tuple(map(Channel, names)), georeference=own.georeference)
        return Dataset(maps, "BYX", Kind.MEASUREMENT, meaning=meaning)
    convention = own.convention if scales else ""
    meaning = Meaning(scales, labels=names, georeference=own.georeference, convention=convention)
    return Dataset(maps, "QYXS"[: maps.ndim], Kind.MEASUREMENT, meaning=meaning)
