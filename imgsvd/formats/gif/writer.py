"""Writing GIF. It is put together here, because Pillow merges a frame that repeats."""

import struct
from collections.abc import Iterator
from typing import IO

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_threads
from imgsvd.base.progress import Progress
from imgsvd.data.dataset import Dataset
from imgsvd.data.filling import hides_something
from imgsvd.data.picture import Picture
from imgsvd.data.transparency import is_opaque
from imgsvd.formats import palettes
from imgsvd.formats.animation import Area, changed_areas, timing_of
from imgsvd.formats.gif import blocks
from imgsvd.formats.palettes import Indexed

_KEEP, _CLEAR = 1, 2
_USUAL_DELAY = 10


def write_reduced(picture: Picture, setting: int, dithering: float) -> bytes:
    """With one palette for all the frames."""
    return _with_one_palette(
        picture, palettes.reduced(palettes.rgba_of(picture), setting, dithering)
    )


def write_each_reduced(picture: Picture, setting: int) -> bytes:
    """With a palette for each frame, which suits frames that have little in common."""

    def reduce(change: tuple[Area, Array, Array]) -> tuple[Area, Indexed]:
        area, _, changed = change
        return area, palettes.reduced(changed, setting, 0)

    return _file(picture, None, in_threads(reduce, _changes(picture)))


def has_few_colors(picture: Picture) -> bool:
    """Whether GIF can hold its every value."""
    if hides_something(picture):
        return False
    if picture.channels == 1 and picture.alphas is None:
        return True
    if palettes.count_colors(picture, palettes.MOST_COLORS) is not None:
        return True
    return picture.is_stack and all(
        palettes.colors_of(changed) is not None or palettes.colors_of(whole) is not None
        for _, whole, changed in _changes(picture)
    )


def write_few_colors(picture: Picture, _: int) -> bytes:
    if picture.channels == 1 and picture.alphas is None:  # Its numbers serve as the indices.
        greys = np.arange(256, dtype=np.uint8)[:, None].repeat(4, axis=1)
        greys[:, 3] = 255
        return _with_one_palette(picture, Indexed(picture.tall.pixels, greys))
    if shared := palettes.exact(palettes.rgba_of(picture)):
        return _with_one_palette(picture, shared)
    frames = []
    for area, whole, changed in _changes(picture):
        indexed = palettes.exact(whole) or palettes.exact(changed)
        assert indexed is not None
        frames.append((area, indexed))
    return _file(picture, None, frames)


def can_store(dataset: Dataset) -> bool:
    """Whether its own numbers can be the indices."""
    table, meaning = dataset.meaning.table, dataset.meaning
    if table is None or dataset.values.dtype not in (bool, np.uint8) or dataset.channels > 1:
        return False
    alphas = table.in_8_bits[:, 3]
    has_simple_alpha = table.is_opaque or sorted(alphas[alphas < 255]) == [0]
    is_plain = dataset.opacity is None and dataset.mask is None and meaning.no_data is None
    return has_simple_alpha and is_plain and not (meaning.coloring.icc or meaning.durations)


def write_stored(dataset: Dataset, file: IO[bytes], _: Progress) -> None:
    picture = Picture.of(dataset.loaded())
    indexed = palettes.own_indices(picture)
    assert indexed is not None
    file.write(_with_one_palette(picture, indexed))


def _changes(picture: Picture) -> Iterator[tuple[Area, Array, Array]]:
    """The area that each frame draws, its RGBA there, and that with only what changed."""
    frames = palettes.rgba_of(picture).reshape(*picture.frames.shape[:3], 4)
    if not is_opaque(picture):
        whole = slice(0, picture.height), slice(0, picture.width)
        yield from ((whole, frame, frame) for frame in frames)
        return
    for index, area in enumerate(changed_areas(frames)):
        part = changed = np.ascontiguousarray(frames[index][area])
        if index:
            changed = part * (part != frames[index - 1][area]).any(axis=2, keepdims=True)
        yield area, part, changed


def _with_one_palette(picture: Picture, indexed: Indexed) -> bytes:
    frames = indexed.indices.reshape(picture.frames.shape[:3])
    areas = list(changed_areas(frames))
    if indexed.colors[:, 3].min() < 128:
        areas = areas[:1] * len(areas)
    parts = [
        (area, Indexed(frame[area], indexed.colors))
        for frame, area in zip(frames, areas, strict=True)
    ]
    return _file(picture, indexed.colors, parts)


def _file(picture: Picture, shared: Array | None, frames: list[tuple[Area, Indexed]]) -> bytes:
    """`shared` is the palette of all the frames, if they have one."""
    flags, table = (0, b"") if shared is None else _table(shared)
    parts = [b"GIF89a", struct.pack("<HHB2x", picture.width, picture.height, flags | 0x70), table]
    plays = picture.meaning.plays
    if picture.is_stack and plays != 1:
        parts.append(blocks.LOOPING + struct.pack("<BBHx", 3, 1, min(max(plays - 1, 0), 65535)))
    parts.append(_comment(picture))
    # Hundredths of a second, rounded so that the errors do not add up.
    ends = np.floor(np.cumsum([0, *timing_of(picture)]) / 10 + 0.5)
    delays = np.diff(ends).clip(blocks.SHORTEST_DELAY, 65535).astype(int)
    # What is transparent would show the last frame, so that is cleared and all is drawn anew.
    shows_through = not is_opaque(picture) or (shared is not None and shared[:, 3].min() < 128)
    disposal = _CLEAR if shows_through else _KEEP
    for (area, indexed), delay in zip(frames, delays, strict=True):
        indices, key = _with_one_transparent(indexed)
        if picture.is_stack or key is not None:
            fields = disposal << 2 | (key is not None), delay * picture.is_stack, key or 0
            parts.append(blocks.CONTROL + struct.pack("<BBHBx", 4, *fields))
        parts.append(_image(indices, area, indexed.colors if shared is None else None))
    return b"".join([*parts, b";"])


def _with_one_transparent(indexed: Indexed) -> tuple[Array, int | None]:
    """The indices with only one that is transparent, and that one."""
    hidden = np.flatnonzero(indexed.colors[:, 3] < 128)
    if not len(hidden):
        return indexed.indices, None
    renumbered = np.arange(256, dtype=np.uint8)
    renumbered[hidden] = hidden[0]
    return renumbered[indexed.indices], int(hidden[0])


def _table(colors: Array) -> tuple[int, bytes]:
    """The flags that announce a table, and its bytes."""
    bits = max(1, (len(colors) - 1).bit_length())
    return 0x80 | bits - 1, colors[:, :3].tobytes().ljust(3 << bits, b"\0")


def _image(indices: Array, area: Area, own_colors: Array | None) -> bytes:
    from PIL import GifImagePlugin, Image

    image = Image.fromarray(np.ascontiguousarray(indices))
    block = b"".join(GifImagePlugin.getdata(image, (area[1].start, area[0].start)))
    if own_colors is None:
        return block
    flags, table = _table(own_colors)
    return block[:9] + bytes([flags]) + table + block[10:]


def _comment(dataset: Dataset) -> bytes:
    text = dataset.metadata.in_slot("text").get("Comment")
    return blocks.COMMENT + blocks.in_runs(text) if text else b""


def repack(content: bytes, dataset: Dataset) -> bytes | None:
    """Every frame with its timing, and no other program's block."""
    screen = blocks.screen_of(content)
    parts = [content[: screen.end]]
    for block in blocks.blocks_of(content):
        if block.startswith(blocks.IMAGE) and not blocks.is_within(block, screen):
            return None
        is_control = block.startswith(blocks.CONTROL)
        if is_control and dataset.is_stack and blocks.delay_of(block) < blocks.SHORTEST_DELAY:
            block = block[:4] + _USUAL_DELAY.to_bytes(2, "little") + block[6:]
        if block.startswith((blocks.IMAGE, blocks.CONTROL, blocks.LOOPING)):
            parts.append(block)
    return b"".join([*parts, _comment(dataset), b";"])


def with_stamp(data: bytes, stamp: bytes) -> bytes:
    return data[:-1] + blocks.STAMP + blocks.in_runs(stamp) + b";"
