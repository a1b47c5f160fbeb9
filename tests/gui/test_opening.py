import os
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, Qt, QUrl
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QLabel, QToolButton

import imgsvd
from imgsvd.gui import MainWindow
from imgsvd.gui.panel.spectrum_tab import SpectrumTab
from imgsvd.gui.samples import SAMPLES
from tests.pictures import AWKWARD


def test_a_preview_comes_first_and_then_the_exact_result(user, large_file):
    events = []
    user.document.watch(
        lambda: events.append(user.document.state.decomposition), "picture", "decomposition"
    )
    with user.qtbot.waitSignals(
        [user.window.frame_shown, user.window.analysis_finished], timeout=60_000
    ):
        user.window.open(large_file)
    assert [each and each.complete for each in events] == [None, False, True]
    assert user["rank_slider"].value() == 50 and user["rank_slider"].maximum() == 1500


def test_cancel_keeps_the_preview_and_a_rank_beyond_it_resumes(user, large_file):
    def cancel_once_previewed():
        if user.document.state.decomposition and not user.document.state.is_final:
            user.click(user.window.status.button)

    user.document.watch(cancel_once_previewed, "decomposition")
    user.open(large_file)
    assert not user.document.state.is_final and user.canvas.frame.request.scene.rank == 50
    user.window.set_rank(500)
    assert "waiting" in user.canvas.scene.caption and user["energy_label"].text() == "–"
    user.settle()
    assert user.canvas.frame.request.scene.rank == 500


def test_a_slow_first_image_never_replaces_the_second(user, photo, photo_file):
    release = threading.Event()
    user.document.open(lambda _: release.wait() and imgsvd.read(photo[:9, :9]), "slow")
    user.window.open(photo_file)
    release.set()
    user.settle()
    assert user.document.state.picture.width == 301 and "photo.png" in user.window.windowTitle()


def test_opening_in_mid_computation_shows_only_the_second(user, large_file, photo_file):
    user.window.open(large_file)
    user.wait(lambda: user.document.state.picture)
    shown = set()
    user.window.frame_shown.connect(
        lambda _: shown.add(user.canvas.frame.request.scene.original.width)
    )
    user.open(photo_file)
    user.wait_for_workers()
    user.qtbot.wait(30)
    assert shown == {301}


def test_a_rank_set_while_opening_is_kept(user, photo_file):
    user.window.open(photo_file)
    user.window.set_rank(7)
    user.settle()
    assert user["rank_box"].value() == 7


@pytest.mark.parametrize("content", [None, b"", b"plain text", b"\x89PNG\r\n\x1a\nbroken"])
def test_a_bad_file_gives_a_message_and_the_picture_stays(loaded, tmp_path, content):
    path, before = tmp_path / "<b>bad.png", loaded.document.state.picture
    if content is not None:
        path.write_bytes(content)
    with loaded.qtbot.waitSignal(loaded.window.open_failed) as failure:
        loaded.window.open(path)
    assert "<b>bad.png" in failure.args[0] == loaded.window.banner.text.text()
    assert loaded.window.banner.isVisible() and loaded.document.state.picture is before
    with loaded.qtbot.waitSignal(loaded.window.frame_shown, check_params_cb=lambda rank: rank == 3):
        loaded.window.set_rank(3)


def test_files_can_be_dropped_anywhere_whatever_their_names(loaded, photo_file):
    for number, onto in enumerate((loaded.canvas, loaded.window.findChild(SpectrumTab))):
        path = shutil.copy(photo_file, photo_file.with_name(f"<i>é 日本 😀 #{number} %20 &.png"))
        loaded.drop(path, onto=onto)
        loaded.settle()
        assert path.name in loaded.window.status.facts.text()
    for label in loaded.window.findChildren(QLabel):
        assert "<i>" not in label.text() or label.textFormat() == Qt.TextFormat.PlainText


def test_a_web_link_or_an_empty_folder_is_refused(loaded, tmp_path):
    (tmp_path / "empty").mkdir()
    for thing, words in (
        (QUrl("https://example.org/a.png"), "web link"),
        (tmp_path / "empty", "no files"),
    ):
        with loaded.qtbot.waitSignal(loaded.window.open_failed) as failure:
            loaded.drop(thing)
        assert words in failure.args[0] and loaded.document.state.name == "photo.png"


def test_image_data_is_pasted_dropped_and_copied(user, photo, photo_file):
    QApplication.clipboard().setImage(QImage(photo_file))
    user.press("Ctrl+V")
    user.settle()
    assert np.array_equal(user.document.state.picture.pixels, photo)
    expected = user.document.state.decomposition.reconstruct(user.document.state.rank)
    with user.qtbot.waitSignal(user.window.saver.done):
        user.press("Ctrl+C")
    offer = QMimeData()
    offer.setImageData(QApplication.clipboard().image())
    QApplication.clipboard().clear()
    user.drop(offer)
    user.settle()
    assert np.array_equal(user.document.state.picture.pixels, expected)


def test_the_dialog_opens_a_file_that_the_next_window_remembers(user, photo_file):
    user.press("Ctrl+O")
    user.choose_file(photo_file)
    user.settle()
    user.window.close()
    second = MainWindow()
    user.qtbot.addWidget(second)
    second.menus.recent.aboutToShow.emit()
    with user.qtbot.waitSignal(second.analysis_finished):
        second.menus.recent.actions()[0].trigger()
    assert (
        second.document.state.name == "photo.png" and second.preferences.folder == photo_file.parent
    )


def test_the_samples_have_the_ranks_that_they_promise(user):
    ranks = {}
    for button in user.window.findChildren(QToolButton):
        if button.accessibleName() in SAMPLES:
            button.click()
            user.settle()
            ranks[button.accessibleName()] = user.document.state.decomposition.rank_for(energy=1)
    assert len(ranks) == len(SAMPLES)
    assert (ranks["Stripes"], ranks["Tartan"], ranks["Diagonal"]) == (1, 2, 480)


@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (30, 1), (21, 33)], ids=str)
@pytest.mark.parametrize("kind", ["black", "flat", "chequered", "noise"])
def test_awkward_images_show_no_nan(user, tmp_path, kind, shape):
    Image.fromarray(AWKWARD[kind](*shape).astype(np.uint8)).save(tmp_path / "a.png")
    user.open(tmp_path / "a.png")
    for number, method in enumerate(("svd", "pca", "patch")):
        user.document.choose(method)
        user.window.workspace.panel.tabs.setCurrentIndex(number % 2)
        user.press(f"Ctrl+{number + 2}")
        user.settle()
        user.window.grab()
        texts = " ".join(label.text() for label in user.window.findChildren(QLabel))
        assert "nan" not in texts.lower() and user["energy_label"].text().endswith("%")


def test_closing_in_mid_computation_exits_cleanly(large_file, tmp_path):
    script = """
import sys
from imgsvd.gui import application
from imgsvd.gui import launch

class ClosingWindow(application.MainWindow):
    def __init__(self):
        super().__init__()
        self.frame_shown.connect(lambda _: (print("closing", flush=True), self.close()))

application.MainWindow = ClosingWindow
launch.main()
"""
    variables = {**os.environ, "XDG_CONFIG_HOME": str(tmp_path)}
    command = [sys.executable, "-c", script, large_file]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0 and "closing" in done.stdout and "Traceback" not in done.stderr
    assert "geometry" in (tmp_path / "imgsvd/imgsvd.ini").read_text()
