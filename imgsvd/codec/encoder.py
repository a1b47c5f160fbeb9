"""From a picture and a coder's settings to the bytes of an .isvd file."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.progress import Checkpoint
from imgsvd.codec import apart
from imgsvd.codec.container import Header, pack, pack_metadata, pack_more
from imgsvd.codec.exact import write_exact
from imgsvd.data.picture import Picture

Label = tuple[str, str, int | None]
"""The method, colour and rank that the header names."""


class Coder(Protocol):
    """Makes a payload of one picture. A coarser step gives a smaller, worse one."""

    coding: str
    finest_step: float

    def payload(self, step: float) -> bytes: ...


class Encoder:
    """Packs a picture's metadata and alpha once, for any number of files."""

    def __init__(
        self, picture: Picture, checkpoint: Checkpoint, places_apart: Array | None = None
    ) -> None:
        """The values at `places_apart` are stored exactly, whatever the payload has there."""
        alpha, self._checkpoint = picture.tall.alpha, checkpoint
        types = picture.pixels.dtype, None if alpha is None else alpha.dtype
        shape = picture.width, picture.height, picture.channels
        self._header = Header(*shape, *types, "exact", "exact", "rgb", None, 1, len(picture.frames))
        self._metadata = pack_metadata(picture)
        self._more = pack_more(picture, apart.write(picture.frames, places_apart))
        self._alpha = b"" if alpha is None else write_exact(alpha, checkpoint)
        self.overhead = len(self._file("exact", ("exact", "rgb", None), b""))

    def exact(self, values: Array, label: Label) -> bytes:
        return self._file(
            "exact", label, write_exact(values.reshape(self._header.shape), self._checkpoint)
        )

    def lossy(self, coder: Coder, step: float, label: Label) -> bytes:
        return self._file(coder.coding, label, coder.payload(float(np.float32(step))))

    def wrapped(self, payload: bytes, label: Label) -> bytes:
        """A file of a payload in the maps coding."""
        return self._file("maps", label, payload)

    def _file(self, coding: str, label: Label, payload: bytes) -> bytes:
        method, color, rank = label
        header = replace(self._header, coding=coding, method=method, color=color, rank=rank)
        # What version 1 can hold is written as that, so that older releases open it.
        is_plain = (
            self._more == bytes(2) and coding != "maps" and method not in ("stack", "stack-pca")
        )
        header = replace(header, version=1 if is_plain else 2)
        return pack(
            header, self._metadata + (b"" if is_plain else self._more), self._alpha, payload
        )
