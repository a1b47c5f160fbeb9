"""Memory and partial reads of a large movie: `python -m benchmarks.movie IMAGES [FRAMES...]`.

A thousand frames need 2 GB in the temporary folder.
"""

import subprocess
import sys
from functools import partial

import numpy as np
import tifffile

import imgsvd
from benchmarks.inputs import SCRATCH
from benchmarks.timing import duration, medians, seconds

SIDE, ERROR = 512, 20
_COMPRESS = """
import sys, imgsvd
from benchmarks.timing import peak
imgsvd.compress(sys.argv[1], sys.argv[2], max_error=int(sys.argv[3]), overwrite=True)
print(peak())
"""


def frames(count):
    """Cells that flash on a textured ground, with photon noise."""
    random = np.random.default_rng(0)
    rows, columns = np.indices((SIDE, SIDE))
    ground = 600 + 200 * np.sin(rows / 23) * np.cos(columns / 31)
    places = random.uniform(0, SIDE, (60, 2))
    cells = np.array([np.exp(-((rows - y) ** 2 + (columns - x) ** 2) / 120) for y, x in places])
    cells, glow = cells.astype("f4"), np.zeros(len(cells), "f4")
    for _ in range(count):
        glow = np.float32(0.93) * glow + np.float32(900) * (random.random(len(cells)) < 0.02)
        light = ground + np.tensordot(glow, cells, 1)
        yield (light + np.sqrt(light) * random.standard_normal(light.shape)).astype("u2")


def write_source(path, count):
    shape = (count, SIDE, SIDE)
    if path.suffix == ".tif":
        tifffile.imwrite(path, frames(count), shape=shape, dtype="u2", bigtiff=True)
        return
    with path.open("wb") as file:
        header = {"descr": "<u2", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for frame in frames(count):
            file.write(frame.tobytes())


def convert(source, destination, error, count):
    """In a process of its own, whose whole peak counts."""
    command = [sys.executable, "-c", _COMPRESS, source, destination, str(error)]
    peaks = []
    time = seconds(lambda: peaks.append(int(subprocess.check_output(command))))
    what = f"{source.suffix} to {destination.suffix}"
    print(f"| {count:,} | {what} | {duration(time)} | {peaks[0] / 1e6:.0f} |", flush=True)


def read(path, part):
    with imgsvd.open(path) as values:
        return values[part]


def partial_reads(path, count):
    parts = {
        "everything": ...,
        "one frame": count // 2 + 17,
        "32 × 32 of all frames": np.s_[:, 200:232, 200:232],
        "the same, where four tiles meet": np.s_[:, 240:272, 240:272],
    }
    times = medians(*(partial(read, path, part) for part in parts.values()))
    print(f"\n| Read, of {count:,} frames | Time | Share of everything |\n|---|--:|--:|")
    for what, time in zip(parts, times, strict=True):
        print(f"| {what} | {duration(time)} | 1/{times[0] / time:.0f} |", flush=True)


if __name__ == "__main__":
    counts = list(map(int, sys.argv[2:])) or [1000]
    print(f"\n### A movie of {SIDE} × {SIDE} in 16 bits, at a largest error of {ERROR}\n")
    print("| Frames | Work | Time | Peak MB |\n|--:|---|--:|--:|")
    for count in counts:
        packed = SCRATCH / f"{count}.isvd"
        for plain in (SCRATCH / "movie.tif", SCRATCH / "movie.npy"):
            write_source(plain, count)
            convert(plain, packed, ERROR, count)
            convert(packed, plain, 0, count)
            plain.unlink()
    partial_reads(SCRATCH / f"{counts[0]}.isvd", counts[0])
