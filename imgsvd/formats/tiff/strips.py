"""Compressing a TIFF's rows, in the ways that ImageJ reads too.

ImageJ shows Deflate with a predictor as raw differences, so the predictor goes with LZW only.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import imagecodecs
import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_threads, strips
from imgsvd.data.metadata.directories import SHORT, Directory, entry
from imgsvd.formats.tiff import tags

STRIP_BYTES = 1 << 18
_LZW, _DEFLATE, _DIFFERENCES = 5, 8, 2
_TRIED_STRIPS = 4


@dataclass(frozen=True)
class Compression:
    bits: int
    takes_differences: bool = False

    @staticmethod
    def best_for(rows: Array, bits: int) -> "Compression":
        """`rows` is (rows, columns, samples)."""
        plain = Compression(bits)
        has_whole_bytes = rows.dtype.kind in "ui" and bits == 8 * rows.itemsize
        # ImageJ undoes differences only in 8 bits, and in one sample of 16.
        if not has_whole_bytes or rows.itemsize * rows.shape[2] not in (rows.shape[2], 2):
            return plain
        runs = strips(len(rows), STRIP_BYTES // 4 // rows[0].nbytes)
        tried = runs[len(runs) // (2 * _TRIED_STRIPS) :: len(runs) // _TRIED_STRIPS + 1]

        def size(compression: Compression) -> int:
            return sum(len(compression.strip(rows[run])) for run in tried)

        return min(plain, Compression(bits, takes_differences=True), key=size)

    @property
    def tags(self) -> Directory:
        if not self.takes_differences:
            return {tags.COMPRESSION: entry(SHORT, _DEFLATE)}
        return {tags.COMPRESSION: entry(SHORT, _LZW), tags.PREDICTOR: entry(SHORT, _DIFFERENCES)}

    def strip(self, rows: Array) -> bytes:
        if self.bits < 8:
            bits = np.unpackbits(rows.astype(np.uint8)[..., None], axis=3)[..., -self.bits :]
            rows = np.packbits(bits.reshape(len(rows), -1), axis=1)
        rows = rows.astype(rows.dtype.newbyteorder("<"), order="C", copy=self.takes_differences)
        if not self.takes_differences:
            return bytes(imagecodecs.deflate_encode(rows.tobytes()))
        rows[:, 1:] -= rows[:, :-1].copy()
        return bytes(imagecodecs.lzw_encode(rows.tobytes()))

    def strips_of(self, planes: Array, rows_a_strip: int) -> Iterator[bytes]:
        """`planes` is (planes, rows, columns, samples)."""
        runs = strips(planes.shape[1], rows_a_strip)
        yield from in_threads(self.strip, [plane[run] for plane in planes for run in runs])
