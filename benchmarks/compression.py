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
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from PIL import Image

from imgsvd.codec import decode
from imgsvd.core.decomposition import decompose_picture
from imgsvd.core.metrics import psnr, ssim
from imgsvd.export.isvd import IsvdSearch
from imgsvd.export.pipeline import prepare
from imgsvd.export.target import Target
from imgsvd.files.formats import ISVD
from imgsvd.picture import Picture
from imgsvd.progress import OpenEnded, unwatched

PSNR_POINTS = [28, 30, 32, 34, 36, 38]
SSIM_QUALITIES = [20, 35, 50, 70, 85]
TARGETS = [25, *PSNR_POINTS, 42]
PEERS = {
    "JPEG": ({"optimize": True}, [3, 6, 12, *SSIM_QUALITIES, 92, 96, 99]),
    "WEBP": ({"method": 4}, [0, 5, 15, 30, 50, 70, 80, 88, 94, 99]),
    "AVIF": ({"speed": 6}, [5, 15, 25, 35, 45, 55, 65, 75, 85, 94]),
    "JPEG2000": ({"irreversible": True, "mct": 1}, [800, 400, 200, 100, 50, 28, 16, 9, 5]),
}
NAMES = {
    "any": ".isvd, method not named",
    "patch": ".isvd, cosine",
    "svd": ".isvd, whole image",
    "JPEG": "JPEG",
    "WEBP": "WebP",
    "AVIF": "AVIF",
    "JPEG2000": "JPEG 2000",
}
# Kodak averages, interpolated from the results file of github.com/pashtari/lrf.
QMF_PSNR = {0.15: 24.09, 0.25: 25.54, 0.5: 27.85}


def encode_target(picture, progress=unwatched, decomposition=None, **options):
    order = Target(**options).for_format(ISVD)
    result = prepare(picture, order, decomposition, progress)
    return SimpleNamespace(data=result.data, pixels=result.decoded.pixels, **vars(result.report))


def encode_rank(shown, rank, **options):
    choice = {"method": shown.method, "color": shown.color}
    return encode_target(shown.picture, decomposition=shown, rank=rank, **choice, **options)


def load(source: Path | io.BytesIO) -> Picture:
    with Image.open(source) as image:
        return Picture(np.asarray(image.convert("RGB")))


def save(picture: Picture, peer: str, setting: float) -> bytes:
    knob = {"quality_layers": [setting]} if peer == "JPEG2000" else {"quality": setting}
    file = io.BytesIO()
    Image.fromarray(picture.pixels).save(file, peer, **PEERS[peer][0], **knob)
    return file.getvalue()


@cache
def curve(path: Path, coding: str) -> np.ndarray:
    """Rows of (log bytes, PSNR, SSIM) of decoded files, from low quality to high."""
    picture = load(path)
    if coding in PEERS:
        files = [save(picture, coding, setting) for setting in PEERS[coding][1]]
        decoded = (load(io.BytesIO(data)).pixels for data in files)
    else:
        shared = decompose_picture(picture, "svd", "principal") if coding == "svd" else None
        method = None if coding == "any" else coding
        files = [
            encode_target(picture, psnr=target, method=method, decomposition=shared).data
            for target in TARGETS
        ]
        decoded = (decode(data).pixels for data in files)
    return np.array(
        [
            (math.log(len(data)), psnr(picture, pixels), ssim(picture, pixels))
            for data, pixels in zip(files, decoded, strict=True)
        ]
    )


def log_bytes(path: Path, coding: str, by_ssim: bool) -> np.ndarray:
    """At each of the measure's points, or NaN where the curve does not reach."""
    rows = curve(path, coding)
    points, qualities = PSNR_POINTS, np.minimum(rows[:, 1], 100)
    if by_ssim:
        chosen = np.isin(PEERS["JPEG"][1], SSIM_QUALITIES)
        points, qualities = (
            -np.log(1 + 1e-9 - values) for values in (curve(path, "JPEG")[chosen, 2], rows[:, 2])
        )
    order = np.argsort(qualities)
    return np.interp(points, qualities[order], rows[order, 0], left=np.nan, right=np.nan)


def size_ratio(paths: list[Path], coding: str, peer: str, by_ssim: bool) -> float:
    gaps = [log_bytes(path, coding, by_ssim) - log_bytes(path, peer, by_ssim) for path in paths]
    return math.exp(np.nanmean(gaps))


def table(title: str, columns: list[str], rows: list[list[object]]) -> None:
    print(f"### {title}\n")
    for row in [columns, ["---"] * len(columns), *rows]:
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def pictures_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix in (".png", ".jpg"))


def sizes(images: Path) -> None:
    measures = [(peer, False) for peer in PEERS] + [(peer, True) for peer in list(PEERS)[:3]]
    columns = [f"/ {NAMES[peer]}, {'SSIM' if by_ssim else 'PSNR'}" for peer, by_ssim in measures]
    for name in ("kodak", "photos", "screens"):
        paths = pictures_in(images / name)
        rows = [
            [NAMES[coding], *(f"{size_ratio(paths, coding, *each):.3f}" for each in measures)]
            for coding in NAMES
            if coding != "JPEG" and (coding != "any" or name == "screens")
        ]
        table(f"Size at equal quality: {name}, {len(paths)} images", ["Coding", *columns], rows)


@cache
def whole_image_figures(path: Path) -> list[float]:
    """PSNR at QMF's rates, then at rank 50 the gain over float32 factors and the loss in dB."""
    picture = load(path)
    shared = decompose_picture(picture, "svd", "principal")
    budgets = [int(rate * picture.height * picture.width / 8) for rate in QMF_PSNR]
    figures = [
        encode_target(picture, size=size, method="svd", decomposition=shared).psnr
        for size in budgets
    ]
    plain = decompose_picture(picture, "svd", "rgb", 50)
    encoded = encode_rank(plain, 50)
    as_floats = 4 * 3 * 50 * (picture.height + picture.width + 1)
    loss = psnr(picture, plain.reconstruct(50)) - encoded.psnr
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
    decode(encode_target(load(path), psnr=quality).data)
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


@cache
def speed_row(path: Path) -> list[object]:
    """At the PSNR that AVIF reaches with quality 60, and JPEG 2000 at the size of the .isvd."""
    picture = load(path)
    pixels = picture.height * picture.width
    quality = psnr(picture, load(io.BytesIO(save(picture, "AVIF", 60))).pixels)
    data = encode_target(picture, psnr=quality).data
    jpeg2000 = save(picture, "JPEG2000", picture.pixels.size / len(data))
    times = [
        seconds(
            lambda: [e.score() for e in IsvdSearch(picture, None, OpenEnded()).curve("cosine")], 1
        )
        / 6,
        seconds(lambda: encode_target(picture, psnr=quality), 1),
        seconds(lambda: encode_target(picture, size=len(data)), 1),
        seconds(lambda: save(picture, "AVIF", 60), 2),
        seconds(lambda: decode(data), 5),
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
