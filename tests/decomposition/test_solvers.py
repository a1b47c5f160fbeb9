import numpy as np
import pytest
from threadpoolctl import threadpool_info

import imgsvd
from imgsvd.base.progress import Cancelled
from imgsvd.decomposition.solvers import lapack
from imgsvd.decomposition.stills import decompose_picture
from tests.pictures import AWKWARD, photograph

SMALL = [(1, 1), (1, 40), (40, 1), (37, 211), (211, 37)]
LARGE = [(905, 1001), (1001, 905)]


def best_errors(matrix):
    """numpy's singular values, and the least squared error at every rank from 1."""
    values = np.linalg.svd(matrix.astype(float), compute_uv=False)
    return values, np.append(np.cumsum(values[::-1] ** 2)[::-1][1:], 0)


def squared_error(decomposition, rank):
    pixels = decomposition.picture.pixels
    planes = decomposition.planes(rank, 0, slice(0, pixels.shape[0]), slice(0, pixels.shape[1]))
    return np.sum((planes[0].astype(float) - pixels) ** 2)


def check_exact(matrix):
    decomposition = imgsvd.decompose(matrix)
    values, errors = best_errors(matrix)
    assert np.abs(decomposition.singular_values[0] - values).max() <= 5e-5 * values[0]
    assert np.all(np.diff(decomposition.singular_values[0]) <= 0)
    at_50_db = matrix.size * decomposition.picture.peak**2 * 1e-5
    for rank in np.unique(np.geomspace(1, len(values), 16).astype(int)).tolist():
        assert squared_error(decomposition, rank) <= max(errors[rank - 1], at_50_db) * 10**0.001
        assert not np.isnan([decomposition.energy(rank), decomposition.psnr(rank)]).any()
    # The factors themselves, not only `reconstruct`, give back the pixels.
    whole = decomposition.planes(len(values), 0, slice(0, len(matrix)), slice(0, matrix.shape[1]))
    assert np.abs(whole[0] - matrix).max() < 0.05
    assert np.array_equal(decomposition.reconstruct(len(values)), matrix)
    assert decomposition.energy(len(values)) == 1


@pytest.mark.parametrize("shape", SMALL + LARGE, ids=str)
@pytest.mark.parametrize("kind", AWKWARD)
def test_eight_bit_matches_numpy(kind, shape):
    check_exact(AWKWARD[kind](*shape).astype(np.uint8))


@pytest.mark.parametrize("shape", [(1, 9), (60, 41), (230, 201)], ids=str)
@pytest.mark.parametrize("dtype, offset", [("u2", 60000), ("i2", -300), ("f4", 0), ("f8", 1e9)])
@pytest.mark.parametrize("kind", AWKWARD)
def test_deep_data_matches_numpy(kind, dtype, offset, shape):
    check_exact((AWKWARD[kind](*shape).astype(float) + offset).astype(dtype))


@pytest.mark.parametrize("dtype", ["u1", "f8"])
@pytest.mark.parametrize("rank", [1, 8, 50])
@pytest.mark.parametrize("kind", AWKWARD)
def test_partial_solve_is_within_a_fiftieth_of_a_decibel(kind, rank, dtype):
    matrix = AWKWARD[kind](601, 450).astype(dtype)
    partial = imgsvd.decompose(matrix, max_rank=rank)
    values, errors = best_errors(matrix)
    floor = matrix.size * 1e-4
    assert not partial.complete and partial.singular_values.shape == (1, rank)
    assert squared_error(partial, rank) <= max(errors[rank - 1], floor) * 10**0.002
    claimed = (1 - partial.energy(rank)) * np.sum(values**2)
    assert claimed == pytest.approx(squared_error(partial, rank), rel=2e-3, abs=floor)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("size", [2, 193, 400])
def test_lapack_gives_ascending_orthonormal_eigenvectors(size, dtype):
    half = np.random.default_rng(size).normal(size=(size, size))
    matrix = (half + half.T).astype(dtype)
    _, vectors, reflections = lapack.eigenpairs(np.tril(matrix))
    vectors = vectors[::-1].copy()
    reflections.undo(vectors)
    tolerance = 2000 * np.finfo(dtype).eps
    assert np.abs(vectors @ vectors.T - np.eye(size)).max() < tolerance
    assert (
        np.abs(vectors @ matrix @ vectors.T - np.diag(np.linalg.eigvalsh(matrix))).max() < tolerance
    )


def test_results_repeat():
    pixels = photograph(400, 500)
    first, second = (imgsvd.decompose(pixels, max_rank=20) for _ in range(2))
    assert np.array_equal(first.channels[1].left, second.channels[1].left)


def test_cancelling_stops_the_solve_and_restores_the_blas_threads():
    def cancel(done):
        if done > 0.1:
            raise Cancelled

    before = threadpool_info()
    with pytest.raises(Cancelled):
        decompose_picture(imgsvd.read(photograph(950, 950)), progress=cancel)
    assert threadpool_info() == before
