"""JPEG XL, through imagecodecs."""

from contextlib import suppress
from dataclasses import replace

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import CORES
from imgsvd.data.color import profiles
from imgsvd.data.metadata import exif
from imgsvd.errors import ReadError
from imgsvd.formats import boxes, libjxl
from imgsvd.formats.content import Content, DamageError, check_size
from imgsvd.formats.jxl_header import ALPHA, SRGB, Header, read_header
from imgsvd.formats.raster import Raster
from imgsvd.formats.record import Format

_BARE_SIGNATURE = b"\xff\x0a"
_LINEAR_SRGB = (1, 8)


def read(content: Content) -> Raster:
    import imagecodecs

    parts = {} if content[:2] == _BARE_SIGNATURE else _boxes(content)
    header = read_header(parts.get(b"jxlc", content))
    check_size(header.width, header.height, 8 if header.bits <= 16 else 16)
    if header.extra_channels not in ((), (ALPHA,)):
        raise ReadError(
            "It is a JPEG XL file with extra channels, such as CMYK, depth or spot colours. "
            "Export it as RGB first."
        )
    # libjxl turns the picture upright, and the format says to ignore EXIF's orientation.
    first = imagecodecs.jpegxl_decode(content, index=0, numthreads=CORES)
    raster = _raster(first, header, content, parts)
    if header.is_animated:
        frames = imagecodecs.jpegxl_decode(content, numthreads=CORES).reshape(-1, *first.shape)
        raster.count, raster.page = len(frames), lambda at: replace(raster, samples=frames[at])
    return raster


def _raster(samples: Array, header: Header, content: Content, parts: dict[bytes, bytes]) -> Raster:
    raster = Raster(samples, premultiplied=header.premultiplied, orientation=1)
    if samples.dtype.kind == "u":
        raster.bits = header.bits
    if header.is_xyb and header.has_profile:
        if profiles.hdr_code_points(libjxl.profile(content, of_source=True) or b""):
            raise profiles.hdr_refusal("lossy JPEG XL with an HDR profile")
        _replace_linear_light(raster, content, header.is_animated)
    elif header.code_points is None:
        raster.icc = libjxl.profile(content)
        if not raster.icc:
            raster.notes.append("colour profile ignored: it cannot be read on this system")
    elif header.code_points != SRGB:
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


JXL = Format("JPEG XL", (".jxl",), rb"\xff\x0a|\0\0\0\x0cJXL ", read)
