"""What `imgsvd.open` gives: a source's own values, indexed like a numpy array."""

import math
import operator
from contextlib import ExitStack
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from imgsvd.base.arrays import Array
from imgsvd.base.memory import require_memory
from imgsvd.data.parts import grain_of, shape_of
from imgsvd.errors import ArgumentError
from imgsvd.formats.opening import Source, opened


class OpenedValues:
    """It reads only what is asked for, where the format allows. Close it, or use it in `with`.

    Attributes:
        shape, dtype: the source's own, with any alpha as the last of a pixel's samples.
        axes: a letter for each axis, such as "ZCYX". Y and X span a frame, and S is its samples.
    """

    def __init__(self, source: Source) -> None:
        self._cleanup = ExitStack()
        self.dataset = self._cleanup.enter_context(opened(source))
        self._values, self.axes = self.dataset.with_alpha()
        self.shape, self.dtype = self._values.shape, self._values.dtype
        self.chunks = grain_of(self._values)
        self._is_closed = False

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<imgsvd values of {self.dtype}, {self.shape} as {self.axes}>"

    def __getitem__(self, key: Any) -> Any:
        """Takes whole numbers, slices, `...`, None and lists of positions, and gives a copy."""
        if self._is_closed:
            raise ArgumentError("The values are closed. Read them within the with block.")
        region, within = list[slice](), []
        for part in self._spelled_out(key):
            if part is not None:
                run, part = _narrowed(part, self.shape[len(region)])
                region.append(run)
            within.append(part)
        lengths = shape_of(tuple(region))
        require_memory(math.prod(lengths) * self.dtype.itemsize, "Reading these values")
        block = self._values[tuple(region)] if all(lengths) else np.empty(lengths, self.dtype)
        result = block[tuple(within)]
        # What is decoded all at once is kept for the next request, and must not be handed out.
        is_kept = self.chunks == self.shape or isinstance(self._values, np.ndarray)
        is_own = block.flags.writeable and not is_kept and result.size == block.size
        return result if is_own else result.copy()

    def _spelled_out(self, key: Any) -> list[Any]:
        """With an entry for every axis."""
        parts: list[Any] = []
        for part in key if isinstance(key, tuple) else [key]:
            is_mask = isinstance(part, np.ndarray) and part.dtype == np.bool and part.ndim > 1
            parts += part.nonzero() if is_mask else [part]
        given = sum(part is not None and part is not Ellipsis for part in parts)
        if given > self.ndim:
            raise IndexError(f"{given} indices are too many for the shape {self.shape}.")
        at = next((at for at, part in enumerate(parts) if part is Ellipsis), len(parts))
        parts[at : at + 1] = [slice(None)] * (self.ndim - given)
        return parts

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.asarray(self[...], dtype)

    def close(self) -> None:
        self._is_closed = True
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _narrowed(index: Any, length: int) -> tuple[slice, Any]:
    """The run that an index reaches along an axis, and the same index within that run."""
    if isinstance(index, slice):
        chosen = range(length)[index]
        first, last = sorted((chosen[0], chosen[-1])) if chosen else (0, -1)
        return slice(first, last + 1), slice(None, None, chosen.step)
    if np.ndim(index) == 0:
        position = range(length)[operator.index(index)]
        return slice(position, position + 1), 0
    positions = np.arange(length)[np.asarray(index)]
    first = int(positions.min(initial=length))
    return slice(first, max(int(positions.max(initial=0)) + 1, first)), positions - first
