"""The side panel: figures, tabs, and the choice of method and colour."""

from PySide6.QtWidgets import QTabWidget, QWidget

from imgsvd.gui.components_tab import ComponentsTab
from imgsvd.gui.document import Document
from imgsvd.gui.figures import Figures
from imgsvd.gui.parts import column, combo_box, configure, label, row
from imgsvd.gui.size_tab import SizeTab
from imgsvd.gui.sizes import Sizes
from imgsvd.gui.spectrum_tab import SpectrumTab

METHOD_NAMES: dict[str, object] = {"SVD": "svd", "PCA": "pca", "Patches": "patch"}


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

        self._method = combo_box("Method", METHOD_NAMES)
        self._method.setToolTip(
            "SVD: each channel as one matrix.\n"
            "PCA: its rows as samples, the mean row subtracted.\n"
            "Patches: its 8 × 8 patches as samples."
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
        document.choice_changed.connect(self._show_choice)
        document.picture_changed.connect(self._show_choice)

    def _choose_method(self) -> None:
        if self._method.currentData() != self._document.method:
            self._document.choose(self._method.currentData())

    def _choose_color(self) -> None:
        self._document.choose(self._document.method, self._color.currentData())

    def _show_choice(self) -> None:
        document = self._document
        self._method.setCurrentIndex(self._method.findData(document.method))
        self._color.setCurrentIndex(self._color.findData(document.color))
        self._color.setEnabled(document.picture is None or document.picture.channels == 3)
