"""Factors, Layers and the worked examples, read from the window."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import imgsvd
from imgsvd.data.color import profiles
from imgsvd.decomposition.choosing import decompose_any
from imgsvd.formats.reading import read
from imgsvd.gui.diagrams import factors
from imgsvd.gui.images import to_array
from imgsvd.gui.numbers import number_texts
from imgsvd.view.grey import in_grey
from imgsvd.view.matrices import Matrices
from tests.pictures import load


def numbers_under(lines, title, count):
    start = next(index for index, line in enumerate(lines) if line == title)
    numbers = [line for line in lines[start + 1 :] if re.fullmatch(r"−?[\d.]+", line)]
    return np.array([float(each.replace("−", "-")) for each in numbers[:count]])


@pytest.mark.parametrize("size", [(1280, 720), (944, 496)], ids=str)
def test_the_worked_examples_show_their_published_values(user, size):
    user.window.resize(*size)
    user.choose("Ten points")
    assert {"λ₁ = 1.284", "λ₂ = 0.049"} <= set(user.diagram_lines())
    assert list(numbers_under(user.diagram_lines(), "Rebuilt", 2)) == [2.37, 2.52]
    user.choose("Factors")
    assert list(numbers_under(user.diagram_lines(), "Eigenvalues", 2)) == [1.284, 0.049]
    assert list(numbers_under(user.diagram_lines(), "5  Scores", 3)) == [0.83, -1.78, 0.99]

    user.choose("5 × 9 matrix")
    published = [[-15.3, 6.3, -0.8], [-13.2, -3.9, -4.9], [-14.5, -1.4, 2.9]]
    published += [[-11.2, -4.6, 2.5], [-10.9, 2.6, 0.6]]
    shown = numbers_under(user.diagram_lines(), "A V₃", 15).reshape(5, 3)
    assert np.array_equal(shown * np.sign(shown[0] / published[0]), published)
    assert "83.3 % of the sum of σ" in user.diagram_lines()[1]
    assert "5 rows × 9 columns" in user.window.status.facts.text()

    user.choose("Iris")
    assert user["energy_label"].text() == "97.8 %" and user["rank_box"].value() == 2
    assert {"setosa", "virginica", "petal length"} <= set(user.diagram_lines())
    assert "Fisher" in user.window.status.facts.text()


@pytest.mark.parametrize("method", ["svd", "pca", "patch", "stack", "stack-pca"])
@pytest.mark.parametrize("shape", [(5, 12, 19, 3), (40, 2, 5, 3)], ids=["wide", "tall"])
def test_the_matrices_that_are_drawn_multiply_out(method, shape):
    picture = read(np.random.default_rng(0).normal(size=shape))
    shown = decompose_any(picture, method, None if "stack" in method else "principal")
    matrices = Matrices(shown, len(shown.channels) - 1, shown.max_rank, 800)
    assert np.allclose(matrices.rebuilt(len(matrices.values)), matrices.table, atol=1e-4)
    assert np.allclose(
        matrices.covariance @ matrices.vt.T, matrices.vt.T * matrices.eigenvalues, atol=1e-4
    )


@pytest.mark.parametrize("view", ["Factors", "Layers"])
@pytest.mark.parametrize("method", ["svd", "pca", "patch", "stack", "stack-pca"])
def test_both_views_follow_the_slider_with_every_method(user, photo, tmp_path, view, method):
    np.save(tmp_path / "a.npy", np.stack([np.roll(photo[:90, :120], 9 * n, 1) for n in range(7)]))
    user.open(tmp_path / "a.npy")
    user.document.choose(method)
    user.choose(view)
    pictures = []
    for rank in (2, 5, 2):
        with user.qtbot.waitSignal(user.window.frame_shown, check_params_cb=rank.__eq__):
            user.window.set_rank(rank)
        total = 90 * 120 * 3 * (7 if "stack" in method else 1)
        count = round(total / user.document.state.decomposition.number_ratio(rank))
        assert f"{count:,} numbers instead of {total:,}" in user.diagram_lines()[1]
        pictures.append(to_array(user.diagrams.grab().toImage()).astype(int))
    assert np.abs(pictures[0] - pictures[2]).max() <= 1 < np.abs(pictures[0] - pictures[1]).max()


def placed(user, monkeypatch):
    """Where the Factors view puts its blocks, by their names."""
    layouts, draw = [], factors.draw_blocks
    monkeypatch.setattr(
        factors, "draw_blocks", lambda *given: (layouts.append(given[2]), draw(*given))
    )
    user.choose("Factors")
    user.diagram_lines()
    return layouts[-1]


@pytest.mark.parametrize("shape", [(200, 150), (60, 400), (400, 60), (150, 4)], ids=str)
def test_the_steps_of_pca_are_in_reading_order(user, tmp_path, monkeypatch, shape):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).normal(size=shape))
    user.open(tmp_path / "a.npy")
    user.document.choose("pca")
    titles = placed(user, monkeypatch).titles
    read = sorted(titles, key=lambda name: (titles[name].y(), titles[name].x()))
    assert read == ["A", "mean", "centred", "C", "V", "λ", "AV", "Ak"]


def test_a_photographs_kept_columns_are_large_and_the_dropped_ones_counted(loaded, monkeypatch):
    loaded.window.set_rank(3)
    area = placed(loaded, monkeypatch).areas["U"].toRect()
    assert loaded.diagram_lines().count("200 dropped") == 2
    assert any(line.startswith("σ₃ = ") for line in loaded.diagram_lines())
    pixels = to_array(loaded.diagrams.grab(area).toImage())[..., :3].astype(int)
    is_coloured = (np.ptp(pixels, axis=2) > 40).any(axis=0)
    assert is_coloured.mean() > 0.6
    loaded.window.set_rank(203)
    assert not any("dropped" in line for line in loaded.diagram_lines())


def test_a_click_on_a_layer_sets_the_rank(loaded):
    loaded.choose("Layers")
    area, rank = loaded.diagrams.sheet.ranks[2]
    QTest.mouseClick(loaded.diagrams, Qt.MouseButton.LeftButton, pos=area.center().toPoint())
    assert rank == 3 == loaded["rank_box"].value()
    assert QRectF(loaded.diagrams.rect()).contains(loaded.diagrams.sheet.ranks[-1][0])


def test_a_small_array_shows_its_numbers_and_a_tall_one_its_points(user, tmp_path):
    matrix = np.array([[2, 1, 0], [4, 3, 0]])
    np.save(tmp_path / "a.npy", matrix)
    user.open(tmp_path / "a.npy")
    u, s, vt = np.linalg.svd(matrix)
    before, after = user.canvas.frame.numbers
    assert np.array_equal(before, matrix) and np.allclose(after, s[0] * np.outer(u[:, 0], vt[0]))
    assert (
        len(np.unique(user.screen())) > 20
        and "2 rows × 3 columns" in user.window.status.facts.text()
    )
    np.save(tmp_path / "b.npy", np.random.default_rng(0).normal(size=(5000, 3)))
    user.open(tmp_path / "b.npy")
    assert user.diagram_lines()[0].startswith("5,000 points in 3 dimensions")


@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (30, 1), (9, 2), (3, 900), (900, 40)], ids=str)
@pytest.mark.parametrize("scale", [0, 1e-12, 1e12])
def test_awkward_arrays_are_drawn(user, tmp_path, shape, scale, caplog):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).normal(size=shape) * scale)
    user.open(tmp_path / "a.npy")
    for method in ("svd", "pca", "patch"):
        user.document.choose(method)
        for view in ("Compressed", "Factors", "Layers"):
            user.choose(view)
            user.window.grab()
            assert "nan" not in user.diagrams.accessibleDescription()
    assert not caplog.records and not user.window.banner.isVisible()


@pytest.mark.parametrize("entry", ["Plots…", "Factors as a figure…", "Layers as a figure…"])
def test_figures_are_on_white_whatever_the_theme(loaded, tmp_path, entry):
    loaded.window.menus.set_appearance("Dark")
    before = loaded.window.workspace.panel.tabs.grab().toImage()
    for name in ("a.png", "a.svg", "a.pdf"):
        loaded.choose(entry)
        loaded.save_as(tmp_path / name)
    pixels = load(tmp_path / "a.png")
    assert (pixels[0] == 255).all() and np.median(pixels) > 230 and pixels.min() < 60
    svg = (tmp_path / "a.svg").read_text()
    words = "".join(ElementTree.fromstring(svg).itertext())
    assert "singular value" in words or "numbers instead of" in words
    assert not ElementTree.fromstring(svg).findall(
        ".//{*}g/*[@d][@vector-effect='non-scaling-stroke']"
    )
    # The SVG is the same picture.
    drawn = QImage(pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGB32)
    with QPainter(drawn) as painter:
        QSvgRenderer(str(tmp_path / "a.svg")).render(painter)
    assert "clip-path" not in svg
    assert np.abs(to_array(drawn) - pixels.astype(int)).mean() < 4
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    assert loaded.window.workspace.panel.tabs.grab().toImage().pixel(60, 60) == before.pixel(60, 60)
    loaded.window.menus.set_appearance("Light")


def test_grey_makes_one_matrix_and_outlasts_a_change_of_method(loaded, photo, photo_file):
    loaded["colour_box"].setCurrentText("Grey")
    loaded["method_box"].setCurrentText("PCA")
    loaded.settle()
    shown, grey = (
        loaded.document.state.decomposition,
        np.asarray(Image.fromarray(photo).convert("L")),
    )
    assert shown.method == "pca" and np.abs(shown.picture.pixels - grey.astype(int)).max() <= 1
    loaded["colour_box"].setCurrentText("Principal")
    loaded["method_box"].setCurrentText("SVD")
    loaded.settle()
    shown = loaded.document.state.decomposition
    assert shown.color == "principal" and np.array_equal(shown.picture.pixels, photo)
    loaded["colour_box"].setCurrentText("Grey")
    loaded.open(photo_file)
    assert loaded.document.state.picture.channels == 3


def test_a_picture_of_low_rank_opens_at_that_rank(user):
    user.choose("Tartan")
    assert user["rank_box"].value() == 2


def test_grey_keeps_the_tones_and_the_kind_of_a_picture(photo):
    linear = np.rint(65535 * (photo / 255) ** 2.2).astype(np.uint16)
    profile = profiles.profile_for(None, 1.0, is_grey=False)
    grey = in_grey(imgsvd.Picture(linear, icc=profile))
    expected = np.asarray(Image.fromarray(photo).convert("L"))
    assert not grey.is_measurement and np.abs(grey.pixels / 257 - expected).mean() < 3


def test_a_copy_made_at_once_is_grey_and_a_diagram_is_copied_as_one(loaded):
    loaded["colour_box"].setCurrentText("Grey")
    for view, height in ((None, 203), ("Factors", 1800)):
        if view:
            loaded.choose(view)
        with loaded.qtbot.waitSignal(loaded.window.saver.done):
            loaded.choose("Copy picture", settles=False)
        image = QApplication.clipboard().image()
        assert (image.height(), image.allGray()) == (height, view is None)
    QApplication.clipboard().clear()


def test_missing_values_are_not_passed_off_as_data(user, tmp_path):
    table = np.random.default_rng(0).normal(size=(12, 2))
    table[3, 1] = np.nan
    np.save(tmp_path / "a.npy", table)
    user.open(tmp_path / "a.npy")
    for view in ("Compressed", "Factors"):
        user.choose(view)
        assert user.diagram_lines().count("–") == 1 and "gaps filled in" in user.diagram_lines()[1]


def test_a_plot_that_a_low_window_hides_is_exported_up_to_date(user, tmp_path):
    user.window.resize(944, 496)
    user.choose("Coffee")
    user.window.workspace.panel.tabs.setCurrentIndex(1)
    user.choose("Cube")
    user.choose("Plots…")
    user.save_as(tmp_path / "a.svg")
    words = " ".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext()).split()
    assert {"weight", "100"} <= set(words)


@pytest.mark.parametrize(
    "values, texts",
    [
        ([1.284027, 0.049083], ["1.28", "0.05"]),
        ([101325.02, 101324.98], ["101325.02", "101324.98"]),
        ([20_000_001, 20_000_000], ["20000001", "20000000"]),
        ([-1.0137e-9, np.nan], ["−1.01e−09", "–"]),
    ],
)
def test_numbers_keep_the_digits_that_tell_them_apart(values, texts):
    assert number_texts(np.array(values)) == texts
