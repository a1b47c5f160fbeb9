"""A seeded random run. Set IMGSVD_ACTIONS, and IMGSVD_SEED, for a longer or another one."""

import gc
import io
import os
import random

import numpy as np
import psutil
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, QSizeF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox

import imgsvd
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.gui.diagrams.subject import Subject
from imgsvd.gui.dialogs.batch import BatchDialog
from imgsvd.gui.dialogs.export import ExportDialog
from imgsvd.gui.dialogs.format_chooser import FORMAT_CHOICES
from imgsvd.gui.dialogs.manual import ManualDialog
from imgsvd.gui.samples import SAMPLES
from tests.pictures import photograph


@pytest.fixture
def paths(photo, photo_file, deep_file, tmp_path):
    pictures = {
        "preview.bmp": photograph(700, 950),
        "alpha.png": np.dstack([photo, photo[..., 0] // 128 * 255]),
        "panorama.png": photograph(9, 3000, "L"),
        "dot.png": photo[:1, :1],
    }
    for name, pixels in pictures.items():
        Image.fromarray(pixels).save(tmp_path / name)
    np.save(tmp_path / "stack.npy", np.stack([np.roll(photo[:60, :80, 0], n, 1) for n in range(9)]))
    np.save(tmp_path / "tall.npy", photo[:, :3, 0].reshape(-1, 3)[:, :, None].repeat(5, 2) * 1.5)
    np.save(tmp_path / "colours.npy", photo[:200, :60].reshape(5, 40, 60, 3))
    return [
        tmp_path / "stack.npy",
        photo_file,
        deep_file,
        tmp_path / "tall.npy",
        tmp_path / "colours.npy",
        tmp_path / "missing.png",
        *(tmp_path / name for name in pictures),
    ]


def check_nothing_is_stale(user):
    user.document.resume()
    user.settle()
    state, frame = user.document.state, user.canvas.frame
    shown, asked = state.decomposition, state.asked
    assert (shown.method, shown.color) == (asked.method, asked.axes)
    assert user["method_box"].currentData() == shown.method
    assert user["colour_box"].currentData() == (
        "grey" if shown.picture.channels == 1 else shown.color
    )
    assert state.rank == user["rank_slider"].value() == user["rank_box"].value()
    assert user.window.menus.views[state.view].isChecked()
    assert user.diagrams.isVisible() == (state.view.is_diagram or state.shows_points)
    if user.diagrams.isVisible():
        diagram = user.diagrams.diagram
        assert diagram.subject == Subject.of(state)
        fresh = diagram.on_sheet(QSizeF(user.diagrams.size()), 1, user.diagrams.sheet.font, {})
        assert fresh.texts == user.diagrams.sheet.texts
        return
    scene = frame.request.scene
    assert scene.decomposition is shown
    assert np.array_equal(scene.original.pixels, state.frame.pixels)
    assert (scene.rank, frame.request.view) == (state.rank, state.view)
    assert frame.request.viewport == user.canvas.camera.viewport(shown.layout.patch_side)


def test_random_use_ends_with_the_right_picture(user, paths, tmp_path, caplog):
    rng, window = random.Random(int(os.environ.get("IMGSVD_SEED", 0))), user.window
    saved, told = {}, []
    window.saver.done.connect(told.append)

    def point(widget):
        return QPoint(rng.randrange(widget.width()), rng.randrange(widget.height()))

    def export():
        window.exporter.export_picture(rng.choice(list(FORMAT_CHOICES.values())))
        dialog = user.dialog(ExportDialog)
        user.qtbot.wait(rng.randrange(1, 60))
        if rng.random() < 0.5 or not dialog.save_button.isEnabled():
            dialog.reject()
        else:
            path = tmp_path / f"out{len(saved)}{dialog.format.extensions[0]}"
            saved[path] = dialog.snapshot.picture.pixels.shape[:2]
            user.click(dialog.save_button)
            user.choose_file(path)

    def export_figure():
        if user.document.state.is_final and not window.sizes.tracing.is_busy:
            user.choose(
                rng.choice(["Plots…", "Factors as a figure…", "Layers as a figure…"]), settles=False
            )
            user.choose_file(
                tmp_path / f"figure{rng.random()}{rng.choice(['.svg', '.pdf', '.png'])}"
            )

    def visit_dialog():
        if rng.random() < 0.5:
            user.press("F1")
            dialog = user.dialog(ManualDialog)
        else:
            user.drop(*rng.sample(paths[:3], 2))
            dialog = user.dialog(BatchDialog)
        for _ in range(rng.randrange(9)):
            QTest.keyClick(dialog, Qt.Key.Key_Tab)
        dialog.close()

    def choose_in_box():
        if boxes := [
            each for each in window.findChildren(QComboBox) if each.isVisible() and each.isEnabled()
        ]:
            box = rng.choice(boxes)
            box.setCurrentIndex(rng.randrange(box.count()))

    def hover():
        widget = user.diagrams if user.diagrams.isVisible() else user.canvas
        QTest.mouseMove(widget, point(widget))
        user.drag(widget, point(widget), point(widget))

    def close_and_show():
        if not window.saver.is_saving:
            assert window.close()
            window.show()

    keys = [
        "Left",
        "Right",
        "End",
        "Home",
        "Esc",
        "Space",
        *(f"Ctrl+{key}" for key in "1234565609JPT=-"),
        *(
            f"{held}+{key}"
            for held in ("Shift", "Ctrl", "Alt", "Ctrl+Shift")
            for key in ("Left", "Up", "Down")
        ),
        "F11",
    ]
    actions = {
        lambda: window.open(rng.choice(paths)): 3,
        lambda: user.drag(user["rank_slider"], *(point(user["rank_slider"]) for _ in range(3))): 4,
        hover: 3,
        lambda: user.wheel(QPointF(point(user.canvas)), rng.randint(-5, 5)): 3,
        lambda: user.press(rng.choice(keys)): 10,
        choose_in_box: 6,
        lambda: window.opener.open_sample(rng.choice(list(SAMPLES))): 2,
        window.workspace.panel.linear.trigger: 0.5,
        export_figure: 0.5,
        visit_dialog: 0.5,
        lambda: user["frame_slider"].setValue(rng.randrange(9)): 3,
        lambda: user.document.set_energy(1 - 10 ** -rng.uniform(0.1, 5)): 1,
        lambda: window.workspace.panel.tabs.setCurrentIndex(rng.randrange(3)): 2,
        lambda: window.resize(rng.randint(944, 1500), rng.randint(496, 900)): 1,
        lambda: check_nothing_is_stale(user): 2,
        export: 1,
        close_and_show: 0.3,
    }
    user.open(paths[0])
    for _ in range(int(os.environ.get("IMGSVD_ACTIONS", 250))):
        rng.choices(list(actions), list(actions.values()))[0]()
        user.qtbot.wait(rng.choice([1, 1, 5, 20]))
    user.wait(lambda: not window.saver.is_saving)
    check_nothing_is_stale(user)
    window.close()
    user.wait_for_workers()
    assert not caplog.records and not list(tmp_path.glob(".*"))
    announced = [path for path in saved if any(f"Saved {path.name}:" in each for each in told)]
    assert announced
    for path in announced:
        is_factors = path.suffix == ".npz"
        shape = (
            np.load(io.BytesIO(path.read_bytes()))["shape"]
            if is_factors
            else imgsvd.read(path).pixels.shape
        )
        assert saved[path] in (tuple(shape[:2]), tuple(shape[1:3]))


def test_memory_is_level_after_fifty_images(user, tmp_path):
    Image.fromarray(photograph(450, 600)).save(tmp_path / "a.bmp")
    gc.collect()
    others = sum(isinstance(each, Decomposition) for each in gc.get_objects())
    used = []
    for _ in range(50):
        user.open(tmp_path / "a.bmp")
        used.append(psutil.Process().memory_info().rss)
    # Keeping each image's factors would add 6 MB a time.
    assert np.median(used[-10:]) - np.median(used[10:20]) < 60e6
    assert sum(isinstance(each, Decomposition) for each in gc.get_objects()) <= others + 1
