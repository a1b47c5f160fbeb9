"""What the user asked for, and the one frozen state that follows from it."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING

from imgsvd.base.lazy import lazy
from imgsvd.data.picture import Levels, Picture
from imgsvd.decomposition.methods import METHODS, SVD
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.gui.theme import GROUP_COLORS
from imgsvd.view.values import is_matrix, is_table

if TYPE_CHECKING:
    from imgsvd.export.target import Target

_LARGE_PICTURE, _LARGE_PICTURE_RANK = 50_000_000, 1024
GREY = "grey"
"""As a colour: the picture is made grey, and is then one matrix."""

Choice = tuple[str, str, int | None]
"""A method, a colour, and the frame that it is applied to."""


class View(Enum):
    COMPRESSED = auto()
    SPLIT = auto()
    SIDE_BY_SIDE = auto()
    ERROR = auto()
    FACTORS = auto()
    LAYERS = auto()
    ORIGINAL = auto()

    @property
    def compares(self) -> bool:
        return self in (View.SPLIT, View.SIDE_BY_SIDE)

    @property
    def is_diagram(self) -> bool:
        return self in (View.FACTORS, View.LAYERS)


@dataclass(frozen=True)
class Labels:
    """What a table's columns are called, and the group that each row belongs to."""

    columns: tuple[str, ...] = ()
    groups: tuple[int, ...] = ()
    group_names: tuple[str, ...] = ()
    credit: str = ""

    @staticmethod
    def of(picture: Picture, credit: str = "") -> "Labels":
        meaning = picture.meaning
        columns = tuple(name.replace("_", " ") for name in meaning.column_names)
        names = tuple(dict.fromkeys(meaning.row_names))
        if not 1 < len(names) <= min(len(GROUP_COLORS), picture.height / 2):
            return Labels(columns, credit=credit)
        return Labels(columns, tuple(map(names.index, meaning.row_names)), names, credit)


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
    channel: int = 0
    """Of the decomposition, wherever only one is drawn."""
    signed_channel: int | None = None
    """Of the picture, for the error view. None is the RMS error of all."""
    colormap: str | None = None
    is_linear: bool = False
    """Whether the spectrum is drawn as a scree plot."""

    @property
    def axes(self) -> str:
        """The `color` of `imgsvd.decompose`."""
        return "rgb" if self.color == GREY or METHODS[self.method].spans_frames else self.color


@dataclass(frozen=True)
class State:
    asked: Asked
    source: Picture | None = None
    """As it was opened."""
    picture: Picture | None = None
    """What is decomposed: the source, or that in grey."""
    name: str = ""
    labels: Labels = field(default_factory=Labels)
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
            GREY if asked.color == GREY else asked.axes,
            None if METHODS[asked.method].spans_frames else asked.frame,
        )

    @property
    def spans_frames(self) -> bool:
        """Whether what is shown is a decomposition across a stack's frames."""
        return METHODS[(self.decomposition or self.asked).method].spans_frames

    @property
    def frame_shown(self) -> int:
        """Which of the decomposition's frames is asked for. A still picture's has only one."""
        shown = self.decomposition
        return self.asked.frame if shown and shown.picture.is_stack else 0

    @property
    def view(self) -> View:
        return View.ORIGINAL if self.asked.is_peeking else self.asked.view

    @property
    def is_matrix(self) -> bool:
        return self.picture is not None and is_matrix(self.picture)

    @property
    def has_points(self) -> bool:
        layout = METHODS[(self.decomposition or self.asked).method].layout
        return layout.patch_side == 1 and self.picture is not None and is_table(self.picture)

    @property
    def shows_points(self) -> bool:
        return self.has_points and self.view is View.COMPRESSED

    @property
    def channel(self) -> int:
        shown = self.decomposition
        return self.asked.channel if shown and self.asked.channel < len(shown.channels) else 0

    @property
    def takes_a_colormap(self) -> bool:
        """Only grey data does that has no colour table of its own."""
        picture = self.picture
        if picture is None or picture.channels > 1:
            return False
        return not any(channel.table for channel in picture.meaning.channels)

    @property
    def colormap(self) -> str | None:
        return self.asked.colormap if self.takes_a_colormap else None

    @lazy
    def ready_rank(self) -> int:
        """The highest rank that can be drawn at once, when this state was first asked."""
        return self.decomposition.ready_rank if self.decomposition else 0

    @property
    def drawn_rank(self) -> int:
        return min(self.rank, self.ready_rank)

    @property
    def remark(self) -> str:
        """Why what is drawn is not yet what was asked for."""
        if self.drawn_rank < self.rank:
            return f"waiting for rank {self.rank}"
        return "" if self.is_final else "preview"

    @property
    def at_rank(self) -> Decomposition | None:
        """The decomposition, if it reaches the rank."""
        shown = self.decomposition
        return shown if shown and self.rank <= shown.max_rank else None

    @lazy
    def highest_rank(self) -> int:
        """The end of the slider, which a preview does not reach."""
        shown = self.decomposition
        return self._rank_limit(shown.method, shown.color) if shown else self.highest_asked_rank

    @property
    def highest_asked_rank(self) -> int:
        """The end of the slider once the method and colour asked for have arrived."""
        return self._rank_limit(self.asked.method, self.asked.axes)

    def _rank_limit(self, method: str, color: str) -> int:
        """The exact solve is cubic in the shorter side, so a huge picture gets its leading part."""
        if (picture := self.picture) is None:
            return 1
        full = METHODS[method].layout.full_rank(picture)
        if picture.height * picture.width <= _LARGE_PICTURE:
            return full
        channels = picture.channels if color == "principal" else 1
        return min(full, _LARGE_PICTURE_RANK // channels)

    @lazy
    def rank(self) -> int:
        highest, shown = self.highest_rank, self.decomposition
        if self.asked.energy is not None and shown is not None:
            return shown.reaching(energy=self.asked.energy) or min(shown.max_rank + 1, highest)
        if self.asked.rank is None and shown is not None:
            # Past a picture's own rank there are only zeros to see.
            return min(self._rank_up_to(highest), shown.reaching(energy=1) or highest)
        return self._rank_up_to(highest)

    def _rank_up_to(self, highest: int) -> int:
        usual = 10 if METHODS[self.asked.method].spans_frames else 50
        return min(self.asked.rank or max(1, min(usual, highest // 4)), highest)

    @property
    def target(self) -> "Target":
        """The picture that the window will settle on, even if it is not there yet."""
        from imgsvd.export.target import Target

        asked, rank, energy = self.asked, None, None
        if self.is_final:
            rank = self.rank
        elif self.picture and (energy := asked.energy) is None:
            rank = self._rank_up_to(self.highest_asked_rank)
        return Target(rank=rank, energy=energy, method=asked.method, color=asked.axes)
