"""Each kind of export from file to file, in Python and on the command line, beside a script."""

from functools import partial

import imgsvd
from benchmarks import scripts
from benchmarks.command_line import compress, python, timed
from benchmarks.inputs import IMAGES, SCRATCH
from benchmarks.timing import compare, heading

PHOTOS = "kodak/kodim08.png", "large/lake.jpg"
CUBES = "stacks/air-temperature.tif", "stacks/indian-pines.tif"
CASES = [
    ("jpg", {}, PHOTOS, scripts.one_avif_encode),
    ("jpg", {"size": 100_000}, PHOTOS, scripts.pillow_bisecting),
    ("jpg", {"resize": 640, "quality": 80}, PHOTOS, scripts.libvips),
    ("png", {"look": 90}, ("screens/graph.png", "screens/terminal.png"), scripts.pngquant),
    ("webp", {"quality": 80}, ("formats/gif/animated_spinner.gif",), scripts.pillow_animation),
    ("tif", {}, CUBES, scripts.tifffile_deflate),
    ("isvd", {"psnr": 50}, CUBES, scripts.sperr),
    ("isvd", {"max_error": 8}, CUBES[1:], scripts.sz3),
]


def each_case():
    for extension, options, names, script in CASES:
        wishes = ", ".join(f"{key}={value}" for key, value in options.items()) or "no target"
        for name in names:
            yield f".{extension}, {wishes}", IMAGES / name, f"out.{extension}", options, script


def in_python():
    heading("Targets, in Python")
    for what, source, output, options, script in each_case():
        ours = partial(imgsvd.compress, source, SCRATCH / output, overwrite=True, **options)
        peer = {script.__name__: partial(script, source, SCRATCH / "peer")}
        compare(what, source.stem, ours, peer)


def on_the_command_line():
    heading("Targets, on the command line")
    for what, source, output, options, script in each_case():
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
        peer = python("-m", "benchmarks.scripts", script.__name__, source, SCRATCH / "peer")
        timed(what, source.stem, compress(source, output, *flags), {script.__name__: peer})
    total = compress(IMAGES / "photos", "total", "--format", "jpg", "--total", "600KB")
    timed("`--total 600KB`", "four of 2 to 3 MP", total)


if __name__ == "__main__":
    in_python()
    on_the_command_line()
