"""The quickest other way to each kind of export: `python -m benchmarks.scripts NAME IN OUT`."""

import subprocess
import sys
from pathlib import Path


def one_avif_encode(source, destination):
    from PIL import Image

    Image.open(source).save(destination, "AVIF", quality=60, speed=6)


def pillow_bisecting(source, destination):
    from benchmarks.peers import pillow_bisect, pillow_read

    pillow_bisect(pillow_read(source), "JPEG", size=100_000)


def libvips(source, destination):
    import pyvips

    pyvips.cache_set_max(0)
    pyvips.Image.thumbnail(str(source), 640, size="down").jpegsave(str(destination), Q=80)


def pngquant(source, destination):
    subprocess.run(["pngquant", "--force", "--output", destination, source], check=True)


def pillow_animation(source, destination):
    from PIL import Image

    Image.open(source).save(destination, "WEBP", save_all=True, quality=80)


def tifffile_deflate(source, destination):
    import tifffile

    tifffile.imwrite(destination, tifffile.imread(source), compression="zlib", predictor=True)


def _coded(codec, source, destination, **options):
    import imagecodecs
    import tifffile

    encode = getattr(imagecodecs, f"{codec}_encode")
    Path(destination).write_bytes(encode(tifffile.imread(source).astype("f4"), **options))


def sperr(source, destination):
    _coded("sperr", source, destination, level=50, mode="psnr")


def sz3(source, destination):
    _coded("sz3", source, destination, mode="abs", abs=8.499)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
