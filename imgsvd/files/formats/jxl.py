"""JPEG XL, through imagecodecs. It returns bare pixels, so the header is read here."""

from contextlib import suppress
from dataclasses import dataclass, replace

from imgsvd.core.parallel import CORES
from imgsvd.errors import ReadError
from imgsvd.files.color import profiles
from imgsvd.files.content import Bits, Content, DamageError, check_size
from imgsvd.files.formats import libjxl
from imgsvd.files.formats.record import Format
from imgsvd.files.metadata import boxes, exif
from imgsvd.files.raster import Raster
from imgsvd.picture import Array

_BARE_SIGNATURE = b"\xff\x0a"
_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_ALPHA = 0
_GREY, _XYB, _D65 = 1, 2, 1
# From JPEG XL's primaries, under a D65 white, to H.273's.
_PRIMARIES = {1: 1, 9: 9, 11: 12}
_SRGB, _LINEAR_SRGB = (1, 13), (1, 8)


@dataclass
class _Header:
    width: int
    height: int
    bits: int = 8
    is_animated: bool = False
    extra_channels: tuple[int, ...] = ()
    premultiplied: bool = False
    is_xyb: bool = True
    has_profile: bool = False
    code_points: tuple[int, int] | None = _SRGB
    """None if it takes a profile to describe the colours."""


def read(content: Content) -> Raster:
    import imagecodecs

    parts = {} if content[:2] == _BARE_SIGNATURE else _boxes(content)
    header = _read_header(_Bits(parts.get(b"jxlc", content)[2:4096], "little"))
    check_size(header.width, header.height, 8 if header.bits <= 16 else 16)
    if header.extra_channels not in ((), (_ALPHA,)):
        raise ReadError(
            "It is a JPEG XL file with extra channels, such as CMYK, depth or spot colours. "
            "Export it as RGB first."
        )
    # libjxl turns the picture upright, and the format says to ignore EXIF's orientation.
    if header.is_animated:
        frames = imagecodecs.jpegxl_decode(content, numthreads=CORES)
        first = imagecodecs.jpegxl_decode(content, index=0, numthreads=CORES)
        frames = frames.reshape(-1, *first.shape)
        raster = _raster(frames[0], header, content, parts)
        raster.count, raster.page = len(frames), lambda at: replace(raster, samples=frames[at])
        return raster
    return _raster(
        imagecodecs.jpegxl_decode(content, index=0, numthreads=CORES), header, content, parts
    )


def _raster(samples: Array, header: _Header, content: Content, parts: dict[bytes, bytes]) -> Raster:
    raster = Raster(samples, premultiplied=header.premultiplied, orientation=1)
    if samples.dtype.kind == "u":
        raster.bits = header.bits
    if header.is_xyb and header.has_profile:
        if profiles.hdr_code_points(libjxl.profile(content[:], of_source=True) or b""):
            raise profiles.hdr_refusal("lossy JPEG XL with an HDR profile")
        _replace_linear_light(raster, content, header.is_animated)
    elif header.code_points is None:
        raster.icc = libjxl.profile(content[:])
        if not raster.icc:
            raster.notes.append("colour profile ignored: it cannot be read on this system")
    elif header.code_points != _SRGB:
        raster.code_points = header.code_points
    raster.tags = exif.read_boxed_tags(parts.get(b"Exif", b""))
    raster.tags.add_xmp(parts.get(b"xml "))
    return raster


def _replace_linear_light(raster: Raster, data: bytes, is_animated: bool) -> None:
    """A lossy file with a profile comes back as linear sRGB, whose shadows band in 8 bits."""
    samples = None if is_animated else libjxl.in_srgb(data, raster.samples)
    if samples is None:
        raster.code_points = _LINEAR_SRGB
    else:
        raster.samples, raster.bits = samples, None
    raster.notes.append("colours converted to sRGB")


def _boxes(content: Content) -> dict[bytes, bytes]:
    import imagecodecs

    parts: dict[bytes, bytes] = {}
    for kind, span in boxes.boxes(content):
        body = content[span]
        if kind == b"jxlp":
            parts[b"jxlc"] = (parts.get(b"jxlc", b"") + body[4:4100])[:4096]
        elif kind == b"brob":
            with suppress(RuntimeError):
                parts[body[:4]] = bytes(imagecodecs.brotli_decode(body[4:]))
        else:
            parts[kind] = body
    if b"jxlc" not in parts:
        raise DamageError("it holds no picture")
    return parts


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

    def depth(self) -> int:
        if not self.take():
            return self.choice(8, 10, 12, (6, 1))
        bits, _exponent = self.choice(32, 16, 24, (6, 1)), self.take(4)
        return bits


def _read_header(bits: _Bits) -> _Header:
    header = _Header(*bits.size())
    if bits.take():  # all defaults
        return header
    if bits.take():
        header.is_animated = _read_presentation(bits)
    header.bits = bits.depth()
    bits.take()  # whether 16-bit buffers suffice
    for _ in range(bits.choice(0, 1, (4, 2), (12, 1))):
        kind = _ALPHA
        if not bits.take():
            kind, _depth, _shift = bits.enum(), bits.depth(), bits.choice(0, 3, 4, (3, 1))
            bits.take(8 * bits.choice(0, (4, 0), (5, 16), (10, 48)))  # its name
            header.premultiplied = kind == _ALPHA and bool(bits.take())
        header.extra_channels += (kind,)
        if kind != _ALPHA:
            return header
    header.is_xyb = bool(bits.take())
    if not bits.take():
        header.has_profile = bool(bits.take())
        header.code_points = None if header.has_profile else _read_code_points(bits)
    return header


def _read_presentation(bits: _Bits) -> bool:
    """Step over the orientation, display size, preview and timing. True for an animation."""
    bits.take(3)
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


def _read_code_points(bits: _Bits) -> tuple[int, int] | None:
    space = bits.enum()
    if space == _XYB or bits.enum() != _D65:
        return None
    primaries = 1 if space == _GREY else bits.enum()
    if primaries not in _PRIMARIES or bits.take():  # The bit announces a plain gamma.
        return None
    return _PRIMARIES[primaries], bits.enum()


JXL = Format("JPEG XL", (".jxl",), rb"\xff\x0a|\0\0\0\x0cJXL ", read)
