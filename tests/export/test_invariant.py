"""A report's figures are those of the raw input against the file as another library reads it."""

import json
import math
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import png
import pytest
import tifffile

import imgsvd
from tests.other_readers import in_gdal, numbers_in
from tests.pictures import photograph

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "f4", "f8"]
SHAPES = [(23, 31), (2, 40), (1, 19, 22), (6, 20, 25), (6, 20, 1), (2, 3, 9, 12), (2, 2, 3, 8, 9)]
EXACT = [{}, {"max_error": 0}]
CUT = [{"rank": 2}, {"psnr": 30}, {"energy": 0.9, "method": "pca"}]
BOUNDED = [{"max_error": 3}, {"max_error": 0.4}]


@dataclass
class Case:
    source: Path
    values: np.ndarray
    is_counted: np.ndarray
    peak: float
    choices: dict[str, list[dict]]
    """The targets to choose from, by extension."""


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def waves(rng, shape, dtype):
    smooth = np.sin(np.arange(math.prod(shape)).reshape(shape) / 17) + 1.2
    values = smooth * 40 + rng.uniform(0, 9, shape)
    return (values * (1 if np.dtype(dtype).itemsize == 1 else 50)).astype(dtype)


def peak_of(values):
    return 255 if values.dtype == np.uint8 else float(values.max()) - float(values.min())


def bare_array(rng, folder):
    values = waves(rng, pick(rng, SHAPES), pick(rng, TYPES))
    if values.dtype.kind == "f":
        values[rng.random(values.shape) < 0.05] = np.nan
    np.save(folder / "in.npy", values)
    is_counted, targets = ~np.isnan(values), EXACT + CUT + BOUNDED
    choices = dict.fromkeys(["npy", "tif", "isvd"], targets)
    return Case(folder / "in.npy", values, is_counted, peak_of(values[is_counted]), choices)


def raster_with_gaps(rng, folder):
    """Its gaps are a no-data value in each band on its own, or a mask of all."""
    bands, has_mask = pick(rng, [1, 2, 3, 5]), rng.random() < 0.5
    values = waves(rng, (bands, 21, 26), pick(rng, ["u1", "i2", "u2", "f4"]))
    is_counted = np.broadcast_to(rng.random((1 if has_mask else bands, 21, 26)) > 0.1, values.shape)
    layout = {"count": bands, "height": 21, "width": 26, "dtype": values.dtype, "crs": "EPSG:32633"}
    with in_gdal(folder / "in.tif", "w", interleave="band", **layout) as file:
        if has_mask:
            file.write_mask(is_counted[0])
        else:
            file.nodata, values[~is_counted] = 0, 0
        file.write(values)
        if bands == 1 and values.dtype == np.uint8:
            file.write_colormap(1, dict(enumerate(map(tuple, rng.integers(0, 256, (256, 3))))))
    choices = dict.fromkeys(["npy", "tif", "isvd", "hdr"], EXACT + CUT + BOUNDED)
    return Case(folder / "in.tif", values, is_counted, peak_of(values[is_counted]), choices)


def hyperstack(rng, folder):
    values = waves(rng, (3, 2, 14, 17), pick(rng, ["u1", "u2", "f4"]))
    convention = {pick(rng, ["imagej", "ome"]): True}
    tifffile.imwrite(folder / "in.tif", values, metadata={"axes": "ZCYX"}, **convention)
    choices = dict.fromkeys(["npy", "tif", "isvd"], EXACT + CUT + BOUNDED)
    return Case(folder / "in.tif", values, np.ones(values.shape, bool), peak_of(values), choices)


def picture(rng, folder):
    values = np.roll(photograph(40, 56), rng.integers(40), 0)
    is_counted = np.ones(values.shape, bool)
    lossy = [{}, {"quality": 40}, {"rank": 4}, {"psnr": 28}, {"look": 50}]
    choices = dict.fromkeys(["png", "tif", "isvd"], EXACT + CUT + BOUNDED)
    choices |= {extension: [*lossy, {"max_error": 0}] for extension in ("webp", "avif")}
    if has_alpha := rng.random() < 0.5:
        alpha = rng.choice(np.uint8([0, 90, 255]), (40, 56, 1))
        is_counted = np.dstack([is_counted & (alpha > 0), np.zeros_like(alpha, bool)])
        values = np.dstack([values, alpha])
    else:
        choices |= {"jpg": lossy, "gif": [{}, {"psnr": 25}]}
    with (folder / "in.png").open("wb") as file:
        png.Writer(56, 40, greyscale=False, alpha=has_alpha).write(file, values.reshape(40, -1))
    return Case(folder / "in.png", values, is_counted, 255, choices)


def in_python(source, path, target):
    return asdict(imgsvd.compress(source, path, **target))


def on_the_command_line(source, path, target):
    options = [f"--{name.replace('_', '-')}={value}" for name, value in target.items()]
    options = [each.replace("energy=0.9", "energy=90%") for each in options]
    command = [sys.executable, "-m", "imgsvd", "compress", source, "-o", path, "--json", *options]
    report = json.loads(subprocess.check_output(command))
    return report | {"psnr": report["psnr"] or math.inf}


def check(seed, folder, compress):
    rng = np.random.default_rng(seed)
    case = [bare_array, raster_with_gaps, hyperstack, picture][seed % 4](rng, folder)
    extension = pick(rng, list(case.choices))
    target, path = pick(rng, case.choices[extension]), folder / f"out.{extension}"
    report, found = compress(case.source, path, target), numbers_in(path)
    assert found.dtype == case.values.dtype or extension == "png"
    assert found.shape == case.values.shape or case.source.suffix != ".npy"
    found = found.reshape(case.values.shape)
    errors = (found.astype(float) - case.values)[case.is_counted]
    mean_square = np.mean(errors**2)
    psnr = 10 * math.log10(case.peak**2 / mean_square) if mean_square else math.inf
    assert report["max_error"] == pytest.approx(np.abs(errors).max(), rel=1e-4)
    assert report["psnr"] == pytest.approx(psnr, abs=0.01)
    assert report["max_error"] <= target.get("max_error", math.inf)
    assert report["psnr"] >= target.get("psnr", 0)
    assert np.array_equal(np.isnan(found), np.isnan(case.values))
    is_the_same = np.array_equal(found, case.values, equal_nan=True)
    assert is_the_same or not (report["exact"] or target.get("max_error") == 0)
    if case.source.suffix == path.suffix == ".tif" and case.values.ndim == 3:
        with in_gdal(path) as file:
            assert np.array_equal(file.read_masks() > 0, case.is_counted)


@pytest.mark.parametrize("seed", range(240))
def test_in_python(seed, tmp_path):
    check(seed, tmp_path, in_python)


@pytest.mark.parametrize("seed", range(1000, 1008))
def test_on_the_command_line(seed, tmp_path):
    check(seed, tmp_path, on_the_command_line)
