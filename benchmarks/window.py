"""The window."""

import statistics
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent

from benchmarks import inputs, peers
from benchmarks.driver import Driver
from benchmarks.inputs import KINDS, KODAK, LARGE, MEDIUM, PHONE, SMALL
from benchmarks.timing import heading, medians, peak, reset_peak, row, seconds
from imgsvd.export import slides
from imgsvd.gui.dialogs.export import ExportDialog
from imgsvd.gui.state.state import View
from imgsvd.progress import unwatched

TEXTBOOK = "textbook frame"


def textbook_frame(picture):
    rng = np.random.default_rng(0)
    shapes = (picture.height, 100), 100, (100, picture.width)
    factors = [[rng.random(shape) for shape in shapes] for _ in range(picture.channels)]
    return medians(partial(peers.textbook_frame, factors, 100))[0]


def opening(driver):
    heading("Window: opening and dragging")
    for name in (SMALL, KODAK, MEDIUM, *KINDS, "11 MP", PHONE, LARGE):
        inputs.path(name)
        reset_peak()
        first, exact = np.median([driver.open(name) for _ in range(3)], axis=0)
        memory, picture = peak(), driver.document.state.picture
        numpy_time = seconds(partial(peers.numpy_svd, picture.pixels))
        row("first compressed picture", name, first, "numpy's SVD", numpy_time)
        row("exact result", name, exact, "numpy's SVD", numpy_time, memory)
        row("slider frame", name, driver.drag(), TEXTBOOK, textbook_frame(picture))


def exploring(driver):
    heading("Window: exploring")
    window, document, canvas = driver.window, driver.document, driver.canvas
    row("longest stall, opening", PHONE, driver.stall_during(partial(driver.open, PHONE)))
    frame = partial(row, image=PHONE, peer=TEXTBOOK, theirs=textbook_frame(document.state.picture))
    jumps = np.random.default_rng(0).permutation(document.state.highest_rank)[:40] + 1
    frame("long jump", ours=driver.median_frame(window.set_rank, jumps.tolist()))
    for mode in ("split", "side", "error", "compressed"):
        window.menus.views[View[mode.upper().replace("SIDE", "SIDE_BY_SIDE")]].trigger()
        frame(f"frame, {mode} view", ours=driver.drag())
    window.set_rank(50)
    frame("zoom", ours=driver.median_frame(canvas.zoom_by, ([1.25] * 12 + [0.8] * 11) * 2))
    canvas.zoom_to(1)
    frame("frame at 100 %", ours=driver.drag())

    def pointer(kind, x):
        place, button = QPointF(x, 300), Qt.MouseButton.LeftButton
        event = QMouseEvent(kind, place, place, button, button, Qt.KeyboardModifier.NoModifier)
        driver.application.sendEvent(canvas, event)

    pointer(QEvent.Type.MouseButtonPress, 100)
    frame(
        "pan",
        ours=driver.median_frame(partial(pointer, QEvent.Type.MouseMove), range(110, 600, 10)),
    )
    canvas.fit()

    for choice in (("pca", "rgb"), ("svd", "principal"), ("patch", "principal"), ("svd", "rgb")):
        driver.settle()
        name = ", ".join(choice)
        switch = partial(driver.painted, partial(document.choose, *choice), window.frame_shown)
        row(f"switch to {name}" + " (cached)" * (choice == ("svd", "rgb")), PHONE, seconds(switch))
        frame(f"frame, {name}", ours=driver.drag())

    tabs = window.workspace.panel.tabs
    tabs.setCurrentIndex(1)
    frame("frame, Components tab", ours=driver.drag())
    window.set_rank(50)
    tabs.setCurrentIndex(2)
    row("Size tab, first point", PHONE, seconds(partial(driver.until, lambda: window.sizes.curves)))
    rest = partial(driver.stall_during, partial(driver.until, lambda: window.sizes.has_all_curves))
    row("Size tab, all 30 files", PHONE, seconds(rest))
    row("longest stall, Size tab", PHONE, driver.longest_stall)
    tabs.setCurrentIndex(0)
    window.menus.jpeg.trigger()
    row(
        "JPEG of the same size",
        PHONE,
        seconds(partial(driver.until, lambda: window.sizes.weights[1])),
    )
    window.menus.views[View.COMPRESSED].trigger()


def exporting(driver):
    heading("Window: exporting, until the decoded file is on view")
    driver.document.ask(rank=None)
    driver.window.exporter.export_picture()
    dialog, stalls = driver.window.findChild(ExportDialog), []
    shown = partial(driver.stall_during, partial(driver.until, lambda: dialog.result_file))
    row("JPEG, good", PHONE, seconds(lambda: stalls.append(shown())))
    dialog.chooser.by_rank.click()
    for index in range(dialog.formats.box.count()):
        dialog.formats.box.setCurrentIndex(index)
        row(f"{dialog.format.name}, as shown", PHONE, seconds(lambda: stalls.append(shown())))
    dialog.chooser.by_size.click()
    for name in ("JPEG", "imgsvd (.isvd)"):
        dialog.formats.box.setCurrentText(name)
        row(f"{dialog.format.name}, 200 KB", PHONE, seconds(lambda: stalls.append(shown())))
    dialog.reject()
    row("longest stall", PHONE, max(stalls))
    decomposition, levels = driver.document.state.decomposition, driver.document.state.asked.levels
    makers = {
        "sweep, WebP": partial(slides.animation, decomposition, levels, ".webp", unwatched),
        "sweep, GIF": partial(slides.animation, decomposition, levels, ".gif", unwatched),
        "strip": partial(slides.strip, decomposition, [1, 5, 20, 50], levels, unwatched),
    }
    for name, make in makers.items():
        row(name, PHONE, statistics.median(seconds(make) for _ in range(3)))


if __name__ == "__main__":
    driver = Driver()
    for section in (opening, exploring, exporting):
        section(driver)
    driver.window.close()
