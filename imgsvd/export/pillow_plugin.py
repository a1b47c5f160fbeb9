"""Lets Pillow open and save .isvd files."""

import io
from dataclasses import replace
from functools import cache, partial
from typing import IO

import numpy as np
from PIL import Image, ImageFile, ImageSequence

from imgsvd import codec
from imgsvd.data.stack import Arrangement
from imgsvd.data.transparency import with_alpha
from imgsvd.errors import ArgumentError, ImgsvdError, ReadError
from imgsvd.export.conversion import conform
from imgsvd.export.pipeline import prepare
from imgsvd.export.target import Target
from imgsvd.formats import ISVD
from imgsvd.formats.reading import decode, read
from imgsvd.formats.stacks import joined

_EIGHT_BIT_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
# Pillow holds more than 8 bits only in grey without alpha.
_DEEP_MODES = {"uint16": "I;16", "int8": "I", "int16": "I", "int32": "I"}
_STORED_TYPES = {"I;16": "<u2", "I": "=i4", "F": "=f4"}


def register_pillow() -> None:
    """After this, `Image.open("a.isvd")` and `image.save("a.isvd", psnr=35)` work.

    `save` takes the targets of `imgsvd.compress`.
    """
    Image.register_open(ISVD.name, IsvdImageFile, lambda start: start.startswith(codec.MAGIC))
    Image.register_decoder(ISVD.name, _Decoder)
    Image.register_save(ISVD.name, _save)
    Image.register_save_all(ISVD.name, _save_all)
    Image.register_extensions(ISVD.name, list(ISVD.extensions))


class _UnreadableError(ReadError, OSError):
    """Code written for Pillow catches OSError."""


class IsvdImageFile(ImageFile.ImageFile):
    format = ISVD.name
    format_description = "imgsvd image"

    def _open(self) -> None:
        assert self.fp is not None
        try:
            header = codec.read_header(data := self.fp.read())
        except ImgsvdError as error:
            raise _UnreadableError(f"{self.filename or 'The file'!s}: {error}") from None
        self._picture = cache(partial(decode, data, "The file"))
        self._size = header.width, header.height
        self._mode = _EIGHT_BIT_MODES[header.channels + header.has_alpha]
        if self.mode == "L" and header.dtype != np.uint8:
            self._mode = _DEEP_MODES.get(header.dtype.name, "F")
        self.n_frames, self.is_animated, self._frame = header.frames, header.frames > 1, -1
        self.seek(0)

    def seek(self, frame: int) -> None:
        if not 0 <= frame < self.n_frames:
            raise EOFError("There is no such frame.")
        if frame != self._frame:
            self._frame, self.fp = frame, self.fp or io.BytesIO()
            self.tile = [
                ImageFile._Tile(ISVD.name, (0, 0, *self.size), 0, (self.info, self._picture, frame))
            ]

    def tell(self) -> int:
        return self._frame


class _Decoder(ImageFile.PyDecoder):
    """It is given the image's `info` to complete, a function for the picture, and a frame."""

    _pulls_fd = True

    def decode(self, buffer: "Image.DecoderInput") -> tuple[int, int]:
        try:
            picture = self.args[1]().frame(self.args[2])
        except ImgsvdError as error:
            raise _UnreadableError(str(error)) from None
        metadata = {"icc_profile": picture.icc, "exif": picture.exif, "dpi": picture.dpi}
        self.args[0].update({key: value for key, value in metadata.items() if value})
        if self.mode in _STORED_TYPES:
            samples = picture.pixels.astype(_STORED_TYPES[self.mode])
        else:
            samples = with_alpha(conform(picture, replace(ISVD, max_bits=8)))
        self.set_as_raw(samples.tobytes())
        return -1, 0


def _save(image: Image.Image, file: IO[bytes], _filename: str | bytes) -> None:
    file.write(prepare(read(image), Target.of(image.encoderinfo).for_format(ISVD)).data)


def _save_all(image: Image.Image, file: IO[bytes], _filename: str | bytes) -> None:
    options = image.encoderinfo
    sources = image, *options.get("append_images", ())
    pages = [read(frame.copy()) for each in sources for frame in ImageSequence.Iterator(each)]
    if len({(page.height, page.width, page.pixels.dtype) for page in pages}) > 1:
        raise ArgumentError("The frames differ in size or depth, and so make no stack.")
    picture = joined(pages, Arrangement("Q", (len(pages),)))
    file.write(prepare(picture, Target.of(options).for_format(ISVD)).data)
