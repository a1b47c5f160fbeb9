"""The speed of a stack's SVD."""

from functools import partial

import numpy as np
from sklearn.decomposition import PCA

import imgsvd
from benchmarks.timing import compare, heading


def times():
    heading("Stacks: the whole spectrum and 20 maps")
    random = np.random.default_rng(0)
    for count, side in ((400, 160), (400, 512), (20_000, 32)):
        signal = random.random((count, 8), "f4") @ random.random((8, side * side), "f4")
        matrix = (1000 * signal).astype("u2") + random.integers(0, 50, signal.shape, "u2")
        del signal
        picture = imgsvd.read(matrix.reshape(count, side, side), frame_axis=0)

        def by_scikit_learn(solver, matrix=matrix):
            wide = matrix.astype(float)
            PCA(20, svd_solver=solver).fit_transform(wide.T if len(wide) < len(wide.T) else wide)

        peers = {
            "numpy's SVD": lambda matrix=matrix: np.linalg.svd(
                matrix.astype(float), full_matrices=False
            ),
            "scikit-learn, covariance_eigh": partial(by_scikit_learn, "covariance_eigh"),
        }
        compare(
            "stack",
            f"{count:,} × {side}²",
            lambda p=picture: imgsvd.decompose(p, "stack").maps(20),
            peers,
        )


if __name__ == "__main__":
    times()
