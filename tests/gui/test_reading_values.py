import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

import imgsvd
from imgsvd.gui.controls.histogram import Histogram
from imgsvd.gui.panel.plot import Plot
from imgsvd.gui.panel.spectrum_tab import SpectrumTab


@pytest.mark.parametrize("method", ["svd", "patch"])
def test_the_pointer_reads_original_result_and_difference(loaded, photo, method):
    loaded.document.choose(method)
    loaded.window.set_rank(5)
    loaded.settle()
    QTest.mouseMove(loaded.canvas, QPoint(1, 1))
    QTest.mouseMove(loaded.canvas, loaded.canvas.camera.to_pane(21, 35, 1, 1).center().toPoint())
    loaded.wait(loaded.canvas.readout.isVisible)
    place, _, *channels = (each.text() for each in loaded.canvas.readout.findChildren(QLabel))
    shown = [[int(line.replace("−", "-")) for line in each.split()[1:]] for each in channels]
    original, result = photo[35, 21], imgsvd.decompose(photo, method, "rgb").reconstruct(5)[35, 21]
    assert place == "row 35, column 21"
    assert np.array_equal(np.transpose(shown), [original, result, result.astype(int) - original])


def test_the_error_of_one_channel_has_its_sign(loaded, photo):
    loaded.window.set_rank(4)
    loaded.press("Ctrl+4")
    loaded.press("Ctrl+9")
    loaded["error_box"].setCurrentText("Green, signed")
    error = imgsvd.decompose(photo).reconstruct(4)[..., 1].astype(int) - photo[..., 1]
    redness = np.subtract(*loaded.screen()[..., ::2].transpose(2, 0, 1))
    clear = np.abs(error) > 5
    assert np.array_equal(np.sign(redness[clear]), np.sign(error[clear]))


def test_the_histogram_holds_the_data_and_its_handles_move_the_levels(user, deep_file):
    user.open(deep_file)
    histogram, values = user.window.findChild(Histogram), np.load(deep_file)
    user.wait(lambda: len(histogram.counts))
    expected = np.histogram(values, len(histogram.counts))[0]
    assert np.corrcoef(histogram.counts, expected)[0, 1] > 0.95
    user.drag(histogram, QPoint(histogram.width() - 8, 9), QPoint(histogram.width() // 2, 9))
    assert user["white_box"].value() == pytest.approx((values.min() + values.max()) / 2, abs=8)


def test_a_colour_map_is_for_grey_data_only(user, deep_file, photo_file, photo):
    user.open(deep_file)
    user.press("Ctrl+9")
    grey = user.screen()[..., 0]
    user.choose("Viridis")
    assert list(user.screen()[grey == 0][0]) == [68, 1, 84]
    user.open(photo_file)
    user.window.set_rank(203)
    user.press("Ctrl+9")
    assert np.abs(user.screen() - photo).max() <= 1


def test_the_scree_plot_is_linear(loaded):
    loaded.window.set_rank(7)
    loaded.choose("Linear scree plot")
    tab = loaded.window.findChild(SpectrumTab)
    loaded.wait(lambda: tab.rank_lines[0].value() == 7)
    top = loaded.document.state.decomposition.singular_values.max()
    assert top < tab.findChild(Plot).box.viewRange()[1][1] < 1.5 * top


def test_the_last_pictures_plots_go_with_it(loaded, large_file):
    plots, seen = loaded.window.findChild(SpectrumTab).findChildren(Plot), []
    loaded.document.watch(lambda: seen.extend(plot.item.isVisible() for plot in plots), "source")
    loaded.open(large_file)
    assert seen == [False, False] and all(plot.item.isVisible() for plot in plots)
