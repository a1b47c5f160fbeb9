"""Sizes, speed and memory of .isvd beside the ordinary formats, all from real files.

    python -m benchmarks.compression IMAGES [sizes] [qmf] [speed]

IMAGES holds the folders kodak, photos, screens and large. The output is Markdown.
"""

import argparse
import io
import math
import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.encoders import ENCODERS, jpeg_2000
from benchmarks.peers import pillow_save
from imgsvd.base.parallel import in_threads
from imgsvd.base.progress import OpenEnded
from imgsvd.data.picture import Picture
from imgsvd.decomposition.stills import decompose_picture
from imgsvd.export.pipeline import Result, prepare
from imgsvd.export.steps import StepSearch
from imgsvd.export.target import Target
from imgsvd.formats import ISVD
from imgsvd.formats.reading import read
from imgsvd.measure.look import look
from imgsvd.measure.metrics import psnr

POINTS = {"PSNR": [28, 30, 32, 34, 36, 38], "look": [50, 60, 70, 80]}
TARGETS = [{"psnr": psnr} for psnr in (26, 29, 32, 35, 38.5)]
TARGETS += [{"look": look} for look in (45, 60, 70, 81)]
METHODS = {".isvd, method not named": None, ".isvd, cosine": "cosine", ".isvd, whole image": "svd"}
STEPS = [0.9, 0.5, 0.28, 0.16, 0.09, 0.05]
# Kodak averages, interpolated from the results file of github.com/pashtari/lrf.
QMF_PSNR = {0.15: 24.09, 0.25: 25.54, 0.5: 27.85}


def to_isvd(picture: Picture, known=None, **options) -> Result:
    return prepare(picture, Target(**options).for_format(ISVD), known)


def load(source: Path | io.BytesIO) -> Picture:
    with Image.open(source) as image:
        return Picture(np.asarray(image.convert("RGB")))


@cache
def curve(path: Path, coding: str, tuning: str) -> np.ndarray:
    """Rows of (log bytes, PSNR, look) of decoded files."""
    picture = load(path)

    def by_peer(setting: float) -> tuple[float, float, float]:
        data = encode(picture.pixels, setting)
        decoded = load(io.BytesIO(data))
        return math.log(len(data)), psnr(picture, decoded.pixels), look(picture, decoded)

    def by_isvd(target: dict[str, float]) -> tuple[float, float, float]:
        report = to_isvd(picture, known, method=METHODS[coding], **target).report
        return math.log(report.bytes), report.psnr, report.look

    if coding in ENCODERS:
        encode, settings = ENCODERS[coding][tuning]
        return np.array(in_threads(by_peer, settings))
    known = decompose_picture(picture, "svd", "principal") if METHODS[coding] == "svd" else None
    return np.array(in_threads(by_isvd, TARGETS))


def log_bytes(path: Path, coding: str, measure: str) -> np.ndarray:
    """Of the coding's best tuning at each of the measure's points; NaN where none reaches."""
    column, lossy, exact = 1 + list(POINTS).index(measure), [], math.inf
    for tuning in ENCODERS.get(coding, [""]):
        rows = curve(path, coding, tuning)
        is_exact = np.isinf(rows[:, 1])
        exact = min([exact, *rows[is_exact, 0]])
        if len(rows := rows[~is_exact]):
            rows = rows[np.argsort(rows[:, column])]
            lossy.append(np.interp(POINTS[measure], rows[:, column], rows[:, 0], np.nan, np.nan))
    return np.minimum(np.fmin.reduce(lossy), exact) if lossy else np.array(exact)


def size_ratio(paths: list[Path], coding: str, peer: str, measure: str) -> float:
    gaps = [log_bytes(path, coding, measure) - log_bytes(path, peer, measure) for path in paths]
    return math.exp(np.nanmean(gaps))


def table(title: str, columns: list[str], rows: list[list[object]]) -> None:
    print(f"### {title}\n")
    for row in [columns, ["---"] * len(columns), *rows]:
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def pictures_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix in (".png", ".jpg"))


def sizes(images: Path) -> None:
    for name in ("kodak", "photos", "screens"):
        paths = pictures_in(images / name)
        # A photograph gets the cosine coding anyway. A screenshot may be kept without loss.
        ours = [each for each, method in METHODS.items() if bool(method) != (name == "screens")]
        rows = [
            [measure, coding, *(f"{size_ratio(paths, coding, p, measure):.2f}" for p in ENCODERS)]
            for measure in POINTS
            for coding in ours
        ]
        columns = ["At equal", "Coding", *(f"/ {peer}" for peer in ENCODERS)]
        table(f"Size at equal quality: {name}, {len(paths)} images", columns, rows)


@cache
def whole_image_figures(path: Path) -> list[float]:
    """PSNR at QMF's rates, then at rank 50 the gain over float32 factors and the loss in dB."""
    picture = load(path)
    shared = decompose_picture(picture, "svd", "principal")
    budgets = [int(rate * picture.height * picture.width / 8) for rate in QMF_PSNR]
    figures = [to_isvd(picture, shared, size=size, method="svd").report.psnr for size in budgets]
    plain = decompose_picture(picture, "svd", "rgb", 50)
    encoded = to_isvd(picture, plain, rank=50, method="svd", color="rgb")
    as_floats = 4 * 3 * 50 * (picture.height + picture.width + 1)
    loss = psnr(picture, plain.reconstruct(50)) - encoded.report.psnr
    return [*figures, as_floats / len(encoded.data), loss]


def qmf(images: Path) -> None:
    *reached, gains, losses = np.transpose(
        [whole_image_figures(path) for path in pictures_in(images / "kodak")]
    )
    rows = [
        [rate, f"{ours.mean():.2f}", theirs]
        for (rate, theirs), ours in zip(QMF_PSNR.items(), reached, strict=True)
    ]
    table("Whole-image coding on Kodak: mean PSNR", ["Bits a pixel", ".isvd", "QMF"], rows)
    print(
        f"At rank 50 in RGB, files are {gains.min():.1f} to {gains.max():.1f} times smaller than "
        f"float32 factors, and lose at most {losses.max():.2f} dB.\n"
    )


def seconds(work: Callable[[], object], runs: int) -> float:
    """The best of several runs."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes(path: Path, quality: float) -> float:
    """Of a whole process that loads, encodes and decodes. Linux counts in KiB."""
    read(to_isvd(load(path), psnr=quality).data)
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


@cache
def speed_row(path: Path) -> list[object]:
    """At the PSNR that AVIF reaches with quality 60, and JPEG 2000 at the size of the .isvd."""
    picture = load(path)
    pixels = picture.height * picture.width
    to_avif = partial(pillow_save, picture.pixels, "AVIF", quality=60, speed=6)
    quality = psnr(picture, load(io.BytesIO(to_avif())).pixels)
    data = to_isvd(picture, psnr=quality).data
    jpeg2000 = jpeg_2000(picture.pixels, picture.pixels.size / len(data))
    search = StepSearch(picture, ISVD, None, OpenEnded())
    encoder = search.encoder(search.request("cosine", None))
    times = [
        seconds(lambda: [search.attempt(encoder, step).score() for step in STEPS], 1) / len(STEPS),
        seconds(lambda: to_isvd(picture, psnr=quality), 1),
        seconds(lambda: to_isvd(picture, size=len(data)), 1),
        seconds(to_avif, 2),
        seconds(lambda: read(data), 5),
        seconds(lambda: Image.open(io.BytesIO(jpeg2000)).load(), 5),
    ]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        memory = pool.submit(peak_megabytes, path, quality).result()
    name = f"{path.stem}, {pixels / 1e6:.1f} MP, {quality:.1f} dB, {len(data) // 1000} KB"
    return [name, *(f"{each:.2f}" for each in times), f"{memory:.0f}", round(75e-6 * pixels + 300)]


def speed(images: Path) -> None:
    columns = ["Image", "One encode and its decode", "Search for a PSNR", "Search for a size"]
    columns += ["AVIF encode", "Decode", "JPEG 2000 decode", "Peak MB", "75 B a pixel + 300 MB"]
    rows = [speed_row(path) for path in pictures_in(images / "large")]
    table("Seconds and memory, side by side", columns, rows)


def main() -> None:
    parts = {"sizes": sizes, "qmf": qmf, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("images", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        if name not in parts:
            parser.error(f"{name} is not one of {', '.join(parts)}")
        parts[name](arguments.images)


if __name__ == "__main__":
    main()
