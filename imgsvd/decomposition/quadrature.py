"""The spectrum of a very large picture, estimated in a few dozen passes over it.

Block Lanczos iteration from random vectors gives a Gauss quadrature of the spectrum: a few
hundred values, each with the number of components that it stands for. The leading ones converge,
and stand for themselves.
"""

import numpy as np

from imgsvd.base.arrays import Array, working_type
from imgsvd.base.memory import require_memory
from imgsvd.base.parallel import in_threads
from imgsvd.base.progress import unwatched
from imgsvd.data.filling import filled
from imgsvd.data.picture import Picture
from imgsvd.decomposition.channels import channel_matrix
from imgsvd.decomposition.factors import Factors, without_rounding_noise
from imgsvd.decomposition.layouts.rows import channels_at_once
from imgsvd.decomposition.methods import SVD
from imgsvd.decomposition.protocol import check_magnitude
from imgsvd.decomposition.solvers import lanczos
from imgsvd.decomposition.solvers.deflation import deflate
from imgsvd.decomposition.solvers.krylov import times
from imgsvd.decomposition.solvers.routes import channel_threads
from imgsvd.decomposition.stills import StillDecomposition

_PROBES = 32
_STEPS = 32


def estimate_spectrum(picture: Picture) -> tuple[StillDecomposition, int]:
    """An SVD in RGB that has values but no vectors, and the rank up to which they are exact.

    The shorter side must have at least 1,100 pixels.
    """
    check_magnitude(picture)
    size = picture.height * picture.width
    threads = min(channels_at_once(picture, 0), channel_threads(picture.channels, size))
    require_memory(
        1.3 * threads * size * working_type(picture.pixels).itemsize,
        f"Decomposing {picture.width} x {picture.height} pixels",
    )
    pixels, axes = filled(picture).pixels, np.eye(picture.channels)
    spectra, exact = zip(
        *in_threads(lambda c: _values(channel_matrix(pixels, axes, c)), range(len(axes)), threads),
        strict=True,
    )
    sides = np.empty((0, picture.height)), np.empty((0, picture.width))
    channels = tuple(Factors(values, *sides, "right") for values in spectra)
    return StillDecomposition(picture, SVD.name, "rgb", axes, channels, len(spectra[0])), min(exact)


def _values(matrix: Array) -> tuple[Array, int]:
    """All the singular values, and how many of them have converged."""
    part = deflate(matrix if len(matrix) <= matrix.shape[1] else matrix.T, unwatched)
    rest, top = part.rest, part.top

    def times_gram(rows: Array) -> Array:
        return times(times(rows, rest), rest.T)

    *_, (_, small) = lanczos.subspaces(times_gram, top.left, _PROBES, _STEPS)
    nodes, vectors = np.linalg.eigh(small.astype(np.float64))
    nodes, vectors = np.maximum(nodes[::-1], 0), vectors[:, ::-1]
    # A vector with no part in the newest block has stopped changing.
    is_settled = np.linalg.norm(vectors[-_PROBES:], axis=0) < 0.01
    settled = lanczos.trustworthy(nodes[: int(is_settled.argmin())], _PROBES)
    others = _spread(
        nodes[settled:],
        np.sum(vectors[:_PROBES, settled:] ** 2, axis=0),
        len(rest) - len(top.values) - settled,
        part.total - nodes[:settled].sum(),
    )
    values = np.append(top.values, np.sqrt(np.append(nodes[:settled], others)))
    values = without_rounding_noise(np.minimum.accumulate(values), rest.dtype)
    return values, len(top.values) + settled


def _spread(nodes: Array, weights: Array, count: int, total: float) -> Array:
    """`count` descending squares, distributed as the weighted nodes are."""
    weights = weights * (count / weights.sum())
    # Their sum is known, and tilting the weights to meet it takes out much of the chance.
    centred = nodes - weights @ nodes / count
    if variance := weights @ centred**2:
        tilt = (total - weights @ nodes) / variance * centred
        weights = weights * (1 + np.clip(tilt, -0.5, 0.5))
        weights *= count / weights.sum()
    # Added up from the small end, which keeps its digits.
    counts, sums = (np.append(0, np.cumsum(each[::-1])) for each in (weights, weights * nodes))
    return np.asarray(np.diff(np.interp(np.arange(count + 1), counts, sums))[::-1])
