"""Pillow's images: those that a caller hands over, and the files that it reads for us.

Files are opened through their plugin's class. `Image.open` would try other formats too, and apply
a pixel limit that can only be changed for the whole process.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image, ImageFile

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_strips
from imgsvd.data.metadata import exif
from imgsvd.formats.content import Content, CutShortError, check_size, stream
from imgsvd.formats.raster import Raster

_File = TypeVar("_File", bound=ImageFile.ImageFile)

_SPACES = {"CMYK": "cmyk", "LAB": "lab"}
_PLAIN_MODES = {"1": "L", "RGBX": "RGB", "YCbCr": "RGB", "HSV": "RGB", "P": "RGB", "PA": "RGBA"}


def open_strictly(plugin: type[_File], content: Content) -> _File:
    """An image that fails when its data runs out, whatever LOAD_TRUNCATED_IMAGES says."""
    file = stream(content)

    def read_or_fail(size: int) -> bytes:
        if data := file.read(size):
            return data
        raise CutShortError

    image = plugin(file)
    image.load_read = read_or_fail  # type: ignore[attr-defined]
    return image


def from_image(image: Image.Image) -> Raster:
    check_size(*image.size, 4)
    image.load()
    key = image.info.get("transparency")
    mode = _PLAIN_MODES.get(image.mode, image.mode)
    if image.mode == "P" and image.has_transparency_data:
        mode, key = "RGBA", None
    raster = Raster(
        to_array(image, mode),
        space=_SPACES.get(mode),
        premultiplied=mode in ("La", "RGBa"),
        from_palette=image.mode in ("P", "PA"),
        icc=image.info.get("icc_profile"),
        tags=exif.read_tags(image.info.get("exif")),
        dpi=image.info.get("dpi"),
    )
    raster.tags.add_xmp(image.info.get("xmp"))
    if mode == "LAB":
        raster.samples[..., 1:] ^= 0x80
    elif isinstance(key, int | tuple) and mode.split(";")[0] in ("L", "I", "RGB"):
        samples = np.atleast_3d(raster.samples)
        is_visible = (samples != np.atleast_1d(key)[:3]).any(axis=2)
        opaque = samples.dtype.type(255 if samples.itemsize == 1 else 65535)
        raster.samples = np.dstack([samples, is_visible * opaque])
    return raster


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
            original = type(image)(stream(content))
            if all(map(np.array_equal, _state(image), _state(original))):
                return content
    return b""


def _state(image: Image.Image) -> Iterator[Array]:
    yield to_array(image)
    yield np.array([image.mode, str(image.getpalette()), str(image.info.get("transparency"))])
    yield np.frombuffer(image.info.get("icc_profile") or b"", np.uint8)


def from_animation(image: Image.Image, count: int, plays: int) -> Raster:
    """Pillow lays each frame over those before it."""
    durations = [0] * count

    def page(index: int) -> Raster:
        image.seek(index)
        raster = from_image(image)
        durations[index] = round(image.info.get("duration") or 0)
        raster.from_palette |= image.format == "GIF"
        return raster

    return replace(page(0), count=count, page=page, durations=durations, plays=plays)
