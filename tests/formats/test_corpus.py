"""Real files, from the `formats` folder inside the one that IMGSVD_CORPUS names."""

import os
from pathlib import Path

import numpy as np
import pytest

from imgsvd.errors import ReadError
from imgsvd.formats.reading import read
from tests.formats.samples import mean_error, through_pypng

CORPUS = os.environ.get("IMGSVD_CORPUS")
pytestmark = pytest.mark.skipif(not CORPUS, reason="IMGSVD_CORPUS is not set")


def files(pattern):
    found = sorted(Path(CORPUS or "", "formats").glob(pattern))
    assert found
    return found


def is_refused(path):
    return "damaged" in path.parent.name


def test_only_damaged_files_are_refused():
    for path in filter(is_refused, files("*/*")):
        with pytest.raises(ReadError, match=f"{path.name}: .*damaged"):
            read(path)


def test_pngsuite_agrees_with_an_independent_decoder():
    for path in files("pngsuite/*.png"):
        picture, expected = read(path), through_pypng(path.read_bytes())
        is_visible = np.ones(expected.shape[:2], bool)
        if expected.shape[2] % 2 == 0:
            assert np.array_equal(picture.alpha, expected[..., -1]), path
            is_visible, expected = expected[..., -1] > 0, expected[..., :-1]
        assert (np.atleast_3d(picture.pixels) == expected)[is_visible].all(), path


def test_all_orientations_show_the_same_scene():
    first, *others = (read(path).pixels for path in files("orientation/*"))
    assert max(mean_error(first, other) for other in others) < 4
