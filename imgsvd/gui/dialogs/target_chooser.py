"""What an export or a batch aims for, and at which dimensions."""

from dataclasses import replace
from math import prod

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QDoubleSpinBox,
    QGridLayout,
    QLayout,
    QLineEdit,
    QRadioButton,
    QSlider,
    QSpinBox,
    QToolButton,
    QWidget,
)

from imgsvd.data.resizing import Box, box_of
from imgsvd.errors import ArgumentError
from imgsvd.export.target import Target
from imgsvd.formats import PNG, Format
from imgsvd.gui.dialogs.presets import AS_IT_IS, PRESETS, Preset
from imgsvd.gui.sizing import as_wide_as
from imgsvd.gui.state.preferences import Preferences
from imgsvd.gui.widgets import column, combo_box, configure, holder, label, row
from imgsvd.units import LOOKS, parse_box, parse_number, parse_size

_SIDES = (AS_IT_IS, "3840", "2560", "1920", "1280", "800", "1920 × 1080", "600 × 600")
_WORDS = list(LOOKS)
_MOST_MEGAPIXELS = 50


class TargetChooser(QWidget):
    """`shown` gives the rank, method and colour of the choice by rank.

    The dialog places `extras`, which is More and what it opens, below its formats.
    """

    changed = Signal()

    def __init__(self, shown: Target, highest_rank: int | None) -> None:
        """With no `highest_rank`, it is for a batch."""
        super().__init__()
        self._shown, self._is_batch, self._is_lossless = shown, highest_rank is None, False
        self.by_look = configure(QRadioButton("&Quality"), checked=True)
        self.by_size, self.by_psnr = QRadioButton("F&it in"), QRadioButton("&Reach")
        self.by_rank = QRadioButton("At r&ank" if self._is_batch else "&As shown")
        self._choices = QButtonGroup(self)
        self.look = configure(
            QSlider(Qt.Orientation.Horizontal), maximum=len(_WORDS) - 1, pageStep=1, value=1
        )
        self._word = as_wide_as(label(), "very good")
        self.size_box = configure(QLineEdit("200 KB"), placeholderText="200 KB or 2 MB")
        self.scope = combo_box("Scope", {"each": False, "in total": True})
        self.rank = QSpinBox(
            minimum=1, maximum=highest_rank or 99_999, prefix="rank " * (not self._is_batch)
        )
        self.rank.setValue(shown.rank if isinstance(shown.rank, int) else 50)
        self.psnr = QDoubleSpinBox(decimals=1, minimum=10, maximum=200, suffix=" dB", value=35)
        self.psnr.setToolTip("The smallest file with this peak signal-to-noise ratio.")
        self.by_error = QRadioButton("&Off by at most")
        self.error = configure(
            QLineEdit("1"),
            toolTip="In the data’s own units. .isvd makes use of it; the others keep every value.",
        )
        self.side = configure(combo_box("Side", dict.fromkeys(_SIDES)), editable=True)
        self.side.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.side.setToolTip("The longest side in pixels, or a width and a height: 600 x 400.")
        self.crop = configure(QCheckBox("&Crop to fill"), objectName="crop_box", enabled=False)
        self.crop.setToolTip("Exactly this width and height, by cutting off what does not fit.")
        self.palette_box = QCheckBox("Let PNG use fewer colours")
        self.more = configure(QToolButton(), text="More", checkable=True)
        self.more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.more.setProperty("role", "flat")
        levels = {"Credits and camera": "safe", "All, with location": "all", "None": "none"}
        self.metadata = combo_box("Metadata", dict(levels))
        self._lay_out()
        self._connect()
        self._show_more(False)

    def _lay_out(self) -> None:
        self._quality = holder(row((self.look, 1), self._word))
        if not self._is_batch:
            self.scope.hide()
        aims = _grid(
            (self.by_look, self._quality),
            (self.by_size, row((self.size_box, 1), self.scope)),
            (self.by_rank, self.rank),
            (label("Size"), row((self.side, 1), self.crop)),
        )
        self.setLayout(aims)
        rare = _grid(
            (self.by_psnr, self.psnr),
            (self.by_error, self.error),
            (label("Metadata"), self.metadata),
        )
        self._rare = holder(column(rare, self.palette_box, spacing=4))
        self.extras = holder(column(row(self.more, None), self._rare, spacing=4))

    def _connect(self) -> None:
        for number, (choice, control, edited) in enumerate(
            (
                (self.by_look, self.look, self.look.valueChanged),
                (self.by_size, self.size_box, self.size_box.textChanged),
                (self.by_rank, self.rank, self.rank.valueChanged),
                (self.by_psnr, self.psnr, self.psnr.valueChanged),
                (self.by_error, self.error, self.error.textChanged),
            )
        ):
            self._choices.addButton(choice, number)
            control.setAccessibleName(choice.text().replace("&", ""))
            edited.connect(lambda _, choice=choice: choice.click())
            choice.clicked.connect(self.changed)
        self.scope.currentIndexChanged.connect(self.by_size.click)
        self.side.currentTextChanged.connect(self._offer_crop)
        for tick in (self.crop, self.palette_box):
            tick.toggled.connect(self.changed)
        for box in (self.side, self.metadata):
            box.currentTextChanged.connect(self.changed)
        self.rank.valueChanged.connect(self._take_rank)
        self.more.toggled.connect(self._show_more)
        self.look.valueChanged.connect(self._show_word)
        self._show_word()

    def _show_word(self) -> None:
        self._word.setText(_WORDS[self.look.value()])

    def _take_rank(self, rank: int) -> None:
        self._shown = replace(self._shown, rank=rank, energy=None)

    def _show_more(self, is_open: bool) -> None:
        self.more.setArrowType(Qt.ArrowType.DownArrow if is_open else Qt.ArrowType.RightArrow)
        self._rare.setVisible(is_open)

    def _offer_crop(self) -> None:
        self.crop.setEnabled(self._side != AS_IT_IS)

    @property
    def _side(self) -> str:
        return self.side.currentText().strip() or AS_IT_IS

    @property
    def _crops(self) -> bool:
        return self.crop.isChecked() and self._side != AS_IT_IS

    def _box(self) -> int | Box | None:
        if self._side == AS_IT_IS:
            return None
        box = parse_box(self._side)
        # A crop enlarges, and is made while it is typed: a digit too many could fill the memory.
        if self._crops and prod(box_of(box)) > _MOST_MEGAPIXELS * 1e6:
            raise ArgumentError(f"A box to fill can have {_MOST_MEGAPIXELS} megapixels at most.")
        return box

    def suit(self, format: Format | None, *, keeps_values: bool = False) -> None:
        """Where a look has no say in the format, the first choice keeps every value."""
        self.palette_box.setVisible(format is PNG and not keeps_values)
        if format is None:
            can_lose = True
        elif format is PNG:
            can_lose = self.palette_box.isChecked()
        else:
            encoders = format.encoders
            can_lose = bool(format.is_for_looking or encoders.stepped or encoders.factors)
        self._is_lossless = keeps_values or not can_lose
        self.by_look.setText("&Lossless" if self._is_lossless else "&Quality")
        self._quality.setVisible(not self._is_lossless)

    def fill_in(self, preset: Preset) -> None:
        self.side.setCurrentText(preset.side)
        self.crop.setChecked(preset.crop)
        if preset.size:
            self.size_box.setText(preset.size)
            self.scope.setCurrentIndex(0)
            self.by_size.click()
        else:
            self.look.setValue(_WORDS.index(preset.look))
            self.by_look.click()

    @property
    def preset(self) -> Preset | None:
        """The one that these fields amount to, whatever its format."""
        return next(filter(self._is_filled_in, PRESETS), None)

    def _is_filled_in(self, preset: Preset) -> bool:
        if (self._side, self._crops) != (preset.side, preset.crop):
            return False
        if preset.size:
            is_for_each = self.by_size.isChecked() and not self.scope.currentData()
            return is_for_each and self.size_box.text() == preset.size
        return self.asked_look == LOOKS[preset.look]

    @property
    def asked_look(self) -> float | None:
        """What the first choice asks of the formats that have a quality, if it is chosen."""
        return LOOKS[_WORDS[self.look.value()]] if self.by_look.isChecked() else None

    @property
    def total(self) -> int | None:
        is_total = self.by_size.isChecked() and self.scope.currentData()
        return parse_size(self.size_box.text()) if is_total else None

    @property
    def target(self) -> Target:
        """Raises `ArgumentError` while a typed size or side cannot be read."""
        target = Target(
            resize=self._box(),
            crop=self._crops,
            metadata=self.metadata.currentData(),
        )
        if self.by_size.isChecked():
            return target if self.total else replace(target, size=parse_size(self.size_box.text()))
        if self.by_error.isChecked():
            return replace(target, max_error=parse_number(self.error.text()))
        if self.by_psnr.isChecked():
            return replace(target, psnr=self.psnr.value())
        if self.by_rank.isChecked():
            shown = (
                self._shown
                if self._shown.names_a_rank
                else replace(self._shown, rank=self.rank.value())
            )
            return replace(
                shown,
                resize=target.resize,
                crop=target.crop,
                metadata=target.metadata,
                is_lenient=True,
            )
        if self._is_lossless:
            return replace(target, uncut=True)
        return replace(target, look=self.asked_look, is_lenient=self._is_batch)

    def restore(self, preferences: Preferences, group: str) -> None:
        choice, look, size, scope = preferences.choices(group, ["0", "1", "200 KB", "each"])
        self.look.setValue(int(look) if look.isdecimal() else 1)
        self.size_box.setText(size)
        self.scope.setCurrentText(scope)
        (self.by_size if choice == "1" else self.by_look).setChecked(True)

    def remember(self, preferences: Preferences, group: str) -> None:
        """A rank, a PSNR or a size in pixels suits one picture, and does not go on to the next."""
        texts = self.size_box.text(), self.scope.currentText()
        preferences.set(group, [str(self._choices.checkedId()), str(self.look.value()), *texts])


def _grid(*rows: tuple[QWidget, QWidget | QLayout]) -> QGridLayout:
    grid = configure(QGridLayout(), verticalSpacing=4)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setColumnStretch(1, 1)
    for index, (name, control) in enumerate(rows):
        grid.addWidget(name, index, 0)
        grid.addLayout(row(control), index, 1)
        grid.setRowMinimumHeight(index, 28)
    return grid
