"""Reading an .isvd file, a chunk at a time."""

import zlib
from collections.abc import Callable
from functools import partial

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_threads, single_threaded_blas
from imgsvd.base.progress import Checkpoint, unchecked
from imgsvd.codec import MAGIC, chunks
from imgsvd.codec.entropy.bits import ByteReader, require
from imgsvd.data.dataset import Dataset
from imgsvd.data.metadata.exif import read_tags
from imgsvd.data.metadata.record import Metadata
from imgsvd.data.parts import Parts, Region, Shape, shape_of
from imgsvd.errors import ReadError
from imgsvd.formats.building import check_frame
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.isvd import description
from imgsvd.formats.isvd.apart import with_apart
from imgsvd.formats.isvd.header import (
    CHECKSUM,
    VERSION,
    Header,
    StoredArray,
    StoredSeries,
    series_of,
)

_MOST_KEPT_BYTES = 1 << 27
_MOST_CHECKED_WHOLE = 1 << 26


def version_of(source: ByteSource) -> int:
    return ByteReader(source[len(MAGIC) : len(MAGIC) + 9]).varint()


def open_isvd(source: ByteSource) -> Dataset:
    version = version_of(source)
    if version < VERSION:
        from imgsvd.formats.isvd.old import open_old

        return open_old(source.whole())
    if version > VERSION:
        _check_whole(source)
        raise ReadError(
            f"it is .isvd version {version}, and this imgsvd reads up to {VERSION}. Upgrade imgsvd."
        )
    first, *others = (_dataset(series, source) for series in series_of(source))
    return first.changed(others=tuple(others))


def labels_of(source: ByteSource) -> dict[str, object]:
    """How a sound file is coded, and by which method it was made."""
    version = version_of(source)
    if version < VERSION:
        from imgsvd.codec.legacy.container import unpack

        old = unpack(source.whole())[0]
        return {"version": version, "coding": old.coding, "method": old.method, "color": old.color}
    new = series_of(source)[0].header
    return {"version": version, "coding": new.coding, "method": new.method, "color": new.color}


def _check_whole(source: ByteSource) -> None:
    checksum, end = 0, len(source) - CHECKSUM.size
    for start in range(0, end, _MOST_CHECKED_WHOLE):
        checksum = zlib.crc32(source[start : min(start + _MOST_CHECKED_WHOLE, end)], checksum)
    is_whole = CHECKSUM.pack(checksum) == source[end:]
    require(is_whole, "the checksum is wrong, so it was cut short or changed")


def _dataset(series: StoredSeries, source: ByteSource) -> Dataset:
    header, said = series.header, description.from_json(series.header.description)
    places = series.start + np.append(0, np.cumsum(series.index["length"], dtype=np.int64))

    def chunk(number: int) -> bytes:
        require(places[number + 1] <= len(source), "the file ends before it")
        data = source[int(places[number]) : int(places[number + 1])]
        require(zlib.crc32(data) == series.index["checksum"][number], "its checksum is wrong")
        return data

    def values_of(plane: StoredArray | None) -> Parts | None:
        if plane is None:
            return None
        position = next(at for at, each in enumerate(header.planes) if each is plane)
        first = sum(each.grid.count for each in header.planes[:position])
        decode = partial(decode_chunk, header, plane, said.meaning.no_data)
        return _Chunked(plane, lambda number: chunk(first + number), decode, source)

    values = values_of(header.values)
    assert values is not None
    dataset = Dataset(
        values,
        header.values.grid.axes,
        header.kind,
        values_of(header.opacity),
        values_of(header.mask),
        meaning=said.meaning.with_coloring(icc=header.icc or None),
        metadata=Metadata(read_tags(header.exif), said.attachments),
        loss=header.loss,
    )
    check_frame(dataset.width, dataset.height, dataset.channels * values.dtype.itemsize)
    description.check_fits(dataset)
    return dataset


def decode_chunk(
    header: Header,
    plane: StoredArray,
    no_data: float | None,
    data: bytes,
    shape: Shape,
    frames: slice = slice(None),
    checkpoint: Checkpoint = unchecked,
) -> Array:
    """Those frames of a chunk of the shape (N, H, W, S)."""
    if plane.dtype == np.bool:
        return np.asarray(chunks.decode(data, shape, np.dtype(np.uint8), frames) != 0)
    if plane is not header.values or (header.coding == "chunks" and not header.has_apart):
        return chunks.decode(data, shape, plane.dtype, frames)

    def decode(payload: bytes) -> Array:
        if header.coding == "chunks":
            return chunks.decode(payload, shape, plane.dtype).copy()
        from imgsvd.codec.stills import read_still  # It needs scipy, which is slow to load.

        own = shape[1:] if shape[3] > 1 else shape[1:3]
        return read_still(payload, header.coding, own, plane.dtype, checkpoint).reshape(shape)

    stack = (
        with_apart(data, shape, plane.dtype, no_data, decode) if header.has_apart else decode(data)
    )
    return stack[frames]


class _Chunked(Parts):
    """A chunk that is wanted twice running is kept, as when the frames are read one by one."""

    def __init__(
        self,
        plane: StoredArray,
        fetch: Callable[[int], bytes],
        decode: Callable[[bytes, Shape, slice], Array],
        source: ByteSource,
    ) -> None:
        super().__init__(plane.grid.shape, plane.dtype, plane.grid.chunk_shape)
        self._grid, self._fetch, self._decode, self._source = plane.grid, fetch, decode, source
        self._recent: dict[int, Array | None] = {}

    @single_threaded_blas()
    def _read(self, region: Region) -> Array:
        touched = list(self._grid.touched_by(region))
        is_everything = shape_of(region) == self.shape
        if is_everything and len(touched) == 1:  # It need not be copied into its place.
            result = self._grid.from_stack(self._decoded(*touched[0], slice(None)))
        else:
            result = self._assembled(region, touched)
        if is_everything and len(self._source) <= _MOST_CHECKED_WHOLE:
            _check_whole(self._source)
        return result

    def _assembled(self, region: Region, touched: list[tuple[int, Region]]) -> Array:
        grid, before = self._grid, self._recent
        ordered = np.empty([shape_of(region)[axis] for axis in grid.order], self.dtype)
        result = ordered.transpose(np.argsort(grid.order))
        may_keep = len(touched) * np.prod(self.grain) * self.dtype.itemsize <= _MOST_KEPT_BYTES
        recent: dict[int, Array | None] = {}

        def place(chunk: tuple[int, Region]) -> None:
            number, own = chunk
            shared = [
                slice(max(a.start, b.start), min(a.stop, b.stop))
                for a, b in zip(own, region, strict=True)
            ]
            inside, target = _relative(shared, own), _relative(shared, region)
            stack = before.get(number)
            if stack is None and number in before and may_keep:
                stack = self._decoded(number, own, slice(None))
            if tuple(shared) != own:
                recent[number] = stack
            if stack is None:
                frames = slice(None)
                if grid.run_axis is not None:
                    frames, inside[grid.run_axis] = inside[grid.run_axis], slice(None)
                stack = self._decoded(number, own, frames)
            result[tuple(target)] = grid.from_stack(stack)[tuple(inside)]

        in_threads(place, touched)
        self._recent = recent
        return result

    def _decoded(self, number: int, region: Region, frames: slice) -> Array:
        try:
            return self._decode(self._fetch(number), self._grid.stack_shape(region), frames)
        except ReadError as error:
            if self._grid.count == 1:
                raise
            runs = zip(self._grid.axes, region, strict=True)
            where = ", ".join(
                f"{axis} {run.start} to {run.stop - 1}" for axis, run in runs if axis != "S"
            )
            raise ReadError(
                f"in chunk {number} ({where}), {error} imgsvd.open can still read the other chunks."
            ) from None


def _relative(runs: list[slice], to: Region) -> list[slice]:
    return [slice(a.start - b.start, a.stop - b.start) for a, b in zip(runs, to, strict=True)]
