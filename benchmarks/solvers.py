"""The waits for an exact decomposition, and `imgsvd info` on a very large picture."""

import subprocess
import sys
from functools import partial

import imgsvd
from benchmarks import inputs, peers
from benchmarks.inputs import PHONE
from benchmarks.timing import compare, heading, medians, row, seconds


def spectrum_and_picture(picture):
    decomposition = imgsvd.decompose(picture)
    return decomposition.singular_values, decomposition.reconstruct(200)


def product_of_all(picture):
    """`reconstruct` would only copy the pixels at full rank, so this multiplies the factors."""
    decomposition = imgsvd.decompose(picture)
    decomposition.prepare(decomposition.max_rank)
    return decomposition.reconstruct(decomposition.max_rank - 1)


def every_component(picture, method="svd"):
    decomposition = imgsvd.decompose(picture, method)
    decomposition.prepare(decomposition.max_rank)
    return decomposition.reconstruct(decomposition.max_rank)


def exact(name):
    picture = imgsvd.read(inputs.path(name))
    rivals = {"numpy float64": partial(peers.numpy_svd, picture.pixels)}
    if not picture.is_deep:
        rivals["scipy float32"] = partial(peers.scipy_svd, picture.pixels)
    first = partial(spectrum_and_picture, picture)
    numpy = compare("whole spectrum, picture at rank 200", name, first, rivals)["numpy float64"]
    whole, multiplied, leading = medians(
        partial(every_component, picture),
        partial(product_of_all, picture),
        partial(imgsvd.decompose, picture, max_rank=512),
    )
    row("every component, picture at full rank", name, whole, "numpy float64", numpy)
    row("every component, and their product", name, multiplied, "numpy float64", numpy)
    row("`max_rank=512`", name, leading, "every component", whole)


def describing(name):
    def run(*words):
        command = [sys.executable, "-m", "imgsvd", *map(str, words)]
        return seconds(partial(subprocess.run, command, check=True, capture_output=True))

    path, output = inputs.path(name), inputs.SCRATCH / "a.jpg"
    theirs = run("compress", path, "--rank", 50, "--force", "-o", output)
    row("`imgsvd info`", name, run("info", path), "`compress --rank 50`", theirs)


if __name__ == "__main__":
    heading("Solvers")
    for name in (PHONE, "11 MP", "2.5 MP 16-bit"):
        exact(name)
    describing("120 MP")
