"""Progress for a search, whose length is not known in advance."""

from collections.abc import Callable

from imgsvd.progress import Progress

Pulse = Callable[[], None]
"""Called often by long work, which it cancels by raising."""


class Pacer:
    """A pulse that reports a share which only grows, and nears 1 as rounds of work go by."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._done = progress, 0.0

    def __call__(self) -> None:
        self._progress(self._done)

    def advance(self, share_of_rest: float) -> None:
        self._done += (1 - self._done) * share_of_rest
        self()
