"""The measures that a goal or a comparison can be in."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    """A measure of quality, where higher is better."""

    name: str
    """As a report calls it."""
    wording: str
    slack: float
    """How far a search may overshoot."""
    slope: float
    """What halving an encoder's step usually gains."""
    is_costly: bool = False
    """If so, even a search among whole settings stops once it is within the slack."""


PSNR = Measure("psnr", "{} dB", slack=0.04, slope=4.2)
LOOK = Measure("look", "a score of {}", slack=0.6, slope=9, is_costly=True)
