"""What the rest of the package knows about a format."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, Literal, Protocol

from imgsvd.base.arrays import Array
from imgsvd.base.progress import Checkpoint, Progress, unwatched
from imgsvd.data.dataset import Dataset
from imgsvd.data.picture import Picture
from imgsvd.formats.bytesource import ByteSource

if TYPE_CHECKING:
    from imgsvd.decomposition.protocol import Decomposition

Writer = Callable[[Dataset, IO[bytes], Progress], None]
"""Writes to an empty file that can be sought and read."""


@dataclass(frozen=True)
class Capacity:
    """What a picture must be made to fit. What else a file has no room for, its reader tells."""

    max_side: int = 2**31 - 1
    max_bits: int | None = None
    """The widest unsigned integers that it is given, or None if it takes every type."""
    deep_pictures: bool = False
    """Whether it takes 16-bit stills although `max_bits` is 8."""
    alpha: Literal["own type", "full", "binary", "none"] = "full"
    grey: bool = True
    profiles: bool = True
    """If not, colours are converted to sRGB."""
    frames: bool = True
    shortest_frame: int = 0
    """In milliseconds."""

    @property
    def any_numbers(self) -> bool:
        """Such a format also keeps missing values, and the colours under transparency."""
        return self.max_bits is None


@dataclass(frozen=True)
class Mode:
    """One way of writing a picture that fits the format, at a setting."""

    write: Callable[[Picture, int], bytes]
    is_lossless: bool = False
    """If not, the setting is a quality from 1 to 100."""
    suits: Callable[[Picture], bool] = lambda _: True
    guess: int = 70
    """The setting at which a photograph looks good."""
    span: float = 16
    """The rise in the setting that adds about half to the size."""

    @staticmethod
    def of(writer: Writer) -> "Mode":
        """The lossless mode that a writer gives."""

        def write(picture: Picture, _: int) -> bytes:
            file = io.BytesIO()
            writer(picture, file, unwatched)
            return file.getvalue()

        return Mode(write, is_lossless=True)


@dataclass(frozen=True)
class CodingRequest:
    """What a stepped encoder is made for."""

    picture: Picture
    sample: Picture
    """A small stand-in, for trying tools on."""
    is_large: bool
    """Whether time counts for more than the last few percent of size."""
    method: str | None
    color: str | None
    decompose: Callable[[Picture, str, str], "Decomposition"]
    """Gives a picture's whole decomposition by a method, in a colour."""
    checkpoint: Checkpoint
    rank: int | None = None
    decomposition: "Decomposition | None" = None
    at_rank: Array | None = None
    """The frames at that rank of that decomposition."""


@dataclass(frozen=True)
class SteppedFile:
    data: bytes
    decode: Callable[[], Array]
    """Gives the frames that the file holds."""


class SteppedEncoder(Protocol):
    """Makes files of one picture. A coarser step, in peaks, gives a smaller and worse one."""

    method: str
    color: str
    finest_step: float
    coarsest_step: float
    overhead: int
    """The bytes of each file that no step changes."""
    suits_samples: bool
    """Whether the step that a mosaic of the picture needs is a good guess for the whole."""

    def step_for_psnr(self, decibels: float) -> float: ...
    def step_for_size(self, size: int) -> float: ...
    def at(self, step: float) -> SteppedFile: ...


@dataclass(frozen=True)
class Encoders:
    """The ways of writing a format. An export's plan chooses among those that there are."""

    modes: tuple[Mode, ...] = ()
    """The usual one first."""
    psnr_modes: tuple[Mode, ...] = ()
    """Used in their place where the measure is PSNR, if any are given."""
    exact_mode: Mode | None = None
    """A lossless mode that is used only when every value is asked for."""
    as_stored: Writer | None = None
    """Writes a dataset's own numbers, a part at a time if the format allows."""
    can_store: Callable[[Dataset], bool] = lambda _: True
    """Whether programs would show that file rightly."""
    within: Callable[[float], Writer] | None = None
    """The writer that lets no value be off by more than a bound."""
    stepped: Callable[[CodingRequest], SteppedEncoder] | None = None
    factors: Callable[["Decomposition", int], bytes] | None = None
    join: Callable[[Sequence[bytes], Dataset], bytes] | None = None
    """One file of several series, from the file of each and from all of them decoded."""

    def lossless_modes(self, picture: Picture) -> list[Mode]:
        modes = (*self.modes, *([self.exact_mode] if self.exact_mode else []))
        return [mode for mode in modes if mode.is_lossless and mode.suits(picture)]


@dataclass(frozen=True)
class Finishing:
    """What can be done to a finished file without changing a pixel."""

    polish: Callable[[bytes], bytes] | None = None
    """Packs it tighter. It is too slow for every trial of a search."""
    polish_gain: float = 1
    """The most by which polishing usually divides a size."""
    repack: Callable[[bytes, Dataset], bytes | None] | None = None
    """Rebuilds it from its coded values and the dataset's metadata, and nothing else."""
    is_misread: Callable[[bytes], bool] = lambda _: False
    """Whether common programs get its coding wrong. It is then repacked only to meet a size."""
    with_gain_map: Callable[[bytes, Picture], bytes] | None = None
    with_stamp: Callable[[bytes, bytes], bytes] | None = None
    """Adds a few bytes in a place that other programs pass over."""
    with_scores: Callable[[bytes, float, float | None], bytes] | None = None
    """Records its PSNR, in no more bytes, and any look that it was made to reach."""


@dataclass(frozen=True)
class Sidecar:
    """Of a format whose named file is only a header. The encoders write the values beside it."""

    extension: str
    header: Callable[[Dataset], bytes]
    open_pair: Callable[[bytes, ByteSource], Dataset]


@dataclass(frozen=True, eq=False)
class Format:
    name: str
    extensions: tuple[str, ...]
    """The usual one first."""
    signature: bytes | None = None
    """A regular expression for the file's first bytes."""
    open: Callable[[ByteSource], Dataset] | None = None
    """Reads the header. The values are read when they are asked for."""
    encoders: Encoders = Encoders()
    capacity: Capacity = Capacity()
    finishing: Finishing = Finishing()
    sidecar: Sidecar | None = None
    has_quality: bool = False
    """Whether its modes' setting is the quality that users know. Such a format loses by default."""
    has_primary: bool = False
    """Whether the first of several pictures stands for the file."""
    read_only_extensions: tuple[str, ...] = ()
    title: str = ""
    """Its name in the window, if that is not `name`."""
    hint: str = ""
    """What the window says it is good for."""
    working_memory: float = 3
    """Roughly what its modes need, in multiples of the pixels' own size."""
    uses_every_core: bool = False
    compresses: bool = True

    @property
    def is_writable(self) -> bool:
        return bool(self.encoders.modes or self.encoders.factors)

    @property
    def is_for_looking(self) -> bool:
        """Whether it has lossy modes, so that a picture can be made to fit in it."""
        return not all(mode.is_lossless for mode in self.encoders.modes)


def is_color(picture: Picture) -> bool:
    return picture.channels == 3
