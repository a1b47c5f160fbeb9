"""The numbers behind a few pixels."""

from typing import Any

import numpy as np

from imgsvd.base.arrays import Array, as_planes, round_like
from imgsvd.data.dataset import Kind
from imgsvd.data.picture import Picture
from imgsvd.decomposition.protocol import Decomposition

_MOST_CELLS = 32


def is_matrix(picture: Picture) -> bool:
    """Whether it is numbers to read, with too few columns to be looked at as a picture."""
    if picture.kind is Kind.TABLE:
        return True
    is_array = picture.origin is None or picture.origin.format == "NPY"
    is_narrow = picture.width <= _MOST_CELLS and (is_array or picture.height <= _MOST_CELLS)
    return is_narrow and picture.channels == 1 and not picture.is_stack


def is_table(picture: Picture) -> bool:
    """Whether it is a matrix of many samples, which can be drawn as points."""
    least_rows = 5 if picture.meaning.column_names else max(5, 2 * picture.width)
    return is_matrix(picture) and picture.width > 1 and picture.height > least_rows


def result_type(picture: Picture) -> np.dtype[Any]:
    """What results are rounded to. A matrix keeps its decimals."""
    return np.dtype(float) if is_matrix(picture) else picture.pixels.dtype


def stored_values(picture: Picture, rows: slice, columns: slice) -> Array:
    """(channels, h, w), with NaN where a value is missing."""
    values = as_planes(picture.pixels[rows, columns]).astype(float)
    if picture.missing is not None:
        values[:, picture.missing[0, rows, columns]] = np.nan
    return values


def values_at_rank(
    decomposition: Decomposition, rank: int, frame: int, rows: slice, columns: slice
) -> Array:
    """(channels, h, w), rounded to `result_type`."""
    values = decomposition.planes(rank, frame, rows, columns)
    return round_like(values.astype(float), result_type(decomposition.picture))
