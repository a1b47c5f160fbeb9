"""The scientific compressors, each giving its bytes and a function that decodes them."""

import os
from functools import partial

import imagecodecs
import numpy as np

from benchmarks.stack_sizes import span_of

_THREADS = len(os.sched_getaffinity(0))
_LONGEST_SIDE = 65535


def sperr(frames, level, mode):
    data = imagecodecs.sperr_encode(frames.astype("f4"), level, mode, numthreads=_THREADS)
    return data, partial(imagecodecs.sperr_decode, data, numthreads=_THREADS)


def sperr_at(frames, decibels):
    return sperr(frames, decibels, "psnr")


def sperr_within(frames, error):
    return sperr(frames, _room(frames, error), "pwe")


def sz3_at(frames, decibels):
    return _sz3(frames, _error_for(frames, decibels))


def sz3_within(frames, error):
    return _sz3(frames, _room(frames, error))


def _sz3(frames, error):
    data = imagecodecs.sz3_encode(frames.astype("f4"), mode="abs", abs=error)
    return data, partial(imagecodecs.sz3_decode, data, frames.shape, "f4")


def zfp_at(frames, decibels):
    level = 10 * _error_for(frames, decibels)
    data = imagecodecs.zfp_encode(frames.astype("f4"), mode="a", level=level)
    return data, partial(imagecodecs.zfp_decode, data)


def jpeg2000_at(frames, decibels):
    """Of the frames under each other, in 16 bits."""
    low, scale = frames.min(), 65535 / span_of(frames)
    tall = np.rint((frames - low) * scale).astype("u2").reshape(-1, frames.shape[2])
    data = imagecodecs.jpeg2k_encode(tall, level=decibels, reversible=False)
    return data, lambda: imagecodecs.jpeg2k_decode(data).reshape(frames.shape) / scale + low


def pca_with_jpeg2000_at(frames, decibels):
    """The recipe of remote sensing. Its weights are counted at one byte each."""
    means = frames.mean(axis=(1, 2), keepdims=True, dtype=float)
    matrix = (frames - means).reshape(len(frames), -1)
    squares, vectors = np.linalg.eigh(matrix @ matrix.T)
    is_kept = squares / matrix.shape[1] > _error_for(frames, decibels) ** 2 / 3
    basis = vectors[:, is_kept].T[::-1]
    maps = (basis @ matrix).reshape(-1, *frames.shape[1:])
    data, decode_maps = jpeg2000_at(maps, decibels + 20 * np.log10(span_of(maps) / span_of(frames)))

    def decode():
        return (basis.T @ decode_maps().reshape(len(basis), -1)).reshape(frames.shape) + means

    return bytes(data) + bytes(basis.size), decode


def jpeg_ls_size(frames, error=0):
    """The smaller of a file for each frame, and of the frames under each other."""

    def size(pictures):
        return sum(
            len(imagecodecs.jpegls_encode(each, level=error, out=1024 + 5 * each.nbytes))
            for each in pictures
        )

    tall = frames.reshape(-1, frames.shape[-1])
    return min(size(frames), size(np.array_split(tall, len(tall) // _LONGEST_SIDE + 1)))


def jpeg_xl(frames):
    """Without loss at effort 7, of the frames under each other, on every core."""
    tall = frames.reshape(-1, frames.shape[-1])
    return imagecodecs.jpegxl_encode(tall, lossless=True, effort=7, numthreads=_THREADS)


def _room(frames, error):
    """Rounding their floats to integers lets them have half a level more."""
    return error if frames.dtype.kind == "f" else error + 0.499


def _error_for(frames, decibels):
    return span_of(frames) * 10 ** (-decibels / 20) * 3**0.5
