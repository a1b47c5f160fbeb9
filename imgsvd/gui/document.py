"""What the user has opened and asked for. Widgets change it and draw what it announces."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from imgsvd.core.decomposition import DEFAULT_COLORS, Decomposition, decompose_picture, full_rank
from imgsvd.core.packing import Levels
from imgsvd.export.target import Target
from imgsvd.gui.jobs import Job, Lane
from imgsvd.picture import Picture
from imgsvd.progress import Progress, stage

_PREVIEW_RANK = 64
_SIDE_WORTH_A_PREVIEW = 600
_LARGE_PICTURE, _LARGE_PICTURE_RANK = 50_000_000, 1024
_CACHE_BYTES = 1_000_000_000


@dataclass
class Analysis:
    """The final decomposition for one choice of method and colour, now or to come."""

    result: Decomposition | None = None
    job: Job | None = field(default=None, repr=False)

    def wait(self, progress: Progress) -> Decomposition | None:
        """For workers. None if the analysis was cancelled or failed."""
        while self.job and not (self.job.is_cancelled or self.job.ended.wait(0.03)):
            progress(0)
        return self.result


class Document(QObject):
    picture_changed = Signal()
    decomposition_changed = Signal()
    choice_changed = Signal()
    rank_changed = Signal()
    levels_changed = Signal()
    analysis_finished = Signal()
    sample_pointed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.picture: Picture | None = None
        self.name = ""
        self.method, self.color = "svd", "rgb"
        self.decomposition: Decomposition | None = None
        """The best at hand: a preview, or the last method's while a new one is computed."""
        self.levels: Levels = (0, 255)
        self.analysis = Analysis()
        self.reading, self.analysing = Lane(self), Lane(self)
        self.reading.failed.connect(self.resume)
        self._asked_rank: int | None = None
        self._asked_energy: float | None = None
        self._asked_while_reading = False
        self._cache: dict[tuple[str, str], Decomposition] = {}

    def open(self, read: Callable[[], Picture], name: str) -> None:
        """Nothing changes until `read` has succeeded."""
        self._asked_while_reading = False
        self.reading.start(lambda _: _warmed(read()), partial(self._adopt, name), "Opening")
        self.analysing.cancel()

    def _adopt(self, name: str, picture: Picture) -> None:
        self.picture, self.name, self.levels = picture, name, picture.levels
        self.decomposition = None
        self._cache.clear()
        if not self._asked_while_reading:
            self._asked_rank = self._asked_energy = None
        self._analyse()
        self.picture_changed.emit()
        self.decomposition_changed.emit()
        self.rank_changed.emit()

    def choose(self, method: str, color: str | None = None) -> None:
        choice = method, color or DEFAULT_COLORS[method]
        if choice != (self.method, self.color):
            self.method, self.color = choice
            self.choice_changed.emit()
            if not self.reading.is_busy:
                self._analyse()

    @property
    def is_final(self) -> bool:
        return self.decomposition is not None and self.decomposition is self.analysis.result

    def cancel(self) -> None:
        """Stop reading or refining, and keep what is on screen."""
        self.reading.cancel()
        self.analysing.cancel()
        if shown := self.decomposition:
            self.method, self.color = shown.method, shown.color
            if shown in self._cache.values():
                self.analysis = Analysis(shown)
            self.choice_changed.emit()
        self.rank_changed.emit()

    def resume(self) -> None:
        if self.reading.is_busy or self.analysing.is_busy:
            return
        shown = self.decomposition
        if not (
            shown and self.is_final and (shown.method, shown.color) == (self.method, self.color)
        ):
            self._analyse()

    def _analyse(self) -> None:
        picture, choice, shown = self.picture, (self.method, self.color), self.decomposition
        if picture is None:
            return
        analysis = self.analysis = Analysis()
        if choice in self._cache:
            self.analysing.cancel()
            self._finish(self._cache[choice])
            return
        is_quick = self.method == "patch" or full_rank(picture, "svd") <= _SIDE_WORTH_A_PREVIEW
        has_preview = shown is not None and (shown.method, shown.color) == choice
        limit = rank_limit(picture, self.method, self.color)

        def work(job: Job) -> Decomposition:
            if not (is_quick or has_preview):
                quick = stage(job.progress, 0, 0.05)
                preview = decompose_picture(picture, *choice, _PREVIEW_RANK, quick, rough=True)
                job.post(self._show, preview)
            result = decompose_picture(picture, *choice, limit, stage(job.progress, 0.05, 1))
            analysis.result = result
            return result

        self.analysing.start(work, self._finish, "Decomposing" if is_quick else "Refining")
        analysis.job = self.analysing.job

    def _finish(self, decomposition: Decomposition) -> None:
        self.analysis.result = decomposition
        choice = decomposition.method, decomposition.color
        self._cache.pop(choice, None)
        self._cache[choice] = decomposition
        while sum(each.nbytes for each in list(self._cache.values())[:-1]) > _CACHE_BYTES:
            del self._cache[next(iter(self._cache))]
        self._show(decomposition)
        self.analysis_finished.emit()

    def _show(self, decomposition: Decomposition) -> None:
        self.decomposition = decomposition
        self.decomposition_changed.emit()
        self.rank_changed.emit()

    @property
    def highest_rank(self) -> int:
        """The end of the slider, which the preview does not reach."""
        if self.picture is None:
            return 1
        choice = self.decomposition or self
        return rank_limit(self.picture, choice.method, choice.color)

    @property
    def rank(self) -> int:
        highest, shown = self.highest_rank, self.decomposition
        if self._asked_energy is not None and shown is not None:
            return shown.reaching(energy=self._asked_energy) or min(shown.max_rank + 1, highest)
        return self._rank_up_to(highest)

    def _rank_up_to(self, highest: int) -> int:
        return min(self._asked_rank or max(1, min(50, highest // 4)), highest)

    @property
    def target(self) -> Target:
        """The picture that the window will settle on, even if it is not there yet."""
        choice = Target(method=self.method, color=self.color)
        if self.picture is None:
            return choice
        if self.is_final:
            return replace(choice, rank=self.rank)
        if self._asked_energy is not None:
            return replace(choice, energy=self._asked_energy)
        return replace(
            choice, rank=self._rank_up_to(rank_limit(self.picture, self.method, self.color))
        )

    @property
    def is_waiting(self) -> bool:
        """Whether the rank asked for lies beyond what has been computed."""
        return self.decomposition is None or self.rank > self.decomposition.max_rank

    def set_rank(self, rank: int) -> None:
        self._ask(max(1, int(rank)), None)

    def set_energy(self, share: float) -> None:
        self._ask(None, share)

    def step_rank(self, steps: int) -> None:
        self.set_rank(min(self.rank + steps, self.highest_rank))

    def cut_at_noise(self) -> None:
        if self.decomposition and self.decomposition.complete:
            self.set_rank(self.decomposition.noise_rank())

    def _ask(self, rank: int | None, energy: float | None) -> None:
        self._asked_rank, self._asked_energy = rank, energy
        self._asked_while_reading = self.reading.is_busy
        if self.is_waiting:
            self.resume()
        self.rank_changed.emit()

    def set_levels(self, levels: Levels) -> None:
        self.levels = levels
        self.levels_changed.emit()


def _warmed(picture: Picture) -> Picture:
    """Scan deep data for its range here, so that the GUI thread never has to."""
    _ = picture.levels
    return picture


def rank_limit(picture: Picture, method: str, color: str) -> int:
    """The exact solve is cubic in the shorter side, so a huge picture gets its leading part."""
    full = full_rank(picture, method)
    if picture.height * picture.width <= _LARGE_PICTURE:
        return full
    return min(full, _LARGE_PICTURE_RANK // (picture.channels if color == "principal" else 1))
