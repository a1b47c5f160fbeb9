"""Ready settings for the usual places that a picture is sent to."""

from dataclasses import dataclass

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QToolButton, QWidget

from imgsvd.formats import JPEG, WEBP, Format
from imgsvd.gui.dialogs.side import choice_button
from imgsvd.gui.widgets import configure, label, row

AS_IT_IS = "As it is"


@dataclass(frozen=True)
class Preset:
    """What to put in the fields of a dialog. It has no effect beyond them."""

    name: str
    hint: str
    look: str = "good"
    size: str | None = None
    """Takes the place of the look."""
    side: str = AS_IT_IS
    crop: bool = False
    format: Format | None = None
    """None leaves it to what suits the picture."""


PRESETS = (
    Preset(
        "Form",
        "A JPEG of exactly 600 × 600 pixels, within 100 KB.",
        size="100 KB",
        side="600 × 600",
        crop=True,
        format=JPEG,
    ),
    Preset("E-mail", "Fills a screen, and opens everywhere.", side="1920"),
    Preset("Web", "A WebP that loads quickly.", side="1280", format=WEBP),
    Preset("Keep quality", "Every pixel, and no loss that can be seen.", look="flawless"),
)


class PresetBar(QWidget):
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.marked: Preset | None = None
        self.buttons = {preset.name: self._button(preset) for preset in PRESETS}
        self.setLayout(row(label("For"), 4, *self.buttons.values(), spacing=4))

    def _button(self, preset: Preset) -> QToolButton:
        button = configure(choice_button(preset.name), toolTip=preset.hint)
        button.clicked.connect(lambda: self.chosen.emit(preset))
        return button

    def mark(self, preset: Preset | None) -> None:
        """Show which preset the fields amount to."""
        self.marked = preset
        for each in PRESETS:
            self.buttons[each.name].setChecked(each is preset)
