"""The window."""

import statistics
import sys
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent

import imgsvd
from benchmarks import inputs, peers
from benchmarks.driver import Driver
from benchmarks.inputs import KINDS, KODAK, LARGE, MEDIUM, PHONE, SMALL
from benchmarks.timing import heading, medians, peak, reset_peak, row, seconds
from imgsvd.base.progress import unwatched
from imgsvd.formats import ISVD
from imgsvd.gui import paper
from imgsvd.gui.diagrams.subject import Subject
from imgsvd.gui.diagrams.view import Diagram, drawing, sheet_font
from imgsvd.gui.dialogs.export import ExportDialog
from imgsvd.gui.panel.plot import Plot
from imgsvd.gui.state.state import View
from imgsvd.view import slides

TEXTBOOK = "textbook frame"


def textbook_frame(picture):
    rng = np.random.default_rng(0)
    shapes = (picture.height, 100), 100, (100, picture.width)
    factors = [[rng.random(shape) for shape in shapes] for _ in range(picture.channels)]
    return medians(partial(peers.textbook_frame, factors, 100))[0]


def opening(driver):
    heading("Window: opening and dragging")
    stalls = [driver.stall_during(partial(driver.open, PHONE)) for _ in range(6)]
    row("longest stall, opening at once after the start", PHONE, stalls[0])
    row("longest stall, opening", PHONE, statistics.median(stalls[1:]))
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
    driver.open(PHONE)
    frame = partial(row, image=PHONE, peer=TEXTBOOK, theirs=textbook_frame(document.state.picture))
    jumps = np.random.default_rng(0).permutation(document.state.highest_rank)[:40] + 1
    frame("long jump", ours=driver.median_frame(window.set_rank, jumps.tolist()))
    driver.painted(partial(window.set_rank, document.state.highest_rank))

    def drag_in(view):
        window.menus.views[view].trigger()
        return driver.drag()

    for view, action in reversed(window.menus.views.items()):
        name = action.text().replace("&", "")
        row(f"switch to {name}", PHONE, seconds(partial(driver.painted, action.trigger)))
        if view.is_diagram:
            times = [[drag_in(each) for each in (view, View.COMPRESSED)] for _ in range(3)]
            ours, usual = np.median(times, axis=0)
            row(f"frame, {name}", PHONE, ours, "a frame in Compressed", usual)
        else:
            frame(f"frame, {name}", ours=driver.drag())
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

    first = "svd", "rgb"
    for choice in (("pca", "rgb"), first, ("svd", "grey"), ("svd", "principal"), ("patch", "rgb")):
        driver.settle()
        name = ", ".join(choice)
        switch = partial(driver.painted, partial(document.choose, *choice), window.frame_shown)
        row(f"switch to {name}" + " (cached)" * (choice is first), PHONE, seconds(switch))
        frame(f"frame, {name}", ours=driver.drag())

    document.choose(*first)
    tabs = window.workspace.panel.tabs
    tabs.setCurrentIndex(1)
    frame("frame, Components tab", ours=driver.drag())
    window.set_rank(50)
    driver.settle()

    def trace():
        tabs.setCurrentIndex(2)
        driver.until(lambda: window.sizes.has_all_curves)

    row("Size tab, all curves", PHONE, seconds(partial(driver.stall_during, trace)))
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
    shown = partial(driver.stall_during, partial(driver.exported, dialog))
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
    figure = Diagram(drawing("factors"), Subject.of(driver.document.state))
    plots = driver.window.workspace.panel.pages[0].findChildren(Plot)
    for kind, extension in paper.KINDS.items():
        font = sheet_font(driver.window)
        makers[f"Factors as {kind}"] = partial(paper.diagram_file, figure, font, extension)
        makers[f"plots as {kind}"] = partial(paper.plots_file, plots, extension)
    for name, make in makers.items():
        row(name, PHONE, statistics.median(seconds(make) for _ in range(3)))


def stacks(driver):
    heading("Window: stacks")
    window = driver.window
    for name in ("samson", "escalator"):
        path = inputs.IMAGES / f"stacks/{name}.tif"
        frames = imgsvd.read(path).frames
        matrix = frames.reshape(len(frames), -1)
        opened = partial(driver.painted, partial(window.open, path))
        ours, theirs = medians(opened, partial(peers.numpy_svd, matrix))
        row("exact result", name, ours, "numpy's SVD", theirs)
        slider = window.workspace.frame_bar.slider
        for view in (View.FACTORS, View.LAYERS, View.COMPRESSED):
            window.menus.views[view].trigger()
            row(f"rank slider, {view.name.title()}", name, driver.drag())
        row("frame slider", name, driver.median_frame(slider.setValue, range(1, 60)))
        window.exporter.export_picture(ISVD)
        dialog = window.findChildren(ExportDialog)[-1]
        row("export as .isvd", name, seconds(partial(driver.exported, dialog)))
        dialog.reject()


if __name__ == "__main__":
    driver = Driver()
    for section in [globals()[name] for name in sys.argv[2:]] or (
        opening,
        exploring,
        exporting,
        stacks,
    ):
        section(driver)
    driver.window.close()
