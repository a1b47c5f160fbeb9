"""The colours that an AV1 stream declares, which count where its container is silent."""

from contextlib import suppress

from imgsvd.formats.bits import Bits
from imgsvd.formats.damage import CutShortError

_SEQUENCE_HEADER = 1


def code_points(stream: bytes) -> tuple[int, int] | None:
    """H.273 primaries and transfer."""
    bits = Bits(stream[:400], "big")
    with suppress(CutShortError):
        while True:
            _, kind, has_extension, has_size, _ = map(bits.take, (1, 4, 1, 1, 1))
            bits.take(8 * has_extension)
            size, shift, goes_on = 0, 0, has_size
            while goes_on:
                goes_on, size, shift = bits.take(), size | bits.take(7) << shift, shift + 7
            if kind == _SEQUENCE_HEADER:
                return _from_sequence_header(bits)
            bits.take(8 * size)
    return None


def _from_sequence_header(bits: Bits) -> tuple[int, int] | None:
    profile, _, is_reduced = map(bits.take, (3, 1, 1))
    if is_reduced:
        bits.take(5)
    elif bits.take():  # Timing, which no still picture has.
        return None
    else:
        has_delays = bits.take()
        for _ in range(bits.take(5) + 1):
            bits.take(12)
            bits.take(bits.take(5) > 7)
            bits.take(4 * (has_delays and bits.take()))
    bits.take(bits.take(4) + bits.take(4) + 2)  # the size
    bits.take(7 * (not is_reduced and bits.take()) + 3)
    if not is_reduced:
        has_order = bits.take(5) & 1
        bits.take(2 * has_order)
        if (bits.take() or bits.take()) and not bits.take():
            bits.take()
        bits.take(3 * has_order)
    is_deep = bits.take(4) & 1
    bits.take((profile == 2 and is_deep) + (profile != 1))
    return (bits.take(8), bits.take(8)) if bits.take() else None
