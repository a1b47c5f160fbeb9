"""The row above the picture: files, the views, what goes with the view in hand, and zoom."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget

from imgsvd.gui.controls.channel_box import ChannelBox
from imgsvd.gui.menus import Menus
from imgsvd.gui.sizing import Bar, as_wide_as
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.state import View
from imgsvd.gui.widgets import (
    STRETCH,
    action_button,
    check_box,
    combo_box,
    fill_box,
    holder,
    label,
    row,
    segments,
)


class Toolbar(Bar):
    def __init__(self, document: Document, menus: Menus) -> None:
        super().__init__("toolbar")
        self._document = document
        self._zoom = as_wide_as(label(role="muted"), "8888 %")
        self._zoom.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._error = combo_box("Error", {})
        self._options = QStackedWidget()
        for option in (check_box(menus.jpeg), self._error, ChannelBox(document)):
            self._options.addWidget(holder(row(option, STRETCH)))
        self._zooming = holder(row(*map(action_button, (menus.fit, menus.actual)), spacing=6))
        self.files = holder(
            row(action_button(menus.open), action_button(menus.export, "primary"), 8, spacing=6)
        )
        files, zooming = holder(row(self.files)), holder(row(self._zooming))
        parts = (
            files,
            segments(menus.views.values()),
            4,
            self._options,
            STRETCH,
            self._zoom,
            zooming,
        )
        self.set_row(row(*parts, margins=(12, 5), spacing=6), self._zoom, zooming, files)

        self._error.currentIndexChanged.connect(
            lambda: document.ask(signed_channel=self._error.currentData())
        )
        document.watch(self._show, "picture", "asked.view", "asked.signed_channel", "shows_points")
        self._scale = 1.0
        self._show()

    def show_zoom(self, scale: float) -> None:
        self._scale = scale
        self._zoom.setText("" if self._zooming.isHidden() else f"{100 * scale:.0f} %")

    def _show(self) -> None:
        state, view = self._document.state, self._document.state.asked.view
        self.setVisible(state.picture is not None)
        self._options.setCurrentIndex(2 if view.is_diagram else int(view is View.ERROR))
        self._zooming.setHidden(view.is_diagram or state.shows_points)
        self.show_zoom(self._scale)
        names = ["Signed"]
        if state.picture and state.picture.channels > 1:
            names = [f"{name}, signed" for name in ("Red", "Green", "Blue")]
        choices = {"RMS": None} | {name: index for index, name in enumerate(names)}
        fill_box(self._error, choices, state.asked.signed_channel)
