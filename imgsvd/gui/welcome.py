"""The empty window: an invitation, and the samples."""

from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QIcon, QPixmap
from PySide6.QtWidgets import QFrame, QLabel, QToolButton, QWidget

from imgsvd.bundled import resource
from imgsvd.gui.widgets import STRETCH, action_button, column, configure, label, row

CUBE = "Cube"
SAMPLES = {
    "Coffee": "a photograph",
    "Astronaut": "a photograph",
    "Stripes": "rank 1",
    "Tartan": "rank 2",
    "Diagonal": "full rank",
    "Noise": "nothing to gain",
    CUBE: "200 bands",
}
_THUMBNAIL = 100


class Welcome(QWidget):
    chosen = Signal(str)

    def __init__(self, open_action: QAction) -> None:
        super().__init__()
        icon = QLabel(pixmap=QIcon(str(resource("icon.svg"))).pixmap(64, 64))
        lines = (
            icon,
            label("Drop an image here", size=1.9),
            label("or paste one. Several files, or a folder, make a batch.", "muted"),
        )
        for line in lines:
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        button = row(STRETCH, action_button(open_action, "primary"), STRETCH)
        zone = configure(QFrame(), objectName="drop_zone", maximumHeight=380)
        zone.setLayout(column(STRETCH, *lines, 10, button, STRETCH, margins=(24, 20)))
        samples = row(*(self._sample(name, lesson) for name, lesson in SAMPLES.items()), spacing=12)
        page = column(STRETCH, (zone, 6), 14, label("Or try a sample", "muted"), samples, STRETCH)
        self.setLayout(row(STRETCH, page, STRETCH, margins=(16, 16)))

    def _sample(self, name: str, lesson: str) -> QToolButton:
        picture = QPixmap(str(resource(f"{name.lower()}.png")))
        side = min(picture.width(), picture.height())
        square = picture.copy((picture.width() - side) // 2, 0, side, side)
        button = configure(
            QToolButton(), text=f"{name}\n{lesson}", icon=QIcon(square), accessibleName=name
        )
        button.setProperty("role", "sample")
        button.setIconSize(QSize(_THUMBNAIL, _THUMBNAIL))
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        button.clicked.connect(partial(self._choose, name))
        return button

    def _choose(self, name: str, _: bool = False) -> None:
        self.chosen.emit(name)
