"""Fewer colours, packed exactly: on text and charts that beats any transform."""

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.progress import Checkpoint
from imgsvd.codec.exact import color_counts, color_keys, unpack_keys, write_exact
from imgsvd.codec.ranges import row_strips
from imgsvd.data.picture import Picture


class PaletteCoder:
    """A step of 1 / n keeps n colours. A fraction of a colour is one that only the top rows use."""

    coding = "exact"

    def __init__(self, pixels: Array, keys: Array, counts: Array, checkpoint: Checkpoint) -> None:
        self._pixels, self._keys, self._counts, self._checkpoint = pixels, keys, counts, checkpoint
        self._colors = unpack_keys(keys, 1 if pixels.ndim == 2 else 3).astype(np.float32)
        self.finest_step = 1 / len(keys)
        commonest = self._colors[counts.argmax()]
        self._errors = self._distances(commonest)
        # Each entry of the palette, and the colours that it took over from those before it.
        self._entries = [(commonest, np.arange(len(keys)))]

    @staticmethod
    def suiting(picture: Picture, checkpoint: Checkpoint) -> "PaletteCoder | None":
        found = None if picture.is_deep else color_counts(picture.pixels, checkpoint)
        return None if found is None else PaletteCoder(picture.pixels, *found, checkpoint)

    def _distances(self, color: Array) -> Array:
        gaps = self._colors - color
        return np.asarray(np.einsum("ij,ij->i", gaps, gaps))

    def _grow(self) -> None:
        """Add an entry where the error is greatest, moved to the middle of what it would serve."""
        entry = self._colors[(self._errors * self._counts).argmax()]
        served = np.flatnonzero(self._distances(entry) < self._errors)
        for _ in range(3):
            moved = np.rint(np.average(self._colors[served], axis=0, weights=self._counts[served]))
            nearer = np.flatnonzero(self._distances(moved) < self._errors)
            if not len(nearer) or np.array_equal(moved, entry):
                break
            entry, served = moved, nearer
        self._errors[served] = self._distances(entry)[served]
        self._entries.append((entry, served))

    def _replacements(self, count: int) -> Array:
        """What each colour becomes with this many entries."""
        result = self._colors.astype(np.uint8)
        if count < len(result):
            while len(self._entries) < count and self._errors.any():
                self._checkpoint()
                self._grow()
            for entry, served in self._entries[:count]:
                result[served] = entry
        return result

    def payload(self, step: float) -> bytes:
        height, width = self._pixels.shape[:2]
        whole, fraction = divmod(max(1.000001 / step, 1), 1)
        split = round(fraction * height)
        reduced = np.empty_like(self._pixels)
        for part, count in ((slice(0, split), int(whole) + 1), (slice(split, height), int(whole))):
            source, out, replacements = self._pixels[part], reduced[part], self._replacements(count)
            for rows in row_strips(len(out), width):
                self._checkpoint()
                places = np.searchsorted(self._keys, color_keys(source[rows]))
                out[rows] = replacements.take(places, axis=0).reshape(out[rows].shape)
        return write_exact(reduced, self._checkpoint)
