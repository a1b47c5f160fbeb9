"""What an export needs of the document, fixed at the moment that the user asked for it."""

from dataclasses import dataclass, replace

from imgsvd import files
from imgsvd.core.decomposition import Decomposition
from imgsvd.core.packing import Levels
from imgsvd.export import pipeline
from imgsvd.export.ranks import Ranks
from imgsvd.export.target import Target
from imgsvd.gui.document import Analysis, Document, rank_limit
from imgsvd.picture import Picture
from imgsvd.progress import Progress


@dataclass(frozen=True)
class Snapshot:
    """Its methods are for workers, and hold good after another image has been opened."""

    picture: Picture
    name: str
    levels: Levels
    target: Target
    highest_rank: int
    analysis: Analysis

    @classmethod
    def of(cls, document: Document) -> "Snapshot":
        picture = document.picture
        assert picture is not None
        document.resume()
        highest = rank_limit(picture, document.method, document.color)
        return cls(
            picture, document.name, document.levels, document.target, highest, document.analysis
        )

    def decomposition(self, progress: Progress) -> Decomposition:
        """Wait for the exact result, or solve afresh if that has been abandoned."""
        ranks = Ranks(self.picture, self.target, self.analysis.wait(progress), progress)
        return ranks.up_to(self.highest_rank)

    def encode(self, format: files.Format, target: Target, progress: Progress) -> pipeline.Result:
        if not (format.has_quality or format is files.ISVD):
            target = replace(target, method=self.target.method, color=self.target.color)
        known = self.analysis.wait(progress) if target.method else self.analysis.result
        return pipeline.prepare(self.picture, format, target, known, progress)
