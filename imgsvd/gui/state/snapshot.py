"""What an export needs of the document, fixed at the moment that the user asked for it."""

from concurrent.futures import Future, wait
from dataclasses import dataclass, replace

from imgsvd.core.decomposition import Decomposition
from imgsvd.core.view.packing import Levels
from imgsvd.export import pipeline
from imgsvd.export.decompositions import Decompositions
from imgsvd.export.target import Target
from imgsvd.files.formats.record import Format, Holds
from imgsvd.gui.state.document import Document
from imgsvd.picture import Array, Picture
from imgsvd.progress import Progress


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

    @classmethod
    def of(cls, document: Document) -> "Snapshot":
        document.resume()
        state = document.state
        assert state.picture is not None
        highest, levels = state.rank_limit(state.asked), state.asked.levels
        is_chosen = (state.asked.rank, state.asked.energy) != (None, None)
        return cls(
            state.picture, state.name, levels, state.target, highest, document.exact, is_chosen
        )

    def _known(self, progress: Progress, waits: bool = True) -> Decomposition | None:
        while waits and not self.exact.done():
            progress(0)
            wait([self.exact], 0.03)
        return self.exact.result() if self.exact.done() and not self.exact.cancelled() else None

    def _source(self, progress: Progress) -> Decompositions:
        """Starts from the window's exact result, or solves afresh if that was given up."""
        return Decompositions(self.picture, self.target, self._known(progress), progress)

    def decomposition(self, progress: Progress) -> Decomposition:
        return self._source(progress).up_to(self.highest_rank)

    def pixels_as_shown(self, progress: Progress) -> Array:
        source = self._source(progress)
        rank = source.named_by(self.target)
        return source.up_to(rank).reconstruct(rank, progress)

    def encode(self, format: Format, target: Target, progress: Progress) -> pipeline.Result:
        if format.holds is Holds.FACTORS and target.uncut:
            target = Target(rank=self.highest_rank, is_lenient=True, resize=target.resize)
        if format.holds is Holds.FACTORS or (
            target.psnr and not format.has_quality and format.modes
        ):
            target = replace(target, method=self.target.method, color=self.target.color)
        known = self._known(progress, waits=target.method is not None)
        return pipeline.prepare(self.picture, target.for_format(format), known, progress)
