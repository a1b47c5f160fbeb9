"""Microscope stacks, spectral cubes and maps: their axes, their first view and their exports."""

import threading

import numpy as np
import pytest
import rasterio
import scipy.io
import tifffile
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLabel, QSlider

import imgsvd
from imgsvd.data import parts
from imgsvd.formats import reading
from imgsvd.gui import MainWindow
from imgsvd.gui.dialogs.export import ExportDialog
from imgsvd.gui.images import to_array
from imgsvd.gui.panel.components_tab import ComponentsTab
from tests.gui.test_exporting import export_dialog, result_of, save
from tests.gui.user import User

WAVELENGTHS = [400, 450, 520, 600, 710, 800]
PLACE = rasterio.Affine(30, 0, 500_000, 0, -30, 4_000_000)


@pytest.fixture
def cube(photo):
    """Six bands, of which no few components hold all."""
    bands = [np.roll(photo[:60, :80, index % 3], 7 * index, axis=1) for index in range(6)]
    return np.stack(bands).astype(np.uint16) * 12 + 500


@pytest.fixture
def geotiff(cube, tmp_path):
    path = tmp_path / "scene.tif"
    grid = {"count": 6, "height": 60, "width": 80, "crs": "EPSG:32633", "transform": PLACE}
    with rasterio.open(path, "w", driver="GTiff", dtype="uint16", **grid) as file:
        file.write(cube)
        file.scales = [0.5 + index for index in range(6)]
    return path


def write_envi(folder, cube, unit="Nanometers"):
    cube.astype("<u2").tofile(folder / "cube.img")
    (folder / "cube.hdr").write_text(
        "ENVI\nsamples = 80\nlines = 60\nbands = 6\ndata type = 12\ninterleave = bsq\n"
        f"byte order = 0\nwavelength units = {unit}\n"
        f"wavelength = {{{', '.join(map(str, WAVELENGTHS))}}}\n"
        f"band names = {{{', '.join(['<i>y'] * 6)}}}\n"
    )
    return folder / "cube.hdr"


def sliders(user):
    shown = filter(QSlider.isVisible, user.window.workspace.frame_bar.findChildren(QSlider))
    return {slider.accessibleName(): slider for slider in shown}


def readings(user):
    return [each.text() for each in user.window.workspace.frame_bar.findChildren(QLabel)]


def pixel_curve(user):
    curve = user.window.workspace.pixel_curve.content
    user.wait(lambda: "blue rank" in curve.titles["bottom"])
    return curve


def color_at_centre(user):
    screen = user.screen()
    return screen[len(screen) // 2, screen.shape[1] // 2].tolist()


def test_a_hyperstack_has_a_slider_for_each_axis(user, tmp_path):
    values = np.random.default_rng(0).integers(0, 4000, (5, 3, 2, 40, 48), dtype=np.uint16)
    details = {"axes": "TZCYX", "finterval": 2.5, "spacing": 0.5, "unit": "um"}
    tifffile.imwrite(tmp_path / "a.tif", values, imagej=True, metadata=details)
    user.open(tmp_path / "a.tif")
    lengths = {name: slider.maximum() + 1 for name, slider in sliders(user).items()}
    assert lengths == {"Time": 5, "Z": 3, "Channel": 2}
    for name, steps in (("Time", 3), ("Z", 2), ("Channel", 1)):
        QTest.keyClick(sliders(user)[name], Qt.Key.Key_Home)
        for _ in range(steps):
            QTest.keyClick(sliders(user)[name], Qt.Key.Key_Right)
    user.settle()
    assert np.array_equal(user.canvas.scene.original.pixels, values[3, 2, 1])
    assert {"3 (0 to 4)  ·  7.5 s", "2 (0 to 2)  ·  1 µm"} <= set(readings(user))
    curve = pixel_curve(user)
    user.wait(lambda: np.array_equal(curve.original.yData, values[:, 2, 1, 20, 24]))
    assert curve.titles["bottom"].startswith("time in s")
    assert curve.original.xData.tolist() == [0, 2.5, 5, 7.5, 10]


def test_the_plots_of_a_cube_run_along_its_wavelengths(user, cube, tmp_path):
    user.open(write_envi(tmp_path, cube))
    curve = pixel_curve(user)
    assert curve.titles["bottom"].startswith("wavelength in nm")
    assert curve.original.xData.tolist() == WAVELENGTHS
    user.window.workspace.panel.tabs.setCurrentIndex(1)
    weights = user.window.findChild(ComponentsTab).weights
    user.wait(lambda: weights.titles["bottom"] == "wavelength in nm")
    assert weights.curve.xData.tolist() == WAVELENGTHS


def test_a_unit_or_a_name_from_a_file_is_never_markup(user, cube, tmp_path):
    user.open(write_envi(tmp_path, cube, unit="<b>x"))
    assert "in <b>x, at row" in pixel_curve(user).item.getAxis("bottom").label.toPlainText()
    user.window.workspace.panel.tabs.setCurrentIndex(1)
    title = user.window.findChild(ComponentsTab).weights.item.getAxis("bottom").label
    user.wait(lambda: "in <b>x" in title.toPlainText())
    [reading] = [each for each in user.window.findChildren(QLabel) if "<b>x" in each.text()]
    assert "<i>y" in reading.text() and reading.textFormat() == Qt.TextFormat.PlainText


@pytest.mark.parametrize("names", ["cube.hdr", "cube.img", "cube.img cube.hdr", "cube.mat"])
def test_dropped_cubes_open(user, cube, tmp_path, names):
    write_envi(tmp_path, cube)
    scipy.io.savemat(tmp_path / "cube.mat", {"scene": cube.transpose(1, 2, 0)})
    user.drop(*(tmp_path / name for name in names.split()))
    user.settle()
    assert np.array_equal(user.document.state.picture.frames, cube)
    assert list(sliders(user)) == ["Band"]


def test_the_file_dialog_lists_cubes(user):
    user.press("Ctrl+O")
    dialog = user.dialog(QFileDialog)
    assert {"*.hdr", "*.img", "*.mat"} <= set(dialog.nameFilters()[0].rstrip(")").split())
    dialog.reject()


@pytest.mark.parametrize("first", ["dark", "noise"])
def test_the_first_view_has_something_to_see(user, cube, tmp_path, first):
    cube[0] = 0 if first == "dark" else np.random.default_rng(0).normal(1500, 400, (60, 80)).clip(0)
    cube[3, 0, 0] = 30_000
    np.save(tmp_path / "a.npy", cube)
    user.open(tmp_path / "a.npy")
    assert user["frame_slider"].value() > 0
    assert np.quantile(user.screen(), 0.95) > 100


def test_each_channel_has_its_own_colours_and_contrast(user, tmp_path):
    values = np.zeros((4, 2, 40, 40), np.uint16)
    values[:, :, 10:30, 10:30] = np.array([40_000, 300])[:, None, None]
    ramp = np.arange(256, dtype=np.uint8)
    tables = [np.outer(color, ramp).astype(np.uint8) for color in ((1, 0, 0), (0, 1, 0))]
    details = {"axes": "ZCYX", "mode": "color", "LUTs": tables}
    tifffile.imwrite(tmp_path / "a.tif", values, imagej=True, metadata=details)
    user.document.ask(colormap="viridis")
    user.open(tmp_path / "a.tif")
    red, green, blue = color_at_centre(user)
    assert red > 150 and green == blue == 0
    QTest.keyClick(sliders(user)["Channel"], Qt.Key.Key_Right)
    assert color_at_centre(user) == [0, 255, 0]


def test_min_is_white_shows_low_values_as_white(user, tmp_path):
    values = np.full((40, 40), 1500, np.uint16)
    values[10:30, 10:30] = 500
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="miniswhite")
    user.open(tmp_path / "a.tif")
    assert color_at_centre(user) == [255, 255, 255]
    assert np.array_equal(user.document.state.picture.pixels, values)


@pytest.mark.parametrize("extension", ["tif", "npy", "isvd"])
def test_the_first_frame_is_on_view_before_the_rest_is_read(
    user, cube, tmp_path, monkeypatch, extension
):
    imgsvd.compress(cube, tmp_path / f"a.{extension}")
    may_go_on, develop = threading.Event(), reading.develop

    def held_back(dataset):
        if dataset.is_stack:
            may_go_on.wait(60)
        return develop(dataset)

    monkeypatch.setattr(reading, "develop", held_back)
    user.window.open(tmp_path / f"a.{extension}")
    try:
        user.wait(lambda: user.canvas.frame and user.canvas.isVisible())
        assert user.document.state.picture is None
        assert np.array_equal(user.canvas.frame.request.scene.original.pixels, cube[0])
    finally:
        may_go_on.set()
    user.settle()
    assert user.document.state.picture.frame_count == 6


def test_reading_a_stack_tells_its_progress(user, cube, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "_WATCHED_BYTES", 1)
    tifffile.imwrite(tmp_path / "a.tif", cube, compression="zlib")
    lane, shares = user.document.reading, []
    lane.changed.connect(lambda: shares.append(lane.done))
    user.open(tmp_path / "a.tif")
    assert len(set(shares)) > 3 and np.array_equal(user.document.state.picture.frames, cube)


def test_maps_lie_where_their_stack_does(user, geotiff, cube, tmp_path):
    user.open(geotiff)
    user.window.set_rank(3)
    user.choose("Export component maps…")
    user.save_as(tmp_path / "maps.tif")
    with rasterio.open(tmp_path / "maps.tif") as file:
        assert (file.crs.to_epsg(), file.transform) == (32633, PLACE)
        maps = file.read().reshape(3, -1)
    expected = np.linalg.svd(cube.reshape(6, -1).astype(float), full_matrices=False)[2][:3]
    cosines = (maps * expected).sum(axis=1) / np.linalg.norm(maps, axis=1)
    assert np.allclose(np.abs(cosines), 1, atol=1e-3)


@pytest.mark.parametrize(
    "format, extension",
    [(None, "tif"), ("ENVI (.hdr)", "hdr"), ("imgsvd (.isvd)", "isvd")],
)
def test_with_no_target_a_measurement_loses_nothing(
    user, geotiff, cube, tmp_path, format, extension
):
    user.open(geotiff)
    dialog = export_dialog(user, format)
    assert dialog.chooser.by_look.isChecked() and dialog.chooser.by_look.text() == "&Lossless"
    assert result_of(user, dialog).exact and dialog.look.text() == "Every value kept"
    save(user, dialog, tmp_path / "out")
    if extension == "isvd":
        assert np.array_equal(imgsvd.read(tmp_path / "out.isvd").frames, cube)
        return
    with rasterio.open(tmp_path / f"out.{extension}".replace("hdr", "img")) as file:
        assert np.array_equal(file.read(), cube) and file.transform == PLACE


def test_scanned_pages_go_to_tiff_as_they_are(user, photo, tmp_path):
    pages = [photo[..., 0] > 100, photo[:90, :70]]
    with tifffile.TiffWriter(tmp_path / "scan.tif") as file:
        for page in pages:
            file.write(page, metadata=None)
    user.open(tmp_path / "scan.tif")
    dialog = export_dialog(user)
    assert result_of(user, dialog).exact
    save(user, dialog, tmp_path / "out.tif")
    with tifffile.TiffFile(tmp_path / "out.tif") as file:
        for written, page in zip(file.pages, pages, strict=True):
            assert np.array_equal(written.asarray(), page)


def test_one_band_at_a_rank_is_measured_against_the_source(user, geotiff, cube, tmp_path):
    user.open(geotiff)
    user["frame_slider"].setValue(3)
    user.window.set_rank(2)
    dialog = export_dialog(user)
    dialog.frames.setCurrentIndex(1)
    report, verdict = result_of(user, dialog), dialog.look.text()
    save(user, dialog, tmp_path / "band.tif")
    with rasterio.open(tmp_path / "band.tif") as file:
        assert (file.scales, file.transform) == ((3.5,), PLACE)
        error = np.abs(file.read(1).astype(int) - cube[3]).max()
    assert report.max_error == error > 100
    assert verdict == f"Off by at most {error}"
    assert f"off by at most {error}" in user.window.banner.text.text()


def test_a_palette_says_how_many_colours_are_left(loaded):
    dialog = export_dialog(loaded, "GIF")
    dialog.chooser.look.setValue(0)
    result_of(loaded, dialog)
    assert "educed to" in dialog.notes.text() and "colours" in dialog.notes.text()
    dialog.reject()


def test_the_original_pane_shows_the_original_beside_a_smaller_copy(loaded, photo):
    dialog = export_dialog(loaded)
    dialog.chooser.side.setCurrentText("40")
    assert result_of(loaded, dialog).width == 40
    dialog.canvas.zoom_to(1)
    loaded.wait(lambda: not dialog.canvas.frames.is_busy)
    assert np.array_equal(to_array(dialog.canvas.frame.before), photo)
    dialog.reject()


def test_a_longest_side_belongs_to_one_export(loaded, photo_file, tmp_path, qtbot):
    dialog = export_dialog(loaded)
    dialog.chooser.side.setCurrentText("100")
    save(loaded, dialog, tmp_path / "small.jpg")
    with Image.open(tmp_path / "small.jpg") as small:
        assert small.width == 100
    loaded.choose("Export factors…")
    save(loaded, loaded.dialog(ExportDialog), tmp_path / "factors.npz")
    with np.load(tmp_path / "factors.npz") as factors:
        assert factors["shape"].tolist() == [203, 301, 3]
    loaded.window.close()

    restarted = User(MainWindow(), qtbot)
    qtbot.addWidget(restarted.window)
    restarted.window.show()
    restarted.open(photo_file)
    dialog = export_dialog(restarted)
    assert result_of(restarted, dialog).width == 301
    dialog.reject()


def test_the_status_bar_names_what_a_file_lost_and_what_reading_converted(user, cube, tmp_path):
    imgsvd.compress(cube, tmp_path / "a.isvd", max_error=20)
    user.open(tmp_path / "a.isvd")
    assert "lossy" in user.window.status.facts.text()
    Image.new("CMYK", (40, 40), (0, 90, 200, 0)).save(tmp_path / "a.jpg")
    user.open(tmp_path / "a.jpg")
    assert "CMYK" in user.window.status.facts.text()
