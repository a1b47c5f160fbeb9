import numpy as np
import pytest

import imgsvd


@pytest.mark.parametrize("pixels", [[[1, 2], [3, 5]], np.float16([[1, 2], [3, 5]])])
def test_lists_and_half_floats_make_a_picture(pixels):
    assert np.array_equal(imgsvd.decompose(imgsvd.Picture(pixels)).reconstruct(2), pixels)


@pytest.mark.parametrize("pixels", [[], np.empty((0, 4)), [[1], [2, 3]], [["a"]], [1, 2], None])
def test_what_is_no_picture_is_refused(pixels):
    with pytest.raises(imgsvd.ArgumentError):
        imgsvd.Picture(pixels)
