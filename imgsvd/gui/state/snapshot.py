"""What an export needs of the document, fixed at the moment that the user asked for it."""

from concurrent.futures import Future, wait
from dataclasses import dataclass, replace

from imgsvd.base.progress import Progress
from imgsvd.data.picture import Levels, Picture
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.export import pipeline
from imgsvd.export.decompositions import Decompositions
from imgsvd.export.target import Target
from imgsvd.formats.record import Format
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.state import GREY
from imgsvd.view.grey import in_grey


@dataclass(frozen=True)
class Snapshot:
    """Its methods are for workers, and still work after another image has been opened."""

    picture: Picture
    name: str
    levels: Levels
    target: Target
    highest_rank: int
    exact: Future[Decomposition]
    has_chosen_rank: bool
    frame: int
    subject: Picture
    """What the window decomposes: the frame on screen, or the whole stack."""
    colormap: str | None

    @classmethod
    def of(cls, document: Document) -> "Snapshot":
        document.resume()
        state = document.state
        picture, frame = state.picture, state.frame
        assert picture is not None and frame is not None
        if state.asked.color == GREY and picture.channels > 1:  # It was chosen just now.
            frame = (picture := in_grey(picture)).shown_frame(state.asked.frame)
        return cls(
            picture=picture,
            name=state.name,
            levels=state.asked.levels,
            target=state.target,
            highest_rank=state.highest_asked_rank,
            exact=document.exact,
            has_chosen_rank=(state.asked.rank, state.asked.energy) != (None, None),
            frame=state.asked.frame,
            subject=picture if state.choice[2] is None else frame,
            colormap=state.colormap,
        )

    def _known(self, progress: Progress, waits: bool = True) -> Decomposition | None:
        while waits and not self.exact.done():
            progress(0)
            wait([self.exact], 0.03)
        return self.exact.result() if self.exact.done() and not self.exact.cancelled() else None

    def _source(self, progress: Progress) -> Decompositions:
        """Starts from the window's exact result, or solves afresh if that was given up."""
        return Decompositions(self.subject, self.target, self._known(progress), progress)

    def decomposition(self, progress: Progress) -> Decomposition:
        return self._source(progress).up_to(self.highest_rank)

    def at_rank(self, progress: Progress) -> tuple[Decomposition, int]:
        """The whole decomposition, and the rank that the window settles on."""
        source = self._source(progress)
        return source.up_to(self.highest_rank), source.named_by(self.target)

    def frame_as_shown(self, progress: Progress) -> Picture:
        source = self._source(progress)
        rank, frame = source.named_by(self.target), self.frame if self.subject.is_stack else 0
        shown = self.picture.shown_frame(self.frame)
        pixels = source.up_to(rank).frame_pixels(rank, frame, progress)
        return shown.on_its_scale(shown.approximated(pixels))

    def encode(self, format: Format, target: Target, progress: Progress) -> pipeline.Result:
        """The plan is told what is on screen: its black and white, its method and its colour."""
        assert self.target.method and self.target.color
        target = replace(target, usual=(self.target.method, self.target.color))
        if self.picture.is_measurement:
            target = replace(target, levels=self.levels)
        known = self._known(progress, waits=target.method is not None)
        return pipeline.prepare(self.picture, target.for_format(format), known, progress)
