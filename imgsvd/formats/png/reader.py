"""Reading PNG through libpng, which keeps 16-bit colour and gets every kind of tRNS right."""

import struct
import zlib
from contextlib import suppress
from dataclasses import replace

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.data.color import profiles
from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import Channel, Coloring, ColorTable, Meaning
from imgsvd.data.metadata.record import Attachment, Metadata
from imgsvd.data.parts import Values
from imgsvd.formats.building import check_frame, dataset_of, one_frame
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.damage import DamageError
from imgsvd.formats.png import animated, texts
from imgsvd.formats.png.chunks import (
    GREY,
    GREY_ALPHA,
    METRES_AN_INCH,
    PALETTE,
    RGB,
    RGB_ALPHA,
    SAMPLES,
    SIGNATURE,
    STAMP,
    ImageHeader,
    assemble,
    chunks_of,
    decoded,
    deflated_rows,
)

FOR_SHOWING = {b"IHDR", b"PLTE", b"tRNS", b"gAMA", b"cHRM", b"sRGB", b"iCCP", b"cICP"}
"""The chunks that say how the pixels are to be read and shown."""
_UNDERSTOOD = {*FOR_SHOWING, *texts.KINDS, b"pHYs", b"eXIf", b"acTL", b"fcTL", STAMP}
# They only help some decoder along.
_HINTS = {b"CgBI", b"iDOT", b"bKGD", b"hIST", b"sBIT", b"sPLT"}
_DEPTHS = {
    GREY: (1, 2, 4, 8, 16),
    PALETTE: (1, 2, 4, 8),
    **dict.fromkeys((RGB, GREY_ALPHA, RGB_ALPHA), (8, 16)),
}


def open_png(source: ByteSource) -> Dataset:
    start = source[:64]
    is_apples = start[12:16] == b"CgBI"
    at = start.find(b"IHDR") if is_apples else 12
    if start[:8] != SIGNATURE or start[at : at + 4] != b"IHDR":
        raise DamageError("its header is wrong")
    header = ImageHeader.of(start[at + 4 :])
    if header.depth not in _DEPTHS.get(header.color_type, ()):
        raise DamageError(f"there is no colour type {header.color_type} with {header.depth} bits")
    check_frame(header.width, header.height, _most_samples(header) * max(1, header.depth // 8))
    content = source.whole()
    chunks = list(chunks_of(content, skipped=(b"IDAT", b"fdAT")))
    named, said = dict(chunks), texts.texts_of(chunks)
    tags = texts.tags_of(chunks, said)
    unknown = (kind for kind in named if kind not in _UNDERSTOOD | _HINTS)
    attachments = (*texts.free_texts(said), *map(_as_attachment, unknown))
    coloring, code_points = _coloring(named, is_grey=header.color_type in (GREY, GREY_ALPHA))
    meaning = Meaning(coloring=coloring, orientation=tags.orientation, dpi=_dpi(named) or tags.dpi)
    axes = None
    if int.from_bytes(named.get(b"acTL", b"")[:4]) > 1:
        every = list(chunks_of(content))
        samples, axes, durations, plays = animated.frames_of(header, every)
        meaning = replace(meaning, durations=durations, plays=plays)
        if animated.has_hidden_still(every):
            attachments += (Attachment("the still picture behind the animation"),)
    elif is_apples:
        samples = _apples_samples(content, header)
        meaning = meaning.with_coloring(is_premultiplied=header.color_type == RGB_ALPHA)
    else:
        samples, meaning = _samples(content, header, named, meaning)
    metadata = Metadata(tags, attachments)
    return dataset_of(samples, meaning, metadata, axes=axes, code_points=code_points)


def _samples(
    content: bytes, header: ImageHeader, named: dict[bytes, bytes], meaning: Meaning
) -> tuple[Values, Meaning]:
    """The stored numbers. libpng would look them up in the palette, or stretch them to 8 bits."""
    is_indexed, depth = header.color_type == PALETTE, header.depth
    has_key = b"tRNS" in named and len(named[b"tRNS"]) == {GREY: 2, RGB: 6}.get(header.color_type)
    count = SAMPLES[header.color_type] + has_key
    dtype: type[np.generic] = np.uint16 if depth == 16 else np.uint8
    if is_indexed:
        meaning = replace(meaning, channels=(Channel(table=_table(named)),))
    elif depth == 1:
        dtype = np.bool
    elif depth < 8:
        meaning = meaning.with_coloring(bits=depth)

    def decode() -> Array:
        if is_indexed:
            as_grey = header._replace(color_type=GREY).to_chunk()
            samples = decoded(assemble(as_grey, deflated_rows(list(chunks_of(content)))))
        else:
            samples = np.atleast_3d(decoded(content))[..., :count]
        return (samples >> 8 - depth).astype(dtype) if depth < 8 else samples

    return one_frame((header.width, header.height), count, dtype, decode), meaning


def _table(named: dict[bytes, bytes]) -> ColorTable:
    stored = named.get(b"PLTE", b"")
    if not stored or len(stored) % 3:
        raise DamageError("its palette is missing")
    colors = np.full((len(stored) // 3, 4), 255, np.uint8)
    colors[:, :3] = np.frombuffer(stored, np.uint8).reshape(-1, 3)
    alphas = named.get(b"tRNS", b"")[: len(colors)]
    colors[: len(alphas), 3] = np.frombuffer(alphas, np.uint8)
    return ColorTable.of(colors)


def _apples_samples(content: bytes, header: ImageHeader) -> Values:
    """Xcode packs pictures for iOS with bare Deflate, blue first, and premultiplied."""
    count = SAMPLES[header.color_type]

    def decode() -> Array:
        stream = deflated_rows(list(chunks_of(content)))
        rows = zlib.decompressobj(-zlib.MAX_WBITS).decompress(stream, header.most_bytes)
        samples = decoded(assemble(header.to_chunk(), zlib.compress(rows, 0)))
        return samples[..., [2, 1, 0, 3][:count]] if count > 2 else samples

    return one_frame((header.width, header.height), count, np.uint8, decode)


def _coloring(
    named: dict[bytes, bytes], *, is_grey: bool
) -> tuple[Coloring, tuple[int, int] | None]:
    """With any code points. The first of cICP, iCCP, sRGB, and gAMA with cHRM decides."""
    if len(code_points := named.get(b"cICP", b"")) == 4:
        return Coloring(is_narrow=not code_points[3]), (code_points[0], code_points[1])
    if b"iCCP" in named:
        compressed = named[b"iCCP"].partition(b"\0")[2][1:]
        # What does not inflate is passed on, to be reported as a damaged profile.
        return Coloring(texts.inflated(compressed) or compressed), None
    if b"sRGB" in named:
        return Coloring(), None
    stored, corners = int.from_bytes(named.get(b"gAMA", b"")), None
    # 1 / 2.2 is how most programs say sRGB.
    gamma = 1e5 / stored if 1e3 < stored < 1e6 and abs(stored - 45455) > 600 else None
    if len(chromaticities := named.get(b"cHRM", b"")) == 32:
        points = [(x / 1e5, y / 1e5) for x, y in struct.iter_unpack(">II", chromaticities)]
        corners = tuple(points) if len({*points}) == 4 and all(y for _, y in points) else None
    with suppress(RuntimeError):  # LittleCMS refuses corners that span no colours.
        return Coloring(profiles.profile_for(corners, gamma, is_grey=is_grey)), None
    return Coloring(), None


def _dpi(named: dict[bytes, bytes]) -> tuple[float, float] | None:
    density = named.get(b"pHYs", b"")
    if len(density) != 9 or density[8] != 1:
        return None
    across, down = struct.unpack_from(">II", density)
    return _to_dpi(across), _to_dpi(down)


def _to_dpi(per_metre: int) -> float:
    """300 dpi is stored as 11,811 a metre, and should not come back as 299.9994."""
    dots = per_metre * METRES_AN_INCH
    return round(dots) if round(round(dots) / METRES_AN_INCH) == per_metre else dots


def _most_samples(header: ImageHeader) -> int:
    """A colour key may add alpha."""
    return 2 if header.color_type in (GREY, GREY_ALPHA) else 4


def _as_attachment(kind: bytes) -> Attachment:
    return Attachment("time of the last change" if kind == b"tIME" else f"chunk “{kind.decode()}”")
