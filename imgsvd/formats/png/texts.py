"""A PNG file's text chunks, and the EXIF, XMP and IPTC that they may hold."""

import zlib
from collections.abc import Iterator
from contextlib import suppress

from imgsvd.data.dataset import Dataset
from imgsvd.data.metadata import exif, xmp
from imgsvd.data.metadata.record import Attachment, text_attachment
from imgsvd.formats.png.chunks import Chunk, chunk

KINDS = (b"tEXt", b"zTXt", b"iTXt")
XMP_KEYWORD = "XML:com.adobe.xmp"
CREDITS = {"Author": "dc:creator", "Copyright": "dc:rights", "Creation Time": "xmp:CreateDate"}
_CAPTIONS = {"Title": "dc:title", "Description": "dc:description", "Comment": "dc:description"}
_RAW = "Raw profile type "
_LONGEST_INFLATED = 16_000_000
_LONGEST_KEYWORD = 79


def texts_of(chunks: list[Chunk]) -> dict[str, str]:
    """By their keywords."""
    texts = {}
    for kind, body in chunks:
        name, _, rest = body.partition(b"\0")
        keyword = name.decode("latin-1") if kind in KINDS else ""
        if kind == b"tEXt":
            texts[keyword] = rest.decode("latin-1")
        elif kind == b"zTXt":
            texts[keyword] = inflated(rest[1:]).decode("latin-1")
        elif kind == b"iTXt":
            text = rest[2:].split(b"\0", 2)[-1]
            texts[keyword] = (inflated(text) if rest[:1] == b"\1" else text).decode(
                errors="replace"
            )
    return texts


def tags_of(chunks: list[Chunk], texts: dict[str, str]) -> exif.Tags:
    block = dict(chunks).get(b"eXIf") or _raw_profile(texts, "exif") or _raw_profile(texts, "APP1")
    tags = exif.read_tags(block)
    tags.add_xmp(texts.get(XMP_KEYWORD) or _raw_profile(texts, "xmp"))
    if block := _raw_profile(texts, "iptc"):
        tags.add_older(xmp.read_iptc(block[max(block.find(b"\x1c"), 0) :]))
    names = CREDITS | _CAPTIONS
    tags.add_older({name: [texts[key]] for key, name in names.items() if texts.get(key)})
    return tags


def free_texts(texts: dict[str, str]) -> Iterator[Attachment]:
    """Those that `tags_of` does not take as credits or as blocks of tags."""
    for keyword, text in texts.items():
        if keyword.startswith(_RAW):
            if keyword.removeprefix(_RAW) not in ("exif", "APP1", "xmp", "iptc"):
                yield Attachment(f"text “{keyword}”")
        elif text and keyword != XMP_KEYWORD and keyword not in CREDITS:
            yield text_attachment(keyword, text)


def metadata_chunks(dataset: Dataset) -> bytes:
    tags, chunks = dataset.metadata.tags, []
    if block := tags.with_layout(None, dataset.meaning.orientation).to_block():
        chunks.append(chunk(b"eXIf", block.removeprefix(exif.PREFIX)))
    if packet := tags.packet:
        chunks.append(_text_chunk(XMP_KEYWORD, packet, may_deflate=False))
    for each in dataset.metadata.attachments:
        if each.is_text:
            chunks.append(_text_chunk(each.key if each.slot == "text" else each.name, each.content))
    return b"".join(chunks)


def _text_chunk(keyword: str, text: bytes, may_deflate: bool = True) -> bytes:
    name = keyword.encode("latin-1", "ignore")[:_LONGEST_KEYWORD]
    if not may_deflate:
        return chunk(b"iTXt", name + bytes(5) + text)
    if len(text) > 1024:
        return chunk(b"iTXt", name + b"\0\1\0\0\0" + zlib.compress(text))
    return (
        chunk(b"tEXt", name + b"\0" + text)
        if text.isascii()
        else chunk(b"iTXt", name + bytes(5) + text)
    )


def _raw_profile(texts: dict[str, str], name: str) -> bytes | None:
    """ImageMagick and GIMP store a block in hexadecimal, after its name and length."""
    with suppress(ValueError):
        return bytes.fromhex("".join(texts.get(_RAW + name, "").split()[2:]))
    return None


def inflated(compressed: bytes) -> bytes:
    with suppress(zlib.error):
        return zlib.decompressobj().decompress(compressed, _LONGEST_INFLATED)
    return b""
