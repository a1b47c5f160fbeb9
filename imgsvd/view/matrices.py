"""One channel's matrices at evenly spread rows and columns: as much as a screen can show."""

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.lazy import lazy
from imgsvd.base.parallel import strips
from imgsvd.decomposition.protocol import Decomposition


def spread(length: int, count: int) -> Array:
    """`count` indices below `length`, evenly spaced. They repeat if there are too few."""
    return np.asarray((np.arange(count) + 0.5) * (length / count), int)


class Matrices:
    """A matrix with at most `most` rows and columns is whole. `ready` vectors are at hand."""

    def __init__(self, decomposition: Decomposition, channel: int, ready: int, most: int) -> None:
        self._decomposition, self._channel, self._ready = decomposition, channel, ready
        self._factors = decomposition.channels[channel]
        self.shape, self.values = self._factors.shape, self._factors.values
        self.rows, self.columns = (spread(each, min(each, most)) for each in self.shape)

    def _entries(self, rows: Array, columns: Array) -> Array:
        return self._decomposition.entries(self._channel, rows, columns)

    def _centred(self, rows: Array, columns: Array) -> Array:
        mean = self._factors.mean
        return np.asarray(self._entries(rows, columns) - (0 if mean is None else mean[columns]))

    @lazy
    def table(self) -> Array:
        return self._entries(self.rows, self.columns)

    @lazy
    def as_stored(self) -> Array:
        """`table`, but with NaN for what is missing and was filled in. For a picture's own rows."""
        missing = self._decomposition.picture.missing
        return (
            self.table
            if missing is None
            else np.where(missing[0][np.ix_(self.rows, self.columns)], np.nan, self.table)
        )

    @lazy
    def mean(self) -> Array:
        mean = self._factors.mean
        return np.zeros((1, len(self.columns))) if mean is None else mean[None, self.columns]

    @lazy
    def centred(self) -> Array:
        return np.asarray(self.table - self.mean)

    @property
    def _degrees_of_freedom(self) -> int:
        return max(self.shape[0] - 1, 1)

    @lazy
    def covariance(self) -> Array:
        total = np.zeros((len(self.columns), len(self.columns)))
        for run in strips(self.shape[0], (1 << 18) // len(self.columns)):
            part = self._centred(np.arange(run.start, run.stop), self.columns)
            total += part.T @ part
        return total / self._degrees_of_freedom

    @lazy
    def eigenvalues(self) -> Array:
        return np.asarray(self.values**2 / self._degrees_of_freedom)

    @lazy
    def u(self) -> Array:
        """A column for each component. Those that are not ready are zeros."""
        return self._vectors(is_left=True).T

    @lazy
    def vt(self) -> Array:
        return self._vectors(is_left=False)

    def _vectors(self, is_left: bool) -> Array:
        places, count = self.rows if is_left else self.columns, min(self._ready, len(self.values))
        ready = self._decomposition.unit_vectors(self._channel, count, places, is_left=is_left)
        return np.pad(ready, [(0, len(self.values) - count), (0, 0)])

    @lazy
    def _scales(self) -> Array:
        return self.values.astype(self._factors.dtype)

    def reduced_columns(self, components: Array) -> Array:
        """These columns of A V: the scores."""
        return np.asarray(self.u.T[components].T * self._scales[components])

    def reduced_rows(self, components: Array) -> Array:
        """These rows of U' A."""
        return np.asarray(self.vt[components] * self._scales[components, None])

    def rebuilt(self, count: int) -> Array:
        return np.asarray(self.reduced_columns(np.arange(count)) @ self.vt[:count] + self.mean)
