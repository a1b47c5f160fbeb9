"""Checks of the numbers and names that users pass."""

import math
from collections.abc import Collection
from numbers import Integral, Real

from imgsvd.errors import ArgumentError


def whole_number(name: str, value: object, least: int = 1, most: float = math.inf) -> int:
    is_whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not (isinstance(value, Integral) and is_whole and least <= int(value) <= most):
        allowed = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise ArgumentError(f"{name} must be a whole number {allowed}, not {value!r}.")
    return int(value)


def one_of(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ArgumentError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def energy_share(value: object) -> None:
    if not _is_within(value, 1):
        raise ArgumentError(
            f"energy must be a share above 0 and at most 1, such as 0.99 for 99 %, not {value!r}."
        )


def decibels(value: object) -> None:
    if not _is_within(value, math.inf):
        raise ArgumentError(f"psnr must be a positive number of dB, such as 35, not {value!r}.")


def score(value: object) -> None:
    if not _is_within(value, 100):
        raise ArgumentError(
            f"look must be a score above 0 and at most 100, or a word, not {value!r}."
        )


def error_bound(value: object) -> None:
    if isinstance(value, bool) or not (isinstance(value, Real) and 0 <= float(value) < math.inf):
        raise ArgumentError(f"max_error must be 0 or more, in the data's units, not {value!r}.")


def box(value: object) -> int | tuple[int, int]:
    name = "resize, a side or (width, height) in pixels,"
    if isinstance(value, tuple | list) and len(value) == 2:
        return whole_number(name, value[0]), whole_number(name, value[1])
    return whole_number(name, value)


def _is_within(value: object, most: float) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) <= most
