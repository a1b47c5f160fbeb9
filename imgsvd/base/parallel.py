"""Spreading work over the cores.

numpy and scipy each bring a BLAS thread pool, and both spin while they wait. Threads of our own,
each with one BLAS thread, keep every core busy through the steps that BLAS runs serially.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy  # noqa: F401 (its BLAS must be loaded before the search for pools)
from threadpoolctl import ThreadpoolController

from imgsvd.base.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1

_this_thread = threading.local()


@cache
def _blas_pools(scipy_is_loaded: bool) -> Any:
    """Searching the loaded libraries is slow, so it is repeated only when scipy adds its own."""
    return ThreadpoolController().select(user_api="blas").lib_controllers


class _BlasLimit:
    """One thread for BLAS. The limit is process-wide, so the last holder out restores it."""

    def __init__(self) -> None:
        self._before: dict[str, tuple[Any, int]] = {}
        self._forget_holders()
        if sys.platform != "win32":
            # A forked child has none of the threads that hold the lock or the limit.
            os.register_at_fork(after_in_child=self._forget_holders)

    def _forget_holders(self) -> None:
        self._lock = threading.Lock()
        self._holders: set[object] = set()

    @contextmanager
    def hold(self) -> Iterator[None]:
        holder = object()
        try:
            with self._lock:
                self._holders.add(holder)
                pools = _blas_pools("scipy.linalg.cython_lapack" in sys.modules)
                new = [pool for pool in pools if pool.filepath not in self._before]
                self._before |= {pool.filepath: (pool, pool.num_threads) for pool in new}
                _resize([(pool, 1) for pool in new])
            yield
        finally:
            with self._lock:
                self._holders.discard(holder)
                if not self._holders:
                    _resize(list(self._before.values()))
                    self._before.clear()


def _resize(sizes: list[tuple[Any, int]]) -> None:
    """In a thread that then ends: threadpoolctl obeys only one thread for as long as it lives."""
    if sizes := [(pool, size) for pool, size in sizes if pool.num_threads != size]:
        setter = threading.Thread(target=lambda: [pool.set_num_threads(n) for pool, n in sizes])
        setter.start()
        setter.join()


single_threaded_blas = _BlasLimit().hold


def keep_to_this_thread() -> None:
    """Make `in_threads` a plain loop in the calling thread, which is one worker among several."""
    _this_thread.is_worker = True


def is_worker() -> bool:
    return bool(getattr(_this_thread, "is_worker", False))


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int = CORES
) -> list[Result]:
    """Map `work` over `items`, in order. An error, or a cancellation, drops what has not begun."""
    items = list(items)
    if len(items) < 2 or threads < 2 or is_worker():
        return [work(item) for item in items]
    waiting, results = deque(enumerate(items)), dict[int, Result]()
    errors: list[BaseException] = []

    def serve() -> None:
        keep_to_this_thread()
        while True:
            try:
                index, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[index] = work(item)
            except BaseException as error:
                errors.append(error)
                waiting.clear()

    # Plain threads, since an executor refuses work once the main thread has ended.
    workers = [threading.Thread(target=serve) for _ in range(min(threads, len(items)))]
    with single_threaded_blas():
        try:
            for step in (threading.Thread.start, threading.Thread.join):
                for worker in workers:
                    step(worker)
        finally:
            waiting.clear()
    if errors:
        raise errors.pop(0)
    return [results[index] for index in range(len(items))]


def side_by_side(
    work: Callable[[Item, Progress], Result], items: list[Item], progress: Progress, threads: int
) -> list[Result]:
    """Like `in_threads`, for jobs that each report their progress."""
    done = [0.0] * len(items)

    def run(index: int) -> Result:
        def report(share: float) -> None:
            done[index] = share
            progress(sum(done) / len(done))

        report(0)
        result = work(items[index], report)
        report(1)
        return result

    return in_threads(run, range(len(items)), threads)


def in_strips(work: Callable[[slice], None], array: Any, rows: int | None = None) -> None:
    """Call `work` with each run of the array's rows, in threads if the array is large."""
    runs = strips(len(array), rows or 250_000 // array[0].size)
    in_threads(work, runs, CORES if array.size > 2_000_000 else 1)


def strips(length: int, step: int) -> list[slice]:
    """Cut `length` rows into runs of `step`, so that temporaries stay in the processor's cache."""
    step = max(1, step)
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]
