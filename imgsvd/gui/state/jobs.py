"""Work off the GUI thread. Only values cross over, and callbacks run on the GUI thread."""

import logging
import os
import sys
import threading
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar
from weakref import WeakSet

from PySide6.QtCore import QObject, Qt, Signal

from imgsvd.base.progress import Cancelled
from imgsvd.errors import ImgsvdError, explained

Value = TypeVar("Value")


class _Relay(QObject):
    """Outlives every window, so a late worker never signals a deleted object."""

    posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.posted.connect(self._run, Qt.ConnectionType.QueuedConnection)

    def _run(self, callback: Callable[[], None]) -> None:
        callback()


_relay = cache(_Relay)
_jobs: "WeakSet[Job]" = WeakSet()


class Job:
    """One request. Its worker may call `progress` and `post`; nothing arrives once cancelled."""

    def __init__(self, on_progress: Callable[[float], None], orphaned: threading.Event) -> None:
        self._cancelled, self._orphaned = False, orphaned
        self._on_progress, self._reported = on_progress, 0.0
        self._relay, self.is_working = _relay(), True
        _jobs.add(self)

    @property
    def is_cancelled(self) -> bool:
        return self._cancelled or self._orphaned.is_set()

    def cancel(self) -> None:
        self._cancelled = True

    def progress(self, done: float) -> None:
        if self.is_cancelled:
            raise Cancelled
        if done >= self._reported + 0.01:
            self._reported = done
            self.post(self._on_progress, done)

    def post(self, callback: Callable[[Value], object], value: Value) -> None:
        self._relay.posted.emit(lambda: self.is_cancelled or callback(value))

    def run(self, work: Callable[["Job"], object], on_end: Callable[[object], object]) -> None:
        """In the worker. `on_end` gets the result or the error, even of a cancelled job."""
        try:
            outcome = work(self)
        except Exception as error:
            outcome = _Failure("" if self.is_cancelled else _explained(error))
        self.is_working = False
        self._relay.posted.emit(lambda: self._orphaned.is_set() or on_end(outcome))


class _Failure(str):
    """A message for the user."""


class Lane(QObject):
    """One worker, and the newest request that waits for it. For the GUI thread only."""

    changed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject, *, draws: bool = False) -> None:
        """The worker of a lane that `draws` comes before the others when cores are short."""
        super().__init__(parent)
        self._draws = draws
        self.title, self.done = "", 0.0
        self._running: Job | None = None
        self._waiting: tuple[Callable[[Job], object], Callable[[Any], object]] | None = None
        self._is_gone = is_gone = threading.Event()
        self.destroyed.connect(lambda: is_gone.set())

    @staticmethod
    def any_is_working() -> bool:
        return any(job.is_working for job in _jobs)

    @property
    def is_busy(self) -> bool:
        """Whether a result is still wanted."""
        return bool(self._waiting or (self._running and not self._running.is_cancelled))

    def start(
        self,
        work: Callable[[Job], Value],
        on_result: Callable[[Value], object],
        title: str = "",
        *,
        interrupts: bool = True,
    ) -> None:
        """`work` must use frozen values only. It cancels the job in hand, if it `interrupts`."""
        if self._running and interrupts:
            self._running.cancel()
        self._waiting, self.title, self.done = (work, on_result), title, 0.0
        self._start_waiting()
        self.changed.emit()

    def cancel(self) -> None:
        was_busy, self._waiting = self.is_busy, None
        if self._running:
            self._running.cancel()
        if was_busy:
            self.changed.emit()

    def _start_waiting(self) -> None:
        if self._waiting and not self._running:
            (work, on_result), self._waiting = self._waiting, None
            job = self._running = Job(self._show_progress, self._is_gone)
            on_end = partial(self._finish, job, on_result)
            work = work if self._draws else partial(_politely, work)
            threading.Thread(target=job.run, args=(work, on_end), name=self.title).start()

    def _finish(self, job: Job, on_result: Callable[[Any], object], outcome: object) -> None:
        self._running = None
        self._start_waiting()
        if not job.is_cancelled:
            if isinstance(outcome, _Failure):
                self.failed.emit(str(outcome))
            else:
                on_result(outcome)
            self.changed.emit()

    def _show_progress(self, done: float) -> None:
        self.done = done
        self.changed.emit()


def _politely(work: Callable[[Job], object], job: Job) -> object:
    if sys.platform == "linux":  # Elsewhere it would slow the whole process.
        os.nice(5)
    return work(job)


def _explained(error: Exception) -> str:
    if not isinstance(error, ImgsvdError | MemoryError):
        logging.getLogger("imgsvd").error("A background job failed", exc_info=error)
    return explained(error)
