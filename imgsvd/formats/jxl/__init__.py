"""JPEG XL, through imagecodecs."""

from contextlib import suppress
from functools import partial

import numpy as np

from imgsvd.base.parallel import CORES
from imgsvd.data.color import profiles
from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import Coloring, Meaning
from imgsvd.data.metadata import exif
from imgsvd.data.metadata.record import Metadata
from imgsvd.data.parts import Values
from imgsvd.errors import ReadError
from imgsvd.formats import boxes
from imgsvd.formats.building import dataset_of, one_frame
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.damage import DamageError
from imgsvd.formats.jxl import libjxl
from imgsvd.formats.jxl.header import ALPHA, SRGB, Codestream, read_header
from imgsvd.formats.record import Format

_BARE_SIGNATURE = b"\xff\x0a"
_LINEAR_SRGB = (1, 8)


def open_jxl(source: ByteSource) -> Dataset:
    content = source.whole()
    parts = {} if content[:2] == _BARE_SIGNATURE else _boxes(content)
    header = read_header(parts.get(b"jxlc", content))
    if header.extra_channels not in ((), (ALPHA,)):
        raise ReadError(
            "It is a JPEG XL file with extra channels, such as CMYK, depth or spot colours. "
            "Export it as RGB first."
        )
    # A lossy file with a profile comes back as linear sRGB, whose shadows band in 8 bits.
    is_linear = header.is_xyb and header.has_profile
    asks_for_srgb = is_linear and libjxl.is_available() and not header.is_animated
    icc, code_points, notes = None, None, tuple[str, ...]()
    if is_linear:
        if profiles.hdr_code_points(libjxl.profile(content, of_source=True) or b""):
            raise profiles.hdr_refusal("lossy JPEG XL with an HDR profile")
        code_points = None if asks_for_srgb else _LINEAR_SRGB
        notes = ("colours converted to sRGB",)
    elif header.code_points is None:
        icc = libjxl.profile(content)
        notes = () if icc else ("colour profile ignored: it cannot be read on this system",)
    elif header.code_points != SRGB:
        code_points = header.code_points
    samples, axes = _samples(content, header, asks_for_srgb)
    fills_type = asks_for_srgb or samples.dtype.kind == "f" or header.bits in (8, 16)
    coloring = Coloring(
        icc, bits=None if fills_type else header.bits, is_premultiplied=header.premultiplied
    )
    # The format says to ignore EXIF's orientation.
    tags = exif.read_boxed_tags(parts.get(b"Exif", b""))
    tags.add_xmp(parts.get(b"xml "))
    meaning = Meaning(coloring=coloring, dpi=tags.dpi)
    dataset = dataset_of(samples, meaning, Metadata(tags), axes=axes, code_points=code_points)
    return dataset.changed(notes=dataset.notes + notes, conversions=notes if is_linear else ())


def _samples(content: bytes, header: Codestream, in_srgb: bool) -> tuple[Values, str | None]:
    import imagecodecs

    count = (1 if header.is_grey else 3) + len(header.extra_channels)
    dtype: type[np.generic] = np.uint8 if header.bits <= 8 else np.uint16
    if header.is_float or header.bits > 16:
        dtype = np.float16 if header.bits == 16 else np.float32
    decode = partial(imagecodecs.jpegxl_decode, content, index=0, numthreads=CORES)
    if in_srgb:
        decode = partial(libjxl.in_srgb, content, (header.height, header.width, count), dtype)
    first = one_frame((header.width, header.height), count, dtype, decode)
    if not header.is_animated:
        return first, None
    # Only decoding them tells how many frames there are.
    frames = imagecodecs.jpegxl_decode(content, numthreads=CORES).reshape(-1, *first.shape)
    return frames, "TYXS"[: frames.ndim]


def _boxes(content: bytes) -> dict[bytes, bytes]:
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


JXL = Format("JPEG XL", (".jxl",), rb"\xff\x0a|\0\0\0\x0cJXL ", open_jxl)
