"""The source's own coded values as a candidate, so that nothing is encoded again for no gain."""

import struct
import zlib
from contextlib import suppress

import numpy as np

from imgsvd.base.lazy import lazy
from imgsvd.data import parts
from imgsvd.data.dataset import Dataset
from imgsvd.data.developing import develop
from imgsvd.data.inventory import left_out
from imgsvd.data.picture import Picture
from imgsvd.data.policy import at_level
from imgsvd.errors import ReadError
from imgsvd.export.goal import Goal
from imgsvd.export.target import Order
from imgsvd.formats import stamps
from imgsvd.formats.damage import DamageError
from imgsvd.formats.opening import open_bytes
from imgsvd.formats.raw import SLAB_BYTES
from imgsvd.formats.record import Format
from imgsvd.measure.measures import LOOK, PSNR

KEPT = "the source’s own coded picture was kept, without loss"
# A search stops a little above its goal, and an .isvd records where it stopped.
_PSNR_ROOM = 2


class SourceFile:
    """A file that `dataset` was read from, in the format that is to be written."""

    def __init__(self, content: bytes, dataset: Dataset, format: Format, level: str) -> None:
        self._content, self._dataset, self._format, self._level = content, dataset, format, level
        self.stamp = stamps.stamp_of(content) if format.finishing.with_stamp else None

    @staticmethod
    def of(dataset: Dataset, order: Order) -> "SourceFile | None":
        origin, format = dataset.origin, order.format
        if not (origin and origin.content and origin.format == format.name):
            return None
        if format.finishing.is_misread(origin.content) and not order.target.size:
            return None
        return SourceFile(origin.content, dataset, format, order.target.metadata)

    def was_made_for(self, goal: Goal) -> bool:
        """Whether imgsvd made it for this goal or an easier one. It then has no more to give."""
        loss = self._dataset.loss
        if goal.least is None:
            return False
        if loss and loss.psnr and goal.measure is PSNR:
            return loss.psnr <= goal.least + _PSNR_ROOM
        if loss and loss.look and goal.measure is LOOK:
            return loss.look <= goal.least
        stamp = self.stamp
        return bool(
            stamp and stamp.measure == goal.measure.name[0] and stamp.score <= goal.least + 1e-4
        )

    @lazy
    def _as_stored(self) -> Dataset:
        return open_bytes(self._content, "the source")

    @lazy
    def is_final(self) -> bool:
        """Whether it is imgsvd's own, and holds nothing that must now be left out."""
        if self.stamp is None:
            return False
        own = self._as_stored
        wanted = at_level(own, self._level)
        loses_location = own.metadata.tags.has_location and not wanted.metadata.tags.has_location
        return not (loses_location or left_out(own, wanted))

    @lazy
    def _repacked(self) -> bytes | None:
        repack = self._format.finishing.repack
        if self.is_final or repack is None:
            return self._content
        # A decoder may have forgiven what is wrong with it. It is then encoded anew.
        with suppress(
            DamageError, LookupError, ValueError, OverflowError, struct.error, zlib.error
        ):
            return repack(self._content, at_level(self._as_stored, self._level))
        return None

    def within(self, size: float) -> bytes | None:
        """The repacked file, if it takes at most `size` bytes and holds these very values."""
        data, finishing = self._repacked, self._format.finishing
        if data is None or len(data) > size * finishing.polish_gain:
            return None
        if finishing.polish and not self.is_final:
            data = finishing.polish(data)
        return data if len(data) <= size and holds(data, self._dataset) else None


def holds(content: bytes, dataset: Dataset) -> bool:
    """A caller may have drawn on a picture since it was read, perhaps to hide something."""
    try:
        again = open_bytes(content, "the source")
        return are_equal(develop(again) if isinstance(dataset, Picture) else again, dataset)
    except ReadError:
        return False


def are_equal(first: Dataset, second: Dataset) -> bool:
    if len(first.series) != len(second.series):
        return False
    pairs = zip(first.series, second.series, strict=True)
    planes = [
        (getattr(a, name), getattr(b, name)) for a, b in pairs for name in ("values", "opacity")
    ]
    return all(a is b if a is None or b is None else _are_equal(a, b) for a, b in planes)


def _are_equal(first: parts.Values, second: parts.Values) -> bool:
    if first.shape != second.shape:
        return False
    has_nan = first.dtype.kind == "f"
    regions = parts.slabs(first, SLAB_BYTES)
    return all(np.array_equal(first[each], second[each], equal_nan=has_nan) for each in regions)
