"""Writing an .isvd file without loss or within a bound, a few chunks at a time."""

import io
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import IO

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_threads, single_threaded_blas
from imgsvd.base.progress import Progress, stage
from imgsvd.codec import chunks
from imgsvd.data.dataset import Dataset, Loss
from imgsvd.data.developing import develop
from imgsvd.data.filling import set_apart
from imgsvd.data.meaning import Meaning
from imgsvd.data.parts import Values, bounded
from imgsvd.formats.isvd import description, tiling
from imgsvd.formats.isvd.grid import Grid
from imgsvd.formats.isvd.header import CHECKSUM, INDEX_ENTRY, START, Header, StoredArray

_BATCH_BYTES = 1 << 25
_Job = tuple[Array, Array | None]
"""A chunk, and which of its values must be exact."""


def header_for(dataset: Dataset) -> Header:
    def plane(values: Values) -> StoredArray:
        return StoredArray(Grid.suiting(values.shape, dataset.axes, values.dtype), values.dtype)

    opacity = None if dataset.opacity is None else plane(dataset.opacity)
    mask = None if dataset.mask is None else plane(dataset.mask)
    return described(Header(plane(dataset.values), opacity, mask, dataset.kind), dataset)


def described(header: Header, dataset: Dataset) -> Header:
    """With the dataset's meaning and metadata."""
    return replace(
        header,
        icc=dataset.meaning.coloring.icc or b"",
        exif=dataset.metadata.tags.holding_xmp().to_block() or b"",
        description=description.to_json(dataset),
    )


def write_within(dataset: Dataset, error: float, file: IO[bytes], progress: Progress) -> None:
    file.write(START)
    every = dataset.series
    for index, series in enumerate(every):
        header = header_for(series)
        grid = tiling.suited_to(series.values, header.values.grid, error)
        header = replace(header, values=replace(header.values, grid=grid), loss=series.loss)
        if error:
            loss = Loss(max_error=error, has_lossy_source=series.loss is not None)
            header = replace(header, method="bounded", loss=loss)
        own = stage(progress, index / len(every), (index + 1) / len(every))
        write_series(file, header, _coded_planes(series, header, error, own))
    finish(file)


def write_series(file: IO[bytes], header: Header, coded: Iterable[bytes]) -> None:
    """The index is known only once the chunks are written, so the header is written twice."""
    index, start = np.zeros(header.chunk_count, INDEX_ENTRY), file.tell()
    file.write(header.to_bytes(index))
    for number, data in enumerate(coded):
        index[number] = file.write(data), zlib.crc32(data)
    file.seek(start)
    file.write(header.to_bytes(index))
    file.seek(0, io.SEEK_END)


def finish(file: IO[bytes]) -> None:
    """The last bytes check all the others, which is how any release tells a newer file."""
    checksum = 0
    file.seek(0)
    while part := file.read(1 << 22):
        checksum = zlib.crc32(part, checksum)
    file.write(CHECKSUM.pack(checksum))


def _coded_planes(
    dataset: Dataset, header: Header, error: float, tell: Progress
) -> Iterator[bytes]:
    def must_be_exact(stack: Array) -> Array | None:
        return _must_be_exact(stack, dataset, error)

    yield from _coded(dataset.values, header.values.grid, error, must_be_exact, tell)
    yield from coded_alpha_and_mask(dataset, header, stage(tell, 1, 1))


def coded_alpha_and_mask(dataset: Dataset, header: Header, progress: Progress) -> Iterator[bytes]:
    for values, plane in ((dataset.opacity, header.opacity), (dataset.mask, header.mask)):
        if values is not None and plane is not None:
            yield from _coded(values, plane.grid, 0, lambda _: None, progress)


def _must_be_exact(stack: Array, dataset: Dataset, error: float) -> Array | None:
    """What is missing or far out, and what an error could turn into the no-data value."""
    marker = dataset.meaning.no_data
    if not dataset.is_measurement or (marker is None and not error) or stack.dtype == np.bool:
        return None
    part = develop(Dataset(stack, "QYXS", dataset.kind, meaning=Meaning(no_data=marker)))
    places = set_apart(part, beyond=0) if error else part.holes
    if marker is not None and error:
        near = (part.frames >= np.float64(marker - error)) & (
            part.frames <= np.float64(marker + error)
        )
        if part.limits[0] < marker < part.limits[1] or places is None:
            places = near if places is None else places | near
    return None if places is None else places.reshape(stack.shape)


def _coded(
    values: Values,
    grid: Grid,
    error: float,
    must_be_exact: Callable[[Array], Array | None],
    progress: Progress,
) -> Iterator[bytes]:
    done, batch, batch_bytes = 0, list[_Job](), 0

    def encode(job: _Job) -> bytes:
        progress(done / grid.count)
        return chunks.encode_within(job[0], error, job[1])

    for slab in grid.slabs(_BATCH_BYTES // values.dtype.itemsize):
        stack = grid.as_stack(values[slab])
        stack = stack.astype(np.uint8) if stack.dtype == np.bool else stack
        exact = must_be_exact(stack)
        for tile in tiles_of(stack, grid):
            batch.append((stack[tile], None if exact is None else exact[tile]))
        batch_bytes += stack.nbytes
        del stack, exact
        # Small slabs are gathered, so that every core has a chunk.
        if batch_bytes >= _BATCH_BYTES // 2 or done + len(batch) == grid.count:
            with single_threaded_blas():
                coded = in_threads(encode, batch)
            done, batch, batch_bytes = done + len(batch), [], 0
            yield from coded


def tiles_of(stack: Array, grid: Grid) -> list[tuple[slice, ...]]:
    """The chunks of a slab, in their order."""
    own = Grid(stack.shape, "QYXS", 0, grid.size)
    return [region for _, region in own.touched_by(bounded((), stack.shape))]
