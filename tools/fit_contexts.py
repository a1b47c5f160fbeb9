"""Fits the table in `imgsvd.codec.entropy.contexts` to photographs, and prints it.

    python tools/fit_contexts.py PHOTO...

Version 1's table is fixed for ever. This records how it was made, and serves a later version.
"""

import sys
from unittest import mock

import numpy as np
from PIL import Image

from imgsvd.codec.entropy import contexts
from imgsvd.codec.patch import scan, writer
from imgsvd.codec.patch.coders import CosineCoder, Tools, weighted_axes
from imgsvd.codec.ranges import Range
from imgsvd.decomposition.channels import principal_axes

UNITS, ROUNDS, BATCH, SIDE = 16, 60_000, 1024, 512
random = np.random.default_rng(0)


def crops(paths):
    for path in paths:
        image = Image.open(path).convert("RGB")
        for short_side in (600, 800, 1100, 1500, 2200, 4000):
            scale = min(1, short_side / min(image.size))
            size = [int(length * scale) for length in image.size]
            pixels = np.asarray(image.resize(size, Image.LANCZOS))
            top, left = (random.integers(length - SIDE + 1) for length in pixels.shape[:2])
            yield np.rot90(pixels[top : top + SIDE, left : left + SIDE], random.integers(4))


def examples(paths):
    """What the network is shown for each busy number, and the magnitude that followed."""
    inputs, magnitudes = [], []
    real_busy = writer._BandWriter.busy

    def expected_size(features, layer, channel, diagonal, turn):
        place = layer, channel, diagonal, turn
        rows = np.zeros((features.shape[1], contexts.WEIGHTS.shape[1] - 1), np.uint8)
        rows[:, contexts.present(channel, turn)] = features.T
        rows[:, contexts.FEATURES :] = contexts.constants(*place)
        inputs.append(rows)
        return contexts.expected_size(features, *place)

    def busy(*arguments):
        places, numbers = real_busy(*arguments)
        magnitudes.append(np.abs(numbers))
        return places, numbers

    with (
        mock.patch.object(scan, "expected_size", expected_size),
        mock.patch.object(writer._BandWriter, "busy", busy),
    ):
        for pixels in crops(paths):
            matrix = weighted_axes(principal_axes(pixels))
            coder = CosineCoder(
                pixels, Range.of(pixels), matrix, Tools(is_restored=False), lambda: None
            )
            for step in (random.uniform(0.06, 0.17), *random.uniform(0.17, 0.5, 2)):
                coder.payload(step)
    order = random.permutation(sum(map(len, magnitudes)))
    return np.concatenate(inputs)[order], np.concatenate(magnitudes)[order].astype(np.float32)


def fit(inputs, magnitudes):
    """Adam, on the likelihood of a geometric distribution whose log mean is the output."""
    scales = (1 / (inputs[:100_000].std(axis=0) + 1)).astype(np.float32)
    first = random.normal(0, 0.15, (len(scales), UNITS)).astype(np.float32)
    second = random.normal(0, 0.1, UNITS).astype(np.float32)
    offset = np.zeros(1, np.float32)
    moments = [(weights, 0 * weights, 0 * weights) for weights in (first, second, offset)]
    for turn in range(1, ROUNDS + 1):
        batch = slice(start := random.integers(len(inputs) - BATCH), start + BATCH)
        shown = inputs[batch] * scales
        hidden = np.maximum(shown @ first, 0)
        means = np.exp(np.minimum(hidden @ second + offset, 12))
        errors = np.clip((means - magnitudes[batch]) / (1 + means), -8, 8)
        gradients = (
            shown.T @ (errors[:, None] * second * (hidden > 0)),
            errors @ hidden,
            errors.sum(),
        )
        rate = 0.006 * min(1, turn / 100, 2 * (1 - turn / ROUNDS)) * (1 - 0.99**turn) ** 0.5
        for (weights, mean, square), gradient in zip(moments, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weights -= rate * mean / (np.sqrt(square) + 1e-9)
    return first.T * scales, second, offset[0]


def main(paths):
    first, second, offset = fit(*examples(paths))
    # A context is half an octave, and is counted in units of 2 ** -10.
    half_octaves = 2 / np.log(2)
    print('_TABLE = """')
    for row, weight in zip(first, second * half_octaves, strict=True):
        numbers = np.append(np.rint(row * abs(weight) * 2**10), np.sign(weight))
        for line in numbers.reshape(2, -1):
            print("".join(f"{int(number):6}" for number in line))
    print('"""')
    print("OFFSET =", round((offset * half_octaves + 13) * 2**10))


if __name__ == "__main__":
    main(sys.argv[1:])
