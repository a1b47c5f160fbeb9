"""Reading GIF, through Pillow."""

from collections.abc import Iterator

import numpy as np

from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import Meaning
from imgsvd.data.metadata import xmp
from imgsvd.data.metadata.exif import Tags
from imgsvd.data.metadata.record import Attachment, Metadata, text_attachment
from imgsvd.formats.animation import as_played
from imgsvd.formats.building import check_frame, dataset_of
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.gif import blocks

_XMP = blocks.APPLICATION + b"XMP DataXMP"


def open_gif(source: ByteSource) -> Dataset:
    from PIL.GifImagePlugin import GifImageFile

    from imgsvd.formats.pillow_images import frames_of, from_image, open_strictly

    content = source.whole()
    screen = blocks.screen_of(content)
    check_frame(screen.width, screen.height, 4)
    found = list(blocks.blocks_of(content))
    tags = Tags()
    for block in found:
        if block.startswith(_XMP):
            tags.add_xmp(block[len(_XMP) :].partition(b"\1\xff\xfe")[0])
    metadata = Metadata(tags, tuple(_attachments(found, screen)))
    image = open_strictly(GifImageFile, source)
    delays = list(_delays(found))
    if len(delays) < 2:
        return from_image(image).changed(metadata=metadata)
    tables = [screen.colors, *(blocks.own_colors(b) for b in found if b.startswith(blocks.IMAGE))]
    colors = np.frombuffer(b"".join(tables), np.uint8).reshape(-1, 3)
    mode = "L" if (colors == colors[:, :1]).all() else "RGB"
    if "transparency" in image.info:
        mode += "A"
    samples, axes = frames_of(image, len(delays), mode)
    # GIF counts the repeats after the first play, and has no count if there are none.
    repeats = image.info.get("loop")
    plays = 1 if repeats is None else repeats + 1 if repeats else 0
    durations = as_played(10 * delay if delay >= blocks.SHORTEST_DELAY else 0 for delay in delays)
    return dataset_of(samples, Meaning(durations=durations, plays=plays), metadata, axes=axes)


def _delays(found: list[bytes]) -> Iterator[int]:
    delay = 0
    for block in found:
        if block.startswith(blocks.CONTROL):
            delay = blocks.delay_of(block)
        elif block.startswith(blocks.IMAGE):
            yield delay
            delay = 0


def _attachments(found: list[bytes], screen: blocks.Screen) -> Iterator[Attachment]:
    comments = [blocks.text_of(block) for block in found if block.startswith(blocks.COMMENT)]
    if any(comments):
        yield text_attachment("Comment", xmp.as_text(b"\n".join(comments)))
    understood = (blocks.COMMENT, blocks.CONTROL, blocks.LOOPING, blocks.STAMP, _XMP)
    for block in found:
        if block.startswith(blocks.IMAGE):
            if not blocks.is_within(block, screen):
                yield Attachment("what lies beyond the picture’s edge")
        elif block.startswith(blocks.APPLICATION + b"ICCRGBG1"):
            yield Attachment("colour profile")
        elif not block.startswith(understood):
            yield Attachment("another program’s block")
