import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA

import imgsvd


def assert_same_but_for_sign(actual, expected, atol):
    """Each column may be negated."""
    expected = np.asarray(expected)
    assert_allclose(actual * np.sign(np.sum(actual * expected, axis=0)), expected, atol=atol)


def test_worked_pca():
    x = [2.5, 0.5, 2.2, 1.9, 3.1, 2.3, 2.0, 1.0, 1.5, 1.1]
    y = [2.4, 0.7, 2.9, 2.2, 3.0, 2.7, 1.6, 1.1, 1.6, 0.9]
    table = np.column_stack([x, y])
    p = imgsvd.pca(table)
    assert_allclose(p.variances, [1.28402771, 0.0490834], atol=1e-8)
    assert_same_but_for_sign(p.components[0], [0.6778734, 0.73517866], 1e-8)
    scores = [0.82797019, -1.77758033, 0.99219749, 0.27421042, 1.67580142]
    scores += [0.9129491, -0.09910944, -1.14457216, -0.43804614, -1.22382056]
    assert_same_but_for_sign(p.project(table)[:, 0], scores, 1e-8)
    one = imgsvd.pca(table, n_components=1)
    rebuilt = one.reconstruct(one.project(table))
    assert_allclose(
        rebuilt[[0, -1]], [[2.37125896, 2.51870601], [0.9804046, 1.01027325]], atol=1e-8
    )


def test_worked_svd():
    f = imgsvd.svd([[2, 1, 0], [4, 3, 0]])
    assert_allclose(f.s, [5.4649857, 0.36596619], atol=1e-8)
    assert_allclose(f.s**2, [29.86606875, 0.13393125], atol=1e-8)
    assert_same_but_for_sign(f.u[:, 0], [0.40455358, 0.9145143], 1e-8)
    assert_same_but_for_sign(f.vt[0], [0.81741556, 0.57604844, 0], 1e-8)


def test_worked_reduction_in_both_directions():
    rows = ("649427626", "630562548", "604235497", "613651371", "416424136")
    matrix = np.array([[int(digit) for digit in row] for row in rows])
    f = imgsvd.svd(matrix)
    expected = [[-15.3, 6.3, -0.8], [-13.2, -3.9, -4.9], [-14.5, -1.4, 2.9]]
    expected += [[-11.2, -4.6, 2.5], [-10.9, 2.6, 0.6]]
    assert_same_but_for_sign(f.reduce_columns(3), expected, 0.05)
    assert f.reduce_rows(3).shape == (3, 9)
    assert_allclose(f.reduce_rows(3), f.u[:, :3].T @ matrix, atol=1e-12)
    assert (round(100 * f.sum_share(3), 1), round(100 * f.energy(3), 1)) == (83.3, 95.8)


def test_worked_iris():
    ratios = imgsvd.pca(load_iris().data).variance_ratios
    assert_allclose(ratios, [0.924619, 0.053066, 0.017103, 0.005212], atol=1e-6)
    assert round(100 * ratios[:2].sum(), 1) == 97.8


@pytest.mark.parametrize(
    "rows, columns, rank", [(20000, 12, 12), (9, 40, 8), (60, 10, 3), (8, 8, 2)]
)
def test_pca_agrees_with_scikit_learn(rows, columns, rank):
    rng = np.random.default_rng(rows)
    table = rng.normal(size=(rows, rank)) @ rng.normal(size=(rank, columns)) + 5
    ours, theirs = imgsvd.pca(table), PCA(svd_solver="full").fit(table)
    assert_allclose(ours.variances, theirs.explained_variance_, atol=1e-10)
    assert_allclose(ours.variance_ratios, theirs.explained_variance_ratio_, atol=1e-10)
    assert_same_but_for_sign(ours.project(table)[:, :rank], theirs.transform(table)[:, :rank], 1e-8)
    assert_allclose(ours.components @ ours.components.T, np.eye(min(rows, columns)), atol=1e-12)
    assert_allclose(ours.reconstruct(ours.project(table)), table, atol=1e-10)


@pytest.mark.parametrize("seed", range(12))
def test_svd_properties(seed):
    rng = np.random.default_rng(seed)
    rows, columns, rank = rng.integers(1, 14, 3)
    matrix = rng.normal(size=(rows, rank)) @ rng.normal(size=(rank, columns))
    f = imgsvd.svd(matrix)
    ranks = range(1, len(f.s) + 1)
    assert_allclose(f.u.T @ f.u, np.eye(len(f.s)), atol=1e-12)
    assert_allclose(f.vt @ f.vt.T, np.eye(len(f.s)), atol=1e-12)
    errors = [np.sum((matrix - f.reconstruct(k)) ** 2) for k in ranks]
    assert_allclose(errors, [np.sum(f.s[k:] ** 2) for k in ranks], atol=1e-9)
    assert np.all(np.diff([f.energy(k) for k in ranks]) >= 0)


def test_constant_columns_and_data_far_from_zero():
    table = np.random.default_rng(0).integers(-500, 500, (3000, 4)) / 64
    near, far = imgsvd.pca(table), imgsvd.pca(np.column_stack([table + 1e12, np.full(3000, 0.1)]))
    assert_allclose(far.variances, [*near.variances, 0], rtol=1e-12, atol=1e-20)
    flat = imgsvd.pca(np.full((5, 3), 0.1))
    assert not flat.variances.any() and not flat.variance_ratios.any()
    assert imgsvd.svd(np.zeros((3, 2))).energy(1) == 1


def test_variances_of_very_different_scales_keep_their_digits():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(500, 3)) * [1e5, 1, 1e-5] @ np.linalg.qr(rng.normal(size=(3, 3))).Q
    expected = PCA(svd_solver="full").fit(table).explained_variance_
    assert_allclose(imgsvd.pca(table).variances, expected, rtol=1e-5)


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda: imgsvd.svd([1, 2]), "2-D"),
        (lambda: imgsvd.svd(np.empty((0, 3))), "empty"),
        (lambda: imgsvd.svd([[1, np.nan]]), "1 NaN"),
        (lambda: imgsvd.svd([[1, 2], [3]]), "one length"),
        (lambda: imgsvd.svd([[1j]]), "real"),
        (lambda: imgsvd.svd(np.eye(2)).reconstruct(3), "from 1 to 2"),
        (lambda: imgsvd.pca([[1, 2]]), "one sample"),
        (lambda: imgsvd.pca([[1, np.inf], [2, np.nan]]), "2 NaN"),
        (lambda: imgsvd.pca([["a"], ["b"]]), "real"),
        (lambda: imgsvd.pca(np.eye(3), 4), "from 1 to 3"),
        (lambda: imgsvd.pca(np.eye(3)).project([[1, 2]]), "3 columns"),
    ],
)
def test_bad_input_is_explained(call, words):
    with pytest.raises(imgsvd.ArgumentError, match=words):
        call()


def test_large_integers_keep_their_last_digits():
    table = np.arange(20).reshape(10, 2) ** 2
    assert_allclose(imgsvd.pca(table + 17 * 10**17).variances, imgsvd.pca(table).variances)
