"""What an export produced."""

import math
from dataclasses import dataclass
from pathlib import Path

from imgsvd import units


@dataclass(frozen=True)
class Report:
    """Measured on the file, against the source resized and as the format must hold it."""

    format: str
    bytes: int
    psnr: float
    ssim: float
    rank: int | None
    """None if no rank was cut."""
    method: str | None
    color: str | None
    quality: int | None
    source_bytes: int | None
    notes: tuple[str, ...]
    look: float | None
    """The SSIMULACRA 2 score. None for a measurement."""
    width: int
    height: int
    frames: int
    max_error: float
    """The most that any value is off by, in the data's own units."""
    exact: bool
    """Whether another program reads the same numbers from the file as from its source."""
    compression_ratio: float | None = None
    """The picture's numbers over those of its factors at the rank. It counts no bytes."""
    energy: float | None = None
    """The share that the rank keeps."""
    hint: str | None = None
    """How the file could be made smaller, if it is lossless only because nothing was asked."""
    path: Path | None = None

    @property
    def look_word(self) -> str | None:
        """From "poor" through "fair", "good" and "very good" to "flawless"."""
        return None if self.look is None else units.look_word(self.look)

    @property
    def fidelity(self) -> str:
        """Such as "exact" or "38.2 dB"."""
        if self.exact or self.psnr < math.inf:
            return units.format_psnr(self.psnr)
        return "no further loss"

    @property
    def grew(self) -> bool:
        return self.source_bytes is not None and self.bytes > self.source_bytes
