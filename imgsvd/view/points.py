"""A table's rows as points in a plane: its own two columns, or else its first two scores."""

from dataclasses import dataclass

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.view.matrices import Matrices


@dataclass(frozen=True, eq=False)
class Plane:
    """Every array's last axis is across and up."""

    points: Array
    rebuilt: Array
    centre: Array
    axes: Array
    """The first two components, as unit vectors."""
    columns: Array | None
    """Which way each column grows, where the plane is that of the scores."""


def plane_of(matrices: Matrices, count: int) -> Plane:
    if matrices.shape[1] == 2:
        return Plane(matrices.table, matrices.rebuilt(count), matrices.mean[0], matrices.vt, None)
    scores = matrices.reduced_columns(np.arange(2))
    return Plane(scores, scores * (np.arange(2) < count), np.zeros(2), np.eye(2), matrices.vt[:2].T)
