"""Reading AVIF through imagecodecs, which keeps 10 and 12 bits."""

import struct
from dataclasses import replace

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import CORES
from imgsvd.data.dataset import Dataset, turned
from imgsvd.data.meaning import Coloring, Meaning
from imgsvd.data.metadata import exif
from imgsvd.data.metadata.record import Attachment, Metadata
from imgsvd.data.parts import Values
from imgsvd.formats import boxes
from imgsvd.formats.animation import as_played
from imgsvd.formats.avif import av1, tracks
from imgsvd.formats.building import check_frame, dataset_of, one_frame
from imgsvd.formats.bytesource import ByteSource

CROPPED = Attachment("the area that is cropped away")
ALPHA = b"auxiliary:alpha"
# EXIF's orientation for each number of quarter turns to the left.
_TURNS = (1, 8, 3, 6)
_UNSPECIFIED = 2
_MONOCHROME = 0x10


def open_avif(source: ByteSource) -> Dataset:
    content = source.whole()
    item = boxes.PrimaryItem(content)
    code_points = item.code_points()
    if not {*code_points} - {0, _UNSPECIFIED}:
        streams = (item.data_of(number) for number, kind in item.items() if kind == b"av01")
        code_points = av1.code_points(next(streams, b"")) or code_points
    tags = exif.read_boxed_tags(item.first_of_type(b"Exif"))
    tags.add_xmp(item.first_of_type(b"mime"))
    meaning = Meaning(coloring=Coloring(item.profile()), dpi=tags.dpi)
    metadata = Metadata(tags, item.extras())
    bits = _bits(item)
    if not boxes.find(content, b"moov"):
        if is_cropped(item):
            metadata = replace(metadata, attachments=(*metadata.attachments, CROPPED))
        meaning = meaning.with_coloring(bits=None if bits == 8 else bits)
        still = dataset_of(_still(content, item), meaning, metadata, code_points=code_points)
        return still.converted("turned upright") if _turns(item) else still
    # Through Pillow, since imagecodecs crashes when asked for one frame of several.
    from PIL.AvifImagePlugin import AvifImageFile

    from imgsvd.formats.pillow_images import frames_of

    image = AvifImageFile(source.stream())
    samples, axes = frames_of(image, image.n_frames, image.mode)
    meaning = replace(
        meaning,
        durations=as_played(tracks.durations_of(content, image.n_frames)),
        plays=tracks.plays_of(content),
        orientation=exif.read_tags(image.info.get("exif")).orientation,
    )
    metadata = replace(metadata, attachments=metadata.attachments + tracks.extras(content))
    dataset = dataset_of(samples, meaning, metadata, axes=axes, code_points=code_points)
    note = f"{bits}-bit values reduced to 8 bits"
    return dataset.converted(note, notes=(*dataset.notes, note)) if bits > 8 else dataset


def _turns(item: boxes.PrimaryItem) -> list[int]:
    """The boxes decide the orientation. An EXIF tag only repeats them."""
    turns = [_TURNS[turn[0] & 3] for turn in [item.property(b"irot")] if turn]
    turns += [2 if mirror[0] & 1 else 4 for mirror in [item.property(b"imir")] if mirror]
    return [turn for turn in turns if turn != 1]


def _still(content: bytes, item: boxes.PrimaryItem) -> Values:
    import imagecodecs

    turns, (rows, columns) = _turns(item), _aperture(item)

    def decode() -> Array:
        samples = imagecodecs.avif_decode(content, numthreads=CORES)[rows, columns]
        for turn in turns:
            samples = turned(samples, turn)
        return samples

    size = columns.stop - columns.start, rows.stop - rows.start
    if any(turn > 4 for turn in turns):
        size = size[::-1]
    colors = 1 if _configuration(item) & _MONOCHROME else 3
    dtype = np.uint8 if _bits(item) == 8 else np.uint16
    return one_frame(size, colors + bool(alpha_items(item)), dtype, decode)


def alpha_items(item: boxes.PrimaryItem) -> list[int]:
    """Those that hold the main picture's alpha, or that of its tiles."""
    links = list(item.references())
    owners = {item.id, *_tiles(item)}
    return [
        number
        for kind, number, targets in links
        if kind == b"auxl"
        and owners & {*targets}
        and any(ALPHA in body for _, body, _ in item.properties_of(number))
    ]


def _tiles(item: boxes.PrimaryItem) -> list[int]:
    links = item.references()
    return next((tiles for kind, owner, tiles in links if (kind, owner) == (b"dimg", item.id)), [])


def _configuration(item: boxes.PrimaryItem) -> int:
    """The coded picture's flags. A grid has them only on its tiles."""
    for number in (item.id, *_tiles(item)[:1]):
        for kind, body, _ in item.properties_of(number):
            if kind == b"av1C":
                return int.from_bytes(body[2:3])
    return 0


def _bits(item: boxes.PrimaryItem) -> int:
    flags = _configuration(item)
    return 12 if flags & 0x20 else 10 if flags & 0x40 else 8


def _coded_size(item: boxes.PrimaryItem) -> tuple[int, int]:
    width, height = struct.unpack_from(">II", item.property(b"ispe"), 4)
    check_frame(width, height, 4 if _bits(item) == 8 else 8)
    return width, height


def is_cropped(item: boxes.PrimaryItem) -> bool:
    width, height = _coded_size(item)
    return _aperture(item) != (slice(0, height), slice(0, width))


def _aperture(item: boxes.PrimaryItem) -> tuple[slice, slice]:
    """The rows and columns in view. The box has the width, the height and the centre's offsets."""
    full_width, full_height = _coded_size(item)
    everything = slice(0, full_height), slice(0, full_width)
    aperture = item.property(b"clap")
    terms = struct.unpack(">8i", aperture) if len(aperture) == 32 else (0, 0)
    if not all(terms[1::2]):
        return everything
    width, height, across, down = (a / b for a, b in zip(terms[::2], terms[1::2], strict=True))
    top = max(0, round((full_height - height) / 2 + down))
    left = max(0, round((full_width - width) / 2 + across))
    bottom, right = min(top + round(height), full_height), min(left + round(width), full_width)
    return (slice(top, bottom), slice(left, right)) if bottom > top and right > left else everything
