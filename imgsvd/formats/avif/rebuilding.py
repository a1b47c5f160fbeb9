"""Building an AVIF file anew around the coded picture of another."""

import struct
from dataclasses import dataclass, field

from imgsvd.data.dataset import Dataset
from imgsvd.data.metadata import exif
from imgsvd.formats import boxes
from imgsvd.formats.avif import reader, tracks
from imgsvd.formats.boxes import box

_NEEDED = {b"av1C", b"ispe", b"pixi", b"colr", b"auxC", b"irot", b"imir", b"clap", b"pasp"}
_NEEDED |= {b"a1op", b"a1lx", b"lsel"}

Link = tuple[bytes, int, list[int]]


@dataclass
class _Item:
    type: bytes
    data: bytes
    properties: list[tuple[bytes, bytes, bool]] = field(default_factory=list)


def repack(content: bytes, dataset: Dataset) -> bytes | None:
    if not boxes.find(content, b"moov"):
        return None if reader.is_cropped(boxes.PrimaryItem(content)) else rebuild(content, dataset)
    # An animation is not rebuilt, so it serves only if it has nowhere to keep anything.
    whole = [box(kind, content[body]) for kind, body in boxes.boxes(content)]
    has_notes = any(word in content for word in (b"Exif", b"mime", b"udta", b"uuid"))
    is_plain = all(each[4:8] in (b"ftyp", b"meta", b"moov", b"mdat") for each in whole)
    return b"".join(whole) if is_plain and not (has_notes or tracks.extras(content)) else None


def rebuild(content: bytes, dataset: Dataset) -> bytes:
    """The main picture with its tiles and alpha, under the dataset's profile and metadata."""
    source = boxes.PrimaryItem(content)
    types, links = dict(source.items()), list(source.references())
    wanted = [source.id, *reader.alpha_items(source)]
    wanted += [
        tile for kind, item, tiles in links if kind == b"dimg" and item in wanted for tile in tiles
    ]
    numbers = {item: number for number, item in enumerate(dict.fromkeys(wanted), 1)}
    items = [
        _Item(
            types[item],
            source.data_of(item),
            [p for p in source.properties_of(item) if p[0] in _NEEDED],
        )
        for item in numbers
    ]
    kept: list[Link] = [
        (kind, numbers[item], [numbers[target] for target in targets])
        for kind, item, targets in links
        if kind in (b"auxl", b"dimg", b"prem") and numbers.keys() >= {item, *targets}
    ]
    icc, tags = dataset.meaning.coloring.icc, dataset.metadata.tags
    if icc and not source.profile():
        items[0].properties.insert(0, (b"colr", b"prof" + icc, False))
    block = tags.with_layout(dataset.meaning.dpi).to_block()
    for kind, data in (
        (b"Exif", block and bytes(4) + block[len(exif.PREFIX) :]),
        (b"mime", tags.packet),
    ):
        if data:
            items.append(_Item(kind, data))
            kept.append((b"cdsc", len(items), [1]))
    head = box(b"ftyp", b"avif", bytes(4), b"avifmif1miaf")
    start = len(head) + len(_meta(items, kept, 0)) + 8
    return head + _meta(items, kept, start) + box(b"mdat", *(item.data for item in items))


def _meta(items: list[_Item], links: list[Link], start: int) -> bytes:
    """`start` is where the items' data will lie."""
    stored = list(dict.fromkeys(each[:2] for item in items for each in item.properties))
    places, names, uses = [], [], []
    for number, item in enumerate(items, 1):
        places.append(struct.pack(">HHHII", number, 0, 1, start, len(item.data)))
        start += len(item.data)
        name = b"\0application/rdf+xml\0" if item.type == b"mime" else b"\0"
        names.append(box(b"infe", struct.pack(">B3xHH4s", 2, number, 0, item.type), name))
        indices = [stored.index(each[:2]) + 1 | each[2] << 7 for each in item.properties]
        uses += [struct.pack(">HB", number, len(indices)) + bytes(indices)] if indices else []
    references = [
        box(kind, struct.pack(f">{2 + len(targets)}H", item, len(targets), *targets))
        for kind, item, targets in links
    ]
    properties = box(b"ipco", *(box(*each) for each in stored))
    return box(
        b"meta",
        bytes(4),
        box(b"hdlr", bytes(8), b"pict", bytes(13)),
        box(b"pitm", struct.pack(">4xH", 1)),
        box(b"iloc", struct.pack(">4xBxH", 0x44, len(items)), *places),
        box(b"iinf", struct.pack(">4xH", len(items)), *names),
        box(b"iref", bytes(4), *references) if links else b"",
        box(b"iprp", properties, box(b"ipma", struct.pack(">4xI", len(uses)), *uses)),
    )
