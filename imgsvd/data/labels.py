"""Telling labels, whose numbers name classes, from pictures that merely have few colours."""

import numpy as np

from imgsvd.data import parts
from imgsvd.data.dataset import Dataset

_MOST_LONE_PIXELS = 0.25


def are_labels(dataset: Dataset) -> bool:
    """Of values as they are stored. Smoothed edges and dithering leave many runs of one pixel."""
    if dataset.values.dtype == np.bool and dataset.is_measurement:
        return True
    if dataset.meaning.table is None or dataset.is_stack or dataset.others or dataset.width < 3:
        return False
    rows = parts.whole(dataset.values).reshape(dataset.height, -1)[:: dataset.height // 256 + 1]
    changes = rows[:, 1:] != rows[:, :-1]
    lone_pixels = np.count_nonzero(changes[:, 1:] & changes[:, :-1])
    return bool(lone_pixels <= _MOST_LONE_PIXELS * np.count_nonzero(changes))
