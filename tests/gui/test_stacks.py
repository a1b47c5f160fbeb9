import numpy as np
import pytest
from PIL import Image
from PySide6.QtTest import QTest

import imgsvd
from imgsvd.gui.dialogs.batch import BatchDialog
from imgsvd.gui.panel.components_tab import ComponentsTab
from tests.gui.test_exporting import export_dialog, save
from tests.pictures import load


@pytest.fixture
def frames(photo):
    return np.stack([np.roll(photo[..., 1], 5 * index, axis=1) for index in range(12)])


@pytest.fixture
def stacked(user, frames, tmp_path):
    np.save(tmp_path / "stack.npy", frames)
    user.open(tmp_path / "stack.npy")
    user.press("Ctrl+9")
    return user


def test_both_sliders_are_live_with_either_kind_of_method(stacked, frames):
    assert stacked["method_box"].currentData() == "stack"
    stacked.window.set_rank(4)
    stacked["frame_slider"].setValue(7)
    assert (
        np.abs(stacked.screen()[..., 0] - imgsvd.decompose(frames, "stack").reconstruct(4)[7]).max()
        <= 1
    )
    stacked.document.choose("svd")
    for index in (1, 2, 9):
        stacked["frame_slider"].setValue(index)
    assert np.abs(stacked.screen()[..., 0] - imgsvd.decompose(frames[9]).reconstruct(4)).max() <= 1


def test_the_pointer_and_the_components_show_curves(stacked, frames):
    d, workspace = imgsvd.decompose(frames, "stack"), stacked.window.workspace
    stacked.window.set_rank(2)
    QTest.mouseMove(
        stacked.canvas, stacked.canvas.camera.to_pane(20.5, 30.5, 1, 1).topLeft().toPoint()
    )
    curves = workspace.pixel_curve.content
    stacked.wait(
        lambda: any(
            np.array_equal(curves.original.yData, frames[:, y, x])
            for y in (30, 31)
            for x in (20, 21)
        )
    )
    workspace.panel.tabs.setCurrentIndex(1)
    tab = stacked.window.findChild(ComponentsTab)
    stacked.wait(
        lambda: "Map 2" in tab.view.accessibleDescription() and tab.weights.item.isVisible()
    )
    assert (
        np.allclose(tab.weights.curve.yData, d.weights(2)[:, 1], rtol=1e-3)
        and len(curves.at_rank.yData) == 12
    )


def test_another_axis_and_then_a_still_picture(stacked, photo_file):
    QTest.keyClicks(stacked["axis_box"], "along axis 1")
    stacked.settle()
    assert stacked["frame_slider"].maximum() == 202
    stacked.open(photo_file)
    assert not stacked["frame_slider"].isVisible() and stacked["method_box"].currentData() == "svd"


def test_export_keeps_every_frame_unless_one_is_chosen(stacked, frames, tmp_path):
    save(stacked, export_dialog(stacked), tmp_path / "all.tif")
    assert np.array_equal(imgsvd.read(tmp_path / "all.tif").frames, frames)
    stacked["frame_slider"].setValue(5)
    stacked.window.set_rank(3)
    dialog = export_dialog(stacked, "JPEG")
    stacked.wait(lambda: "12 frames" in dialog.problem.text())
    dialog.formats.box.setCurrentText("PNG")
    dialog.frames.setCurrentIndex(1)
    save(stacked, dialog, tmp_path / "one.png")
    assert (
        np.abs(
            load(tmp_path / "one.png")
            - imgsvd.decompose(frames, "stack").reconstruct(3)[5].astype(int)
        ).max()
        <= 1
    )


def test_a_folder_opens_as_a_stack_in_the_order_of_its_numbers(user, frames, tmp_path):
    for index, frame in enumerate(frames):
        Image.fromarray(frame).save(tmp_path / f"frame {index}.png")
    firsts = []
    user.document.first_frame_read.connect(firsts.append)
    user.drop(tmp_path)
    user.click(user.dialog(BatchDialog).stack_button)
    user.settle()
    assert np.array_equal(user.document.state.picture.frames, frames) and len(firsts) == 1


def test_missing_values_show_as_a_chequerboard(user, photo, tmp_path):
    values = photo[..., 0].astype("f4")
    values[100:160, 100:200] = np.nan
    np.save(tmp_path / "a.npy", values)
    user.open(tmp_path / "a.npy")
    user.press("Ctrl+9")
    assert set(np.unique(user.screen()[100:160, 100:200])) == {208, 255}
    user.press("Ctrl+4")
    assert user.screen().std() > 5
