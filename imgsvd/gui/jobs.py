"""Work off the GUI thread. Only values cross over, and callbacks run on the GUI thread."""

import logging
import threading
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from imgsvd.errors import ImgsvdError
from imgsvd.progress import Cancelled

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


class Job:
    """A worker's way back to the GUI thread. Nothing arrives from a cancelled job."""

    def __init__(self, on_progress: Callable[[float], None], orphaned: threading.Event) -> None:
        self._cancelled, self._orphaned = False, orphaned
        self.ended = threading.Event()
        self._on_progress, self._reported = on_progress, 0.0
        self._relay = _relay()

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
        self._relay.posted.emit(partial(self._deliver, callback, value))

    def _deliver(self, callback: Callable[[Value], object], value: Value) -> None:
        if not self.is_cancelled:
            callback(value)


class Lane(QObject):
    """One job at a time: a new one cancels the one in hand, and does not wait for it."""

    changed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.job: Job | None = None
        self.title, self.done = "", 0.0
        self._is_gone = is_gone = threading.Event()
        self.destroyed.connect(lambda: is_gone.set())

    @property
    def is_busy(self) -> bool:
        return self.job is not None

    def start(
        self, work: Callable[[Job], Value], on_result: Callable[[Value], object], title: str = ""
    ) -> None:
        if self.job:
            self.job.cancel()
        job = self.job = Job(self._show_progress, self._is_gone)
        self.title, self.done = title, 0.0
        threading.Thread(target=self._run, args=(job, work, on_result), name=title).start()
        self.changed.emit()

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()
            self.job = None
            self.changed.emit()

    def _run(
        self, job: Job, work: Callable[[Job], Any], on_result: Callable[[Any], object]
    ) -> None:
        try:
            job.post(partial(self._finish, on_result), work(job))
        except Cancelled:
            pass
        except Exception as error:
            if not job.is_cancelled:
                job.post(partial(self._finish, self._fail), _explained(error))
        finally:
            job.ended.set()

    def _finish(self, callback: Callable[[Any], object], value: object) -> None:
        self.job = None
        callback(value)
        self.changed.emit()

    def _fail(self, message: str) -> None:
        self.failed.emit(message)

    def _show_progress(self, done: float) -> None:
        self.done = done
        self.changed.emit()


def _explained(error: Exception) -> str:
    if isinstance(error, ImgsvdError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Close other programs and try again."
    logging.getLogger("imgsvd").error("A background job failed", exc_info=error)
    return f"Something went wrong inside imgsvd ({type(error).__name__}: {error})."
