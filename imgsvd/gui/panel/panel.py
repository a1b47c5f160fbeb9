"""The side panel: figures, tabs, and the choice of method and colour."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QStackedWidget, QTabWidget, QWidget

from imgsvd.core.methods import METHODS
from imgsvd.gui.panel.components_tab import ComponentsTab
from imgsvd.gui.panel.figures import Figures
from imgsvd.gui.panel.maps_tab import MapsTab
from imgsvd.gui.panel.size_tab import SizeTab
from imgsvd.gui.panel.spectrum_tab import SpectrumTab
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.file_sizes import Sizes
from imgsvd.gui.widgets import column, combo_box, configure, label, row


class Panel(QWidget):
    def __init__(self, document: Document, sizes: Sizes) -> None:
        super().__init__(minimumWidth=380)
        self._document = document
        self.tabs = configure(QTabWidget(), objectName="tabs", documentMode=True)
        self.tabs.tabBar().setDrawBase(False)
        self.tabs.tabBar().setAccessibleName("Plots")
        self.tabs.addTab(SpectrumTab(document), "Spectrum")
        self._components = QStackedWidget()
        for view in (ComponentsTab(document), MapsTab(document)):
            self._components.addWidget(view)
        self.tabs.addTab(self._components, "Components")
        self.tabs.addTab(SizeTab(document, sizes), "Size")

        self._method = combo_box("Method", {})
        self._method.setToolTip(
            "\n".join(f"{each.title}: {each.hint}." for each in METHODS.values())
        )
        self._color = combo_box("Colour", {"RGB": "rgb", "Principal": "principal"})
        self._color.setToolTip(
            "RGB: rank k keeps k components of each channel.\n"
            "Principal: the colours’ own axes, and the 3k largest components among them."
        )
        method, color = label("&Method"), label("Co&lour")
        method.setBuddy(self._method)
        color.setBuddy(self._color)
        choices = row(method, (self._method, 1), 8, color, (self._color, 1))
        self.setLayout(
            column(Figures(document), (self.tabs, 1), choices, margins=(14, 8), spacing=6)
        )

        self._method.currentIndexChanged.connect(self._choose_method)
        self._color.currentIndexChanged.connect(self._choose_color)
        document.watch(self._show_choice, "asked.method", "asked.color", "picture", "spans_frames")
        self._show_choice()

    def _choose_method(self) -> None:
        if self._method.currentData() != self._document.state.asked.method:
            self._document.choose(self._method.currentData())

    def _choose_color(self) -> None:
        self._document.choose(self._document.state.asked.method, self._color.currentData())

    def _show_choice(self) -> None:
        state = self._document.state
        picture, is_stack = state.picture, bool(state.picture and state.picture.stack)
        methods = [each for each in METHODS.values() if is_stack or not each.spans_frames]
        with QSignalBlocker(self._method), QSignalBlocker(self._color):
            if len(methods) != self._method.count():
                self._method.clear()
                for method in methods:
                    self._method.addItem(method.title, method.name)
            self._method.setCurrentIndex(self._method.findData(state.asked.method))
            self._color.setCurrentIndex(self._color.findData(state.asked.color))
        has_colors = picture is None or picture.channels == 3
        self._color.setEnabled(has_colors and not METHODS[state.asked.method].spans_frames)
        self._components.setCurrentIndex(state.spans_frames)
        # Its formats hold single pictures. Export gives a stack's real sizes.
        self.tabs.setTabVisible(2, not state.spans_frames)
