"""The choice between a rank, a size and a quality, for one export or a batch."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDoubleSpinBox, QGridLayout, QRadioButton, QSpinBox, QWidget

from imgsvd.export.target import DEFAULT_PSNR, Target
from imgsvd.gui.widgets import configure, label


class TargetChooser(QWidget):
    """`shown` gives the rank, method and colour of the first choice."""

    changed = Signal()

    def __init__(self, shown: Target, rank_is_fixed: bool) -> None:
        super().__init__()
        self._shown, self._rank_is_fixed = shown, rank_is_fixed
        self.rank = QSpinBox(minimum=1, maximum=99_999, value=shown.rank or 50)
        self.size_box = QDoubleSpinBox(decimals=1, minimum=0.1, maximum=9_999_999, suffix=" KB")
        self.size_box.setSingleStep(10)
        self.size_box.setValue(200)
        self.psnr = QDoubleSpinBox(decimals=1, minimum=10, maximum=120, suffix=" dB")
        self.psnr.setValue(DEFAULT_PSNR)
        self.by_rank = configure(
            QRadioButton("&As shown" if rank_is_fixed else "At r&ank"), checked=True
        )
        self.by_size, self.by_psnr = QRadioButton("F&it in"), QRadioButton("&Reach")
        self.by_psnr.setToolTip(
            "The smallest file with this PSNR. 35 dB looks good, 40 dB flawless."
        )

        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnStretch(1, 1)
        rows: dict[QRadioButton, QSpinBox | QDoubleSpinBox] = {
            self.by_rank: self.rank,
            self.by_size: self.size_box,
            self.by_psnr: self.psnr,
        }
        for index, (choice, box) in enumerate(rows.items()):
            grid.addWidget(choice, index, 0)
            grid.addWidget(box, index, 1)
            box.setAccessibleName(choice.text().replace("&", ""))
            box.valueChanged.connect(choice.click)
            choice.clicked.connect(self.changed)
        if rank_is_fixed:
            self.rank.hide()
            kept = (
                f"rank {shown.rank}"
                if shown.energy is None
                else f"keeping {100 * shown.energy:g} %"
            )
            grid.addWidget(label(kept, "muted"), 0, 1)

    @property
    def target(self) -> Target:
        if self.by_size.isChecked():
            return Target(size=round(self.size_box.value() * 1000))
        if self.by_psnr.isChecked():
            return Target(psnr=self.psnr.value())
        if self._rank_is_fixed:
            return self._shown
        return replace(self._shown, rank=self.rank.value(), energy=None)
