"""What the user asked for, and the one frozen state that follows from it."""

from dataclasses import dataclass
from enum import Enum, auto

from imgsvd.core.decomposition import Decomposition
from imgsvd.core.methods import METHODS, SVD
from imgsvd.core.view.packing import Levels
from imgsvd.export.target import Target
from imgsvd.lazy import lazy
from imgsvd.picture import Picture

_LARGE_PICTURE, _LARGE_PICTURE_RANK = 50_000_000, 1024


Choice = tuple[str, str, int | None]
"""A method, a colour, and the frame that it is applied to."""


class View(Enum):
    COMPRESSED = auto()
    SPLIT = auto()
    SIDE_BY_SIDE = auto()
    ERROR = auto()
    ORIGINAL = auto()

    @property
    def compares(self) -> bool:
        return self in (View.SPLIT, View.SIDE_BY_SIDE)


class Phase(Enum):
    WAITING = auto()
    """The rank asked for lies beyond what has been computed."""
    PREVIEW = auto()
    """A rough decomposition is shown, or that of the method chosen before."""
    EXACT = auto()


@dataclass(frozen=True)
class Asked:
    method: str = SVD.name
    color: str = SVD.default_color
    rank: int | None = None
    energy: float | None = None
    frame: int = 0
    turn: int = 0
    """Counts the requests for a rank, so that asking for the same one shows it again."""
    levels: Levels = (0, 255)
    view: View = View.COMPRESSED
    is_peeking: bool = False
    wants_jpeg: bool = False


@dataclass(frozen=True)
class State:
    asked: Asked
    picture: Picture | None = None
    name: str = ""
    decomposition: Decomposition | None = None
    """The best at hand."""
    is_final: bool = False
    frame: Picture | None = None
    """The frame asked for, as a still picture."""

    @property
    def choice(self) -> Choice:
        asked = self.asked
        return (
            asked.method,
            asked.color,
            None if METHODS[asked.method].spans_frames else asked.frame,
        )

    @property
    def spans_frames(self) -> bool:
        """Whether what is shown is a decomposition across a stack's frames."""
        return METHODS[(self.decomposition or self.asked).method].spans_frames

    @property
    def view(self) -> View:
        return View.ORIGINAL if self.asked.is_peeking else self.asked.view

    @lazy
    def phase(self) -> Phase:
        if self.decomposition is None or self.rank > self.decomposition.max_rank:
            return Phase.WAITING
        return Phase.EXACT if self.is_final else Phase.PREVIEW

    @property
    def at_rank(self) -> Decomposition | None:
        """The decomposition, if it reaches the rank."""
        return None if self.phase is Phase.WAITING else self.decomposition

    @lazy
    def highest_rank(self) -> int:
        """The end of the slider, which a preview does not reach."""
        return self.rank_limit(self.decomposition or self.asked)

    def rank_limit(self, choice: Decomposition | Asked) -> int:
        """The exact solve is cubic in the shorter side, so a huge picture gets its leading part."""
        if (picture := self.picture) is None:
            return 1
        full = METHODS[choice.method].layout.full_rank(picture)
        if picture.height * picture.width <= _LARGE_PICTURE:
            return full
        channels = picture.channels if choice.color == "principal" else 1
        return min(full, _LARGE_PICTURE_RANK // channels)

    @lazy
    def rank(self) -> int:
        highest, shown = self.highest_rank, self.decomposition
        if self.asked.energy is not None and shown is not None:
            return shown.reaching(energy=self.asked.energy) or min(shown.max_rank + 1, highest)
        return self._rank_up_to(highest)

    def _rank_up_to(self, highest: int) -> int:
        usual = 10 if METHODS[self.asked.method].spans_frames else 50
        return min(self.asked.rank or max(1, min(usual, highest // 4)), highest)

    @property
    def target(self) -> Target:
        """The picture that the window will settle on, even if it is not there yet."""
        asked, rank, energy = self.asked, None, None
        if self.is_final:
            rank = self.rank
        elif self.picture and (energy := asked.energy) is None:
            rank = self._rank_up_to(self.rank_limit(asked))
        return Target(rank, energy, method=asked.method, color=asked.color)
