"""Which channel is drawn, where there is room for only one."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox

from imgsvd.gui.state.document import Document
from imgsvd.gui.widgets import configure, fill_box


class ChannelBox(QComboBox):
    def __init__(self, document: Document) -> None:
        super().__init__(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        configure(self, accessibleName="Channel", focusPolicy=Qt.FocusPolicy.TabFocus)
        self._document = document
        self.currentIndexChanged.connect(lambda index: document.ask(channel=index))
        document.watch(self._show, "decomposition", "channel")
        self._show()

    def _show(self) -> None:
        state = self._document.state
        names = state.decomposition.channel_names if state.decomposition else ()
        fill_box(self, {name: index for index, name in enumerate(names)}, state.channel)
        if len(names) < 2 or self.parent():  # Without a parent it would open as a window.
            self.setHidden(len(names) < 2)
