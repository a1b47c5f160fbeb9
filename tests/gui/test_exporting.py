import shutil

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QInputDialog, QLabel, QMessageBox

import imgsvd
from imgsvd.formats import PNG
from imgsvd.gui.dialogs.batch import BatchDialog
from imgsvd.gui.dialogs.export import ExportDialog
from imgsvd.units import format_size
from tests.pictures import load


def export_dialog(user, format=None):
    user.press("Ctrl+E")
    dialog = user.dialog(ExportDialog)
    if format:
        dialog.formats.box.setCurrentText(format)
    return dialog


def save(user, dialog, path):
    user.click(dialog.save_button)
    user.save_as(path)


@pytest.mark.parametrize("method", ["svd", "pca", "patch"])
def test_the_screen_at_100_percent_is_the_exported_png(loaded, tmp_path, method):
    loaded.document.choose(method)
    loaded.window.set_rank(9)
    loaded.press("Ctrl+9")
    on_screen = loaded.screen()
    save(loaded, export_dialog(loaded, "PNG"), tmp_path / "out.png")
    assert np.abs(on_screen - load(tmp_path / "out.png")).max() <= 1
    message = loaded.window.banner.text.text()
    for name in ("out.png", "photo.png"):
        assert format_size((tmp_path / name).stat().st_size) in message


@pytest.mark.parametrize("format, extension", [("JPEG", "jpg"), ("imgsvd (.isvd)", "isvd")])
def test_the_dialog_shows_the_very_file_that_it_saves(loaded, tmp_path, format, extension):
    dialog = export_dialog(loaded)
    assert dialog.formats.box.currentText() == "JPEG"
    dialog.formats.box.setCurrentText(format)
    dialog.chooser.size_box.setText("8 KB")
    loaded.wait(lambda: dialog.result_file and dialog.canvas.frame and dialog.canvas.frame.after)
    result = dialog.result_file
    assert ("Other programs cannot open" in dialog.formats.hint.text()) == (extension == "isvd")
    assert dialog.bytes.text() == format_size(len(result.data)) and "SSIM" in dialog.details.text()
    save(loaded, dialog, tmp_path / "my.photo")
    path = tmp_path / f"my.photo.{extension}"
    assert path.read_bytes() == result.data and len(result.data) <= 8000
    assert np.array_equal(imgsvd.read(path).pixels, result.decoded.pixels)


def test_an_impossible_target_is_explained_in_the_dialog(loaded):
    dialog = export_dialog(loaded)
    dialog.chooser.psnr.setValue(80)
    loaded.wait(dialog.problem.isVisible)
    assert "at best" in dialog.problem.text() and not dialog.save_button.isEnabled()
    dialog.reject()


def test_the_source_survives_even_a_confirmed_overwrite(loaded, photo_file):
    before = photo_file.read_bytes()
    dialog = export_dialog(loaded, "PNG")
    loaded.click(dialog.save_button)

    def confirm():
        loaded.dialog(QMessageBox).button(QMessageBox.StandardButton.Yes).click()

    QTimer.singleShot(0, confirm)
    loaded.save_as(photo_file)
    assert photo_file.read_bytes() == before and "input" in loaded.window.banner.text.text()


def test_the_source_survives_the_opening_of_another_image(loaded, photo_file, deep_file):
    before, dialog = photo_file.read_bytes(), export_dialog(loaded, "PNG")
    loaded.open(deep_file)
    loaded.click(dialog.save_button)
    loaded.dialog(QFileDialog).setOption(QFileDialog.Option.DontConfirmOverwrite)
    loaded.save_as(photo_file)
    assert photo_file.read_bytes() == before and "input" in loaded.window.banner.text.text()


@pytest.mark.parametrize("method", ["pca", "patch"])
@pytest.mark.parametrize("ask, value", [("set_energy", 0.999), ("set_rank", 150)])
def test_an_export_in_mid_switch_is_what_the_window_settles_on(loaded, method, ask, value):
    getattr(loaded.document, ask)(value)
    loaded.document.choose(method)
    loaded.window.exporter.export_picture(PNG)
    dialog = loaded.dialog(ExportDialog)
    loaded.wait(lambda: dialog.result_file and loaded.document.state.is_final)
    report = dialog.result_file.report
    assert (report.method, report.rank) == (method, loaded.document.state.rank)
    dialog.reject()


def test_closing_waits_for_an_export_in_hand(user, large_file, tmp_path):
    with user.qtbot.waitSignal(user.window.frame_shown, timeout=60_000):
        user.window.open(large_file)
    user.click(export_dialog(user, "PNG").save_button)
    user.choose_file(tmp_path / "out.png")
    assert not user.window.close()
    user.wait(lambda: not user.window.isVisible())
    assert load(tmp_path / "out.png").shape[:2] == (1500, 1700)


def test_deep_data_goes_to_tiff_as_a_script_would_write_it(user, deep_file, tmp_path):
    user.open(deep_file)
    user.window.set_rank(50)
    save(user, export_dialog(user), tmp_path / "out")
    pixels = imgsvd.read(tmp_path / "out.tif").pixels
    assert pixels.dtype == np.uint16
    assert np.array_equal(pixels, imgsvd.decompose(deep_file).reconstruct(50))


def test_material_for_slides(loaded, tmp_path):
    exporter = loaded.window.exporter
    exporter.export_sweep()
    loaded.save_as(tmp_path / "sweep.gif")
    exporter.export_spectrum()
    loaded.save_as(tmp_path / "spectrum.csv")
    next(a for a in loaded.window.findChildren(QAction) if a.text() == "&Plots…").trigger()
    loaded.save_as(tmp_path / "plots.png")
    exporter.export_strip()
    loaded.dialog(QInputDialog).accept()
    loaded.save_as(tmp_path / "strip.png")
    with Image.open(tmp_path / "sweep.gif") as sweep:
        assert sweep.n_frames > 10
    assert len((tmp_path / "spectrum.csv").read_text().splitlines()) == 204
    assert load(tmp_path / "plots.png").std() > 10 and load(tmp_path / "strip.png").shape[1] > 3000


@pytest.fixture
def folder(photo_file, tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(3):
        shutil.copy(photo_file, tmp_path / "in" / f"{number}.png")
    (tmp_path / "in" / "bad.png").write_text("no image")
    return tmp_path / "in"


def test_a_dropped_folder_becomes_a_batch(user, folder):
    user.drop(folder)
    batch = user.dialog(BatchDialog)
    batch.formats.setCurrentText("WebP")
    batch.chooser.size_box.setText("9kb")
    user.click(batch.start_button)
    user.wait(lambda: "written" in batch.summary.text())
    sizes = [path.stat().st_size for path in (folder / "compressed").iterdir()]
    assert len(sizes) == 3 and max(sizes) <= 9000 and "1 failed" in batch.summary.text()
    good, bad = batch.table.topLevelItem(1), batch.table.topLevelItem(3)
    assert "smaller" in good.text(3) and "not an image" in bad.text(5)
    for click in (QTest.mouseClick, QTest.mouseDClick):
        place = batch.table.visualItemRect(good).center()
        click(batch.table.viewport(), Qt.MouseButton.LeftButton, pos=place)
    user.settle()
    assert user.document.state.name == "1.png"


def test_a_batch_of_dropped_files_can_be_cancelled(user, folder):
    for number in range(3, 60):
        shutil.copy(folder / "0.png", folder / f"{number}.png")
    user.drop(*folder.iterdir())
    batch = user.dialog(BatchDialog)
    user.click(batch.start_button)
    user.click(batch.cancel_button)
    user.wait(lambda: "Cancelled" in batch.summary.text())
    written = len(list(folder.glob("compressed/*")))
    assert f"{written} file" in batch.summary.text() and written < 30
    assert not list(folder.rglob(".*"))


def result_of(user, dialog):
    user.wait(lambda: dialog.result_file)
    return dialog.result_file.report


def test_export_opens_on_a_good_look_and_names_each_formats_size(loaded):
    dialog = export_dialog(loaded)
    assert not dialog.canvas.scene.has_result and "being made" in dialog.canvas.scene.placeholder
    report = result_of(loaded, dialog)
    assert report.rank is None and 70 <= report.look < 73
    assert dialog.findChild(QLabel, "look_label").text() == f"Looks good ({int(report.look)})"
    loaded.wait(lambda: all("KB" in size.text() for size in dialog.formats.sizes.values()))
    dialog.chooser.size_box.setText("2 parsecs")
    loaded.wait(lambda: "not a size" in dialog.problem.text())
    dialog.reject()


def test_a_poor_rank_offers_a_better_picture_in_the_same_bytes(loaded):
    loaded.window.set_rank(8)
    loaded.wait(lambda: loaded["rank_look_label"].text() == "poor")
    dialog = export_dialog(loaded)
    poor = result_of(loaded, dialog)
    assert poor.rank == 8 and "poor" in dialog.look.text()
    loaded.click(dialog.better)
    better = result_of(loaded, dialog)
    assert better.bytes <= poor.bytes and better.look >= 60
    loaded.type_into(dialog.chooser.rank.lineEdit(), "30")
    loaded.dialog(QFileDialog).reject()
    assert result_of(loaded, dialog).rank == 30
    dialog.reject()


def test_the_last_choice_is_remembered(loaded, tmp_path):
    dialog = export_dialog(loaded, "WebP")
    dialog.chooser.look.setValue(2)
    dialog.chooser.side.setCurrentText("200")
    save(loaded, dialog, tmp_path / "out.webp")
    assert load(tmp_path / "out.webp").shape == (135, 200, 3)
    again = export_dialog(loaded)
    assert (again.format.name, again.chooser.target.look) == ("WebP", 80)
    again.reject()


def test_a_batch_is_edited_and_fits_a_total(user, folder, photo_file):
    user.drop(folder)
    batch = user.dialog(BatchDialog)
    assert batch.table.topLevelItem(0).text(1) == format_size(photo_file.stat().st_size)
    batch.table.topLevelItem(3).setSelected(True)
    user.click(batch.remove_button)
    batch.add([photo_file, folder / "0.png"])
    user.wait(lambda: batch.summary.text().startswith("4 files"))
    batch.chooser.size_box.setText("50 KB")
    batch.chooser.scope.setCurrentText("in total")
    user.click(batch.start_button)
    user.wait(lambda: "4 files written" in batch.summary.text())
    assert 40_000 < sum(path.stat().st_size for path in folder.glob("compressed/*")) <= 50_000
    assert batch.show_button.isEnabled()


def test_an_added_suffix_replaces_nothing_unasked(loaded, tmp_path):
    (path := tmp_path / "holiday.png").write_bytes(b"precious")
    for answer in ("No", "Yes"):
        assert path.read_bytes() == b"precious"
        loaded.click(export_dialog(loaded, "PNG").save_button)
        button = getattr(QMessageBox.StandardButton, answer)
        QTimer.singleShot(
            0, lambda button=button: loaded.dialog(QMessageBox).button(button).click()
        )
        loaded.save_as(tmp_path / "holiday")
    assert path.read_bytes() != b"precious"


def test_a_measurement_goes_to_8_bits_with_the_black_and_white_on_screen(user, deep_file, tmp_path):
    user.open(deep_file)
    user.type_into(user["white_box"], "1400")
    save(user, export_dialog(user, "JPEG"), tmp_path / "out.jpg")
    black = user.document.state.asked.levels[0]
    expected = np.clip((np.load(deep_file) - black) / (1400 - black), 0, 1) * 255
    assert np.abs(load(tmp_path / "out.jpg") - expected).mean() < 6
