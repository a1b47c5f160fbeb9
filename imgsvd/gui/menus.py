"""The window's commands, as menus and a toolbar."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox, QToolBar

from imgsvd import __version__
from imgsvd.gui import theme
from imgsvd.gui.parts import STRETCH, action_button, holder, label, row
from imgsvd.gui.welcome import SAMPLES

if TYPE_CHECKING:
    from imgsvd.gui.window import MainWindow

_Key = QKeySequence.StandardKey
_VIEWS = {
    "compressed": "&Compressed",
    "split": "&Split",
    "side": "Side &by side",
    "error": "&Error",
}
_KEYS = """Left, Right: one rank down or up
Hold Space: the original
Wheel: zoom
Drag, or Shift and an arrow: pan
Double click: 100 %, or back to fit
Esc: cancel the work in hand

The menus list the other shortcuts."""
_ABOUT = f"""imgsvd {__version__}
Image compression by SVD and PCA.

Samples: coffee by Rachel Michetti (CC0), Eileen Collins by NASA (public domain)."""


class Menus:
    def __init__(self, window: "MainWindow") -> None:
        self._window = window
        self._need_a_picture: list[QAction] = []
        bar = window.menuBar()
        self._add_file_menu(bar.addMenu("&File"))
        edit = bar.addMenu("&Edit")
        self._add(edit, "&Copy picture", window.exporter.copy_picture, _Key.Copy)
        self._add(edit, "&Paste", window.paste, _Key.Paste, always=True)
        self._add_view_menu(bar.addMenu("&View"))
        rank_bar = window.workspace.rank_bar
        bar.addMenu("&Rank").addActions([rank_bar.play, rank_bar.cut_at_noise])
        help_menu = bar.addMenu("&Help")
        for title, text in (("Keys and pointer", _KEYS), ("About imgsvd", _ABOUT)):
            self._add(
                help_menu, f"&{title}", partial(QMessageBox.about, window, title, text), always=True
            )
        self._add_toolbar()
        self.set_has_picture(False)

    def set_has_picture(self, has_picture: bool) -> None:
        self._toolbar.setVisible(has_picture)
        for action in self._need_a_picture:
            action.setEnabled(has_picture)

    def _add(
        self,
        menu: QMenu,
        text: str,
        run: Callable[[], object],
        *keys: str | QKeySequence.StandardKey,
        always: bool = False,
    ) -> QAction:
        action = menu.addAction(text)
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.triggered.connect(lambda: run())
        if not always:
            self._need_a_picture.append(action)
        return action

    def _add_file_menu(self, menu: QMenu) -> None:
        window, exporter = self._window, self._window.exporter
        self.open = self._add(menu, "&Open…", window.ask_for_files, _Key.Open, always=True)
        self._add(menu, "Compress a &folder…", window.ask_for_folder, "Ctrl+Shift+O", always=True)
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        samples = menu.addMenu("Open a sa&mple")
        for name in SAMPLES:
            self._add(samples, name, partial(window.open_sample, name), always=True)
        menu.addSeparator()
        self._export = self._add(menu, "&Export…", exporter.export_picture, "Ctrl+E", _Key.Save)
        self._add(menu, "Export f&actors…", partial(exporter.export_picture, "Factors (.npz)"))
        slides = menu.addMenu("Export for &slides")
        self._add(slides, "&Animated sweep…", exporter.export_sweep)
        self._add(slides, "&Strip of ranks…", exporter.export_strip)
        self._add(slides, "&Plots…", window.export_plots)
        self._add(slides, "Spectrum as &CSV…", exporter.export_spectrum)
        menu.addSeparator()
        self._add(menu, "&Quit", window.close, "Ctrl+Q", _Key.Close, always=True)

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in self._window.preferences.recent:
            text = f"{path.name}   ({path.parent.name})".replace("&", "&&").replace("\t", " ")
            self._add(self.recent, text, partial(self._window.open, path), always=True)
        if self.recent.isEmpty():
            self.recent.addAction("No recent files").setEnabled(False)

    def _add_view_menu(self, menu: QMenu) -> None:
        window, canvas = self._window, self._window.workspace.canvas
        self.views: dict[str, QAction] = {}
        group = QActionGroup(menu)
        for number, (mode, text) in enumerate(_VIEWS.items(), 1):
            self.views[mode] = self._add(
                menu, text, partial(self._set_view, mode), f"Ctrl+{number}"
            )
            self.views[mode].setCheckable(True)
            group.addAction(self.views[mode])
        self.views["compressed"].setChecked(True)
        self.jpeg = self._add(menu, "&JPEG of the same size", self._compare_with_jpeg, "Ctrl+J")
        self.jpeg.setCheckable(True)
        window.sizes.given_up.connect(self._stop_comparing)
        self.jpeg.setToolTip("Compare with a JPEG as large as this rank’s .isvd file")
        menu.addSeparator()
        self._add(menu, "Zoom &in", partial(canvas.zoom_by, 1.5), _Key.ZoomIn, "Ctrl+=")
        self._add(menu, "Zoom &out", partial(canvas.zoom_by, 1 / 1.5), _Key.ZoomOut)
        self._fit = self._add(menu, "&Fit", canvas.fit, "Ctrl+0")
        self._actual = self._add(menu, "&100 %", partial(canvas.zoom_to, 1), "Ctrl+9")
        menu.addSeparator()
        self._add(menu, "F&ull screen", window.toggle_full_screen, "F11", always=True)
        appearances, group = menu.addMenu("&Appearance"), QActionGroup(menu)
        for name in theme.APPEARANCES:
            action = self._add(appearances, name, partial(window.set_appearance, name), always=True)
            action.setCheckable(True)
            action.setChecked(name == window.preferences.appearance)
            group.addAction(action)

    @property
    def view(self) -> str:
        return next(mode for mode, action in self.views.items() if action.isChecked())

    def _set_view(self, mode: str) -> None:
        self._window.workspace.canvas.set_mode(mode)
        if mode not in ("split", "side"):
            self._stop_comparing()

    def _stop_comparing(self) -> None:
        if self.jpeg.isChecked():
            self.jpeg.trigger()

    def _compare_with_jpeg(self) -> None:
        if self.jpeg.isChecked() and self.view != "side":
            self.views["split"].trigger()
        self._window.sizes.want_jpeg(self.jpeg.isChecked())

    def _add_toolbar(self) -> None:
        zoom = label(role="muted")
        zoom.setMinimumWidth(zoom.fontMetrics().horizontalAdvance("6400 %"))
        self._window.workspace.canvas.zoom_changed.connect(
            lambda scale: zoom.setText(f"{100 * scale:.0f} %")
        )
        file_buttons = (action_button(self.open), action_button(self._export, "primary"))
        views = row(*(action_button(action, "flat") for action in self.views.values()), spacing=2)
        comparison = (views, 16, action_button(self.jpeg, "flat"))
        zooming = (zoom, action_button(self._fit), action_button(self._actual))
        self._toolbar = QToolBar("Tools", movable=False)
        self._toolbar.toggleViewAction().setVisible(False)
        self._toolbar.addWidget(holder(row(*file_buttons, STRETCH, *comparison, STRETCH, *zooming)))
        self._window.addToolBar(self._toolbar)
