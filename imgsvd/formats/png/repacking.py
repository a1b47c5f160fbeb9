"""Changing a finished PNG file without changing a pixel."""

import zlib

import numpy as np

from imgsvd.base.parallel import strips
from imgsvd.data.dataset import Dataset
from imgsvd.formats.png import texts
from imgsvd.formats.png.animated import has_hidden_still
from imgsvd.formats.png.chunks import STAMP, ImageHeader, assemble, chunk, chunks_of, deflated_rows
from imgsvd.formats.png.filters import deflate
from imgsvd.formats.png.reader import FOR_SHOWING
from imgsvd.formats.png.writer import density_chunk

_ANIMATION = (b"acTL", b"fcTL", b"IDAT", b"fdAT")
# By the most bytes of rows and of their stream that it is given.
_LEVELS = {12: (5e6, 2e6), 10: (40e6, 4e6)}


def polish(data: bytes) -> bytes:
    """Deflate again, as hard as the size leaves time for."""
    chunks = list(chunks_of(data))
    stream, size = deflated_rows(chunks), ImageHeader.of(chunks[0][1]).most_bytes
    affordable = [
        level for level, (rows, coded) in _LEVELS.items() if size < rows and len(stream) < coded
    ]
    if not affordable or b"acTL" in dict(chunks):
        return data
    rows = np.frombuffer(zlib.decompressobj().decompress(stream, size), np.uint8)
    head = b"".join(chunk(kind, body) for kind, body in chunks if kind != b"IDAT")
    return min(data, assemble(head, deflate(rows, affordable[0])), key=len)


def repack(content: bytes, dataset: Dataset) -> bytes | None:
    chunks = list(chunks_of(content))
    if chunks[0][0] != b"IHDR" or has_hidden_still(chunks):
        return None
    head = b"".join(chunk(kind, body) for kind, body in chunks if kind in FOR_SHOWING)
    said = texts.texts_of(chunks)
    tags = dataset.metadata.tags
    head += density_chunk(dataset.meaning.dpi)
    has_only_text = said.keys() <= texts.CREDITS.keys() and b"eXIf" not in dict(chunks)
    if has_only_text and (tags.main or tags.properties):  # That is the shortest form of credits.
        head += b"".join(chunk(kind, body) for kind, body in chunks if kind in texts.KINDS)
    else:
        head += texts.metadata_chunks(dataset)
    if b"acTL" in dict(chunks):
        frames = (chunk(kind, body) for kind, body in chunks if kind in _ANIMATION)
        return assemble(head + b"".join(frames), b"")
    # Inflating finds where the picture ends, so that nothing hidden after it is passed on.
    stream, inflater = deflated_rows(chunks), zlib.decompressobj()
    for run in strips(len(stream), 1 << 16):
        inflater.decompress(stream[run])
    return assemble(head, stream[: len(stream) - len(inflater.unused_data)])


def with_stamp(data: bytes, stamp: bytes) -> bytes:
    end = chunk(b"IEND", b"")
    return data.removesuffix(end) + chunk(STAMP, stamp) + end
