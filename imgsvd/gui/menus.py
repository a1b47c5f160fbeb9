"""The window's commands, as menus."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox

from imgsvd.decomposition.methods import METHODS
from imgsvd.gui import theme
from imgsvd.gui.diagrams.view import DIAGRAMS
from imgsvd.gui.dialogs.manual import ManualDialog
from imgsvd.gui.dialogs.opening import Opener
from imgsvd.gui.help import ABOUT, KEYS
from imgsvd.gui.images import COLORMAPS
from imgsvd.gui.samples import SAMPLES
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.preferences import Preferences
from imgsvd.gui.state.state import View
from imgsvd.gui.workspace import Workspace

if TYPE_CHECKING:
    from imgsvd.gui.dialogs.exporter import Exporter

Choice = TypeVar("Choice")

_Key = QKeySequence.StandardKey
_VIEWS = {
    View.COMPRESSED: "&Compressed",
    View.SPLIT: "&Split",
    View.SIDE_BY_SIDE: "Side &by side",
    View.ERROR: "&Error",
    View.FACTORS: "Factors",
    View.LAYERS: "Layers",
}


class Menus:
    def __init__(
        self,
        window: QMainWindow,
        document: Document,
        opener: Opener,
        exporter: Callable[[], "Exporter"],
        workspace: Workspace,
        preferences: Preferences,
    ) -> None:
        self._window, self._document, self._workspace = window, document, workspace
        self._opener, self._preferences = opener, preferences
        self._need_a_picture: list[QAction] = []
        bar = window.menuBar()
        self._add_file_menu(bar.addMenu("&File"), exporter)
        edit = bar.addMenu("&Edit")
        self._add(
            edit,
            "&Copy picture",
            lambda: exporter().copy_picture(workspace.diagrams.diagram),
            _Key.Copy,
        )
        self._add(edit, "&Paste", opener.paste, _Key.Paste, always=True)
        self._add_view_menu(bar.addMenu("&View"))
        rank_bar = workspace.rank_bar
        bar.addMenu("&Rank").addActions([rank_bar.play, rank_bar.cut_at_noise])
        help_menu = bar.addMenu("&Help")
        self._add(help_menu, "&Manual", self._show_manual, "F1", always=True)
        for title, text in (("Keys and pointer", KEYS), ("About imgsvd", ABOUT)):
            self._add(
                help_menu, f"&{title}", partial(QMessageBox.about, window, title, text), always=True
            )
        # Their keys must work in full screen too, where the menus are hidden.
        window.addActions([rank_bar.play, rank_bar.cut_at_noise])
        document.watch(
            self._show_state,
            "picture",
            "asked.method",
            "asked.view",
            "asked.wants_jpeg",
            "decomposition",
            "colormap",
            "is_final",
        )
        workspace.sizes.tracing.changed.connect(self._show_state)
        self._show_state()

    def _show_state(self) -> None:
        state = self._document.state
        asked, has_picture = state.asked, state.picture is not None
        self.views[asked.view].setChecked(True)
        self.jpeg.setChecked(asked.wants_jpeg)
        for action in self._need_a_picture:
            action.setEnabled(has_picture)
        self.jpeg.setEnabled(has_picture and not (state.spans_frames or state.is_matrix))
        self._colormaps[state.colormap].setChecked(True)
        self._colormap_menu.setEnabled(state.takes_a_colormap)
        for action in self._figures:
            action.setEnabled(state.decomposition is not None)
        # Plots are drawn as they stand, so they must be finished.
        self._figures[0].setEnabled(state.is_final and not self._workspace.sizes.tracing.is_busy)
        self._figures[-1].setVisible(state.has_points)
        self._maps.setVisible(METHODS[asked.method].spans_frames)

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
        if keys:
            self._window.addAction(action)
        if not always:
            self._need_a_picture.append(action)
        return action

    def _add_file_menu(self, menu: QMenu, exporter: Callable[[], "Exporter"]) -> None:
        opener, workspace = self._opener, self._workspace
        self.open = self._add(menu, "&Open…", opener.ask_for_files, _Key.Open, always=True)
        self._add(menu, "Compress a &folder…", opener.ask_for_folder, "Ctrl+Shift+O", always=True)
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        samples = menu.addMenu("Open a sa&mple")
        for name in SAMPLES:
            self._add(samples, name, partial(opener.open_sample, name), always=True)
        menu.addSeparator()
        self.export = self._add(
            menu, "&Export…", lambda: exporter().export_picture(), "Ctrl+E", _Key.Save
        )
        self._add(menu, "Export f&actors…", lambda: exporter().export_factors())
        self._maps = self._add(menu, "Export component &maps…", lambda: exporter().export_maps())
        slides = menu.addMenu("Export for papers and &slides")
        self._add(slides, "&Animated sweep…", lambda: exporter().export_sweep())
        self._add(slides, "&Strip of ranks…", lambda: exporter().export_strip())
        self._figures = [
            self._add(
                slides,
                "&Plots…",
                lambda: exporter().export_plots(workspace.panel.tabs.currentWidget()),
            )
        ]
        for name in DIAGRAMS:
            export = partial(lambda name: exporter().export_diagram(name), name)
            self._figures.append(self._add(slides, f"{name.title()} as a figure…", export))
        self._add(slides, "Spectrum as &CSV…", lambda: exporter().export_spectrum())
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
        self.views = self._add_choices(menu, {t: v for v, t in _VIEWS.items()}, self._set_view)
        for number, action in enumerate(self.views.values(), 1):
            action.setShortcut(QKeySequence(f"Ctrl+{number}"))
        self._window.addActions(list(self.views.values()))
        self._need_a_picture += self.views.values()
        menu.addSeparator()
        self.jpeg = self._add(menu, "&JPEG of the same size", self._compare_with_jpeg, "Ctrl+J")
        self.jpeg.setCheckable(True)
        self.jpeg.setToolTip("Compare with a JPEG as large as this rank’s .isvd file")
        self._colormap_menu = menu.addMenu("Colour &map")
        self._colormaps = self._add_choices(
            self._colormap_menu, COLORMAPS, lambda name: self._document.ask(colormap=name)
        )
        menu.addAction(self._workspace.panel.linear)
        menu.addSeparator()
        *_, self.fit, self.actual = zooms = self._workspace.canvas.zoom_actions()
        for owner in (menu, self._window):
            owner.addActions(zooms)
        self._need_a_picture += zooms
        menu.addSeparator()
        self._add(menu, "&Larger text", partial(self._step_text, 1), "Ctrl+Shift+Up", always=True)
        self._add(
            menu, "Smaller &text", partial(self._step_text, -1), "Ctrl+Shift+Down", always=True
        )
        widen = self._workspace.widen_panel
        self._add(menu, "&Wider panel", partial(widen, 0.06), "Ctrl+Shift+Left")
        self._add(menu, "Na&rrower panel", partial(widen, -0.06), "Ctrl+Shift+Right")
        self._add(menu, "F&ull screen", self._toggle_full_screen, "F11", always=True)
        names = {name: name for name in theme.APPEARANCES}
        appearances = self._add_choices(menu.addMenu("&Appearance"), names, self.set_appearance)
        appearances.get(self._preferences.appearance, appearances["System"]).setChecked(True)

    def _add_choices(
        self, menu: QMenu, choices: Mapping[str, Choice], choose: Callable[[Choice], object]
    ) -> dict[Choice, QAction]:
        actions, group = {}, QActionGroup(menu)
        for text, choice in choices.items():
            action = actions[choice] = self._add(menu, text, partial(choose, choice), always=True)
            action.setCheckable(True)
            group.addAction(action)
        return actions

    def set_appearance(self, name: str) -> None:
        self._preferences.set("appearance", name)
        theme.apply(name, self._preferences.text_scale)

    def _step_text(self, steps: int) -> None:
        scales = theme.TEXT_SCALES
        index = min(max(scales.index(self._preferences.text_scale) + steps, 0), len(scales) - 1)
        self._preferences.set("text_scale", str(scales[index]))
        theme.apply(self._preferences.appearance, scales[index])

    def _show_manual(self) -> None:
        manual = self._window.findChild(ManualDialog) or ManualDialog(self._window)
        manual.show()
        manual.activateWindow()

    def _toggle_full_screen(self) -> None:
        self._window.setWindowState(self._window.windowState() ^ Qt.WindowState.WindowFullScreen)

    def _set_view(self, view: View) -> None:
        self._document.ask(view=view, wants_jpeg=view.compares and self.jpeg.isChecked())

    def _compare_with_jpeg(self) -> None:
        view, is_wanted = self._document.state.asked.view, self.jpeg.isChecked()
        view = View.SPLIT if is_wanted and not view.compares else view
        self._document.ask(view=view, wants_jpeg=is_wanted)
