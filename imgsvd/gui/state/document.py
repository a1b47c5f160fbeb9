"""Holds the state and keeps its decomposition coming. Widgets ask it, and watch it."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from imgsvd.base.progress import Progress
from imgsvd.data.filling import filled
from imgsvd.data.picture import Levels, Picture
from imgsvd.decomposition.choosing import decompose_any
from imgsvd.decomposition.methods import METHODS, PCA, STACK, SVD
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.decomposition.stills import decompose_picture
from imgsvd.gui.deferred import load_modules
from imgsvd.gui.state.jobs import Job, Lane
from imgsvd.gui.state.state import GREY, Asked, Choice, Labels, State
from imgsvd.gui.state.vectors import Vectors
from imgsvd.view.coordinates import channel_of
from imgsvd.view.first_view import FirstView, first_view
from imgsvd.view.values import is_matrix, is_table

_PREVIEW_RANK = 64
_SIDE_WORTH_A_PREVIEW = 600
_CACHE_BYTES = 1_000_000_000


@dataclass(frozen=True)
class Reading:
    """What a reader may tell the window while it works."""

    on_first: Callable[[Picture], None]
    """Takes a stack's first frame."""
    progress: Progress


class Document(QObject):
    analysis_finished = Signal()
    modules_loaded = Signal(object)
    first_frame_read = Signal(object)
    sample_pointed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.state = State(Asked())
        self.exact: Future[Decomposition] = Future()
        """For workers: the decomposition asked for. It is cancelled if that is given up."""
        # LAPACK cannot be interrupted, so quick work has its own lane and never waits for it.
        self.lanes = [Lane(self) for _ in range(3)]
        self.reading, self.previewing, self.refining = self.lanes
        self._vectors = Vectors(self, self._update)
        self.lanes.append(self._vectors.awaited)
        self.reading.failed.connect(self.resume)
        for lane in (self.previewing, self.refining):
            lane.failed.connect(self.stop_analysing)
        self._watchers: list[Callable[[], None]] = []
        self._asked_while_reading = False
        self._cache: dict[Choice, Decomposition] = {}
        self._shown_choice: Choice | None = None
        self._grey: Picture | None = None
        self._levels: list[Levels] = []
        self.watch(lambda: self._vectors.follow(self.state), "asked", "decomposition")

    def watch(self, callback: Callable[[], object], *names: str) -> None:
        """Call back whenever one of these attributes of the state has changed."""
        read = attrgetter(*names)
        seen = read(self.state)

        def compare() -> None:
            nonlocal seen
            before, seen = seen, read(self.state)
            if before != seen:
                callback()

        self._watchers.append(compare)

    def _update(self, **changes: Any) -> None:
        self.state = replace(self.state, **changes)
        for watcher in self._watchers:
            watcher()

    def ask(self, **wishes: Any) -> None:
        """Takes the fields of `Asked`."""
        self._update(asked=replace(self.state.asked, **wishes))

    def open(
        self,
        read: Callable[[Reading], Picture],
        name: str,
        credit: str = "",
        **wishes: Any,
    ) -> None:
        """Nothing changes until `read` has succeeded."""
        show_first, announce = self.first_frame_read.emit, self.modules_loaded.emit

        def work(job: Job) -> tuple[Picture, FirstView]:
            load_modules()
            job.post(announce, None)
            reading = Reading(lambda first: job.post(show_first, _with_levels(first)), job.progress)
            picture = _with_levels(read(reading))
            return picture, first_view(picture)

        self._asked_while_reading = False
        self.reading.start(work, partial(self._adopt, name, credit, wishes), "Opening")
        self.stop_analysing()

    def _adopt(
        self, name: str, credit: str, wishes: dict[str, Any], opened: tuple[Picture, FirstView]
    ) -> None:
        before, (picture, view) = self.state, opened
        self._levels = list(view.levels)
        asked = replace(
            before.asked, levels=view.levels[0], frame=view.frame, channel=0, signed_channel=None
        )
        # Nobody should lose their colours because of a choice made for another picture.
        asked = replace(asked, color="rgb") if asked.color == GREY else asked
        if any(each and (each.is_stack or is_matrix(each)) for each in (picture, before.source)):
            asked = replace(asked, method=_usual_method(picture), wants_jpeg=False)
        if is_matrix(picture) != before.is_matrix:
            asked = replace(asked, is_linear=is_matrix(picture))
        asked = replace(replace(asked, rank=None, energy=None), **wishes)
        if self._asked_while_reading:
            asked = replace(asked, rank=before.asked.rank, energy=before.asked.energy)
        self._cache.clear()
        labels = Labels.of(picture, credit)
        self.state = State(
            asked, picture, picture, name, labels, frame=picture.shown_frame(asked.frame)
        )
        self._shown_choice = self._grey = None
        self._analyse()

    def choose(self, method: str, color: str | None = None) -> None:
        """`color` is one of `imgsvd.decompose`, or GREY. Without one, the colour stays."""
        asked, color = self.state.asked, color or self.state.asked.color
        if (method, color) != (asked.method, asked.color):
            self._update(asked=replace(asked, method=method, color=color), is_final=False)
            if not self.reading.is_busy:
                self._analyse()

    def set_frame(self, index: int) -> None:
        state = self.state
        if state.picture is None or index == state.asked.frame:
            return
        # Each of a microscope's channels has a black and a white of its own.
        self._levels[channel_of(state.picture, state.asked.frame)] = state.asked.levels
        levels = self._levels[channel_of(state.picture, index)]
        asked, is_kept = replace(state.asked, frame=index, levels=levels), state.choice[2] is None
        self._update(
            asked=asked, frame=state.picture.shown_frame(index), is_final=state.is_final and is_kept
        )
        # The frame in hand is finished first, so that a drag never starves the view.
        if not (is_kept or self.previewing.is_busy or self.reading.is_busy):
            self._analyse()

    def set_rank(self, rank: int) -> None:
        self._ask_rank(max(1, int(rank)), None)

    def set_energy(self, share: float) -> None:
        self._ask_rank(None, share)

    def step_rank(self, steps: int) -> None:
        self.set_rank(min(self.state.rank + steps, self.state.highest_rank))

    def cut_at_noise(self) -> None:
        if (shown := self.state.decomposition) and shown.complete:
            self.set_rank(shown.noise_rank())

    def _ask_rank(self, rank: int | None, energy: float | None) -> None:
        self._asked_while_reading = self.reading.is_busy
        self.ask(rank=rank, energy=energy, turn=self.state.asked.turn + 1)
        if self.state.at_rank is None:
            self.resume()

    def stop_analysing(self) -> None:
        self.exact.cancel()
        self.previewing.cancel()
        self.refining.cancel()
        self._vectors.cancel()

    def cancel(self) -> None:
        """Stop reading or refining, and keep what is on screen."""
        if self._vectors.awaited.is_busy:
            self.set_rank(self.state.drawn_rank)
        self.reading.cancel()
        self.stop_analysing()
        if shown := self.state.decomposition:
            is_grey = self.state.picture is not self.state.source
            self.ask(method=shown.method, color=GREY if is_grey else shown.color)
            if shown in self._cache.values():
                self._analyse()
            self.ask(turn=self.state.asked.turn + 1)

    def resume(self) -> None:
        if not (self.state.is_final or any(lane.is_busy for lane in self.lanes)):
            self._analyse()
        self._vectors.follow(self.state)

    def _analyse(self) -> None:
        if self.state.source is None:
            return
        self.stop_analysing()
        if not self._take_colors(self.state.source):
            return
        state, choice = self.state, self.state.choice
        picture = state.picture if choice[2] is None else state.frame
        assert picture is not None
        self.exact = Future()
        if choice in self._cache:
            self._finish(choice, self._cache[choice])
            return
        method, limit = METHODS[choice[0]], state.highest_asked_rank
        how = method.name, state.asked.axes

        def solve_exactly(lane: Lane, title: str) -> None:
            solve = partial(decompose_any, picture, *how, limit)
            lane.start(lambda job: solve(job.progress), partial(self._finish, choice), title)

        def show_preview(preview: Decomposition) -> None:
            self._shown_choice = choice
            solve_exactly(self.refining, "Refining")
            self._update(decomposition=preview)
            if choice != self.state.choice:
                self._analyse()

        if method.layout.full_rank(picture) <= _SIDE_WORTH_A_PREVIEW:
            solve_exactly(self.previewing, "Decomposing")
        elif method.spans_frames:
            solve_exactly(self.refining, "Decomposing")
        elif self._shown_choice == choice:
            solve_exactly(self.refining, "Refining")
        else:
            rough = partial(decompose_picture, picture, *how, _PREVIEW_RANK, rough=True)
            self.previewing.start(lambda job: rough(job.progress), show_preview, "Decomposing")
        self._update(is_final=False)

    def _take_colors(self, source: Picture) -> bool:
        """Put the source or its grey in the state. False if the grey must first be made."""

        from imgsvd.view.grey import in_grey

        def keep(grey: Picture) -> None:
            self._grey = grey
            self._analyse()

        is_grey = self.state.asked.color == GREY and source.channels > 1
        if (picture := self._grey if is_grey else source) is None:
            self.exact = Future()
            self.exact.cancel()
            self.previewing.start(lambda _: _with_levels(in_grey(source)), keep, "Decomposing")
        elif picture is not self.state.picture:
            frame, self._shown_choice = picture.shown_frame(self.state.asked.frame), None
            asked = replace(self.state.asked, wants_jpeg=False)
            self.state = replace(
                self.state, asked=asked, picture=picture, frame=frame, decomposition=None
            )
        return picture is not None

    def _finish(self, choice: Choice, decomposition: Decomposition) -> None:
        self._cache.pop(choice, None)
        self._cache[choice], self._shown_choice = decomposition, choice
        while sum(each.nbytes for each in list(self._cache.values())[:-1]) > _CACHE_BYTES:
            del self._cache[next(iter(self._cache))]
        if choice != self.state.choice:  # The frame slider has moved on.
            self._update(decomposition=decomposition)
            self._analyse()
            return
        self.exact.set_result(decomposition)
        self._update(decomposition=decomposition, is_final=True)
        self._vectors.follow(self.state)
        self.analysis_finished.emit()


def _usual_method(picture: Picture) -> str:
    """Grey and many-band data share components. Pages and animations are looked at one by one."""
    if is_table(picture):
        return PCA.name
    is_data = picture.is_stack and picture.channels == 1 and not picture.meaning.durations
    if not is_data:
        return SVD.name
    is_scan = not picture.is_measurement and np.isin(picture.pixels[::8], (0, 255)).all()
    return SVD.name if is_scan else STACK.name


def _with_levels(picture: Picture) -> Picture:
    """Scan deep data for its range in the worker, so that the GUI thread never has to."""
    _ = picture.levels, filled(picture)
    return picture
