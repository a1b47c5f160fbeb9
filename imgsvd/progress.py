"""How long work reports its progress and is cancelled."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""Called from any thread with the share done, 0 to 1. It cancels the work by raising."""


class Cancelled(Exception):
    """What a progress callback raises to stop the work."""


def unwatched(done: float) -> None:
    """The progress callback of work that nobody watches."""


def stage(progress: Progress, start: float, stop: float) -> Progress:
    """Return the callback for the part of a job that runs from `start` to `stop`."""
    return lambda done: progress(start + (stop - start) * done)
