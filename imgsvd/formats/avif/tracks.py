"""The tracks of an animated AVIF file, for the timing that Pillow neither reads nor writes."""

import struct
from collections.abc import Iterator

from imgsvd.data.metadata.record import Attachment
from imgsvd.formats import boxes

_PICTURES = (b"pict", b"vide", b"auxv")


def _media(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each track's kind, and its box of media."""
    movie = boxes.find(content, b"moov")
    for kind, track in boxes.boxes(movie):
        if kind == b"trak":
            media = boxes.find(movie[track], b"mdia")
            yield boxes.find(media, b"hdlr")[8:12], media


def extras(content: bytes) -> tuple[Attachment, ...]:
    kinds = [kind for kind, _ in _media(content) if kind not in _PICTURES]
    return tuple(Attachment("sound" if kind == b"soun" else "other tracks") for kind in kinds)


def durations_of(content: bytes, count: int) -> list[int]:
    """Of that many frames, in milliseconds."""
    media = next(media for kind, media in _media(content) if kind in _PICTURES)
    header = boxes.find(media, b"mdhd")
    (ticks_a_second,) = struct.unpack_from(">I", header, 20 if header[0] else 12)
    durations: list[int] = []
    runs = boxes.find(media, b"minf", b"stbl", b"stts")[8:]
    for frames, ticks in struct.iter_unpack(">II", runs):
        frames = min(frames, count - len(durations))
        durations += [round(1000 * ticks / (ticks_a_second or 1000))] * frames
    return durations + [0] * (count - len(durations))


def _repeats(content: bytes) -> Iterator[tuple[slice, int]]:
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
    """How often an animation plays, or 0 for ever."""
    for whole, once in _repeats(content):
        is_endless = not content[whole].strip(b"\xff") or not once
        return 0 if is_endless else -(-int.from_bytes(content[whole]) // once)
    return int(b"elst" in content)


def with_plays(content: bytes, plays: int) -> bytes:
    result = bytearray(content)
    for whole, once in _repeats(content) if plays else ():
        result[whole] = (once * plays).to_bytes(whole.stop - whole.start)
    return bytes(result)
