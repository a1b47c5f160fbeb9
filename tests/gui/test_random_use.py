"""A seeded random run. Set IMGSVD_ACTIONS, and IMGSVD_SEED, for a longer or another one."""

import gc
import io
import os
import random
import threading

import numpy as np
import psutil
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF

import imgsvd
from imgsvd.core.decomposition import Decomposition
from imgsvd.gui.dialogs.export import ExportDialog
from imgsvd.gui.dialogs.format_chooser import FORMAT_CHOICES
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
    return [
        tmp_path / "stack.npy",
        photo_file,
        deep_file,
        tmp_path / "missing.png",
        *(tmp_path / name for name in pictures),
    ]


def check_nothing_is_stale(user):
    user.document.resume()
    user.settle()
    document, frame = user.document, user.canvas.frame
    shown, scene = document.state.decomposition, frame.request.scene
    assert scene.result is shown and np.array_equal(
        scene.original.pixels, document.state.frame.pixels
    )
    assert (shown.method, shown.color) == (document.state.asked.method, document.state.asked.color)
    assert (user["method_box"].currentData(), user["colour_box"].currentData()) == (
        shown.method,
        shown.color,
    )
    assert (
        scene.rank == document.state.rank == user["rank_slider"].value() == user["rank_box"].value()
    )
    assert frame.request.viewport == user.canvas.camera.viewport(shown.layout.patch_side)
    assert user.window.menus.views[frame.request.view].isChecked()


def test_random_use_ends_with_the_right_picture(user, paths, tmp_path, caplog):
    rng, window = random.Random(int(os.environ.get("IMGSVD_SEED", 0))), user.window
    saved, told = {}, []
    window.exporter.done.connect(told.append)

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

    def close_and_show():
        if not window.exporter.is_saving:
            assert window.close()
            window.show()

    keys = [
        "Left",
        "Right",
        "End",
        "Home",
        "Esc",
        "Space",
        *(f"Ctrl+{key}" for key in "123409JPT=-"),
    ]
    actions = {
        lambda: window.open(rng.choice(paths)): 3,
        lambda: user.drag(user["rank_slider"], *(point(user["rank_slider"]) for _ in range(3))): 4,
        lambda: user.drag(user.canvas, point(user.canvas), point(user.canvas)): 2,
        lambda: user.wheel(QPointF(point(user.canvas)), rng.randint(-5, 5)): 3,
        lambda: user.press(rng.choice(keys)): 10,
        lambda: user["method_box"].setCurrentIndex(rng.randrange(user["method_box"].count())): 2,
        lambda: (
            user["colour_box"].isEnabled() and user["colour_box"].setCurrentIndex(rng.randrange(2))
        ): 1,
        lambda: user["frame_slider"].setValue(rng.randrange(9)): 3,
        lambda: user.document.set_energy(1 - 10 ** -rng.uniform(0.1, 5)): 1,
        lambda: window.workspace.panel.tabs.setCurrentIndex(rng.randrange(3)): 2,
        lambda: window.resize(rng.randint(1000, 1500), rng.randint(600, 900)): 1,
        lambda: check_nothing_is_stale(user): 2,
        export: 1,
        close_and_show: 0.3,
    }
    user.open(paths[0])
    for _ in range(int(os.environ.get("IMGSVD_ACTIONS", 250))):
        rng.choices(list(actions), list(actions.values()))[0]()
        user.qtbot.wait(rng.choice([1, 1, 5, 20]))
    user.wait(lambda: not window.exporter.is_saving)
    check_nothing_is_stale(user)
    window.close()
    user.wait(lambda: threading.active_count() == 1)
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
