"""What an export needs of the document, fixed at the moment that the user asked for it."""

from concurrent.futures import Future, wait
from dataclasses import dataclass, replace

from imgsvd.base.progress import Progress
from imgsvd.data.picture import Picture
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.decomposition.stacks import frame_pixels
from imgsvd.export import pipeline
from imgsvd.export.conversion import stays_a_measurement
from imgsvd.export.decompositions import Decompositions
from imgsvd.export.target import Target
from imgsvd.formats.record import Format, Holds
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.state import GREY
from imgsvd.view.grey import in_grey
from imgsvd.view.packing import Levels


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
            frame = (picture := in_grey(picture)).frame(state.asked.frame)
        highest, levels = state.rank_limit(state.asked), state.asked.levels
        is_chosen = (state.asked.rank, state.asked.energy) != (None, None)
        subject = picture if state.choice[2] is None else frame
        return cls(
            picture,
            state.name,
            levels,
            state.target,
            highest,
            document.exact,
            is_chosen,
            state.asked.frame,
            subject,
            state.colormap,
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
        rank = source.named_by(self.target)
        pixels = frame_pixels(source.up_to(rank), rank, self.frame, progress)
        return replace(self.picture.frame(self.frame), pixels=pixels)

    def picture_for(self, format: Format, frame: int | None) -> Picture:
        """A measurement that becomes a picture has the Black and White that are on screen."""
        picture = self.picture if frame is None else replace(self.picture.frame(frame), unread=0)
        is_scaled = picture.is_measurement and not stays_a_measurement(picture, format)
        return replace(picture, given_levels=self.levels) if is_scaled else picture

    def encode(self, format: Format, target: Target, progress: Progress) -> pipeline.Result:
        if format.holds is Holds.FACTORS and target.uncut:
            target = Target(rank=self.highest_rank, is_lenient=True, resize=target.resize)
        if format.holds is Holds.FACTORS or (
            target.psnr and not format.has_quality and format.modes
        ):
            target = replace(target, method=self.target.method, color=self.target.color)
        picture = self.picture_for(format, target.frame)
        if target.frame is not None and target.names_a_rank and self.subject.stack:
            # The rank is the stack's, so the frame is taken from the stack at that rank.
            picture = replace(
                picture, pixels=replace(self, target=target).frame_as_shown(progress).pixels
            )
            target = Target(uncut=True, resize=target.resize, metadata=target.metadata)
        known = self._known(progress, waits=target.method is not None)
        return pipeline.prepare(picture, target.for_format(format), known, progress)
