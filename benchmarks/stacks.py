"""Stacks in .isvd beside the scientific compressors, and the speed of their SVD."""

import time
from functools import partial

import imagecodecs
import numpy as np
from sklearn.decomposition import PCA

import imgsvd
from benchmarks.inputs import IMAGES, SCRATCH
from benchmarks.timing import compare, heading

POINTS = {
    "indian-pines": (45, 50, 55),
    "samson": (45, 50, 55),
    "escalator": (30, 35, 40),
    "air-temperature": (45, 50, 55),
    "faces": (30, 35, 40),
}


def psnr(frames, other):
    return 20 * np.log10(
        np.ptp(frames.astype(float)) / np.sqrt(np.mean((frames - other.astype(float)) ** 2))
    )


def sperr(frames, decibels):
    data = imagecodecs.sperr_encode(frames.astype("f4"), level=decibels, mode="psnr")
    return len(data), imagecodecs.sperr_decode(data)


def error_for(frames, decibels):
    return float(np.ptp(frames.astype(float)) * 10 ** (-decibels / 20) * 3**0.5)


def sz3(frames, decibels):
    data = imagecodecs.sz3_encode(frames.astype("f4"), mode="abs", abs=error_for(frames, decibels))
    return len(data), imagecodecs.sz3_decode(data, frames.shape, "f4")


def zfp(frames, decibels):
    data = imagecodecs.zfp_encode(
        frames.astype("f4"), mode="a", level=10 * error_for(frames, decibels)
    )
    return len(data), imagecodecs.zfp_decode(data)


def jpeg2000(frames, decibels):
    """Of the frames under each other, in 16 bits."""
    low, scale = frames.min(), 65535 / np.ptp(frames.astype(float))
    tall = np.rint((frames - low) * scale).astype("u2").reshape(-1, frames.shape[2])
    data = imagecodecs.jpeg2k_encode(tall, level=decibels, reversible=False)
    return len(data), imagecodecs.jpeg2k_decode(data).reshape(frames.shape) / scale + low


def pca_with_jpeg2000(frames, decibels):
    """The recipe of remote sensing. Its weights are counted at one byte each."""
    means = frames.mean(axis=(1, 2), keepdims=True, dtype=float)
    matrix = (frames - means).reshape(len(frames), -1)
    squares, vectors = np.linalg.eigh(matrix @ matrix.T)
    basis = vectors[:, squares / matrix.shape[1] > error_for(frames, decibels) ** 2 / 3].T[::-1]
    maps = (basis @ matrix).reshape(-1, *frames.shape[1:])
    size, maps = jpeg2000(
        maps, decibels + 20 * np.log10(np.ptp(maps) / np.ptp(frames.astype(float)))
    )
    return size + basis.size, (basis.T @ maps.reshape(len(basis), -1)).reshape(frames.shape) + means


PEERS = {"SPERR": sperr, "SZ3": sz3, "ZFP": zfp, "JPEG 2000": jpeg2000}


def log_sizes(frames, encode, points):
    results = (encode(frames, aim) for aim in np.arange(points[0] - 9, points[-1] + 10, 3.5))
    curve = sorted((psnr(frames, decoded), np.log(size)) for size, decoded in results)
    return np.interp(points, *zip(*curve, strict=True))


def compress(frames, **options):
    return imgsvd.compress(frames, SCRATCH / "stack.isvd", overwrite=True, frame_axis=0, **options)


def frames_of(name):
    return imgsvd.read(IMAGES / "stacks" / f"{name}.tif").frames


def sizes():
    print(f"\n| Stack | dB | {' | '.join(PEERS)} | The best | PCA with JPEG 2000 | Seconds |")
    print("|---|---|" + "--:|" * (len(PEERS) + 3))
    for name, points in POINTS.items():
        frames, start = frames_of(name), time.perf_counter()
        # An 8-bit stack's own peak is 255, and here it is the range for all.
        shift = 20 * np.log10(imgsvd.read(frames, frame_axis=0).peak / np.ptp(frames.astype(float)))
        ours = np.log([compress(frames, psnr=point + shift).bytes for point in points])
        seconds = (time.perf_counter() - start) / len(points)
        theirs = [log_sizes(frames, encode, points) for encode in PEERS.values()]
        theirs += [np.min(theirs, axis=0), log_sizes(frames, pca_with_jpeg2000, points)]
        ratios = " | ".join(f"{np.exp(np.mean(ours - each)):.3f}" for each in theirs)
        print(f"| {name} | {points[0]} to {points[-1]} | {ratios} | {seconds:.1f} |", flush=True)


def bounds():
    print("\n| Cube | Largest error | Bytes | Over SZ3's | Over SPERR's |\n|---|--:|--:|--:|--:|")
    for name in list(POINTS)[:2]:
        frames = frames_of(name)
        for share in (0.001, 0.01):
            bound, values = round(share * float(np.ptp(frames))), frames.astype("f4")
            ours = compress(frames, max_error=bound).bytes
            # Rounding their floats to integers lets them have half a level more.
            by_sz3 = len(imagecodecs.sz3_encode(values, mode="abs", abs=bound + 0.499))
            by_sperr = len(imagecodecs.sperr_encode(values, level=bound + 0.499, mode="pwe"))
            print(
                f"| {name} | {bound} | {ours:,} | {ours / by_sz3:.2f} | {ours / by_sperr:.2f} |",
                flush=True,
            )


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
    for part in (sizes, bounds, times):
        part()
