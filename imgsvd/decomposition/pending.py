"""Components whose vectors are computed only when someone needs them."""

import os
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from imgsvd.base.parallel import in_threads, single_threaded_blas
from imgsvd.base.progress import Progress, unwatched


class PendingRun:
    """A run of components, filled in once, by the first thread that needs it.

    Its bounds are fixed and it has one BLAS thread, so the result is the same whoever asks, and
    in whatever order.
    """

    def __init__(self, components: slice, fill: Callable[[], None]) -> None:
        self.components = components
        self._fill: Callable[[], None] | None = fill
        # A lock for each process: a forked child lacks the thread that holds its parent's.
        self._locks: dict[int, threading.Lock] = {}

    @property
    def is_missing(self) -> bool:
        return self._fill is not None

    def compute(self) -> None:
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            if self._fill is not None:
                with single_threaded_blas():
                    self._fill()
                self._fill = None


@dataclass(frozen=True)
class Pending:
    """The blocks of one channel, in order."""

    blocks: tuple[PendingRun, ...] = ()
    shared_bytes: int = 0
    """What they are computed from. It is freed with the last of them."""

    def missing(self, start: int, stop: int) -> list[PendingRun]:
        return [
            block
            for block in self.blocks
            if block.is_missing
            and max(start, block.components.start) < min(stop, block.components.stop)
        ]


def compute(blocks: Iterable[PendingRun], progress: Progress = unwatched) -> None:
    """Compute blocks of any channels on all cores, the leading components first."""
    ordered = sorted(blocks, key=lambda block: block.components.start)

    def work(index: int) -> None:
        progress(index / len(ordered))
        ordered[index].compute()

    in_threads(work, range(len(ordered)))
