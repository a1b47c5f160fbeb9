"""Building an AVIF file anew around the coded picture of another."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

from imgsvd.data.metadata import exif
from imgsvd.data.picture import Picture
from imgsvd.formats import boxes

_NEEDED = {b"av1C", b"ispe", b"pixi", b"colr", b"auxC", b"irot", b"imir", b"clap", b"pasp"}
_NEEDED |= {b"a1op", b"a1lx", b"lsel"}
_ALPHA = b"auxiliary:alpha"

Link = tuple[bytes, int, list[int]]


@dataclass
class _Item:
    type: bytes
    data: bytes
    properties: list[tuple[bytes, bytes, bool]] = field(default_factory=list)


def rebuild(content: bytes, picture: Picture) -> bytes | None:
    """The main picture with its tiles and alpha, under the profile and metadata of `picture`."""
    if boxes.find(content, b"moov"):
        # An animation is not rebuilt, so it serves only if it has nowhere to keep anything.
        whole = [_box(kind, content[body]) for kind, body in boxes.boxes(content)]
        has_notes = any(word in content for word in (b"Exif", b"mime", b"udta", b"uuid"))
        is_plain = all(box[4:8] in (b"ftyp", b"meta", b"moov", b"mdat") for box in whole)
        return b"".join(whole) if is_plain and not has_notes else None
    source = boxes.PrimaryItem(content)
    types, links, wanted = dict(source.items()), list(source.references()), [source.id]
    for kind, item, targets in links:
        is_alpha = any(_ALPHA in body for _, body, _ in source.properties_of(item))
        wanted += [item] if kind == b"auxl" and source.id in targets and is_alpha else []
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
    if picture.icc and not source.profile():
        items[0].properties.insert(0, (b"colr", b"prof" + picture.icc, False))
    block = exif.tags_to_write(picture, with_dpi=True).to_block()
    for kind, data in (
        (b"Exif", block and bytes(4) + block[len(exif.PREFIX) :]),
        (b"mime", picture.xmp),
    ):
        if data:
            items.append(_Item(kind, data))
            kept.append((b"cdsc", len(items), [1]))
    head = _box(b"ftyp", b"avif", bytes(4), b"avifmif1miaf")
    start = len(head) + len(_meta(items, kept, 0)) + 8
    return head + _meta(items, kept, start) + _box(b"mdat", *(item.data for item in items))


def _tracks(content: bytes) -> Iterator[tuple[slice, int]]:
    """Where each track's whole duration is stored, and how long one play of it lasts."""
    for kind, movie in boxes.boxes(content):
        if kind != b"moov":
            continue
        for name, track in boxes.boxes(content[: movie.stop], movie.start):
            edits = boxes.find(content[track], b"edts", b"elst") if name == b"trak" else b""
            if edits and edits[3] & 1:  # It repeats.
                inside = boxes.boxes(content, track.start)
                header = next(body.start for each, body in inside if each == b"tkhd")
                start, size = (header + 28, 8) if content[header] else (header + 20, 4)
                yield slice(start, start + size), int.from_bytes(edits[8 : 16 if edits[0] else 12])


def plays_of(content: bytes) -> int:
    """How often an animation plays, or 0 for ever. Pillow neither reads nor writes this."""
    for whole, once in _tracks(content):
        is_endless = not content[whole].strip(b"\xff") or not once
        return 0 if is_endless else -(-int.from_bytes(content[whole]) // once)
    return int(b"elst" in content)


def with_plays(content: bytes, plays: int) -> bytes:
    result = bytearray(content)
    for whole, once in _tracks(content) if plays else ():
        result[whole] = (once * plays).to_bytes(whole.stop - whole.start)
    return bytes(result)


def _box(kind: bytes, *parts: bytes) -> bytes:
    return b"".join([struct.pack(">I4s", 8 + sum(map(len, parts)), kind), *parts])


def _meta(items: list[_Item], links: list[Link], start: int) -> bytes:
    """`start` is where the items' data will lie."""
    stored = list(dict.fromkeys(each[:2] for item in items for each in item.properties))
    places, names, uses = [], [], []
    for number, item in enumerate(items, 1):
        places.append(struct.pack(">HHHII", number, 0, 1, start, len(item.data)))
        start += len(item.data)
        name = b"\0application/rdf+xml\0" if item.type == b"mime" else b"\0"
        names.append(_box(b"infe", struct.pack(">B3xHH4s", 2, number, 0, item.type), name))
        indices = [stored.index(each[:2]) + 1 | each[2] << 7 for each in item.properties]
        uses += [struct.pack(">HB", number, len(indices)) + bytes(indices)] if indices else []
    references = [
        _box(kind, struct.pack(f">{2 + len(targets)}H", item, len(targets), *targets))
        for kind, item, targets in links
    ]
    properties = _box(b"ipco", *(_box(*each) for each in stored))
    return _box(
        b"meta",
        bytes(4),
        _box(b"hdlr", bytes(8), b"pict", bytes(13)),
        _box(b"pitm", struct.pack(">4xH", 1)),
        _box(b"iloc", struct.pack(">4xBxH", 0x44, len(items)), *places),
        _box(b"iinf", struct.pack(">4xH", len(items)), *names),
        _box(b"iref", bytes(4), *references) if links else b"",
        _box(b"iprp", properties, _box(b"ipma", struct.pack(">4xI", len(uses)), *uses)),
    )
