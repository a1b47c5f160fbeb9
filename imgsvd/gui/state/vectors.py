"""The vectors of high ranks: computed at once for a rank that waits, and the rest when idle."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

from imgsvd.decomposition.protocol import Decomposition
from imgsvd.gui.state.jobs import Job, Lane
from imgsvd.gui.state.state import State

_IDLE_MS, _AHEAD = 1500, 400


class Vectors(QObject):
    def __init__(self, parent: QObject, on_more: Callable[[], None]) -> None:
        super().__init__(parent)
        self.awaited, self._ahead, self._on_more = Lane(self), Lane(self), on_more
        self._shown: Decomposition | None = None
        self._goal = 0
        self._idle = QTimer(self, singleShot=True, interval=_IDLE_MS)
        self._idle.timeout.connect(self._work_ahead)

    def follow(self, state: State) -> None:
        """Call it whenever the user has asked for something, which must have the cores."""
        shown = state.at_rank
        if shown and state.rank > state.ready_rank:
            if not (self.awaited.is_busy and shown is self._shown and state.rank <= self._goal):
                self._shown, self._goal = shown, state.rank
                self._prepare(self.awaited, shown, state.rank)
        else:
            self.awaited.cancel()
        self._ahead.cancel()
        self._shown = shown
        self._idle.start()

    def cancel(self) -> None:
        self._idle.stop()
        self.awaited.cancel()
        self._ahead.cancel()
        self._shown = None

    def _work_ahead(self) -> None:
        """A little at a time, and only while no other work wants the cores."""
        shown = self._shown
        if shown is None or shown.ready_rank == shown.max_rank:
            return
        if Lane.any_is_working():
            self._idle.start()
        else:
            self._prepare(self._ahead, shown, min(shown.ready_rank + _AHEAD, shown.max_rank))

    def _prepare(self, lane: Lane, shown: Decomposition, rank: int) -> None:
        def work(job: Job) -> None:
            def report(done: float) -> None:
                job.progress(done)
                job.post(tell, None)

            shown.prepare(rank, report)

        def tell(_: None) -> None:
            self._on_more()

        def go_on(_: None) -> None:
            self._on_more()
            if lane is self._ahead:
                self._work_ahead()

        lane.start(work, go_on, f"Computing up to rank {rank:,}")
