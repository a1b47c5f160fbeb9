"""All chunks of a stack at one step, for a target of error or size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import in_threads
from imgsvd.codec.chunks.bounded import encode_within
from imgsvd.codec.chunks.decoder import decode


@dataclass(frozen=True)
class Coded:
    data: bytes
    decoded: Callable[[], Array]


class LossyChunks:
    def __init__(
        self,
        chunks: Sequence[Array],
        apart: Sequence[Array | None],
        *,
        across_frames: bool | None = None,
        checkpoint: Callable[[], None] = lambda: None,
    ) -> None:
        self._chunks, self._apart, self._checkpoint = chunks, apart, checkpoint
        self._count = sum(chunk.size for chunk in chunks)
        ends = (np.abs(chunk[np.isfinite(chunk)].astype(float)).max(initial=0) for chunk in chunks)
        self.coarsest_step = 4 * float(max(ends)) or 1.0
        self.finest_step = self.coarsest_step / 2**26

    def step_for_error(self, total_squared_error: float) -> float:
        return math.sqrt(12 * total_squared_error / self._count)

    def step_for_size(self, total_bytes: float) -> float:
        return self.coarsest_step / 16 / 2.0 ** min(8 * total_bytes / self._count, 22)

    def at(self, step: float) -> list[Coded]:
        def coded(index: int) -> Coded:
            self._checkpoint()
            chunk = self._chunks[index]
            data = encode_within(chunk, step / 2, self._apart[index])
            return Coded(data, partial(decode, data, chunk.shape, chunk.dtype))

        return in_threads(coded, range(len(self._chunks)))
