"""WebP, read through imagecodecs because Pillow holds the GIL while it decodes."""

import io
import struct
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import Coloring, Meaning
from imgsvd.data.metadata import exif
from imgsvd.data.metadata.record import Attachment, Metadata
from imgsvd.data.picture import Picture
from imgsvd.data.transparency import interleaved
from imgsvd.formats.animation import as_played, coded_changes, sides, timing_of
from imgsvd.formats.building import check_frame, dataset_of, one_frame
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.damage import CutShortError, DamageError
from imgsvd.formats.record import Capacity, Encoders, Finishing, Format, Mode

Chunk = tuple[bytes, bytes]

_FLAGS = {b"ICCP": 32, b"ALPH": 16, b"EXIF": 8, b"XMP ": 4, b"ANIM": 2}
_CODED = (b"ALPH", b"VP8 ", b"VP8L")
_STAMP = b"isvd"
_KNOWN = {*_FLAGS, *_CODED, b"VP8X", b"ANMF", _STAMP}
_NO_BLENDING = b"\2"
_FRAME_FIELDS = 16


def open_webp(source: ByteSource) -> Dataset:
    import imagecodecs

    size = _size(source[12:30])
    check_frame(*size, 4)
    content = source.whole()
    chunks = list(_chunks(content))
    named = dict(chunks)
    tags = exif.read_tags(named.get(b"EXIF"))
    tags.add_xmp(named.get(b"XMP "))
    unknown = (Attachment(f"chunk “{k.decode('latin-1')}”") for k in named if k not in _KNOWN)
    metadata = Metadata(tags, tuple(unknown))
    coloring = Coloring(named.get(b"ICCP"))
    meaning = Meaning(coloring=coloring, orientation=tags.orientation, dpi=tags.dpi)
    frames = [body for kind, body in chunks if kind == b"ANMF"]
    if not frames:
        has_alpha = b"ALPH" in named or bool(named.get(b"VP8L", bytes(5))[4] & 0x10)
        decode = partial(imagecodecs.webp_decode, content, hasalpha=has_alpha)
        return dataset_of(one_frame(size, 3 + has_alpha, np.uint8, decode), meaning, metadata)
    # Only Pillow places a frame that is smaller than the canvas.
    from PIL.WebPImagePlugin import WebPImageFile

    from imgsvd.formats.pillow_images import frames_of

    image = WebPImageFile(source.stream())
    samples, axes = frames_of(image, len(frames), image.mode)
    durations = as_played(int.from_bytes(body[12:15], "little") for body in frames)
    meaning = replace(meaning, durations=durations, plays=image.info.get("loop", 0))
    return dataset_of(samples, meaning, metadata, axes=axes)


def write(picture: Picture, quality: int, lossless: bool = False) -> bytes:
    from PIL import Image

    def coded(samples: Array) -> list[Chunk]:
        file = io.BytesIO()
        # In a lossless file the quality is only the effort.
        options = {"quality": 50, "lossless": True, "exact": True} if lossless else {}
        Image.fromarray(samples).save(file, "WEBP", **{"quality": quality} | options)
        return [chunk for chunk in _chunks(file.getvalue()) if chunk[0] in _CODED]

    samples, size = interleaved(picture.tall), (picture.width, picture.height)
    if not picture.is_stack:
        return _file(coded(samples), size, picture, picture.icc)
    # Put together here, because libwebp drops a frame that hardly changes.
    changes = coded_changes(samples, picture.height, coded, alignment=2)
    chunks = [(b"ANIM", struct.pack("<4xH", min(picture.meaning.plays, 65535)))]
    for (area, part), duration in zip(changes, timing_of(picture), strict=True):
        width, height = sides(area)
        place = area[1].start // 2, area[0].start // 2, width - 1, height - 1
        fields = _threes(*place, min(duration, 2**24 - 1)) + _NO_BLENDING
        chunks.append((b"ANMF", fields + _joined(part)))
    return _file(chunks, size, picture, picture.icc)


def repack(content: bytes, dataset: Dataset) -> bytes:
    chunks = list(_chunks(content))
    kept = []
    for kind, body in chunks:
        if kind == b"ANMF":  # A frame may have chunks of any kind too.
            inner = _chunks_within(body, _FRAME_FIELDS, len(body))
            body = body[:_FRAME_FIELDS] + _joined([each for each in inner if each[0] in _CODED])
        if kind in (*_CODED, b"ANIM", b"ANMF"):
            kept.append((kind, body))
    icc = dict(chunks).get(b"ICCP") or dataset.meaning.coloring.icc
    return _file(kept, _size(content[12:30]), dataset, icc)


def with_stamp(data: bytes, stamp: bytes) -> bytes:
    return _joined([(b"RIFF", data[8:] + _joined([(_STAMP, stamp)]))])


def _file(
    coded: list[Chunk],
    size: tuple[int, int],
    dataset: Dataset,
    icc: bytes | None,
) -> bytes:
    tags = dataset.metadata.tags
    block = tags.with_layout(dataset.meaning.dpi, dataset.meaning.orientation).to_block() or b""
    after = [(b"EXIF", block.removeprefix(exif.PREFIX)), (b"XMP ", tags.packet or b"")]
    chunks = [chunk for chunk in ((b"ICCP", icc or b""), *coded, *after) if chunk[1]]
    if flags := sum(flag for kind, flag in _FLAGS.items() if kind in dict(chunks)):
        if dataset.opacity is not None:
            flags |= _FLAGS[b"ALPH"]
        chunks.insert(0, (b"VP8X", struct.pack("<I", flags) + _threes(size[0] - 1, size[1] - 1)))
    return _joined([(b"RIFF", b"WEBP" + _joined(chunks))])


def _threes(*numbers: int) -> bytes:
    """Each number in three bytes."""
    return b"".join(number.to_bytes(3, "little") for number in numbers)


def _joined(chunks: list[Chunk]) -> bytes:
    return b"".join(struct.pack("<4sI", k, len(v)) + v + bytes(len(v) % 2) for k, v in chunks)


def _chunks(content: bytes) -> Iterator[Chunk]:
    end = 8 + int.from_bytes(content[4:8], "little")
    if end > len(content):
        raise CutShortError
    return _chunks_within(content, 12, end)


def _chunks_within(content: bytes, start: int, end: int) -> Iterator[Chunk]:
    while start + 8 <= end:
        kind, length = struct.unpack_from("<4sI", content, start)
        yield kind, content[start + 8 : start + 8 + length]
        start += 8 + length + length % 2


def _size(first_chunk: bytes) -> tuple[int, int]:
    if len(first_chunk) < 13:
        raise CutShortError
    kind, fields = first_chunk[:4], int.from_bytes(first_chunk[8:], "little")
    if kind == b"VP8X":
        return (fields >> 32 & 0xFFFFFF) + 1, (fields >> 56) + 1
    if kind == b"VP8L":
        return (fields >> 8 & 0x3FFF) + 1, (fields >> 22 & 0x3FFF) + 1
    if kind == b"VP8 ":
        return fields >> 48 & 0x3FFF, fields >> 64 & 0x3FFF
    raise DamageError("its header is wrong")


WEBP = Format(
    "WebP",
    (".webp",),
    rb"RIFF....WEBP",
    open_webp,
    Encoders(
        (Mode(write, guess=78, span=12), Mode(partial(write, lossless=True), is_lossless=True))
    ),
    Capacity(max_side=16_383, max_bits=8, grey=False),
    Finishing(repack=repack, with_stamp=with_stamp),
    has_quality=True,
    hint="Smaller than JPEG. Opens in browsers and most programs.",
    working_memory=8,
)
