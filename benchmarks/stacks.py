"""Stacks in .isvd beside their peers: `python -m benchmarks.stacks IMAGES [PART...]`.

The parts are speed, lossy, bounds, lossless and integers, and the slow more_peers if it is named.
Times run from an array to a file, or back. benchmarks/movie.py has memory and partial reads.
"""

import json
import sys
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import imgsvd
from benchmarks import stack_peers as peers
from benchmarks.inputs import IMAGES, SCRATCH
from benchmarks.stack_sizes import CUBES, DECIBELS, frames_of, lossy_sizes, span_of
from benchmarks.timing import duration, medians

VERSION_2 = json.loads(Path(__file__).with_name("stack_sizes.json").read_text())
OURS = SCRATCH / "stack.isvd"
INTEGER_STACKS = (
    "stacks/indian-pines.tif",
    "stacks/samson.tif",
    "stacks/escalator.tif",
    "stacks/faces.tif",
    "science/dna-two-channels.tif",
    "science/golgi.tif",
    "science/landsat.tif",
    "science/mitotic-plate.tif",
)


def table(title, *columns):
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|---|" + "--:|" * (len(columns) - 1))


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def compress(frames, **target):
    return imgsvd.compress(frames, OURS, overwrite=True, frame_axis=0, **target)


def saved(encode, frames, *settings):
    data, decode = encode(frames, *settings)
    (SCRATCH / "peer").write_bytes(data)
    return decode


def speed_row(name, what, ours, by_sperr, by_sz3):
    our_time, *others = medians(ours, by_sperr, by_sz3)
    row(name, what, duration(our_time), *(f"{each / our_time:.2f}" for each in others))


def speed():
    table("Speed on cubes", "Cube", "Work", "imgsvd", "Times SPERR's speed", "Times SZ3's")
    for name in CUBES:
        frames = frames_of(name)
        error = round(0.01 * span_of(frames))
        cases = [
            ("50 dB", {"psnr": 50}, (peers.sperr_at, peers.sz3_at), 50),
            ("1 % error", {"max_error": error}, (peers.sperr_within, peers.sz3_within), error),
        ]
        for what, target, encoders, setting in cases:
            theirs = [partial(saved, encode, frames, setting) for encode in encoders]
            speed_row(name, f"write, {what}", partial(compress, frames, **target), *theirs)
            decoders = [write() for write in theirs]
            speed_row(name, f"read, {what}", partial(imgsvd.read, OURS), *decoders)


def log_sizes(frames, encode, points):
    """A peer misses the PSNR that it is given, so its sizes are read off its own curve."""
    curve = []
    for aim in np.arange(points[0] - 9, points[-1] + 10, 3.5):
        data, decode = encode(frames, aim)
        squared_error = np.mean((frames - decode().astype(float)) ** 2)
        curve.append((10 * np.log10(span_of(frames) ** 2 / squared_error), np.log(len(data))))
    return np.interp(points, *zip(*sorted(curve), strict=True))


def sizes_beside(encoders):
    table("Bytes at equal PSNR, over those of", "Stack", "dB", "Version 2", *encoders)
    every = []
    for name, points in DECIBELS.items():
        frames, ours = frames_of(name), np.log(lossy_sizes(name))
        theirs = [np.log(VERSION_2["lossy"][name])]
        theirs += [log_sizes(frames, encode, points) for encode in encoders.values()]
        every.append([np.exp(np.mean(ours - each)) for each in theirs])
        row(name, f"{points[0]} to {points[-1]}", *(f"{ratio:.3f}" for ratio in every[-1]))
    row("geometric mean", "", *(f"{geometric_mean(each):.3f}" for each in np.transpose(every)))


def lossy():
    sizes_beside({"SPERR": peers.sperr_at, "SZ3": peers.sz3_at})


def more_peers():
    sizes_beside(
        {
            "ZFP": peers.zfp_at,
            "JPEG 2000": peers.jpeg2000_at,
            "PCA with JPEG 2000": peers.pca_with_jpeg2000_at,
        }
    )


def bounds():
    table("Bytes at a largest error", "Cube", "Error", "Bytes", "Over the better of SZ3 and SPERR")
    for name in CUBES:
        frames = frames_of(name)
        for share in (0.01, 0.001):
            error = round(share * span_of(frames))
            ours = compress(frames, max_error=error).bytes
            encoders = (peers.sz3_within, peers.sperr_within)
            theirs = min(len(encode(frames, error)[0]) for encode in encoders)
            row(name, f"{error} ({share:.1%})", f"{ours:,}", f"{ours / theirs:.3f}")


def lossless():
    columns = ["Over version 2", "Over the better of JPEG-LS and JPEG XL", "Times JPEG XL's speed"]
    table("Cubes without loss", "Cube", "Bytes", "Time", *columns)
    for name in CUBES:
        frames = frames_of(name)
        our_time, their_time = medians(partial(compress, frames), partial(peers.jpeg_xl, frames))
        ours = OURS.stat().st_size
        theirs = min(peers.jpeg_ls_size(frames), len(peers.jpeg_xl(frames)))
        ratios = ours / VERSION_2["lossless"][name], ours / theirs, their_time / our_time
        row(name, f"{ours:,}", duration(our_time), *(f"{ratio:.3f}" for ratio in ratios))


def integer_stacks():
    """Each as a source and its frames. The last two are made to share nothing."""
    for name in INTEGER_STACKS:
        yield Path(name).stem, IMAGES / name, imgsvd.read(IMAGES / name).frames
    photos = [imgsvd.read(path).pixels for path in sorted((IMAGES / "kodak").glob("*.png"))]
    unrelated = np.stack([photo[:512, :512, 1] for photo in photos])
    yield "unrelated photographs", unrelated, unrelated
    counts = np.random.default_rng(0).poisson(0.05, (60, 256, 256)).astype(np.uint16)
    yield "sparse counts", counts, counts


def integers():
    table("Bytes over JPEG-LS", "Stack", "Lossless", "Error of 1", "Error of 1 % of the range")
    for name, source, frames in integer_stacks():
        ratios = []
        for error in (0, 1, min(max(round(0.01 * span_of(frames)), 1), 255)):
            ours = imgsvd.compress(source, OURS, max_error=error, overwrite=True).bytes
            ratios.append(ours / peers.jpeg_ls_size(frames, error))
        row(name, *(f"{ratio:.3f}" for ratio in ratios))


if __name__ == "__main__":
    usual = {part.__name__: part for part in (speed, lossy, bounds, lossless, integers)}
    parts = usual | {"more_peers": more_peers}
    for name in sys.argv[2:] or usual:
        parts[name]()
