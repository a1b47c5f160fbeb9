import shutil

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from imgsvd.gui.dialogs.batch import BatchDialog
from tests.gui.test_exporting import export_dialog, result_of, save
from tests.pictures import load


@pytest.fixture
def screenshot(tmp_path):
    pixels = np.full((120, 200, 3), 250, np.uint8)
    pixels[10:110:10, 20:180] = (20, 40, 160)
    Image.fromarray(pixels).save(tmp_path / "screen.bmp")
    return tmp_path / "screen.bmp"


def test_a_form_gets_its_box_and_the_next_export_does_not(loaded, tmp_path):
    dialog = export_dialog(loaded, "WebP")
    loaded.click(dialog.presets.buttons["Form"])
    assert dialog.presets.buttons["Form"].isChecked() and dialog.crop_view.isVisible()
    save(loaded, dialog, tmp_path / "form")
    assert load(tmp_path / "form.jpg").shape == (600, 600, 3)
    assert (tmp_path / "form.jpg").stat().st_size <= 100_000
    again = export_dialog(loaded)
    assert (again.target.resize, again.target.size) == (None, None)
    assert not again.crop_view.isVisible()
    again.reject()


def test_a_preset_only_fills_in_the_fields(loaded):
    dialog = export_dialog(loaded)
    loaded.click(dialog.presets.buttons["Web"])
    assert (dialog.format.name, dialog.target.resize, dialog.target.look) == ("WebP", 1280, 70)
    QTest.keyClick(dialog.chooser.look, Qt.Key.Key_Right)
    assert not dialog.presets.buttons["Web"].isChecked()
    dialog.reject()


def test_the_crop_is_placed_by_dragging_and_by_keys(loaded, photo, tmp_path):
    dialog = export_dialog(loaded, "PNG")
    dialog.chooser.side.setCurrentText("203 x 203")
    loaded.click(dialog.chooser.crop)
    result_of(loaded, dialog)
    view = dialog.crop_view
    loaded.drag(view, view.rect().center(), QPoint(1, view.height() // 2))
    result_of(loaded, dialog)
    assert np.array_equal(dialog.result_file.decoded.pixels, photo[:, :203])
    assert np.array_equal(dialog.canvas.scene.original.pixels, photo[:, :203])
    for _ in range(21):
        QTest.keyClick(view, Qt.Key.Key_Right)
    save(loaded, dialog, tmp_path / "right.png")
    assert np.array_equal(load(tmp_path / "right.png"), photo[:, -203:])


def test_a_box_with_a_digit_too_many_is_refused(loaded):
    dialog = export_dialog(loaded)
    loaded.click(dialog.presets.buttons["Form"])
    dialog.chooser.side.setCurrentText("900 x 60000")
    loaded.wait(dialog.problem.isVisible)
    assert "megapixels" in dialog.problem.text() and not dialog.save_button.isEnabled()
    dialog.reject()


def test_a_screenshot_opens_as_lossless_png_and_a_photograph_after_it_does_not(
    user, screenshot, photo_file, tmp_path
):
    user.open(screenshot)
    dialog = export_dialog(user)
    assert (dialog.format.name, dialog.chooser.by_look.text()) == ("PNG", "&Lossless")
    assert result_of(user, dialog).exact and not dialog.chooser.look.isVisible()
    save(user, dialog, tmp_path / "out.png")
    user.open(photo_file)
    dialog = export_dialog(user)
    assert dialog.format.name == "JPEG"
    dialog.reject()


def test_more_opens_below_itself_and_lets_png_lose_colours(loaded):
    dialog = export_dialog(loaded, "PNG")
    chooser = dialog.chooser
    loaded.click(chooser.more)
    loaded.wait(
        lambda: chooser.psnr.mapToGlobal(QPoint()).y() > chooser.more.mapToGlobal(QPoint()).y()
    )
    loaded.click(chooser.palette_box)
    assert (chooser.by_look.text(), dialog.target.look) == ("&Quality", 70)
    dialog.reject()


def test_a_measurement_has_no_presets(user, deep_file):
    user.open(deep_file)
    dialog = export_dialog(user)
    assert result_of(user, dialog).exact and not dialog.presets.isVisible()
    dialog.reject()


def test_a_batch_has_the_presets_too(user, photo_file, screenshot, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for path in (photo_file, screenshot):
        shutil.copy(path, folder)
    user.drop(folder)
    batch = user.dialog(BatchDialog)
    user.click(batch.presets.buttons["Form"])
    user.click(batch.start_button)
    user.wait(lambda: "written" in batch.summary.text())
    assert [load(path).shape[:2] for path in folder.glob("compressed/*.jpg")] == [(600, 600)] * 2
