"""What the rest of the package knows about a format."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from imgsvd.data.picture import Picture
from imgsvd.formats.content import Content
from imgsvd.formats.raster import Raster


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
    guess: int = 70
    """The setting at which a photograph looks good."""
    span: float = 16
    """The rise in the setting that adds about half to the size."""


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
    psnr_modes: tuple[Mode, ...] = ()
    """Used in their place where the measure is PSNR, if any are given."""
    polish: Callable[[bytes], bytes] | None = None
    """Packs a file tighter and changes no pixel. It is too slow for every trial of a search."""
    polish_gain: float = 1
    """The most by which polishing usually divides a size."""
    repack: Callable[[bytes, Picture], bytes | None] | None = None
    """Rebuilds a file from its coded picture and the metadata of `Picture`, and nothing else."""
    with_gain_map: Callable[[bytes, Picture], bytes] | None = None
    """Adds to a finished file the picture that brightens it on an HDR screen."""
    has_quality: bool = False
    default_look: float | None = None
    """A format with one is for looking at, so a picture may be shrunk to fit in it."""
    holds: Holds = Holds.PIXELS
    read_only_extensions: tuple[str, ...] = ()
    title: str = ""
    """Its name in the window, if that is not `name`."""
    hint: str = ""
    """What the window says it is good for."""
    working_memory: float = 3
    """Roughly what its writer needs, in multiples of the pixels' own size."""
    uses_every_core: bool = False
    compresses: bool = True
    max_side: int = 2**31 - 1
    max_bits: int | None = None
    """The widest unsigned integers that it is given, or None if it takes every type."""
    holds_deep_pictures: bool = False
    """Whether it takes 16-bit pictures although `max_bits` is 8."""
    holds_alpha: bool = True
    has_binary_alpha: bool = False
    is_srgb_only: bool = False
    holds_frames: bool = False
    holds_missing: bool = False
    holds_calibration: bool = False
    holds_grey: bool = True
    holds_metadata: bool = True
    """A colour profile, EXIF tags and dpi."""

    @property
    def is_writable(self) -> bool:
        return bool(self.modes) or self.holds is not Holds.PIXELS


def is_color(picture: Picture) -> bool:
    return picture.channels == 3
