"""The sizes of stacks in .isvd. It uses only what every release has, so releases can be compared.

stack_sizes.json holds those of the last release that wrote version 2. To record them again:

    PYTHONPATH=ITS_CHECKOUT python -P benchmarks/stack_sizes.py IMAGES
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import tifffile

import imgsvd

DECIBELS = {
    "indian-pines": (45, 50, 55),
    "samson": (45, 50, 55),
    "escalator": (30, 35, 40),
    "air-temperature": (45, 50, 55),
    "faces": (30, 35, 40),
}
CUBES = ("indian-pines", "samson")


def frames_of(name):
    return tifffile.imread(Path(sys.argv[1]) / "stacks" / f"{name}.tif")


def span_of(values):
    return float(values.max()) - float(values.min())


def size_of(frames, **target):
    with tempfile.TemporaryDirectory() as folder:
        return imgsvd.compress(frames, Path(folder) / "stack.isvd", frame_axis=0, **target).bytes


def lossy_sizes(name):
    frames = frames_of(name)
    # An 8-bit stack's own peak is 255, and here it is the range for all.
    shift = 20 * np.log10(imgsvd.read(frames, frame_axis=0).peak / span_of(frames))
    return [size_of(frames, psnr=point + shift) for point in DECIBELS[name]]


if __name__ == "__main__":
    sizes = {
        "lossy": {name: lossy_sizes(name) for name in DECIBELS},
        "lossless": {name: size_of(frames_of(name), max_error=0) for name in CUBES},
    }
    print(json.dumps(sizes, indent=2))
