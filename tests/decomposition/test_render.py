import numpy as np
import pytest

import imgsvd
from imgsvd.base.progress import unwatched
from imgsvd.data.viewport import Viewport
from imgsvd.view.packing import unpack
from imgsvd.view.render import Renderer, pooled_errors

CHOICES = [("svd", "rgb"), ("pca", "principal"), ("patch", "principal"), ("patch", "rgb")]


@pytest.mark.parametrize("method, color", CHOICES)
def test_a_long_random_drag_stays_within_a_level_of_the_export(photo, method, color):
    d = imgsvd.decompose(photo, method, color)
    viewport = Viewport.of(slice(16, 99), slice(40, 250), 1, d.layout.patch_side)
    renderer = Renderer(d, viewport)
    for step, rank in enumerate(np.random.default_rng(0).integers(1, d.max_rank + 1, 600).tolist()):
        frame = renderer.pixels(rank, (0, 255))
        if step % 50 == 49:
            expected = d.reconstruct(rank)[viewport.rows.pixels, viewport.columns.pixels]
            assert np.abs(unpack(frame).astype(int) - expected).max() <= 1


@pytest.mark.parametrize("method, color", CHOICES)
@pytest.mark.parametrize("scale", [0.05, 0.25, 0.7])
def test_resized_factors_give_the_resized_picture(photo, method, color, scale):
    d = imgsvd.decompose(photo, method, color)
    viewport = Viewport.of(slice(0, 203), slice(0, 301), scale, d.layout.patch_side)
    for each in (viewport, viewport.sampled()):
        assert np.abs(Renderer(d, each).planes(d.max_rank) - each.shrink(photo)).max() < 0.01


def test_shrinking_averages_by_area(photo):
    shrunk = Viewport.of(slice(0, 200), slice(0, 300), 0.25).shrink(photo)
    expected = photo[:200, :300].reshape(50, 4, 75, 4, 3).mean(axis=(1, 3))
    assert np.allclose(shrunk.transpose(1, 2, 0), expected, atol=1e-3)


@pytest.mark.parametrize("method", ["svd", "patch"])
def test_pooling_keeps_the_full_size_error(photo, method):
    pixels = photo[:200, :296]
    d = imgsvd.decompose(pixels, method)
    viewport = Viewport.of(slice(0, 200), slice(0, 296), 0.25, d.layout.patch_side)
    expected = np.mean((d.reconstruct(5) - pixels.astype(float)) ** 2)
    assert pooled_errors(d, 5, viewport, unwatched).mean() == pytest.approx(expected, rel=1e-3)
