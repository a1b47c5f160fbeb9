"""Small files that look good, beside their peers. It needs the `bench` extra and pngquant."""

import io
import subprocess
from functools import partial

import numpy as np
import oxipng
from PIL import Image, ImageOps
from ssimulacra2 import compute_ssimulacra2

import imgsvd
from benchmarks.encoders import mozjpeg, plain_jpeg
from benchmarks.inputs import IMAGES, SCRATCH
from benchmarks.peers import pillow_save
from benchmarks.timing import compare, heading

LOOKS = (60, 70, 80)


def compress(source, extension, **options):
    return imgsvd.compress(source, SCRATCH / f"look.{extension}", overwrite=True, **options)


def score(image, data):
    return imgsvd.ssimulacra2(image, Image.open(io.BytesIO(data)))


def log_sizes(image, encode):
    pixels = np.asarray(image)
    files = [encode(pixels, quality) for quality in (30, 45, 58, 68, 76, 82, 87, 91, 95, 98)]
    return np.interp(LOOKS, [score(image, data) for data in files], np.log([len(d) for d in files]))


def jpeg_sizes():
    print("\n| Size over Pillow's optimised JPEG | 60 | 70 | 80 | All |\n|---|--:|--:|--:|--:|")
    for folder in ("kodak", "photos"):
        ours, theirs, overshoots = [], [], []
        for path in sorted((IMAGES / folder).glob("*.png")):
            image = Image.open(path).convert("RGB")
            base = log_sizes(image, plain_jpeg)
            reports = [compress(image, "jpg", look=look) for look in LOOKS]
            # The files as delivered: no credit is taken for their overshoot.
            ours.append(np.log([report.bytes for report in reports]) - base)
            theirs.append(log_sizes(image, mozjpeg) - base)
            overshoots += [report.look - look for report, look in zip(reports, LOOKS, strict=True)]
        for name, logs in (("imgsvd", ours), ("mozjpeg", theirs)):
            ratios = np.exp([*np.mean(logs, axis=0), np.mean(logs)])
            print(f"| {name}, {folder} | " + " | ".join(f"{each:.3f}" for each in ratios) + " |")
        print(f"| overshoot, {folder} | {min(overshoots):.1f} to {max(overshoots):.1f} | | | |")


def screenshots():
    print("\n| Screenshot | imgsvd | Score | pngquant | Score |\n|---|--:|--:|--:|--:|")
    for path in sorted((IMAGES / "screens").glob("*.png")):
        ours, theirs = (
            compress(path, "png", look=90),
            subprocess.check_output(["pngquant", "-"], input=path.read_bytes()),
        )
        peer = f"{len(theirs):,} | {score(path, theirs):.1f}"
        print(f"| {path.stem} | {ours.bytes:,} | {ours.look:.1f} | {peer} |")


def lossless_screenshots():
    print("\n| Screenshot, without loss | imgsvd | Over oxipng's |\n|---|--:|--:|")
    for path in sorted((IMAGES / "screens").glob("*.png")):
        plain = pillow_save(np.asarray(Image.open(path)), "PNG", compress_level=1)
        ours, theirs = compress(plain, "png").bytes, len(oxipng.optimize_from_memory(plain))
        print(f"| {path.stem} | {ours:,} | {ours / theirs:.3f} |")


def at_1600(image, other):
    size = ImageOps.contain(image, (1600, 1600)).size
    return imgsvd.ssimulacra2(*(each.resize(size, Image.LANCZOS) for each in (image, other)))


def fitting():
    print("\n| Photograph | Limit | Bytes | Longest side | Score | At 1,600 | Best fixed side |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for path in sorted((IMAGES / "large").glob("*.jpg")):
        image = ImageOps.exif_transpose(Image.open(path))

        def seen(image=image, path=path, **options):
            report = compress(path, "jpg", **options)
            return report, at_1600(image, Image.open(report.path))

        for size in (200_000, 50_000):
            best = max(seen(size=size, resize=side, shrink=False)[1] for side in (2400, 1920, 1280))
            report, shown = seen(size=size)
            side = max(report.width, report.height)
            cells = f"{side:,} | {report.look:.1f} | {shown:.1f} | {best:.1f}"
            print(f"| {path.stem} | {size:,} | {report.bytes:,} | {cells} |")


def times():
    heading("Looks")
    original = next(IMAGES.glob("photos/clic_palace*"))
    other = compress(original, "jpg").path
    peers = {"PyPI's ssimulacra2": partial(compute_ssimulacra2, str(original), str(other))}
    compare("the score, from files", "3 MP", partial(imgsvd.ssimulacra2, original, other), peers)
    pictures = imgsvd.read(original), imgsvd.read(other)
    compare("the score, from pixels", "3 MP", partial(imgsvd.ssimulacra2, *pictures))
    for path in sorted((IMAGES / "large").glob("*.jpg")):
        pixels = np.asarray(Image.open(path).convert("RGB"))
        peers = {"one AVIF encode": partial(pillow_save, pixels, "AVIF", quality=60, speed=6)}
        compare("JPEG, no target", path.stem, partial(compress, path, "jpg"), peers)


if __name__ == "__main__":
    for part in (jpeg_sizes, screenshots, lossless_screenshots, fitting, times):
        part()
