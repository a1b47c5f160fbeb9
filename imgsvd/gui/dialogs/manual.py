"""The manual, in a window of its own."""

from PySide6.QtCore import QEvent, Qt, QUrl
from PySide6.QtGui import QImage, QTextCursor, QTextDocument, QTextTable
from PySide6.QtWidgets import QDialog, QTabBar, QTextBrowser, QWidget

from imgsvd.bundled import manual_folder
from imgsvd.gui import theme
from imgsvd.gui.sizing import fit_to_screen, on_event
from imgsvd.gui.widgets import STRETCH, column, configure, push_button, row

_PAGES = {"The window": "window.md", "The mathematics": "mathematics.md"}
_PICTURE_WIDTH = 640


class _Browser(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> object:
        """Qt would shrink a picture by dropping pixels."""
        found = super().loadResource(kind, name)
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return found
        width = round(_PICTURE_WIDTH * self.devicePixelRatioF())
        return QImage.fromData(found).scaledToWidth(
            width, Qt.TransformationMode.SmoothTransformation
        )


class ManualDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        configure(self, objectName="manual_dialog", windowTitle="imgsvd manual")
        self.tabs = configure(QTabBar(), accessibleName="Pages", drawBase=False)
        for title in _PAGES:
            self.tabs.addTab(title)
        self.browser = configure(_Browser(), accessibleName="Manual", openExternalLinks=True)
        self.browser.document().setDocumentMargin(20)
        back = push_button("Back", self.browser.backward)
        buttons = row(self.tabs, STRETCH, back, push_button("Close", self.reject))
        self.setLayout(column(buttons, (self.browser, 1), margins=(12, 10)))
        fit_to_screen(self, 800, 860)

        self.tabs.currentChanged.connect(self._open)
        self.tabs.tabBarClicked.connect(self._open)
        self.browser.backwardAvailable.connect(back.setEnabled)
        self.browser.sourceChanged.connect(self._show_page)
        on_event(self, self._set_type, QEvent.Type.PaletteChange)
        self._open(0)
        self.browser.setFocus()

    def _open(self, index: int) -> None:
        page = manual_folder() / list(_PAGES.values())[index]
        self.browser.setSource(
            QUrl.fromLocalFile(page), QTextDocument.ResourceType.MarkdownResource
        )

    def _show_page(self, url: QUrl) -> None:
        self._set_type()
        if url.fileName() in (names := list(_PAGES.values())):
            self.tabs.blockSignals(True)
            self.tabs.setCurrentIndex(names.index(url.fileName()))
            self.tabs.blockSignals(False)
        self.browser.scrollToAnchor(url.fragment())

    def _set_type(self) -> None:
        """Qt's Markdown has no anchors at headings, cramped tables and pictures at full size."""
        document = self.browser.document()
        for table in document.rootFrame().childFrames():
            if isinstance(table, QTextTable):
                style = table.format()
                configure(style, cellPadding=5, cellSpacing=0, borderCollapse=False, border=0.5)
                configure(style, topMargin=8, bottomMargin=10)
                style.setBorderStyle(style.BorderStyle.BorderStyle_Solid)
                style.setBorderBrush(theme.color("border"))
                table.setFormat(style)
        block = document.begin()
        while block.isValid():
            cursor = QTextCursor(block)
            cursor.movePosition(QTextCursor.MoveOperation.Right, QTextCursor.MoveMode.KeepAnchor)
            first, spacing = cursor.charFormat(), block.blockFormat()
            if spacing.headingLevel():
                words = "".join(c for c in block.text().lower() if c.isalnum() or c in " -")
                configure(first, anchor=True, anchorNames=[words.replace(" ", "-")])
                cursor.setCharFormat(first)
                cursor.setBlockFormat(configure(spacing, topMargin=18, bottomMargin=8))
            elif first.isImageFormat():
                cursor.setCharFormat(configure(first.toImageFormat(), width=_PICTURE_WIDTH))
            block = block.next()
