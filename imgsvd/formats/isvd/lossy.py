"""The encoders of .isvd for a PSNR, a look, a size or a rank."""

import io
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_threads
from imgsvd.codec import chunks
from imgsvd.codec.ranges import COARSEST_STEP
from imgsvd.data.dataset import Loss
from imgsvd.data.filling import avoid_marker, set_apart, without
from imgsvd.data.parts import bounded
from imgsvd.data.picture import Picture
from imgsvd.decomposition.methods import COSINE, METHODS, STACK_PCA
from imgsvd.formats.isvd.apart import kept_apart
from imgsvd.formats.isvd.header import START, Header, StoredArray
from imgsvd.formats.isvd.reader import decode_chunk
from imgsvd.formats.isvd.writer import coded_alpha_and_mask, finish, header_for, write_series
from imgsvd.formats.record import CodingRequest, SteppedEncoder, SteppedFile


def encoder_for(request: CodingRequest) -> SteppedEncoder:
    picture = request.picture
    short, long = sorted((picture.height, picture.width))
    # Padding a sliver to whole patches would be most of the work.
    is_sliver = short <= 8 and long > 1 << 15 and request.method is None
    spans_frames = request.method in METHODS and METHODS[str(request.method)].spans_frames
    if picture.is_stack or is_sliver or (spans_frames and request.rank):
        return ChunkEncoder(request)
    return StillEncoder(request)


class _Files:
    """Packs a picture's header, alpha and mask once, for any number of files."""

    def __init__(self, request: CodingRequest, header: Header) -> None:
        # The PSNR is filled in once it has been measured.
        loss = Loss(psnr=0, rank=request.rank, has_lossy_source=request.picture.loss is not None)
        self.header = replace(header, loss=loss)
        self._rest = list(
            coded_alpha_and_mask(request.picture, header, lambda _: request.checkpoint())
        )
        self.overhead = len(self.of([b""] * header.values.grid.count))

    def of(self, coded: Sequence[bytes]) -> bytes:
        file = io.BytesIO()
        file.write(START)
        write_series(file, self.header, [*coded, *self._rest])
        finish(file)
        return file.getvalue()


def _values_and_apart(request: CodingRequest) -> tuple[Picture, Array | None]:
    """The picture to code, and which of its values are kept exactly."""
    picture = request.picture
    if request.at_rank is None:
        return picture, set_apart(picture, beyond=0)
    # A rank is that of the data with its outliers.
    return picture.on_its_scale(picture.approximated(request.at_rank)), set_apart(picture)


class ChunkEncoder:
    """One step for all the chunks of a stack."""

    color = "rgb"
    suits_samples = False

    def __init__(self, request: CodingRequest) -> None:
        picture, apart = _values_and_apart(request)
        self._picture, self._peak = picture, request.picture.peak
        across = None
        if request.method:
            across = request.method in METHODS and METHODS[request.method].spans_frames
        self.method = request.method or (STACK_PCA.name if picture.is_stack else COSINE)
        marker = picture.meaning.no_data
        # Where the no-data value lies among the others, a coded value could come out as it.
        has_apart = marker is not None and picture.limits[0] <= marker <= picture.limits[1]
        header = replace(header_for(request.picture), method=self.method, has_apart=has_apart)
        self._files = _Files(request, header)
        self.overhead = self._files.overhead
        grid = self._grid = header.values.grid
        self._regions = [region for _, region in grid.touched_by(bounded((), grid.shape))]
        self._stacks = [grid.as_stack(picture.values[region]) for region in self._regions]
        self._apart: list[Array | None] = [None] * len(self._stacks)
        if apart is not None:
            places = picture.with_frames(apart).values
            self._apart = [grid.as_stack(places[region]) for region in self._regions]
        self._prefixes = [b""] * len(self._stacks)
        if has_apart:
            self._prefixes = in_threads(self._prefix, range(len(self._stacks)))
        self._chunks = chunks.LossyChunks(
            self._stacks, self._apart, across_frames=across, checkpoint=request.checkpoint
        )
        self.finest_step = self._chunks.finest_step / self._peak
        self.coarsest_step = self._chunks.coarsest_step / self._peak

    def _prefix(self, index: int) -> bytes:
        stack, places = self._stacks[index], self._apart[index]
        return kept_apart(stack, np.zeros(stack.shape, bool) if places is None else places)

    def step_for_psnr(self, decibels: float) -> float:
        return self._chunks.step_for_rms(self._peak * 10 ** (-decibels / 20)) / self._peak

    def step_for_size(self, size: int) -> float:
        return self._chunks.step_for_size(max(size - self.overhead, 1)) / self._peak

    def at(self, step: float) -> SteppedFile:
        own = min(max(step * self._peak, self._chunks.finest_step), self._chunks.coarsest_step)
        coded = self._chunks.at(own)
        data = self._files.of([a + b.data for a, b in zip(self._prefixes, coded, strict=True)])

        def decode() -> Array:
            if len(coded) == 1 and not self._files.header.has_apart:
                return coded[0].decoded().reshape(self._picture.frames.shape)
            result = self._picture.approximated(np.empty_like(self._picture.frames))

            def place(index: int) -> None:
                stack, apart = coded[index].decoded(), self._apart[index]
                if self._files.header.has_apart:
                    avoid_marker(stack := stack.copy(), self._picture.meaning.no_data)
                    if apart is not None:
                        stack[apart] = self._stacks[index][apart]
                result.values[self._regions[index]] = self._grid.from_stack(stack)

            in_threads(place, range(len(coded)))
            return result.frames

        return SteppedFile(data, decode)


class _Coder(Protocol):
    coding: str
    finest_step: float

    def payload(self, step: float) -> bytes: ...


class StillEncoder:
    """A single picture as cosine patches, or as the factors or the patches of its decomposition."""

    def __init__(self, request: CodingRequest) -> None:
        from imgsvd.formats.isvd.coders import still_coder  # It needs scipy, which is slow to load.

        shown, apart = _values_and_apart(request)
        picture, self._checkpoint = request.picture, request.checkpoint
        self._prefix, finite = b"", shown
        stack_shape = (1, picture.height, picture.width, picture.channels)
        has_apart = apart is not None or picture.meaning.no_data is not None
        if has_apart:
            places = np.zeros(picture.frames.shape, bool) if apart is None else apart
            self._prefix = kept_apart(
                picture.frames.reshape(stack_shape), places.reshape(stack_shape)
            )
            meaning = replace(picture.meaning, no_data=None)
            finite = picture.with_frames(without(shown.frames, places), masks=None, meaning=meaning)
            finite = picture.on_its_scale(finite)
        coder: _Coder
        coder, limits, self.method, self.color = still_coder(request, finite)
        self._coder, self.suits_samples = coder, self.method == COSINE
        header = header_for(picture)
        grid = replace(header.values.grid, size=stack_shape[:3])
        header = replace(
            header,
            values=StoredArray(grid, header.values.dtype),
            coding=coder.coding,
            has_apart=has_apart,
            method=self.method,
            color=self.color,
        )
        self._files, self._picture, self._stack_shape = (
            _Files(request, header),
            picture,
            stack_shape,
        )
        self.overhead = self._files.overhead + len(self._prefix)
        # The coders count in halves of the values' range, and a step here is in peaks.
        self._unit = limits.half / picture.peak or 0.5
        self.finest_step = coder.finest_step * self._unit
        self.coarsest_step = COARSEST_STEP * self._unit

    def step_for_psnr(self, decibels: float) -> float:
        """What a typical photograph needs."""
        return 0.09 * math.pow(2, (35 - min(decibels, 200)) / 5)

    def step_for_size(self, size: int) -> float:
        bits = 8 * size / (self._picture.height * self._picture.width)
        return 0.07 / math.pow(bits, 0.8) * math.pow(2, -min(bits, 100) / 5)

    def at(self, step: float) -> SteppedFile:
        own = min(max(step / self._unit, self._coder.finest_step), COARSEST_STEP)
        chunk = self._prefix + self._coder.payload(float(np.float32(own)))
        header, marker = self._files.header, self._picture.meaning.no_data

        def decode() -> Array:
            shape, checkpoint = self._stack_shape, self._checkpoint
            return decode_chunk(header, header.values, marker, chunk, shape, checkpoint=checkpoint)

        return SteppedFile(self._files.of([chunk]), decode)
