import pytest
from PySide6.QtCore import QPoint, QRect, Qt, QUrl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QRadioButton,
    QSlider,
    QTabBar,
    QWidget,
)

from imgsvd.gui.dialogs.batch import BatchDialog
from imgsvd.gui.dialogs.export import ExportDialog
from imgsvd.gui.dialogs.manual import ManualDialog

CONTROLS = QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit, QSlider, QTabBar
SMALL_SCREEN = 944, 496
"""960 x 540, less a title bar and borders."""


def shown_in(window, kinds):
    found = (each for each in window.findChildren(QWidget) if isinstance(each, kinds))
    return [
        each
        for each in found
        if each.isVisible() and each.window() is window and not isinstance(each.parent(), CONTROLS)
    ]


def open_scene(user, scene, photo_file):
    if scene != "welcome":
        user.choose(scene if scene in ("Cube", "Iris") else "Coffee")
    if scene in ("Factors", "Error"):
        user.choose(scene)
    if scene == "batch":
        user.drop(photo_file.parent)
    elif keys := {"export": "Ctrl+E", "manual": "F1"}.get(scene):
        user.press(keys)
    kind = {"export": ExportDialog, "batch": BatchDialog, "manual": ManualDialog}.get(scene)
    window = user.dialog(kind) if kind else user.window
    window.activateWindow()
    user.wait(window.isActiveWindow)
    return window


SCENES = ["welcome", "Coffee", "Cube", "Iris", "Factors", "Error", "export", "batch", "manual"]


@pytest.mark.parametrize("scene", SCENES)
def test_tab_visits_every_control(user, photo_file, scene):
    window, visited = open_scene(user, scene, photo_file), set()
    for _ in range(60):
        QTest.keyClick(window.windowHandle(), Qt.Key.Key_Tab)
        visited.add(QApplication.focusWidget())
    # The arrows move among radio buttons.
    controls = [
        each
        for each in shown_in(window, CONTROLS)
        if each.isEnabled() and (each.isChecked() if isinstance(each, QRadioButton) else True)
    ]
    assert controls and [each for each in controls if each not in visited] == []


@pytest.mark.parametrize("scene", SCENES)
def test_nothing_is_cut_off_on_a_small_screen(user, photo_file, scene):
    window = open_scene(user, scene, photo_file)
    window.resize(*SMALL_SCREEN)
    user.qtbot.wait(30)
    assert window.size().toTuple() == SMALL_SCREEN
    for each in shown_in(window, (*CONTROLS, QLabel)):
        area = QRect(each.mapTo(window, QPoint()), each.size())
        assert window.rect().contains(area), each
        assert each.height() >= each.minimumSizeHint().height(), each
        if isinstance(each, QAbstractButton) or (isinstance(each, QLabel) and not each.wordWrap()):
            assert each.width() >= each.minimumSizeHint().width() - 8, each.text()


def test_a_first_window_leaves_room_for_its_title_bar(qtbot, window):
    fresh = type(window)()
    qtbot.addWidget(fresh)
    assert fresh.height() <= fresh.screen().availableSize().height() - 30


def test_keys_pan_move_the_divider_and_read_a_pixel_wherever_the_focus_is(loaded):
    loaded.canvas.zoom_to(8)
    assert loaded["rank_slider"].hasFocus()
    origin = loaded.canvas.camera.origin
    loaded.press("Shift+Right")
    assert loaded.canvas.camera.origin.x() < origin.x() and loaded["rank_box"].value() == 50
    loaded.press("Ctrl+0")
    loaded.press("Ctrl+2")
    before = loaded.screen()
    loaded.press("Alt+Left")
    assert (loaded.screen() != before).any()
    loaded.press("Ctrl+Down")
    assert loaded.canvas.readout.isVisible()
    loaded.choose("Factors")
    loaded.press("Shift+Right")
    assert loaded["rank_box"].value() == 50


def test_the_picture_shows_that_it_has_the_focus(loaded):
    before = loaded.canvas.grab().toImage().pixel(1, 1)
    for _ in range(40):
        if loaded.canvas.hasFocus():
            break
        loaded.press("Tab")
    assert loaded.canvas.grab().toImage().pixel(1, 1) != before


def test_zoom_keys_work_in_export(user, photo_file):
    dialog = open_scene(user, "export", photo_file)
    QTest.keyClick(dialog.windowHandle(), Qt.Key.Key_9, Qt.KeyboardModifier.ControlModifier)
    assert dialog.canvas.camera.zoom == 1


def test_full_screen_hides_the_bars_keeps_the_keys_and_ends_with_esc(loaded):
    bars = loaded.window.menuBar(), loaded.window.status
    loaded.press("F11")
    assert loaded.window.isFullScreen() and not any(bar.isVisible() for bar in bars)
    loaded.press("Ctrl+5")
    assert loaded.diagram_lines()
    loaded.press("Esc")
    assert not loaded.window.isFullScreen() and all(bar.isVisible() for bar in bars)


def test_text_grows_and_shrinks(loaded):
    label = loaded["energy_label"]
    before = label.fontMetrics().height()
    loaded.choose("Larger text")
    assert label.fontMetrics().height() > before
    loaded.choose("Smaller text")
    assert label.fontMetrics().height() == before


def test_f1_opens_the_manual(user, photo_file):
    manual = open_scene(user, "manual", photo_file)
    assert "Factors" in manual.browser.toPlainText()
    manual.tabs.setCurrentIndex(1)
    assert "covariance" in manual.browser.toPlainText()
    manual.browser.setSource(QUrl("python.md#stacks"))
    assert manual.browser.verticalScrollBar().value() > 0


def test_a_banner_names_the_file_without_its_folder(user, tmp_path):
    user.open(tmp_path / "gone.png")
    assert user.window.banner.text.text().startswith("gone.png: ")
