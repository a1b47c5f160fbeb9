"""The header of a JPEG XL codestream. imagecodecs returns bare pixels, so it is read here."""

from dataclasses import dataclass

from imgsvd.formats.bits import Bits

_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
ALPHA = 0
_GREY, _XYB, _D65 = 1, 2, 1
# From JPEG XL's primaries, under a D65 white, to H.273's.
_PRIMARIES = {1: 1, 9: 9, 11: 12}
SRGB = (1, 13)


@dataclass
class Codestream:
    width: int
    height: int
    bits: int = 8
    is_float: bool = False
    is_grey: bool = False
    is_animated: bool = False
    extra_channels: tuple[int, ...] = ()
    premultiplied: bool = False
    is_xyb: bool = True
    has_profile: bool = False
    code_points: tuple[int, int] | None = SRGB
    """None if it takes a profile to describe the colours."""


class _Bits(Bits):
    def choice(self, *codings: int | tuple[int, int]) -> int:
        """Two bits pick one of four codings: a constant, or a width in bits and an offset."""
        coding = codings[self.take(2)]
        return coding if isinstance(coding, int) else self.take(coding[0]) + coding[1]

    def enum(self) -> int:
        return self.choice(0, 1, (4, 2), (6, 18))

    def size(self) -> tuple[int, int]:
        is_small = self.take()

        def side() -> int:
            if is_small:
                return 8 * (self.take(5) + 1)
            return self.choice((9, 1), (13, 1), (18, 1), (30, 1))

        height, ratio = side(), self.take(3)
        if not ratio:
            return side(), height
        across, down = _RATIOS[ratio - 1]
        return height * across // down, height

    def depth(self) -> tuple[int, bool]:
        """The bits of a sample, and whether it is a float."""
        if not self.take():
            return self.choice(8, 10, 12, (6, 1)), False
        bits, _exponent = self.choice(32, 16, 24, (6, 1)), self.take(4)
        return bits, True


def read_header(codestream: bytes) -> Codestream:
    bits = _Bits(codestream[2:4096], "little")
    header = Codestream(*bits.size())
    if bits.take():  # all defaults
        return header
    if bits.take():
        is_transposed = bits.take(3) >= 4
        if is_transposed:  # libjxl turns the picture upright.
            header.width, header.height = header.height, header.width
        header.is_animated = _read_presentation(bits)
    header.bits, header.is_float = bits.depth()
    bits.take()  # whether 16-bit buffers suffice
    for _ in range(bits.choice(0, 1, (4, 2), (12, 1))):
        kind = ALPHA
        if not bits.take():
            kind, _depth, _shift = bits.enum(), bits.depth(), bits.choice(0, 3, 4, (3, 1))
            bits.take(8 * bits.choice(0, (4, 0), (5, 16), (10, 48)))  # its name
            header.premultiplied = kind == ALPHA and bool(bits.take())
        header.extra_channels += (kind,)
        if kind != ALPHA:
            return header
    header.is_xyb = bool(bits.take())
    if not bits.take():
        header.has_profile = bool(bits.take())
        space = bits.enum()
        header.is_grey = space == _GREY
        header.code_points = None if header.has_profile else _read_code_points(bits, space)
    return header


def _read_presentation(bits: _Bits) -> bool:
    """Step over the display size, preview and timing. True for an animation."""
    if bits.take():
        bits.size()
    if bits.take():
        in_eighths = bits.take()
        side = (16, 32, (5, 1), (9, 33)) if in_eighths else ((6, 1), (8, 65), (10, 321), (12, 1345))
        bits.choice(*side)
        if not bits.take(3):
            bits.choice(*side)
    if not bits.take():
        return False
    bits.choice(100, 1000, (10, 1), (30, 1))
    bits.choice(1, 1001, (8, 1), (10, 1))
    bits.choice(0, (3, 0), (16, 0), (32, 0))
    bits.take()
    return True


def _read_code_points(bits: _Bits, space: int) -> tuple[int, int] | None:
    if space == _XYB or bits.enum() != _D65:
        return None
    primaries = 1 if space == _GREY else bits.enum()
    if primaries not in _PRIMARIES or bits.take():  # The bit announces a plain gamma.
        return None
    return _PRIMARIES[primaries], bits.enum()
