"""Cheap tests of what kind of picture it is, which spare the encoder slow trials."""

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.ranges import Range
from imgsvd.data.picture import Picture

_MOST_RANK = 96


def is_sliver(picture: Picture) -> bool:
    """Whether it is so long and thin that padding it to whole patches would be most of the work."""
    short, long = sorted((picture.height, picture.width))
    return short <= 8 and long > 1 << 15


def likely_rank(pixels: Array, limits: Range, error: float) -> int | None:
    """The low rank, if there is one, that leaves this mean squared error of normalised values.

    Components found in some rows are tested on others, which a photograph fails.
    """
    random = np.random.default_rng(0)
    rows, columns = (
        random.permutation(length)[:most]
        for length, most in zip(pixels.shape, (320, 384), strict=False)
    )
    values = limits.normalise(pixels[np.ix_(rows, columns)]).astype(np.float64)
    values = values.reshape(len(rows), -1)
    tested, fitted = values[: len(rows) // 4], values[len(rows) // 4 :]
    if not len(tested):
        return 1
    squares, vectors = np.linalg.eigh(fitted @ fitted.T)
    kept = np.flatnonzero(squares > 1e-13 * squares[-1])[::-1][:_MOST_RANK]
    explained = ((tested @ fitted.T @ vectors[:, kept]) ** 2).sum(axis=0) / squares[kept]
    left = (np.vdot(tested, tested) - np.cumsum(explained)) / tested.size
    reached = np.flatnonzero(left <= error + 1e-12)
    return int(reached[0]) + 1 if len(reached) else None
