"""Numbers as the window writes them."""

import math
from collections.abc import Sequence

import numpy as np

from imgsvd.base.arrays import Array

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def subscript(number: int) -> str:
    return str(number).translate(_SUBSCRIPTS)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def round_number_from(value: float, steps: Sequence[int] = (1, 2, 5, 10)) -> float:
    """The first of these steps, times a power of ten, that reaches `value`."""
    decade = 10.0 ** math.floor(math.log10(value))
    return next((step * decade for step in steps if step * decade >= value), 10 * decade)


def number_texts(values: Array, digits: int = 3) -> list[str]:
    """All with the decimals that give the largest its `digits`, or more if they lie close together.

    Whole numbers stay whole.
    """
    flat = np.asarray(values, float).ravel()
    present = flat[np.isfinite(flat)]
    largest = float(np.abs(present).max(initial=0)) or 1.0
    spread = float(np.ptp(present)) if present.size else 0.0
    scale = min(largest, 100 * spread) if spread > 1e-12 * largest else largest
    style = f"z.{digits + math.ceil(math.log10(largest / scale))}g"
    if scale >= 1e-3 and largest < (1e7 if scale == largest and present.size < 2 else 1e11):
        decimals = max(0, digits - 1 - math.floor(math.log10(scale * 1.0001)))
        exact = (n for n in range(decimals) if np.abs(present - present.round(n)).sum() < 1e-12)
        style = f"z.{next(exact, decimals)}f"
    texts = (format(value, style) if math.isfinite(value) else "–" for value in flat.tolist())
    return [text.replace("-", "−") for text in texts]


def number_text(value: float, digits: int = 4) -> str:
    return number_texts(np.array(value), digits)[0]
