"""Spreading work over the cores.

numpy and scipy each bring a BLAS thread pool, and both spin while they wait. Threads of our own,
each with one BLAS thread, keep every core busy through the steps that BLAS runs serially.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy  # noqa: F401 (its BLAS must be loaded before the search for pools)
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1

_this_thread = threading.local()


@cache
def _blas_pools(scipy_is_loaded: bool) -> Any:
    """Searching the loaded libraries is slow, so it is repeated only when scipy adds its own."""
    return ThreadpoolController().select(user_api="blas")


class _BlasLimit:
    """One thread for BLAS. The limit is process-wide, so the last holder out restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._limited: set[Any] = set()
        self._restore = ExitStack()

    @contextmanager
    def hold(self) -> Iterator[None]:
        try:
            with self._lock:
                self._holders += 1
                if self._holders == 1:
                    # threadpoolctl obeys only the thread that set the first limit.
                    self._keeper = ThreadPoolExecutor(1)
                self._keeper.submit(self._apply).result()
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limited.clear()
                    self._keeper.submit(self._restore.close)
                    self._keeper.shutdown()

    def _apply(self) -> None:
        pools = _blas_pools("scipy.linalg.cython_lapack" in sys.modules)
        if pools not in self._limited:
            self._limited.add(pools)
            self._restore.enter_context(pools.limit(limits=1))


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
    pool = ThreadPoolExecutor(min(threads, len(items)), initializer=keep_to_this_thread)
    with single_threaded_blas(), pool:
        return list(pool.map(work, items))


def strips(length: int, step: int) -> list[slice]:
    """Cut `length` rows into runs of `step`, so that temporaries stay in the processor's cache."""
    step = max(1, step)
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]
