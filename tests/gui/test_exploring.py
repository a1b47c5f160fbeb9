import numpy as np
import pytest
from PIL import Image, ImageCms
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

import imgsvd
from imgsvd.data.color import profiles
from imgsvd.gui.panel.components_tab import ComponentsTab
from imgsvd.gui.panel.plot import Plot
from imgsvd.gui.panel.spectrum_tab import SpectrumTab
from imgsvd.gui.state import document, state
from imgsvd.units import format_share
from tests.pictures import low_rank


def position(plot, x, y):
    return plot.view.mapFromScene(plot.box.mapViewToScene(QPointF(x, y)))


def open_tab(user, kind):
    user.window.workspace.panel.tabs.setCurrentIndex(int(kind is ComponentsTab))
    return user.window.findChild(kind)


def test_frames_follow_a_drag_and_end_on_the_last_rank(loaded, photo):
    slider, ranks = loaded["rank_slider"], []
    loaded.window.frame_shown.connect(ranks.append)
    loaded.drag(slider, *(QPoint(round(slider.x_of(rank)), 20) for rank in range(1, 26)))
    loaded.settle()
    assert len(set(ranks)) > 3 and ranks[-1] == 25 == loaded["rank_box"].value()
    assert loaded["energy_label"].text() == format_share(imgsvd.decompose(photo).energy(25))


def test_every_handle_moves_the_one_rank(loaded):
    slider, shown = loaded["rank_slider"], loaded.document.state.decomposition
    loaded.press("Right")
    assert slider.value() == 51
    loaded.canvas.setFocus()
    loaded.press("Left")
    assert slider.value() == 50
    loaded.type_into(loaded["rank_box"], "12")
    assert slider.value() == 12
    loaded.type_into(loaded["energy_box"], "99.9")
    assert slider.value() == shown.rank_for(energy=0.999)
    loaded.type_into(loaded["energy_box"], "0.9")
    assert "could mean" in loaded.window.banner.text.text()


def test_the_line_in_each_plot_can_be_dragged(loaded):
    tab = open_tab(loaded, SpectrumTab)
    for plot, line, rank in zip(tab.findChildren(Plot), tab.rank_lines, (4, 9), strict=True):
        loaded.wait(lambda line=line: line.value() == np.log10(loaded.document.state.rank))
        height = plot.box.viewRect().center().y()
        path = np.linspace(line.value(), np.log10(rank), 4)
        loaded.drag(plot.view.viewport(), *(position(plot, x, height) for x in path))
        assert loaded.document.state.rank == rank


def test_views_share_zoom_and_space_shows_the_original(loaded, photo):
    loaded.window.set_rank(3)
    loaded.press("Ctrl+9")
    compressed = loaded.screen()
    QTest.keyPress(loaded.window.windowHandle(), Qt.Key.Key_Space)
    assert np.array_equal(loaded.screen(), photo)
    QTest.keyRelease(loaded.window.windowHandle(), Qt.Key.Key_Space)
    assert np.array_equal(loaded.screen(), compressed)
    loaded.press("Ctrl+2")
    split = loaded.screen()
    assert np.array_equal(split[:, :120], photo[:, :120])
    assert np.array_equal(split[:, 180:], compressed[:, 180:])
    loaded.press("Ctrl+4")
    errors = np.sqrt(np.mean((compressed - photo) ** 2, axis=2))
    assert np.corrcoef(loaded.screen().sum(axis=2).ravel(), errors.ravel())[0, 1] > 0.9
    assert loaded.canvas.camera.scale == 1


def test_the_wheel_zooms_about_the_pointer_and_a_drag_pans(loaded):
    point = QPointF(300, 200)
    loaded.wheel(point, 3)
    before = loaded.canvas.camera.to_picture(point)
    loaded.wheel(point, 2)
    assert (loaded.canvas.camera.to_picture(point) - before).manhattanLength() < 0.5
    loaded.drag(loaded.canvas, QPoint(300, 200), QPoint(260, 170))
    assert (loaded.canvas.camera.to_picture(QPointF(260, 170)) - before).manhattanLength() < 0.5


def test_transparency_shows_a_chequerboard(user, photo, tmp_path):
    Image.fromarray(np.dstack([photo, 255 * np.tri(203, 301, dtype=np.uint8)])).save(
        tmp_path / "a.png"
    )
    user.open(tmp_path / "a.png")
    user.press("Ctrl+9")
    assert set(np.unique(user.screen()[:50, 200:])) == {208, 255}


def test_a_profile_is_honoured_on_screen(user, photo, tmp_path):
    display_p3 = profiles.profile_for_code_points(12, 13, is_grey=False)
    Image.fromarray(photo).save(tmp_path / "a.png", icc_profile=display_p3)
    user.open(tmp_path / "a.png")
    user.window.set_rank(203)
    user.press("Ctrl+9")
    (tmp_path / "p3.icc").write_bytes(display_p3)
    pair = str(tmp_path / "p3.icc"), ImageCms.createProfile("sRGB")
    expected = np.asarray(ImageCms.profileToProfile(Image.fromarray(photo), *pair))
    assert np.abs(user.screen() - expected).mean() < 0.5 < np.abs(user.screen() - photo).mean()


def test_deep_data_is_stretched_and_contrast_changes_no_data(user, deep_file):
    user.open(deep_file)
    user.press("Ctrl+9")
    before = user.screen()
    assert before.min() < 10 and before.max() > 245
    user.type_into(user["white_box"], "1400")
    assert user.screen().mean() > before.mean() + 40
    assert np.array_equal(user.document.state.picture.pixels, np.load(deep_file))


def test_methods_switch_and_come_back_from_a_bounded_cache(loaded, monkeypatch):
    first = loaded.document.state.decomposition
    QTest.keyClick(loaded["method_box"], Qt.Key.Key_End)
    loaded.settle()
    assert loaded["rank_slider"].maximum() == 64 and loaded["colour_box"].currentData() == "rgb"
    QTest.keyClick(loaded["method_box"], Qt.Key.Key_Home)
    assert loaded.document.state.decomposition is first
    monkeypatch.setattr(document, "_CACHE_BYTES", 0)
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Up):
        QTest.keyClick(loaded["colour_box"], key)
        loaded.settle()
    assert (
        loaded.document.state.decomposition is not first
        and loaded.document.state.decomposition.color == "rgb"
    )


def test_a_huge_picture_gets_its_leading_ranks_and_says_so(user, photo_file, monkeypatch):
    monkeypatch.setattr(state, "_LARGE_PICTURE", 1000)
    monkeypatch.setattr(state, "_LARGE_PICTURE_RANK", 20)
    user.open(photo_file)
    assert user["rank_slider"].maximum() == 20 and "leading 20" in user.window.status.facts.text()


def test_a_drag_past_the_ready_vectors_keeps_painting_and_says_so(user, large_file):
    user.open(large_file)
    ready = user.document.state.ready_rank
    user.window.set_rank(1400)
    assert ready < 1400 and user.canvas.scene.rank == ready
    assert "waiting for rank 1400" in user.canvas.scene.caption
    assert user["energy_label"].text().endswith("%")
    user.settle()
    assert user.canvas.frame.request.scene.caption == "Rank 1400"


def test_the_remaining_vectors_come_while_the_user_pauses(user, large_file):
    user.open(large_file)
    user.wait(lambda: user.document.state.ready_rank == 1500)
    user.window.set_rank(1400)
    assert user.canvas.scene.caption == "Rank 1400"


def test_cut_at_noise(user, tmp_path):
    np.save(
        tmp_path / "a.npy",
        low_rank(240, 320, 12) + np.random.default_rng(0).normal(0, 6, (240, 320)),
    )
    user.open(tmp_path / "a.npy")
    user.press("Ctrl+T")
    assert user["rank_slider"].value() == 12


def test_play_sweeps_from_rank_1_until_the_user_takes_over(loaded):
    loaded.press("Ctrl+P")
    assert loaded.document.state.rank == 1
    loaded.wait(lambda: loaded.document.state.rank > 1)
    loaded.window.set_rank(40)
    assert not loaded.window.workspace.rank_bar.play.isChecked()


def test_the_components_tab_shows_the_layer_at_the_slider(loaded, photo):
    tab = open_tab(loaded, ComponentsTab)
    loaded.window.set_rank(3)
    value = np.linalg.svd(photo[..., 0].astype(float), compute_uv=False)[2]
    loaded.wait(lambda: f"Layer 3,  σ = {value:.0f}" in tab.view.accessibleDescription())
    assert "negative" in tab.view.sheet.texts


@pytest.mark.parametrize("method, size", [("pca", (301, 1)), ("patch", (8, 8))])
def test_pointing_at_a_dot_marks_its_place(loaded, method, size):
    loaded.document.choose(method)
    loaded.settle()
    tab, areas = open_tab(loaded, ComponentsTab), []
    loaded.qtbot.wait(60)
    loaded.document.sample_pointed.connect(areas.append)
    before = loaded.screen()
    QTest.mouseMove(tab.scores.view.viewport(), position(tab.scores, *tab.scores.scores[0]))
    loaded.wait(lambda: areas and areas[-1])
    assert areas[-1][2:] == size and not np.array_equal(loaded.screen(), before)


def test_dark_and_light(loaded):
    for appearance, is_dark in (("Dark", True), ("Light", False)):
        loaded.window.menus.set_appearance(appearance)
        loaded.qtbot.wait(20)
        for widget in (loaded.canvas, loaded.window.findChild(SpectrumTab)):
            assert (widget.grab().toImage().pixelColor(1, 1).lightness() < 100) == is_dark
