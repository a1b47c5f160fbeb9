"""Sizes and percentages, as people type and read them."""

import math
import re
from decimal import Decimal

from imgsvd.errors import ArgumentError

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}
_SIZE = re.compile(r"([\d.,]+)\s*(|[kmg]i?)(b|bytes?)?")
_NUMBER = re.compile(r"\d+[.,]?\d*|[.,]\d+")


def parse_size(text: str) -> int:
    """Read "200KB", "200 kb", "1.5MB", "150KiB" or "200000" as bytes."""
    match = _SIZE.fullmatch(text.strip().lower())
    if not match:
        raise ArgumentError(f"{text!r} is not a size. Write 200KB, 1.5MB, 150KiB or 200000.")
    digits, unit, in_bytes = match.groups()
    if not unit and re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", digits):
        # Bytes have no decimals, so these commas can only group thousands.
        digits = digits.replace(",", "")
    number = _parse_number(digits, text)
    if not unit and re.search("[.,]", digits):
        raise ArgumentError(f"{text!r} is not a whole number of bytes. Add a unit, as in 1.5MB.")
    if not unit and not in_bytes and 0 < number < 1000:
        raise ArgumentError(f"{text!r} could mean bytes or KB. Write {digits}KB or {digits}B.")
    if number * _UNITS[unit] < 1:
        raise ArgumentError(f"{text!r} is less than one byte.")
    return int(number * _UNITS[unit])


def parse_percentage(text: str) -> float:
    """Read "99.5" or "99.5%" as the share 0.995."""
    number = _parse_number(text.strip().removesuffix("%").strip(), text, can_be_thousands=False)
    if 0 < number <= 1 and "%" not in text:
        raise ArgumentError(
            f"{text!r} could mean {number} % or {(number * 100).normalize():f} %. "
            f"Give a percentage, such as {(number * 100).normalize():f}%."
        )
    if not 0 < number <= 100:
        raise ArgumentError(f"{text!r} is not a percentage above 0 and at most 100.")
    return float(number / 100)


def parse_decibels(text: str) -> float:
    """Read "35", "35.5" or "35 dB"."""
    digits = text.strip().lower().removesuffix("db").strip()
    return float(_parse_number(digits, text, can_be_thousands=False))


def parse_number(text: str) -> float:
    """Read "2", "0.5" or "1e-3"."""
    digits, mark, power = text.strip().lower().partition("e")
    if mark and not re.fullmatch(r"[-+]?\d{1,3}", power):
        digits = text
    return float(_parse_number(digits, text).scaleb(int(power or 0)))


def _parse_number(digits: str, text: str, can_be_thousands: bool = True) -> Decimal:
    if not _NUMBER.fullmatch(digits):
        raise ArgumentError(f"{text!r} is not a plain number. Write it like 99.5 or 200000.")
    if can_be_thousands and re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits):
        raise ArgumentError(
            f"The comma in {text!r} could mark thousands or decimals. "
            f"Write {digits.replace(',', '')} or {digits.replace(',', '.')}."
        )
    return Decimal(digits.replace(",", "."))


def format_size(count: float) -> str:
    """Three significant digits, with KB as 1,000 bytes."""
    if count < 999.5:
        return f"{count:.0f} bytes"
    power = 1 if count < 999_500 else 2 if count < 999_500_000 else 3
    value = count / 1000**power
    return f"{value:.{2 if value < 9.995 else 1 if value < 99.95 else 0}f} {' KMG'[power]}B"


def format_change(before: int, after: int) -> str:
    """Such as "94 % smaller" or "3.2× as large"."""
    if after == before:
        return "the same size"
    if after >= 2 * before:
        return f"{after / before:.1f}× as large"
    percent = 100 * abs(after - before) / before
    amount = f"{percent:.0f}" if 1 <= percent < 99 else f"{math.floor(percent * 10) / 10}"
    return f"{amount} % {'larger' if after > before else 'smaller'}"


def share_decimals(share: float) -> int:
    """The decimals of a percentage that show three digits of what is still missing from it."""
    return 0 if share >= 1 else min(10, max(1, 2 - math.floor(math.log10(100 * (1 - share)))))


def format_share(share: float, textbook: bool = False) -> str:
    """A percentage that is rounded down, so that only the whole ever reads 100 %.

    For a worked example it is rounded as a `textbook` does, to one decimal, below 99.9 %.
    """
    if textbook and share < 0.999:
        return f"{100 * share:.1f} %"
    decimals = share_decimals(share)
    return f"{math.floor(share * 10 ** (decimals + 2)) / 10**decimals:.{decimals}f} %"


def format_psnr(decibels: float) -> str:
    return "exact" if decibels == math.inf else f"{decibels:.1f} dB"


def sentence(note: str) -> str:
    """A note, such as "first of 5 frames", as a sentence of its own."""
    return f"{note[:1].upper()}{note[1:].rstrip('.')}."


LOOKS = {"fair": 50, "good": 70, "very good": 80, "flawless": 90}


def look_word(score: float) -> str:
    return next((word for word, least in reversed(LOOKS.items()) if score >= least), "poor")


def format_look(score: float) -> str:
    """Such as "good (72)". It is rounded down, so that the number never belies the word."""
    return f"{look_word(score)} ({math.floor(score)})"


def parse_look(text: str) -> float:
    """Read "70", "good" or "very-good"."""
    word = re.sub(r"[\s_-]+", " ", text.strip().lower())
    if word in LOOKS:
        return LOOKS[word]
    if not _NUMBER.fullmatch(text.strip()):
        raise ArgumentError(f"{text!r} is no look. Give a score up to 100, or {', '.join(LOOKS)}.")
    return float(_parse_number(text.strip(), text, can_be_thousands=False))


def parse_box(text: str) -> int | tuple[int, int]:
    """Read "1920" as the longest side, or "1920x1080" as a box."""
    match = re.fullmatch(r"(\d+)(?:\s*[x×*]\s*(\d+))?\s*(?:px|pixels)?", text.strip().lower())
    if not match:
        raise ArgumentError(f"{text!r} is no size in pixels. Write 1920 or 1920x1080.")
    return (int(match[1]), int(match[2])) if match[2] else int(match[1])
