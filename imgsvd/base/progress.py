"""How long work reports its progress and is cancelled."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""Called from any thread with the share done, 0 to 1. It cancels the work by raising."""

Checkpoint = Callable[[], None]
"""Called often by long work that cannot tell how far it is. It cancels the work by raising."""


class Cancelled(Exception):
    """What a progress callback raises to stop the work."""


def unwatched(done: float) -> None:
    """The progress callback of work that nobody watches."""


def unchecked() -> None:
    """The checkpoint of work that cannot be cancelled."""


def stage(progress: Progress, start: float, stop: float) -> Progress:
    """Return the callback for the part of a job that runs from `start` to `stop`."""
    return lambda done: progress(start + (stop - start) * done)


class OpenEnded:
    """A checkpoint for work of unknown length. The share that it reports grows towards 1."""

    def __init__(self, progress: Progress = unwatched) -> None:
        self._progress, self._done = progress, 0.0

    def __call__(self, _: float = 0) -> None:
        self._progress(self._done)

    def advance(self, share_of_rest: float) -> None:
        self._done += (1 - self._done) * share_of_rest
        self()
