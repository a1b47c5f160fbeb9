"""Lets Pillow open and save .isvd files."""

import io
from dataclasses import replace
from typing import IO

import numpy as np
from PIL import Image, ImageFile, ImageSequence

from imgsvd.base.arrays import Array
from imgsvd.codec import MAGIC
from imgsvd.data.dataset import Dataset
from imgsvd.data.developing import develop, joined, needs_developing
from imgsvd.data.picture import Picture
from imgsvd.data.selecting import frame_of_file
from imgsvd.data.transparency import interleaved
from imgsvd.errors import ArgumentError, ImgsvdError, ReadError
from imgsvd.export.conversion import Conformer
from imgsvd.export.pipeline import prepare
from imgsvd.export.target import Target
from imgsvd.formats import ISVD
from imgsvd.formats.animation import as_played
from imgsvd.formats.opening import open_bytes, opened
from imgsvd.formats.reading import load
from imgsvd.formats.record import Capacity

_EIGHT_BIT_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
# Pillow holds more than 8 bits only in grey without alpha.
_DEEP_MODES = {"uint16": "I;16", "int8": "I", "int16": "I", "int32": "I"}
_STORED_TYPES = {"I;16": "<u2", "I": "=i4", "F": "=f4"}


def register_pillow() -> None:
    """After this, `Image.open("a.isvd")` and `image.save("a.isvd", psnr=35)` work.

    `save` takes the targets of `imgsvd.compress`.
    """
    Image.register_open(ISVD.name, IsvdImageFile, lambda start: start.startswith(MAGIC))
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
            self._dataset = open_bytes(self.fp.read(), str(self.filename or "The file"))
        except ImgsvdError as error:
            raise _UnreadableError(str(error)) from None
        self.n_frames = self._dataset.frames_in_all_series
        self.is_animated, self._frame = self.n_frames > 1, -1
        self.seek(0)

    def seek(self, frame: int) -> None:
        if not 0 <= frame < self.n_frames:
            raise EOFError("There is no such frame.")
        if frame == self._frame:
            return
        # Only the pixels of a stored form such as a palette tell which mode its picture has.
        like = self._dataset
        if like.others or needs_developing(like) or like.meaning.orientation != 1:
            like = _picture(self._dataset, frame)
        mode = _EIGHT_BIT_MODES[like.channels + (like.opacity is not None)]
        if mode == "L" and like.values.dtype != np.uint8:
            mode = _DEEP_MODES.get(like.values.dtype.name, "F")
        if self._frame >= 0 and (mode, (like.width, like.height)) != (self.mode, self.size):
            self._im = None
        self._mode, self._size = mode, (like.width, like.height)
        self._frame, self.fp = frame, self.fp or io.BytesIO()
        self.tile = [
            ImageFile._Tile(ISVD.name, (0, 0, *self.size), 0, (self.info, self._dataset, frame))
        ]

    def tell(self) -> int:
        return self._frame


def _picture(dataset: Dataset, frame: int) -> Picture:
    try:
        return develop(frame_of_file(dataset, frame))
    except ImgsvdError as error:
        raise _UnreadableError(str(error)) from None


class _Decoder(ImageFile.PyDecoder):
    """It is given the image's `info` to complete, the dataset, and a frame."""

    _pulls_fd = True

    def decode(self, buffer: "Image.DecoderInput") -> tuple[int, int]:
        info, dataset, frame = self.args
        picture = _picture(dataset, frame)
        metadata = {"icc_profile": picture.icc, "exif": picture.exif, "dpi": picture.dpi}
        if dataset.meaning.durations:
            info.update(duration=dataset.meaning.durations[frame], loop=dataset.meaning.plays)
        info.update({key: value for key, value in metadata.items() if value})
        if self.mode in _STORED_TYPES:
            samples = picture.pixels.astype(_STORED_TYPES[self.mode])
        else:
            samples = _in_8_bits(picture, has_alpha=self.mode.endswith("A"))
        self.set_as_raw(samples.tobytes())
        return -1, 0


def _in_8_bits(picture: Picture, *, has_alpha: bool) -> Array:
    """With a measurement's own numbers, if they fit."""
    meaning = picture.meaning.without_tables().with_coloring(is_inverted=False)
    eight_bits = Conformer(replace(ISVD, capacity=Capacity(max_bits=8)), keeps_hidden=True)
    picture = eight_bits.conform(picture.changed(meaning=meaning))
    return interleaved(picture if has_alpha else picture.changed(opacity=None))


def _save(image: Image.Image, file: IO[bytes], _filename: str | bytes) -> None:
    """An unchanged image is read from its file, which may have more frames than it shows."""
    with opened(image) as dataset:
        target = Target.of(image.encoderinfo)
        shown = frame_of_file(dataset, 0) if target.frame is None else dataset
        file.write(prepare(shown, target.for_format(ISVD)).data)


def _save_all(image: Image.Image, file: IO[bytes], _filename: str | bytes) -> None:
    options = image.encoderinfo
    sources = image, *options.get("append_images", ())
    frames = [frame.copy() for each in sources for frame in ImageSequence.Iterator(each)]
    pages = list(map(load, frames))
    if len({(page.height, page.width, page.pixels.dtype) for page in pages}) > 1:
        raise ArgumentError("The frames differ in size or depth, and so make no stack.")
    picture = joined(pages) if pages[1:] else pages[0]
    durations = options.get("duration") or [frame.info.get("duration") for frame in frames]
    if pages[1:] and np.any(durations):
        lengths = as_played(round(each or 0) for each in np.broadcast_to(durations, len(pages)))
        plays = options.get("loop", image.info.get("loop", 0))
        meaning = replace(picture.meaning, durations=lengths, plays=plays)
        picture = picture.changed(axes=picture.axes.replace("Q", "T"), meaning=meaning)
    file.write(prepare(picture, Target.of(options).for_format(ISVD)).data)
