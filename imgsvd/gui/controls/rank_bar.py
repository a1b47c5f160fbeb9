"""The handles on the rank: slider, rank box, energy box, Play and Cut at noise."""

import bisect

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QLineEdit, QSpinBox

from imgsvd.errors import ArgumentError
from imgsvd.gui.controls.slider import RankSlider
from imgsvd.gui.sizing import Bar, as_wide_as
from imgsvd.gui.state.document import Document
from imgsvd.gui.widgets import action_button, configure, label, row
from imgsvd.units import format_share, parse_percentage


class RankBar(Bar):
    refused = Signal(str)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.slider = RankSlider()
        self._box = configure(
            QSpinBox(), objectName="rank_box", accessibleName="Rank", keyboardTracking=False
        )
        as_wide_as(self._box, "88888", 26)
        self._box.setAlignment(Qt.AlignmentFlag.AlignRight)
        self._highest = label(role="muted")
        self._energy = configure(
            QLineEdit(), objectName="energy_box", accessibleName="Energy to keep"
        )
        self._energy.setToolTip("Type a percentage to get the smallest rank that keeps it.")
        as_wide_as(self._energy, "99.999999 %", 14)
        self._energy.setAlignment(Qt.AlignmentFlag.AlignRight)

        self.play = QAction("&Play", self, checkable=True, shortcut=QKeySequence("Ctrl+P"))
        self.play.setToolTip("Sweep through the ranks")
        self.cut_at_noise = QAction("Cut at &noise", self, shortcut=QKeySequence("Ctrl+T"))
        self.cut_at_noise.setToolTip("Keep the components above Gavish and Donoho’s threshold")
        self._sweep = QTimer(self)
        self._swept_rank = 0

        play = as_wide_as(action_button(self.play), "Pause", 34)
        controls = (play, 4, label("Rank"), (self.slider, 1), self._box, self._highest, 10)
        cut = action_button(self.cut_at_noise)
        self.set_row(row(*controls, label("Keep"), self._energy, cut, margins=(12, 1)), cut)

        self.slider.valueChanged.connect(document.set_rank)
        self._box.valueChanged.connect(document.set_rank)
        self._energy.editingFinished.connect(self._take_energy)
        # After Enter, Space and the arrows should mean what they meant before the typing.
        for typed in (self._box.lineEdit(), self._energy):
            typed.returnPressed.connect(self.slider.setFocus, Qt.ConnectionType.QueuedConnection)
        self.cut_at_noise.triggered.connect(document.cut_at_noise)
        self.play.toggled.connect(self._set_playing)
        self._sweep.timeout.connect(self._advance)
        document.watch(self._show_range, "picture", "decomposition")
        document.watch(self._show_rank, "asked", "decomposition", "is_final")
        self._show_range()

    def _show_range(self) -> None:
        highest, shown = self._document.state.highest_rank, self._document.state.decomposition
        for control in (self.slider, self._box):
            with QSignalBlocker(control):
                control.setRange(1, highest)
        self._highest.setText(f"of {highest}")
        self.cut_at_noise.setEnabled(shown is not None and shown.complete)
        self.play.setEnabled(shown is not None)
        if shown is None:
            self.play.setChecked(False)
            self.slider.set_break_even(None)
        else:
            ranks = range(1, highest + 1)
            passed = bisect.bisect(ranks, False, key=lambda rank: shown.number_ratio(rank) <= 1)
            self.slider.set_break_even(passed + 1)

    def _show_rank(self) -> None:
        document, rank = self._document, self._document.state.rank
        for control in (self.slider, self._box):
            with QSignalBlocker(control):
                control.setValue(rank)
        shown = document.state.at_rank
        self._energy.setText(
            format_share(shown.energy(rank), document.state.is_matrix) if shown else "–"
        )
        if rank != self._swept_rank:
            self.play.setChecked(False)

    def _take_energy(self) -> None:
        if self._energy.isModified():
            try:
                self._document.set_energy(parse_percentage(self._energy.text()))
            except ArgumentError as error:
                self._show_rank()
                self.refused.emit(str(error))

    def _set_playing(self, playing: bool) -> None:
        self.play.setText("&Pause" if playing else "&Play")
        self._sweep.stop()
        if playing:
            # After a pause the sweep goes on; otherwise it starts from rank 1.
            if self._swept_rank != self._document.state.rank or not self._ranks_ahead():
                self._swept_rank = 0
            self._advance()

    def _ranks_ahead(self) -> list[int]:
        from imgsvd.view.slides import sweep_ranks

        shown = self._document.state.decomposition
        ranks = sweep_ranks(shown.max_rank, 110) if shown else []
        return [rank for rank in ranks if rank > self._swept_rank]

    def _advance(self) -> None:
        if ahead := self._ranks_ahead():
            self._swept_rank = ahead[0]
            self._sweep.start(70 + 500 // ahead[0])
            self._document.set_rank(ahead[0])
        else:
            self.play.setChecked(False)
