"""What the rest of the package knows about a format."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from imgsvd.files.content import Content
from imgsvd.files.raster import Raster
from imgsvd.picture import Picture


class Holds(Enum):
    """What a file is written from."""

    PIXELS = auto()
    FACTORS = auto()
    CODED_PICTURE = auto()


@dataclass(frozen=True)
class Mode:
    """One way of writing a format. `write` takes a conformed picture and a setting."""

    write: Callable[[Picture, int], bytes]
    is_lossless: bool = False
    """If not, the setting is a quality from 1 to 100."""
    suits: Callable[[Picture], bool] = lambda _: True


@dataclass(frozen=True, eq=False)
class Format:
    name: str
    extensions: tuple[str, ...]
    """The usual one first."""
    signature: bytes | None = None
    """A regular expression for the file's first bytes."""
    read: Callable[[Content], Raster | Picture] | None = None
    modes: tuple[Mode, ...] = ()
    """The usual one first."""
    holds: Holds = Holds.PIXELS
    read_only_extensions: tuple[str, ...] = ()
    title: str = ""
    hint: str = ""
    """Its name and its description in the window."""
    working_memory: float = 3
    """Roughly what its writer needs, in multiples of the pixels' own size."""
    uses_every_core: bool = False
    compresses: bool = True
    max_side: int = 2**31 - 1
    max_bits: int | None = None
    """The widest unsigned integers that it is given, or None if it takes every type."""
    holds_alpha: bool = True
    holds_grey: bool = True
    holds_metadata: bool = True
    """A colour profile, EXIF tags and dpi."""

    @property
    def is_writable(self) -> bool:
        return bool(self.modes) or self.holds is not Holds.PIXELS

    @property
    def has_quality(self) -> bool:
        return any(not mode.is_lossless for mode in self.modes)


def is_color(picture: Picture) -> bool:
    return picture.channels == 3
