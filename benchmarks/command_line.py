"""Whole processes, from start to exit."""

import json
import os
import subprocess
import sys
from pathlib import Path

import imgsvd
from benchmarks import inputs
from benchmarks.inputs import KODAK, PHONE, SCRATCH
from benchmarks.timing import heading, medians, row
from imgsvd.measure import metrics

IMGSVD = Path(sys.executable).with_name("imgsvd")
ONE_BY_ONE = """
import imgsvd, pathlib, sys
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    imgsvd.compress(path, f"{{sys.argv[2]}}/{{path.stem}}.{}", {}={}, overwrite=True)
"""
START_WINDOW = """
import os
from imgsvd.gui.application import Application, MainWindow
application, window = Application(), MainWindow()
window.show(), application.processEvents(), os._exit(0)
"""
START_BARE_WINDOW = """
import os, pyqtgraph
application, window = pyqtgraph.mkQApp(), pyqtgraph.plot([1, 2])
application.processEvents(), os._exit(0)
"""


def python(*arguments):
    return [sys.executable, *arguments]


def timed(what, image, command, rivals=None):
    def runner(words):
        return lambda: subprocess.run(words, check=True, capture_output=True)

    rivals = rivals or {}
    ours, *theirs = medians(*map(runner, [command, *rivals.values()]))
    for name, time in zip(rivals or [""], theirs or [None], strict=True):
        row(what, image, ours, name, time, peak_of(command))


def peak_of(command):
    """Through a small parent, since a child starts with its parent's high-water mark."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return 1024 * int(subprocess.check_output(python("-c", script, *command)))


def compress(source, output, *options):
    return [IMGSVD, "compress", source, "-o", SCRATCH / output, "--force", *options]


if __name__ == "__main__":
    os.environ |= {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": str(SCRATCH)}
    heading("Command line")
    timed("`--help`", "", [IMGSVD, "--help"], {"`import numpy`": python("-c", "import numpy")})
    bare = {"a bare pyqtgraph plot": python("-c", START_BARE_WINDOW)}
    timed("starting the window", "", python("-c", START_WINDOW), bare)
    for name in (KODAK, PHONE):
        source = inputs.path(name)
        scripts = {
            f"script on {solver}": python(
                "-m", "benchmarks.peers", solver, source, SCRATCH / "p.jpg"
            )
            for solver in ("numpy_svd", "randomized_svd")
        }
        timed("`--rank 50`, .jpg", name, compress(source, "a.jpg", "--rank", "50"), scripts)
        timed("`--energy 99.5`, .jpg", name, compress(source, "a.jpg", "--energy", "99.5"))
        timed("`--psnr 30`, .png", name, compress(source, "a.png", "--psnr", "30"))
        timed("`--size 200KB`, .jpg", name, compress(source, "a.jpg", "--size", "200KB"))
        timed("`--psnr 35`, .isvd", name, compress(source, "a.isvd", "--psnr", "35"))
        decode = [IMGSVD, "decode", SCRATCH / "a.isvd", "-o", SCRATCH / "b.png", "--force"]
        timed("`decode`, .png", name, decode)
        timed("`info`", name, [IMGSVD, "info", source])

    folder = inputs.IMAGES / "kodak"
    for extension, option, value in (
        ("jpg", "rank", 50),
        ("png", "rank", 50),
        ("isvd", "psnr", 35),
    ):
        command = compress(folder, "batch", "--format", extension, f"--{option}", str(value))
        loop = python("-c", ONE_BY_ONE.format(extension, option, value), folder, SCRATCH / "batch")
        what = f"folder, `--{option} {value}`, .{extension}"
        timed(what, "24 Kodak", command, {"one by one in a process": loop})

    picture = imgsvd.read(inputs.path(PHONE))
    exact = metrics.psnr(picture, imgsvd.decompose(picture).reconstruct(50))
    line = subprocess.check_output(compress(inputs.path(PHONE), "a.png", "--rank", "50", "--json"))
    print(f"\n`--rank 50` is {exact - json.loads(line)['psnr']:.4f} dB below the exact picture.")
