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

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1

_lock = threading.Lock()
_limits = ExitStack()
_holders = 0
_limited: set[Any] = set()
_this_thread = threading.local()


@cache
def _blas_pools(scipy_is_loaded: bool) -> Any:
    """Searching the loaded libraries is slow, so it is repeated only when scipy adds its own."""
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Give BLAS one thread. The limit is process-wide, so the last holder out restores it."""
    global _holders
    with _lock:
        _holders += 1
        pools = _blas_pools("scipy.linalg.cython_lapack" in sys.modules)
        if pools not in _limited:
            _limited.add(pools)
            _limits.enter_context(pools.limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limited.clear()
                _limits.close()


def keep_to_this_thread() -> None:
    """Make `in_threads` a plain loop in the calling thread, which is one worker among several."""
    _this_thread.is_worker = True


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int = CORES
) -> list[Result]:
    """Map `work` over `items`, in order. An error, or a cancellation, drops what has not begun."""
    items = list(items)
    if len(items) < 2 or threads < 2 or getattr(_this_thread, "is_worker", False):
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(min(threads, len(items)), initializer=keep_to_this_thread)
    with single_threaded_blas(), pool:
        return list(pool.map(work, items))


def strips(length: int, step: int) -> list[slice]:
    """Cut `length` rows into runs of `step`, so that temporaries stay in the processor's cache."""
    step = max(1, step)
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]
