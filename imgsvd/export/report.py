"""What an export produced."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Report:
    """Measured on the file, against the source as the format must hold it (flattened, 8-bit)."""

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
    path: Path | None = None

    @property
    def grew(self) -> bool:
        return self.source_bytes is not None and self.bytes > self.source_bytes
