import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from imgsvd.export import decompositions, sampler, steps
from imgsvd.export import modes as pixel_formats
from imgsvd.gui.panel.plot import Plot
from imgsvd.measure.measures import LOOK, PSNR
from tests.pictures import photograph


def size_tab(user):
    return user.window.workspace.panel.pages[2].content


def open_tab(user):
    tab, sizes = size_tab(user), user.window.sizes
    user.window.workspace.panel.tabs.setCurrentIndex(2)
    user.wait(lambda: sizes.has_all_curves and sizes.weights[0])
    return tab


def leave_tab(user):
    user.window.workspace.panel.tabs.setCurrentIndex(0)


def record(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a, **k: calls.append(a) or real(*a, **k))
    return calls


@pytest.fixture
def sampled(user, tmp_path, monkeypatch):
    """With smaller tiles, a small picture is estimated as a large one is."""
    monkeypatch.setattr(sampler, "_FEW_TILES", 1)
    Image.fromarray(photograph(256, 300)).save(tmp_path / "a.png")
    user.open(tmp_path / "a.png")
    return user


def test_the_size_tab_measures_once_opened_and_names_the_winner(loaded):
    sizes = loaded.window.sizes
    assert not sizes.curves and not sizes.tracing.is_busy
    text = open_tab(loaded).verdict.text()
    assert len(sizes.curves) == 5 and "wins" in text and "Rank 50" in text
    assert f"look {sizes.weights[0].look:.0f}" in text and "estimate" not in text


def test_the_keyboard_chooses_psnr_and_the_verdict_follows(loaded):
    tab, sizes, box = open_tab(loaded), loaded.window.sizes, loaded["score_box"]
    by_look = sizes.curves
    loaded.window.workspace.panel.tabs.tabBar().setFocus()
    for _ in range(40):
        if not box.hasFocus():
            loaded.press("Tab")
    assert box.hasFocus() and box.accessibleName()
    QTest.keyClick(box, Qt.Key.Key_P)
    loaded.wait(lambda: sizes.measure is PSNR and sizes.has_all_curves)
    assert "dB" in tab.verdict.text() and "wins" in tab.verdict.text()
    assert sizes.curves["AVIF"] != by_look["AVIF"]


def test_a_measurement_has_only_psnr(loaded, deep_file):
    tab = open_tab(loaded)
    loaded.open(deep_file)
    open_tab(loaded)
    assert "dB" in tab.verdict.text()
    assert loaded["score_box"].currentText() == "PSNR" and not loaded["score_box"].isEnabled()


def test_estimates_are_marked_and_need_no_decomposition_of_the_whole(sampled, monkeypatch):
    solved = record(monkeypatch, decompositions, "decompose_any")
    tab = open_tab(sampled)
    assert sampled.window.sizes.estimates and "estimates" in tab.verdict.text()
    assert solved and all(picture.width != 300 for picture, *_ in solved)


def test_nothing_is_measured_twice(sampled, monkeypatch):
    sizes, document = sampled.window.sizes, sampled.document
    files = record(monkeypatch, pixel_formats, "encode")
    open_tab(sampled)
    leave_tab(sampled)
    for method, score in (("pca", PSNR), ("svd", LOOK)):
        document.choose(method)
        sizes.choose(score)
        sampled.settle()
        open_tab(sampled)
    made = [(picture.width, *rest) for picture, *rest in files]
    assert len(made) == len(set(made))

    coded = record(monkeypatch, steps.StepSearch, "__init__")
    leave_tab(sampled)
    document.choose("pca")
    sizes.choose(PSNR)
    open_tab(sampled)
    assert not coded and len(files) == len(made)


@pytest.mark.parametrize("points", [9, 18])
def test_little_room_cuts_nothing_off(loaded, points):
    tab = open_tab(loaded)
    tab.setFixedSize(300, 230)
    tab.setStyleSheet(f"font-size: {points}pt")
    loaded.qtbot.wait(50)
    verdict, content = tab.verdict, tab.widget()
    assert verdict.height() >= verdict.heightForWidth(verdict.width())
    corner = verdict.mapTo(content, QPoint(verdict.width(), verdict.height()))
    assert corner.x() <= tab.viewport().width() and corner.y() <= content.height()
    plot = tab.findChild(Plot)
    assert plot.height() >= 100 and not plot.geometry().intersects(verdict.geometry())
    assert content.height() <= tab.height() or points > 9


def test_a_jpeg_of_the_same_size_takes_the_originals_place(loaded):
    sizes = loaded.window.sizes
    loaded.press("Ctrl+J")
    loaded.wait(lambda: sizes.weights[1])
    assert 0.9 * sizes.weights[0].bytes < sizes.weights[1][1].bytes <= sizes.weights[0].bytes
    loaded.press("Ctrl+9")
    assert np.array_equal(loaded.screen()[:, :120], sizes.weights[1][0].pixels[:, :120])
    loaded.press("Left")
    assert loaded.canvas.scene.rival is None
