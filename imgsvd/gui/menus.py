"""The window's commands, as menus and a toolbar."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox, QToolBar

from imgsvd import __version__
from imgsvd.files.formats import NPZ
from imgsvd.gui import theme
from imgsvd.gui.dialogs.opening import Opener
from imgsvd.gui.dialogs.saving import Exporter
from imgsvd.gui.panel.plot import for_slides
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.preferences import Preferences
from imgsvd.gui.state.state import View
from imgsvd.gui.welcome import SAMPLES
from imgsvd.gui.widgets import STRETCH, action_button, holder, label, row
from imgsvd.gui.workspace import Workspace

_Key = QKeySequence.StandardKey
_VIEWS = {
    View.COMPRESSED: "&Compressed",
    View.SPLIT: "&Split",
    View.SIDE_BY_SIDE: "Side &by side",
    View.ERROR: "&Error",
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

Samples: coffee by Rachel Michetti (CC0), Eileen Collins by NASA (public domain),
Indian Pines by Baumgardner, Biehl and Landgrebe, Purdue University (CC BY 3.0)."""


class Menus:
    def __init__(
        self,
        window: QMainWindow,
        document: Document,
        opener: Opener,
        exporter: Exporter,
        workspace: Workspace,
        preferences: Preferences,
    ) -> None:
        self._window, self._document, self._workspace = window, document, workspace
        self._opener, self._preferences = opener, preferences
        self._need_a_picture: list[QAction] = []
        bar = window.menuBar()
        self._add_file_menu(bar.addMenu("&File"), exporter)
        edit = bar.addMenu("&Edit")
        self._add(edit, "&Copy picture", exporter.copy_picture, _Key.Copy)
        self._add(edit, "&Paste", opener.paste, _Key.Paste, always=True)
        self._add_view_menu(bar.addMenu("&View"))
        rank_bar = workspace.rank_bar
        bar.addMenu("&Rank").addActions([rank_bar.play, rank_bar.cut_at_noise])
        help_menu = bar.addMenu("&Help")
        for title, text in (("Keys and pointer", _KEYS), ("About imgsvd", _ABOUT)):
            self._add(
                help_menu, f"&{title}", partial(QMessageBox.about, window, title, text), always=True
            )
        self._add_toolbar()
        document.watch(
            self._show_state, "picture", "asked.view", "asked.wants_jpeg", "spans_frames"
        )
        self._show_state()

    def _show_state(self) -> None:
        asked, has_picture = self._document.state.asked, self._document.state.picture is not None
        self.views[asked.view].setChecked(True)
        self.jpeg.setChecked(asked.wants_jpeg)
        self._toolbar.setVisible(has_picture)
        for action in self._need_a_picture:
            action.setEnabled(has_picture)
        self.jpeg.setEnabled(has_picture and not self._document.state.spans_frames)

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

    def _add_file_menu(self, menu: QMenu, exporter: Exporter) -> None:
        opener, tabs = self._opener, self._workspace.panel.tabs
        self.open = self._add(menu, "&Open…", opener.ask_for_files, _Key.Open, always=True)
        self._add(menu, "Compress a &folder…", opener.ask_for_folder, "Ctrl+Shift+O", always=True)
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        samples = menu.addMenu("Open a sa&mple")
        for name in SAMPLES:
            self._add(samples, name, partial(opener.open_sample, name), always=True)
        menu.addSeparator()
        self._export = self._add(menu, "&Export…", exporter.export_picture, "Ctrl+E", _Key.Save)
        self._add(menu, "Export f&actors…", partial(exporter.export_picture, NPZ))
        slides = menu.addMenu("Export for &slides")
        self._add(slides, "&Animated sweep…", exporter.export_sweep)
        self._add(slides, "&Strip of ranks…", exporter.export_strip)
        self._add(
            slides, "&Plots…", lambda: exporter.export_plots(for_slides(tabs.currentWidget()))
        )
        self._add(slides, "Spectrum as &CSV…", exporter.export_spectrum)
        menu.addSeparator()
        self._add(menu, "&Quit", self._window.close, "Ctrl+Q", _Key.Close, always=True)

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in self._preferences.recent:
            text = f"{path.name}   ({path.parent.name})".replace("&", "&&").replace("\t", " ")
            self._add(self.recent, text, partial(self._opener.open, path), always=True)
        if self.recent.isEmpty():
            self.recent.addAction("No recent files").setEnabled(False)

    def _add_view_menu(self, menu: QMenu) -> None:
        canvas = self._workspace.canvas
        self.views: dict[View, QAction] = {}
        group = QActionGroup(menu)
        for number, (view, text) in enumerate(_VIEWS.items(), 1):
            self.views[view] = self._add(
                menu, text, partial(self._set_view, view), f"Ctrl+{number}"
            )
            self.views[view].setCheckable(True)
            group.addAction(self.views[view])
        self.jpeg = self._add(menu, "&JPEG of the same size", self._compare_with_jpeg, "Ctrl+J")
        self.jpeg.setCheckable(True)
        self.jpeg.setToolTip("Compare with a JPEG as large as this rank’s .isvd file")
        menu.addSeparator()
        self._add(menu, "Zoom &in", partial(canvas.zoom_by, 1.5), _Key.ZoomIn, "Ctrl+=")
        self._add(menu, "Zoom &out", partial(canvas.zoom_by, 1 / 1.5), _Key.ZoomOut)
        self._fit = self._add(menu, "&Fit", canvas.fit, "Ctrl+0")
        self._actual = self._add(menu, "&100 %", partial(canvas.zoom_to, 1), "Ctrl+9")
        menu.addSeparator()
        self._add(menu, "F&ull screen", self._toggle_full_screen, "F11", always=True)
        appearances, group = menu.addMenu("&Appearance"), QActionGroup(menu)
        for name in theme.APPEARANCES:
            action = self._add(appearances, name, partial(self.set_appearance, name), always=True)
            action.setCheckable(True)
            action.setChecked(name == self._preferences.appearance)
            group.addAction(action)

    def set_appearance(self, name: str) -> None:
        self._preferences.set("appearance", name)
        theme.apply(name)

    def _toggle_full_screen(self) -> None:
        self._window.setWindowState(self._window.windowState() ^ Qt.WindowState.WindowFullScreen)

    def _set_view(self, view: View) -> None:
        self._document.ask(view=view, wants_jpeg=view.compares and self.jpeg.isChecked())

    def _compare_with_jpeg(self) -> None:
        view, is_wanted = self._document.state.asked.view, self.jpeg.isChecked()
        view = View.SPLIT if is_wanted and not view.compares else view
        self._document.ask(view=view, wants_jpeg=is_wanted)

    def _add_toolbar(self) -> None:
        zoom = label(role="muted")
        zoom.setMinimumWidth(zoom.fontMetrics().horizontalAdvance("6400 %"))
        self._workspace.canvas.zoom_changed.connect(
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
