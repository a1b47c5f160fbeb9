"""From a picture and a coder's settings to the bytes of an .isvd file."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from imgsvd.codec.container import Header, pack, pack_metadata
from imgsvd.codec.exact import write_exact
from imgsvd.picture import Array, Picture
from imgsvd.progress import Checkpoint

Label = tuple[str, str, int | None]
"""The method, colour and rank that the header names."""


class Coder(Protocol):
    """Makes a payload of one picture. A coarser step gives a smaller, worse one."""

    coding: str
    finest_step: float

    def payload(self, step: float) -> bytes: ...


class Encoder:
    """Packs a picture's metadata and alpha once, for any number of files."""

    def __init__(self, picture: Picture, checkpoint: Checkpoint) -> None:
        alpha, self._checkpoint = picture.alpha, checkpoint
        types = picture.pixels.dtype, None if alpha is None else alpha.dtype
        shape = picture.width, picture.height, picture.channels
        self._header = Header(*shape, *types, "exact", "exact", "rgb", None)
        self._metadata = pack_metadata(picture)
        self._alpha = b"" if alpha is None else write_exact(alpha, checkpoint)
        self.overhead = len(pack(self._header, self._metadata, self._alpha, b""))

    def exact(self, pixels: Array, label: Label) -> bytes:
        return self._file("exact", label, write_exact(pixels, self._checkpoint))

    def lossy(self, coder: Coder, step: float, label: Label) -> bytes:
        return self._file(coder.coding, label, coder.payload(float(np.float32(step))))

    def _file(self, coding: str, label: Label, payload: bytes) -> bytes:
        method, color, rank = label
        header = replace(self._header, coding=coding, method=method, color=color, rank=rank)
        return pack(header, self._metadata, self._alpha, payload)
