"""What the export dialog reports is what another library finds in the file that it saves."""

import math
import warnings

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image

import imgsvd
from imgsvd.formats import format_for
from imgsvd.gui.dialogs.export import ExportDialog

TABLE = np.random.default_rng(0).integers(0, 256, (256, 3), dtype=np.uint8)
NO_DATA = 7


def textured(rng, shape, dtype):
    """Waves and noise, with no far outliers, so that PSNR's peak is the values' own span."""
    waves = sum(np.sin(index * rng.uniform(0.1, 0.5)) for index in np.indices(shape))
    shares = (waves / len(shape) + 1) / 2 * 0.8 + rng.random(shape) * 0.2
    low, high = {"u1": (10, 250), "u2": (300, 9000), "i2": (-900, 900)}.get(dtype, (-1.5, 4))
    return (low + shares * (high - low)).astype(dtype)


def grey(rng, size, path):
    values = textured(rng, size, rng.choice(["u2", "i2", "f4", "f8"]))
    np.save(path := path.with_suffix(".npy"), values)
    return path, values, ["tif", "npy", "hdr"]


def colour(rng, size, path):
    values = textured(rng, (*size, 3), "u1")
    Image.fromarray(values).save(path := path.with_suffix(".bmp"))
    return path, values, ["jpg", "png", "webp", "tif", "npy"]


def transparent(rng, size, path):
    values, alpha = textured(rng, (*size, 3), "u1"), textured(rng, size, "u1")
    alpha[:9, :12] = 0
    Image.fromarray(np.dstack([values, alpha])).save(path := path.with_suffix(".png"))
    return path, np.where(alpha[..., None] > 0, values, np.nan), ["png", "webp", "tif"]


def hyperstack(rng, size, path):
    values = textured(rng, (4, 2, *size), rng.choice(["u1", "u2", "f4"]))
    tifffile.imwrite(path, values, imagej=True, metadata={"axes": "ZCYX"})
    return path, values, ["tif", "npy"]


def with_a_table(rng, size, path):
    values = textured(rng, (5, *size), "u1")
    table = TABLE.T.astype(np.uint16) * 257
    tifffile.imwrite(path, values, imagej=True, colormap=table, metadata={"axes": "ZYX"})
    return path, values, ["tif", "npy", "hdr"]


def with_holes(rng, size, path):
    values = textured(rng, (6, *size), "f4")
    values[:, 5:11, 8:20] = np.nan
    np.save(path := path.with_suffix(".npy"), values)
    return path, values, ["tif", "npy", "hdr"]


def masked(rng, size, path):
    values, is_missing = textured(rng, (5, *size), "u2"), np.zeros(size, bool)
    is_missing[4:12, :15] = True
    values[:, is_missing] = NO_DATA
    grid = {"count": 5, "height": size[0], "width": size[1], "dtype": "uint16"}
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(30, 0, 5e5, 0, -30, 4e6)}
    with rasterio.open(path, "w", driver="GTiff", **grid, **place) as file:
        file.write(values)
        if rng.random() < 0.5:
            file.nodata = NO_DATA
        else:
            file.write_mask(~is_missing)
    return path, np.where(is_missing, np.nan, values), ["tif"]


def read_by_another(path, has_bands):
    if path.suffix == ".isvd":  # No other library reads it.
        picture = imgsvd.read(path)
        return np.where(False if picture.holes is None else picture.holes, np.nan, picture.frames)
    if path.suffix == ".npy":
        return np.load(path)
    if path.suffix == ".hdr" or has_bands:
        with (
            warnings.catch_warnings(action="ignore"),  # That it has no georeference.
            rasterio.open(path.with_suffix(".img") if path.suffix == ".hdr" else path) as file,
        ):
            return file.read(masked=True).astype(float).filled(np.nan)
    if path.suffix == ".tif":
        return tifffile.imread(path)
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB"))


TARGETS = {
    "none": lambda chooser: None,
    "rank": lambda chooser: chooser.rank.setValue(3),
    "psnr": lambda chooser: chooser.psnr.setValue(24),
    "exact": lambda chooser: chooser.error.setText("0"),
    "bound": lambda chooser: chooser.error.setText("2"),
    "size": lambda chooser: chooser.size_box.setText("90 KB"),
    "shown": lambda chooser: chooser.by_rank.click(),
}


@pytest.mark.parametrize(
    "make", [grey, colour, transparent, hyperstack, with_a_table, with_holes, masked]
)
def test_the_report_is_true_of_the_saved_file(user, tmp_path, make):
    rng = np.random.default_rng(list(make.__name__.encode()))
    for name, choose_target in TARGETS.items():
        size = tuple(map(int, rng.integers(34, 50, 2)))
        source, raw, extensions = make(rng, size, tmp_path / f"in-{name}.tif")
        if name == "exact":
            extensions = [each for each in extensions if each != "jpg"]
        elif name in ("bound", "shown"):
            extensions = ["isvd"]
        path = tmp_path / f"out-{name}.{rng.choice(extensions)}"
        user.open(source)
        picture = user.document.state.picture
        frame = int(rng.integers(picture.frame_count))
        user.document.set_frame(frame)
        user.window.exporter.export_picture()
        dialog = user.dialog(ExportDialog)
        dialog.formats.choose(format_for(path))
        choose_target(dialog.chooser)
        if picture.is_stack and rng.random() < 0.5:
            dialog.frames.setCurrentIndex(1)
            raw = raw.reshape(-1, *size)[frame]
        user.wait(lambda dialog=dialog: dialog.result_file or dialog.problem.text())
        assert not dialog.problem.text()
        report = dialog.result_file.report
        user.click(dialog.save_button)
        user.save_as(path)

        written = read_by_another(path, has_bands=make is masked)
        if make is transparent:
            written = written[..., :3]
        else:
            assert np.array_equal(np.isnan(written).reshape(raw.shape), np.isnan(raw))
        errors = (written.reshape(raw.shape).astype(float) - raw)[~np.isnan(raw)]
        peak = np.nanmax(raw.astype(float)) - np.nanmin(raw) if picture.is_deep else 255
        psnr = 10 * math.log10(peak**2 / np.mean(errors**2)) if errors.any() else math.inf
        case = f"{source.name} as {path.name}"
        assert report.max_error == pytest.approx(np.abs(errors).max(), rel=1e-5), case
        assert report.psnr == pytest.approx(psnr, abs=0.01), case
        assert not (report.exact and errors.any()), case
