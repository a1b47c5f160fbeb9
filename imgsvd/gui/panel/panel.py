"""The side panel: figures, tabs, and the choice of method and colour."""

from PySide6.QtWidgets import QTabWidget, QWidget

from imgsvd.core.methods import METHODS
from imgsvd.gui.panel.components_tab import ComponentsTab
from imgsvd.gui.panel.figures import Figures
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
        self.tabs.addTab(ComponentsTab(document), "Components")
        self.tabs.addTab(SizeTab(document, sizes), "Size")

        self._method = combo_box("Method", {each.title: each.name for each in METHODS.values()})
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
        document.watch(self._show_choice, "asked.method", "asked.color", "picture")

    def _choose_method(self) -> None:
        if self._method.currentData() != self._document.state.asked.method:
            self._document.choose(self._method.currentData())

    def _choose_color(self) -> None:
        self._document.choose(self._document.state.asked.method, self._color.currentData())

    def _show_choice(self) -> None:
        document = self._document
        self._method.setCurrentIndex(self._method.findData(document.state.asked.method))
        self._color.setCurrentIndex(self._color.findData(document.state.asked.color))
        self._color.setEnabled(
            document.state.picture is None or document.state.picture.channels == 3
        )
