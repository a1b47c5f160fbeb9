"""Running many exports at once, a core each, within the memory that is free."""

import logging
import multiprocessing
import signal
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Protocol

import numpy as np

from imgsvd.base import memory, parallel
from imgsvd.base.progress import Cancelled, Progress, unwatched
from imgsvd.base.saving import ending_signals, leave
from imgsvd.data.selecting import select
from imgsvd.errors import ImgsvdError, LimitError, ReadError, explained
from imgsvd.export.batch_names import Task
from imgsvd.export.budget import TaskProgress, share_out
from imgsvd.export.pipeline import export
from imgsvd.export.report import Report
from imgsvd.export.shrinking import TooManyPixels
from imgsvd.export.target import Target
from imgsvd.formats import format_for
from imgsvd.formats.opening import opened
from imgsvd.units import format_change, format_size

_MOST_WORKERS = 61  # Windows waits on no more.
_worker = threading.local()


class _Flag(Protocol):
    def is_set(self) -> bool: ...
    def set(self) -> None: ...


@dataclass(frozen=True)
class Outcome:
    task: Task
    report: Report | None = None
    error: str | None = None
    lacked_memory: bool = False


def run(
    tasks: Sequence[Task],
    target: Target,
    *,
    overwrite: bool,
    total: int | None = None,
    in_processes: bool = False,
    progress: Progress = unwatched,
    measuring: TaskProgress | None = None,
    writing: TaskProgress | None = None,
) -> Generator[Outcome, None, None]:
    """Yield each outcome as it comes. Stopping early lets no worker leave a partial file.

    Processes are faster than threads for small pictures, but not safe to fork from a window.
    `measuring` follows each file while a total is shared out. `writing` needs threads.
    """
    if total is not None:
        tasks = share_out(tasks, target, total, progress, measuring)
    alone = list(tasks)
    if len(tasks) >= parallel.CORES // 2 + 1 > 1:
        alone = []
        for outcome in _side_by_side(tasks, target, overwrite, in_processes, progress, writing):
            if outcome.lacked_memory:
                alone.append(outcome.task)
            else:
                yield outcome
    for task in alone:
        yield _attempt(task, target, overwrite, _told(progress, task, writing))


def _side_by_side(
    tasks: Sequence[Task],
    target: Target,
    overwrite: bool,
    in_processes: bool,
    progress: Progress,
    writing: TaskProgress | None,
) -> Generator[Outcome, None, None]:
    workers = min(parallel.CORES, len(tasks), _MOST_WORKERS)
    # Each step checks only its own need, and the steps before it hold about as much again.
    allowance = memory.free_memory() / workers / 2
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    stop: _Flag = context.Event() if in_processes else threading.Event()
    pool: Executor
    if in_processes:
        pool = ProcessPoolExecutor(workers, context, _start_process, (stop, allowance))
    else:
        pool = ThreadPoolExecutor(workers, initializer=_start_worker, initargs=(stop, allowance))
    pending: dict[Future[Outcome], Task] = {}
    try:
        pending = {pool.submit(_work, task, target, overwrite, writing): task for task in tasks}
        while pending:
            progress(1 - len(pending) / len(tasks))
            for future in wait(list(islice(pending, 4 * workers)), 0.1, "FIRST_COMPLETED").done:
                task = pending.pop(future)
                try:
                    yield future.result()
                except BrokenExecutor:  # The system killed a worker, as it does for memory.
                    yield Outcome(task, lacked_memory=True)
    except Cancelled:
        stop.set()
        pool.shutdown(cancel_futures=True)
        # Files that were finished meanwhile are on disk, and so are reported.
        yield from (each.result() for each in pending if not (each.cancelled() or each.exception()))
        raise
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _start_process(stop: _Flag, allowance: float) -> None:
    for number in ending_signals():
        # In another thread, since this one may be in the middle of saving.
        signal.signal(number, lambda *_: threading.Thread(target=leave, args=(1,)).start())
    # Freeing a large block makes glibc keep such blocks, not map them afresh for every file.
    np.empty(30_000_000, np.uint8)
    _start_worker(stop, allowance)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    leave(1)


def _start_worker(stop: _Flag, allowance: float) -> None:
    def check(done: float) -> None:
        if stop.is_set():
            raise Cancelled

    _worker.check = check
    parallel.keep_to_this_thread()
    memory.limit_this_thread(allowance)


def _work(task: Task, target: Target, overwrite: bool, writing: TaskProgress | None) -> Outcome:
    check: Callable[[float], None] = _worker.check
    with parallel.single_threaded_blas():
        return _attempt(task, target, overwrite, _told(check, task, writing))


def _told(progress: Progress, task: Task, writing: TaskProgress | None) -> Progress:
    """The same checkpoint, which also tells `writing`."""
    if writing is None:
        return progress

    def tell(done: float) -> None:
        progress(done)
        writing(task, done)

    return tell


def _attempt(task: Task, target: Target, overwrite: bool, progress: Progress) -> Outcome:
    progress(0)
    if task.refusal:
        return Outcome(task, error=task.refusal)
    try:
        report = _export(task, target, overwrite, progress)
    except Cancelled:
        raise
    except Exception as error:  # Whatever one file does, the rest go on.
        if not isinstance(error, ImgsvdError | MemoryError):
            logging.getLogger("imgsvd").exception("A fault in imgsvd, on %r", str(task.source))
        return failure(task, error)
    return Outcome(task, report)


def _export(task: Task, target: Target, overwrite: bool, progress: Progress) -> Report:
    target = replace(target, is_lenient=True, size=task.size or target.size)
    with opened(
        task.source, (format_for(task.destination),) if target.frame is None else ()
    ) as dataset:
        destination, spare = task.destinations(select(dataset, target.frame, target.frame_axis))
        with suppress(OSError):  # The export explains a folder that is still missing.
            destination.parent.mkdir(parents=True, exist_ok=True)
        save = partial(export, dataset, overwrite=overwrite, progress=progress)
        order = target.for_format(format_for(destination))
        try:
            return save(destination, replace(order, gives_way=spare is not None))
        except TooManyPixels:
            assert spare is not None
            report = save(spare, target.for_format(format_for(spare)))
            return replace(
                report, notes=(f"it would not fit as {order.format.name}", *report.notes)
            )


def failure(task: Task, error: Exception) -> Outcome:
    message = explained(error)
    if not (isinstance(error, ReadError) or message.startswith(str(task.source))):
        message = f"{task.source}: {message}"
    return Outcome(task, None, message, isinstance(error, LimitError | MemoryError))


def summary(outcomes: Sequence[Outcome]) -> str:
    reports = [outcome.report for outcome in outcomes if outcome.report]
    before = sum(report.source_bytes or 0 for report in reports)
    after = sum(report.bytes for report in reports)
    text = f"{len(reports)} {'file' if len(reports) == 1 else 'files'} written"
    if reports:
        text += f": {format_size(before)} before, {format_size(after)} after"
        text += f", {format_change(before, after)}"
    grew, failed = sum(report.grew for report in reports), len(outcomes) - len(reports)
    return f"{text}. {grew} grew, {failed} failed."
