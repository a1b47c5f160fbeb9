"""The headline figures for the current rank."""

import math
from functools import partial

from PySide6.QtWidgets import QLabel, QVBoxLayout, QWidget

from imgsvd.decomposition.methods import METHODS
from imgsvd.gui.numbers import number_text
from imgsvd.gui.sizing import as_wide_as
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.rank_look import RankLook
from imgsvd.gui.widgets import column, label, row, steady
from imgsvd.units import format_psnr, format_share, look_word

_DASH = "–"


class _Figure:
    def __init__(self, caption: str, explanation: str, size: str = "medium") -> None:
        self.value = steady(label(_DASH, size=size))
        self.caption = as_wide_as(label(caption, "muted"), caption, grows=True)
        self.value.setAccessibleName(caption)
        for part in (self.value, self.caption):
            part.setToolTip(explanation)

    def stacked(self) -> QVBoxLayout:
        return column(self.value, self.caption, spacing=0)


class Figures(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._energy = _Figure(
            "energy retained",
            "The kept share of the sum of squared singular values.\n"
            "With the mean subtracted, as in PCA, it is the share of the variance.",
            size="large",
        )
        self._energy.value.setObjectName("energy_label")
        self._psnr = _Figure(
            "PSNR, by σ",
            "Peak signal-to-noise ratio, as the discarded singular values predict it.\n"
            "A file’s is measured after clipping, rounding and coding, and so differs a little.",
        )
        self._numbers = _Figure(
            "fewer numbers",
            "Pixel values over the numbers in the kept factors.\n"
            "It is not a file size: the Size tab has real bytes.",
        )
        self._sum = _Figure(
            "of the sum of σ",
            "The kept share of the plain sum of singular values, which some textbooks quote.",
        )
        small = ((each.stacked(), 1) for each in (self._psnr, self._numbers, self._sum))
        self._look = _Figure(
            "how it looks",
            "From the SSIMULACRA 2 score: poor, fair, good, very good or flawless.",
            "large",
        )
        self._look.value.setObjectName("rank_look_label")
        self._error = _Figure("RMS error", "In the data’s own units.", "large")
        self._rank_look = RankLook(document)
        self._rank_look.changed.connect(self._show_look)
        document.watch(self._show_look, "picture")
        beside = column(self._look.stacked(), self._error.stacked(), spacing=0)
        large = row((self._energy.stacked(), 5), (beside, 4), spacing=14)
        self.setLayout(column(large, row(*small, spacing=14), margins=(0, 3), spacing=6))
        document.watch(self._show, "asked", "decomposition", "is_final")
        self._show_look()

    def _show_look(self) -> None:
        picture, score = self._document.state.picture, self._rank_look.score
        for part in (self._look.value, self._look.caption):
            part.setVisible(picture is not None and not picture.is_measurement)
        for part in (self._error.value, self._error.caption):
            part.setVisible(picture is not None and picture.is_measurement)
        self._look.value.setText("…" if score is None else look_word(score))
        self._look.caption.setText(
            "how it looks" if score is None else f"look: {number_text(math.floor(score))} of 100"
        )

    def _show(self) -> None:
        document, rank = self._document, self._document.state.rank
        shown = document.state.at_rank
        if shown is None:
            for figure in (self._energy, self._psnr, self._numbers, self._sum, self._error):
                figure.value.setText(_DASH)
            return
        ratio = shown.number_ratio(rank)
        name = "explained variance" if METHODS[shown.method].is_centred else "energy retained"
        share = partial(format_share, textbook=document.state.is_matrix)
        texts: dict[QLabel, str] = {
            self._energy.value: share(shown.energy(rank)),
            self._energy.caption: name if document.state.is_final else "preview",
            self._error.value: number_text(shown.rms_error(rank), 3),
            self._psnr.value: format_psnr(shown.psnr(rank)),
            self._numbers.value: f"{max(ratio, 1 / ratio):.1f}×",
            self._numbers.caption: "fewer numbers" if ratio > 1 else "the numbers",
            self._sum.value: share(shown.sum_share(rank)) if shown.complete else _DASH,
        }
        for widget, text in texts.items():
            widget.setText(text)
        # Many nines would not fit.
        energy, size = (
            self._energy.value,
            "large" if len(texts[self._energy.value]) < 10 else "medium",
        )
        if energy.property("size_name") != size:
            energy.setMinimumHeight(self._look.value.sizeHint().height())
            energy.setProperty("size_name", size)
            energy.style().polish(energy)
