"""The routes of large pictures: vectors on demand, block Lanczos, and estimated spectra."""

import copy
import pickle
import threading

import numpy as np
import pytest

import imgsvd
from imgsvd.base.progress import Cancelled
from imgsvd.data.viewport import Viewport
from imgsvd.decomposition.quadrature import estimate_spectrum
from imgsvd.decomposition.solvers import lapack, spectrum
from imgsvd.view.render import Renderer
from tests.decomposition.test_solvers import best_errors, squared_error
from tests.pictures import AWKWARD, photograph


def noise(height, width, top=256):
    return np.random.default_rng(3).integers(0, top, (height, width))


def repeated_values(height, width):
    """A hundred and fifty equal singular values, above a spread of others."""
    pixels = np.zeros((height, width))
    pixels[:150, :150], pixels[150:, 150:] = 255 * np.eye(150), noise(height - 150, width - 150, 8)
    return pixels


HARD = AWKWARD | {
    "gradient": lambda h, w: np.add.outer(np.arange(h) / h, np.arange(w) / w) * 127 // 1,
    "doubled rows": lambda h, w: photograph(h // 2 + 1, w, "L").repeat(2, axis=0)[:h],
    "rank 100": lambda h, w: noise(100, w)[np.arange(h) % 100],
    "repeated values": repeated_values,
}
SIZES = [("u1", 0, (905, 1001)), ("u2", 60000, (731, 610))]


@pytest.fixture(scope="module")
def pixels():
    return photograph(1300, 910)


@pytest.mark.parametrize("dtype, offset, shape", SIZES, ids=str)
@pytest.mark.parametrize("kind", HARD)
def test_the_spectrum_tells_the_error_into_the_far_tail(kind, dtype, offset, shape):
    matrix = (HARD[kind](*shape).astype(float) + offset).astype(dtype)
    d, (values, errors) = imgsvd.decompose(matrix), best_errors(matrix)
    tolerance, floor = (2e-5, 1e-6) if dtype == "u1" else (1e-10, 1e-14)
    assert np.abs(d.singular_values[0] - values).max() <= tolerance * values[0]
    for rank in (len(values) - np.geomspace(1, len(values) - 1, 12).astype(int)).tolist():
        error, claimed = squared_error(d, rank), d.rms_error(rank) ** 2 * matrix.size
        assert claimed == pytest.approx(error, rel=5e-3, abs=floor * matrix.size)
        assert error <= max(errors[rank - 1], 0.01 * matrix.size) * 10**0.001


@pytest.mark.parametrize("dtype, offset, shape", SIZES, ids=str)
@pytest.mark.parametrize("kind", HARD)
def test_some_hundreds_of_components_are_within_a_fiftieth_of_a_decibel(kind, dtype, offset, shape):
    matrix = (HARD[kind](*shape).astype(float) + offset).astype(dtype)
    errors, floor = best_errors(matrix)[1], matrix.size * 1e-4
    for most in (min(shape) // 4, min(shape) // 2):
        d = imgsvd.decompose(matrix, max_rank=most)
        assert d.ready_rank == most and d.nbytes == most * sum(shape) * d.channels[0].dtype.itemsize
        for rank in (5, most // 2, most):
            error = squared_error(d, rank)
            assert error <= max(errors[rank - 1], floor) * 10**0.002
            assert d.rms_error(rank) ** 2 * matrix.size == pytest.approx(error, rel=2e-3, abs=floor)


@pytest.mark.parametrize("color", ["rgb", "principal"])
def test_preparing_makes_ranks_ready_and_can_be_cancelled(pixels, color):
    d, seen = imgsvd.decompose(pixels, color=color), []
    first, held = d.ready_rank, d.nbytes
    assert 200 <= first < d.max_rank
    Renderer(d, Viewport.of(slice(0, 1300), slice(0, 910), 0.1)).planes(first)
    d.reconstruct(first)
    assert (d.ready_rank, d.nbytes) == (first, held)

    def cancel(done):
        raise Cancelled

    with pytest.raises(Cancelled):
        d.prepare(d.max_rank, cancel)
    d.prepare(d.max_rank, lambda _: seen.append(d.ready_rank))
    assert seen and d.ready_rank == d.max_rank
    assert held > d.nbytes == 3 * 910 * (1300 + 910) * 4


def test_vectors_do_not_depend_on_the_order_the_thread_or_later_changes(pixels):
    changing = pixels[..., 1].copy()
    first, second = (imgsvd.decompose(imgsvd.Picture(changing)) for _ in range(2))
    values = first.singular_values.copy()
    first.prepare(first.max_rank)
    changing[...] = 0
    ask = second.channels[0].unit_left
    threads = [threading.Thread(target=ask, args=(slice(at, at + 9),)) for at in (700, 700, 300)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    for other in (pickle.loads(pickle.dumps(second)), copy.deepcopy(second), second):
        assert np.array_equal(other.singular_values, values)
        assert np.array_equal(other.channels[0].left, first.channels[0].left)
        assert np.array_equal(other.channels[0].right, first.channels[0].right)


def test_many_cores_give_the_same_result(pixels, monkeypatch):
    expected = imgsvd.decompose(pixels)
    monkeypatch.setattr(spectrum, "CORES", 16)
    d = imgsvd.decompose(pixels)
    assert np.allclose(d.singular_values, expected.singular_values, rtol=0, atol=1)
    assert np.abs(d.reconstruct(50).astype(int) - expected.reconstruct(50)).max() <= 1


def test_an_interrupted_block_is_computed_afresh(pixels, monkeypatch):
    (d, expected), undo = (
        (imgsvd.decompose(pixels[..., 1]) for _ in range(2)),
        lapack.Reflections.undo,
    )

    def interrupted(*given):
        undo(*given)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(lapack.Reflections, "undo", interrupted)
        d.prepare(400)
    assert np.array_equal(d.reconstruct(400), expected.reconstruct(400))


def test_ready_vectors_do_not_wait_for_further_ones(pixels, monkeypatch):
    d, undo = imgsvd.decompose(pixels[..., 1]), lapack.Reflections.undo
    begun, release = threading.Event(), threading.Event()
    monkeypatch.setattr(
        lapack.Reflections, "undo", lambda *given: (begun.set(), release.wait(20), undo(*given))
    )
    worker = threading.Thread(target=d.prepare, args=(d.max_rank,))
    worker.start()
    assert begun.wait(20)
    d.reconstruct(d.ready_rank)
    assert d.ready_rank < 300
    release.set()
    worker.join()


@pytest.mark.parametrize("kind", HARD)
def test_estimated_ranks_are_close_and_those_called_exact_are_so(kind):
    picture = imgsvd.read(HARD[kind](1510, 1400).astype(np.uint8))
    (estimate, exact_rank), d = estimate_spectrum(picture), imgsvd.decompose(picture)
    for target in ({"psnr": 30}, {"psnr": 40}, {"energy": 0.95}, {"energy": 0.999}):
        rank = estimate.rank_for(**target)
        assert rank == pytest.approx(d.rank_for(**target), rel=0.02 if rank > exact_rank else 0)
