"""The side panel: the choice of method and colour, the figures, and the tabs."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSizePolicy, QTabWidget, QWidget

from imgsvd.decomposition.methods import METHODS
from imgsvd.gui.deferred import Deferred
from imgsvd.gui.panel.figures import Figures
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.file_sizes import Sizes
from imgsvd.gui.state.state import GREY
from imgsvd.gui.widgets import check_box, column, combo_box, configure, fill_box, label, row

_COLORS = {"RGB": "rgb", "Principal": "principal", "Grey": GREY}


def _tab(index: int, document: Document, sizes: Sizes) -> QWidget:
    from imgsvd.gui.panel.components_tab import ComponentsTab
    from imgsvd.gui.panel.size_tab import SizeTab
    from imgsvd.gui.panel.spectrum_tab import SpectrumTab

    return (SpectrumTab, ComponentsTab, partial(SizeTab, sizes=sizes))[index](document)


class Panel(QWidget):
    def __init__(self, document: Document, sizes: Sizes) -> None:
        super().__init__()
        self._document = document
        self.tabs = configure(QTabWidget(), objectName="tabs", documentMode=True)
        self.tabs.setUsesScrollButtons(False)
        # Or Tab would jump from the container to its bar, past every control between them.
        self.tabs.setFocusProxy(None)  # type: ignore[arg-type]
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        # Each tab makes do with the height that it gets.
        self.tabs.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.tabs.setMinimumHeight(130)
        self.tabs.tabBar().setDrawBase(False)
        self.tabs.tabBar().setAccessibleName("Plots")
        self.pages = [Deferred(partial(_tab, index, document, sizes)) for index in range(3)]
        for page, title in zip(self.pages, ("Spectrum", "Components", "Size"), strict=True):
            self.tabs.addTab(page, title)
        self.linear = QAction("Li&near scree plot", self, checkable=True, iconText="Linear")
        self.linear.setToolTip("A scree plot: the leading components on linear axes")
        self._linear_box = check_box(self.linear)
        self.tabs.setCornerWidget(self._linear_box)

        self._method, self._color = combo_box("Method", {}), combo_box("Colour", {})
        self._method.setToolTip(
            "\n".join(f"{each.title}: {each.hint}." for each in METHODS.values())
        )
        self._color.setToolTip(
            "RGB: rank k keeps k components of each channel.\n"
            "Principal: the colours’ own axes, and the 3k largest components among them.\n"
            "Grey: the picture without its colours, as one matrix."
        )
        method, color = label("&Method"), label("Co&lour")
        method.setBuddy(self._method)
        color.setBuddy(self._color)
        choices = row(method, (self._method, 1), 4, color, self._color, spacing=6)
        self.setLayout(
            column(choices, Figures(document), (self.tabs, 1), margins=(12, 6), spacing=4)
        )

        self._method.currentIndexChanged.connect(
            lambda: document.choose(self._method.currentData())
        )
        self._color.currentIndexChanged.connect(
            lambda: document.choose(document.state.asked.method, self._color.currentData())
        )
        self.linear.triggered.connect(lambda is_on: document.ask(is_linear=is_on))
        self.tabs.currentChanged.connect(lambda index: self._linear_box.setVisible(index == 0))
        wishes = "asked.method", "asked.color", "asked.is_linear"
        document.watch(self._show_choice, *wishes, "source", "spans_frames")
        self._show_choice()

    def _show_choice(self) -> None:
        state = self._document.state
        source, asked = state.source, state.asked
        is_stack, has_colors = bool(source and source.is_stack), not source or source.channels == 3
        methods = (each for each in METHODS.values() if is_stack or not each.spans_frames)
        fill_box(self._method, {each.title: each.name for each in methods}, asked.method)
        colors = dict(_COLORS)
        if METHODS[asked.method].spans_frames:
            del colors["Principal"]
        fill_box(self._color, colors, asked.color if has_colors else GREY)
        self._color.setEnabled(has_colors)
        self.linear.setChecked(asked.is_linear)
        # Its formats hold single pictures. Export gives a stack's real sizes.
        self.tabs.setTabVisible(2, not (state.spans_frames or state.is_matrix))
