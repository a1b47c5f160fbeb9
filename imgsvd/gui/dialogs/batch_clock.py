"""How far a batch has come, and how long the rest will take."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

from imgsvd.export.batch_names import Task

WAITING = "Waiting"

_FIRST_GUESS_SECONDS = 2
_LEAST_BYTES = 50_000
"""Even a tiny file takes some time."""


class BatchClock:
    """Workers only put a number in a dictionary, so a busy batch cannot flood the window."""

    def __init__(
        self, sizes: Mapping[Path, int], now: Callable[[], float] = time.monotonic
    ) -> None:
        self._weights = {path: max(size, _LEAST_BYTES) for path, size in sizes.items()}
        self._now = now
        self._start: float | None = None
        self._measured: dict[Path, float] = {}
        self._written: dict[Path, float] = {}
        self._finished: set[Path] = set()

    def measuring(self, task: Task, done: float) -> None:
        self._measured[task.source] = done

    def writing(self, task: Task, done: float) -> None:
        if self._start is None:
            self._start = self._now()
        self._written[task.source] = max(done, self._written.get(task.source, 0))

    def finish(self, path: Path, *, has_failed: bool) -> None:
        self._finished.add(path)
        self._written[path] = 1
        if has_failed:  # It took no time, and would make the rest look quick.
            self._weights[path] = 0

    def activities(self) -> dict[Path, str]:
        """What is being done to each file that has been started and is not finished."""
        # Copies, since the workers add to them meanwhile.
        measured, written = self._measured.copy(), self._written.copy()
        texts = {path: "Measuring…" if done < 1 else WAITING for path, done in measured.items()}
        for path, done in written.items():
            texts[path] = f"Compressing… {int(100 * done)} %" if done >= 0.01 else "Compressing…"
        return {path: text for path, text in texts.items() if path not in self._finished}

    @property
    def share_done(self) -> float:
        done = sum(self._weights[path] * share for path, share in self._written.copy().items())
        return done / (sum(self._weights.values()) or 1)

    @property
    def summary(self) -> str:
        count = len(self._weights)
        if self._start is None and self._measured:
            measured = int(sum(self._measured.copy().values()))
            return f"Sharing out the total: {measured} of {count} measured."
        text = f"{len(self._finished)} of {count} done."
        elapsed = 0 if self._start is None else self._now() - self._start
        share = self.share_done
        if elapsed < _FIRST_GUESS_SECONDS or share == 0:
            return text
        return f"{text} About {_rounded(elapsed * (1 - share) / share)} left."


def _rounded(seconds: float) -> str:
    """Coarse, since it is a guess and should not flicker."""
    if seconds < 57.5:
        return f"{max(5, 5 * round(seconds / 5))} seconds"
    if seconds < 90:
        return "a minute"
    if seconds < 2 * 3600:
        return f"{round(seconds / 60)} minutes"
    return f"{round(seconds / 3600)} hours"
