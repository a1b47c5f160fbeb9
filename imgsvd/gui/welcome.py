"""The empty window: what it is for, an invitation, and the samples."""

from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QIcon, QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QSizePolicy, QToolButton, QWidget

from imgsvd.gui.samples import SAMPLES
from imgsvd.gui.widgets import STRETCH, action_button, column, configure, holder, label, row

_PURPOSE = "See how SVD and PCA rebuild a picture from a few layers, then save it as a small file."


class Welcome(QWidget):
    chosen = Signal(str)

    def __init__(self, open_action: QAction) -> None:
        super().__init__()
        purpose = label(_PURPOSE, size="medium", wrap=True)
        lines = (
            label("Drop an image here", size="large"),
            label("or paste one. Several files, or a folder, make a batch.", "muted"),
        )
        for line in (purpose, *lines):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        button = row(STRETCH, action_button(open_action, "primary"), STRETCH)
        zone = configure(QFrame(), objectName="drop_zone", maximumHeight=320)
        zone.setLayout(column(STRETCH, *lines, 6, button, STRETCH, margins=(24, 8)))
        self._samples, grid = [self._sample(name) for name in SAMPLES], QGridLayout()
        grid.setSpacing(8)
        for index, sample in enumerate(self._samples):
            grid.addWidget(sample, *divmod(index, 5))
        invitation = label("Or try a sample", "muted")
        page = holder(column(STRETCH, purpose, 8, (zone, 8), 6, invitation, grid, STRETCH))
        page.setMaximumWidth(1100)
        self.setLayout(row(STRETCH, (page, 100), STRETCH, margins=(16, 10), spacing=0))

    def _sample(self, name: str) -> QToolButton:
        sample = SAMPLES[name]
        button = configure(
            QToolButton(),
            text=f" {name}\n {sample.lesson}",
            icon=QIcon(str(sample.thumbnail)),
            accessibleName=name,
            toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon,
        )
        button.setProperty("role", "sample")
        button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        button.clicked.connect(partial(self._choose, name))
        return button

    def _choose(self, name: str, _: bool = False) -> None:
        self.chosen.emit(name)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The pictures take the room that their words leave."""
        words = max(self.fontMetrics().horizontalAdvance(each.lesson) for each in SAMPLES.values())
        side = max(16, min(72, (min(self.width() - 32, 1100) - 32) // 5 - words - 30))
        for button in self._samples:
            button.setIconSize(QSize(side, side))
