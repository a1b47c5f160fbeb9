"""Pillow's images: those that a caller hands over, and the files that it reads for us.

Files are opened through their plugin's class. `Image.open` would try other formats too, and apply
a pixel limit that can only be changed for the whole process.
"""

import io
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image, ImageFile, ImageMode

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_strips
from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import Channel, Coloring, ColorTable, Meaning
from imgsvd.data.metadata import exif
from imgsvd.data.metadata.record import Metadata
from imgsvd.data.parts import Values
from imgsvd.formats.building import animated, check_frame, dataset_of, one_frame
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.damage import CutShortError

_File = TypeVar("_File", bound=ImageFile.ImageFile)

_READ_AS = {"RGBX": "RGB", "YCbCr": "RGB", "HSV": "RGB", "PA": "RGBA"}


def open_strictly(plugin: type[_File], source: ByteSource) -> _File:
    """An image that fails when its data runs out, whatever LOAD_TRUNCATED_IMAGES says."""
    file = source.stream()

    def read_or_fail(size: int) -> bytes:
        if data := file.read(size):
            return data
        raise CutShortError

    image = plugin(file)
    image.load_read = read_or_fail  # type: ignore[attr-defined]
    return image


def from_image(image: Image.Image, icc: bytes | None = None) -> Dataset:
    """The frame that it is at. `icc` is a profile that Pillow has not found."""
    check_frame(*image.size, 4)
    mode = _READ_AS.get(image.mode, image.mode)
    channels = (Channel(table=_table_of(image)),) if mode == "P" else ()
    info = image.info
    tags = exif.read_tags(info.get("exif"))
    tags.add_xmp(info.get("xmp"))
    coloring = Coloring(
        icc or info.get("icc_profile"),
        model="cmyk" if mode == "CMYK" else "lab" if mode == "LAB" else None,
        is_premultiplied=mode in ("La", "RGBa"),
    )
    meaning = Meaning(
        channels=channels,
        coloring=coloring,
        orientation=tags.orientation,
        dpi=info.get("dpi") or tags.dpi,
    )
    return dataset_of(_samples_of(image, mode), meaning, Metadata(tags))


def _samples_of(image: Image.Image, mode: str) -> Values:
    """A colour that is declared transparent becomes alpha."""
    described = ImageMode.getmode(mode)
    dtype, count = np.dtype(described.typestr).type, len(described.bands)
    key = image.info.get("transparency")
    has_key = isinstance(key, int | tuple) and mode.split(";")[0] in ("L", "I", "RGB")

    def decode() -> Array:
        if mode == "1":  # Pillow's booleans are bytes of 255, which numpy does not expect.
            return np.asarray(to_array(image, "L") != 0)
        samples = np.atleast_3d(to_array(image, mode))
        if not has_key:
            return samples
        is_visible = (samples != np.atleast_1d(image.info["transparency"])[:3]).any(axis=2)
        return np.dstack([samples, is_visible * dtype(255 if samples.itemsize == 1 else 65535)])

    return one_frame(image.size, count + has_key, dtype, decode)


def _table_of(image: Image.Image) -> ColorTable:
    colors = np.array(image.getpalette("RGBA") or [0, 0, 0, 255], np.uint8).reshape(-1, 4)
    alphas = image.info.get("transparency")
    if isinstance(alphas, int):
        missing = max(alphas + 1 - len(colors), 0)
        colors = np.pad(colors, [(0, missing), (0, 0)], "edge")
        colors[alphas, 3] = 0
    elif isinstance(alphas, bytes):
        colors[: len(alphas), 3] = np.frombuffer(alphas[: len(colors)], np.uint8)
    return ColorTable.of(colors)


def frames_of(image: Image.Image, count: int, mode: str) -> tuple[Values, str]:
    """An animation's frames, each laid over those before it, and the letters of their axes."""
    width, height = image.size

    def decode(index: int) -> Array:
        image.seek(index)
        # Pillow enlarges its canvas for a frame that reaches past the edge.
        return to_array(image, mode)[:height, :width]

    return animated(count, (width, height), len(mode), np.uint8, decode)


def to_array(image: Image.Image, mode: str | None = None) -> Array:
    """Copy in strips, which is faster than `np.asarray` and never holds the GIL for long."""
    image.load()

    def strip(rows: slice) -> Array:
        # This is `crop` without Pillow's pixel limit.
        box = (0, rows.start, image.width, rows.stop)
        part = image.resize((image.width, rows.stop - rows.start), Image.Resampling.NEAREST, box)
        if mode in (None, part.mode):
            return np.asarray(part)
        return np.asarray(part.convert(mode))

    def copy(rows: slice) -> None:
        array[rows] = strip(rows)

    first = strip(slice(0, 1))
    array = np.empty((image.height, *first.shape[1:]), first.dtype)
    in_strips(copy, array)
    return array


def content_behind(image: Image.Image) -> bytes:
    """The file that the image came from, if it still shows that file's first picture unchanged.

    Reading that file keeps what Pillow drops, such as 16-bit colour and HDR's code points.
    """
    if not isinstance(image, ImageFile.ImageFile) or image.tell():
        return b""
    is_draft = image.format in ("JPEG", "MPO") and image.decoderconfig
    if image.tile and image.fp and not is_draft:
        position = image.fp.tell()
        image.fp.seek(0)
        content = image.fp.read()
        image.fp.seek(position)
        return content
    if image.tile and image.filename and not is_draft:  # Closed before it was ever loaded.
        return Path(os.fsdecode(image.filename)).read_bytes()
    # Once loaded it may have been drawn on. Pillow loses nothing of a JPEG, so that needs no check.
    if image.filename and image.format not in ("JPEG", "MPO"):
        with suppress(Exception):  # The file may have changed in any way since it was opened.
            content = Path(os.fsdecode(image.filename)).read_bytes()
            original = type(image)(io.BytesIO(content))
            if all(map(np.array_equal, _state(image), _state(original))):
                return content
    return b""


def _state(image: Image.Image) -> Iterator[Array]:
    yield to_array(image)
    yield np.array([image.mode, str(image.getpalette()), str(image.info.get("transparency"))])
    yield np.frombuffer(image.info.get("icc_profile") or b"", np.uint8)
