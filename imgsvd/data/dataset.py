"""The one data model: values with named axes, their kind and their meaning."""

import builtins
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from typing import Any, Self

import numpy as np

from imgsvd.base import checks
from imgsvd.base.arrays import Array
from imgsvd.data import parts
from imgsvd.data.axes import WITHIN_A_FRAME, frame_axes, length_of
from imgsvd.data.georeference import Regridding
from imgsvd.data.meaning import Meaning
from imgsvd.data.metadata.record import Metadata
from imgsvd.data.parts import Region, Shape, Values


class Kind(Enum):
    """What data is for."""

    PICTURE = "picture"
    MEASUREMENT = "measurement"
    TABLE = "table"

    @staticmethod
    def by_type(dtype: np.dtype[Any], is_grey: bool, has_profile: bool) -> "Kind":
        """For data that nothing describes."""
        if dtype in (bool, np.uint8):
            return Kind.PICTURE
        if dtype == np.uint16 and (has_profile or not is_grey):
            return Kind.PICTURE
        return Kind.MEASUREMENT


@dataclass(frozen=True)
class Origin:
    """The file that a dataset was read from."""

    path: Path | None
    format: str
    bytes: int
    modified: float | None = None
    content: builtins.bytes | None = field(default=None, repr=False, compare=False)
    """The file itself, if its coded values could be used again."""


@dataclass(frozen=True)
class Loss:
    """Any figure may be unknown."""

    max_error: float | None = None
    psnr: float | None = None
    rank: int | None = None
    look: float | None = None
    """The score that it was made to reach."""
    has_lossy_source: bool = False
    """If so, the figures tell only what was lost since."""

    def __str__(self) -> str:
        facts = ["lossy"]
        if self.rank is not None:
            facts.append(f"rank {self.rank}")
        if self.look is not None:
            facts.append(f"a look of {self.look:g}")
        if self.psnr is not None:
            facts.append(f"{self.psnr:.1f} dB")
        if self.max_error is not None:
            facts.append(f"no value off by more than {self.max_error:g}")
        if self.has_lossy_source:
            facts.append("made from a file that was lossy already")
        return ", ".join(facts)


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Values as their source stores them: in its shape and type, in memory or read in parts."""

    values: Values
    axes: str
    kind: Kind
    opacity: Values | None = None
    """Alpha. It has the axes of `values`, with a length of 1 along S."""
    mask: Values | None = None
    """True where a pixel is missing, whatever its value. It is shaped like `opacity`."""
    meaning: Meaning = field(default_factory=Meaning)
    metadata: Metadata = field(default_factory=Metadata)
    origin: Origin | None = None
    notes: tuple[str, ...] = ()
    """What a user should know about how it was read."""
    conversions: tuple[str, ...] = ()
    """Each way in which the values are no longer those that their source was made from."""
    loss: Loss | None = None
    """What its file says that it lost when it was made."""
    others: "tuple[Dataset, ...]" = ()
    """The file's further series or pages, which make no stack with this one."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.values.dtype}, {self.values.shape} as {self.axes}>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def changed(self, **changes: Any) -> Self:
        """A copy with these fields replaced. Nothing that was computed is carried over."""
        result = object.__new__(type(self))
        vars(result).update(self.__getstate__(), **changes)
        return result

    def converted(self, conversion: str, **changes: Any) -> Self:
        return self.changed(conversions=(*self.conversions, conversion), **changes)

    def mapped(self, change: Callable[[Any], Values], **changes: Any) -> Self:
        """With the values, the opacity and the mask each put through `change`."""
        opacity = None if self.opacity is None else change(self.opacity)
        mask = None if self.mask is None else change(self.mask)
        return self.changed(values=change(self.values), opacity=opacity, mask=mask, **changes)

    @property
    def height(self) -> int:
        return length_of("Y", self.axes, self.values.shape)

    @property
    def width(self) -> int:
        return length_of("X", self.axes, self.values.shape)

    @property
    def channels(self) -> int:
        """The colours of a pixel, without alpha."""
        return length_of("S", self.axes, self.values.shape)

    @property
    def counts(self) -> Shape:
        """The lengths of the axes that count frames."""
        return tuple(self.values.shape[axis] for axis in frame_axes(self.axes))

    @property
    def frame_count(self) -> int:
        return math.prod(self.counts)

    @property
    def is_stack(self) -> bool:
        return self.frame_count > 1

    @property
    def is_measurement(self) -> bool:
        """Whether it is for its numbers. Anything else is for looking at."""
        return self.kind is not Kind.PICTURE

    @property
    def nbytes(self) -> int:
        return math.prod(self.values.shape) * self.values.dtype.itemsize

    @property
    def series(self) -> "tuple[Dataset, ...]":
        """Every series of its file, each on its own."""
        return (self.changed(others=()), *self.others) if self.others else (self,)

    @property
    def frames_in_all_series(self) -> int:
        return self.frame_count + sum(other.frame_count for other in self.others)

    @property
    def channel_axis(self) -> int | None:
        """The axis along which `meaning.channels` runs, if there are several."""
        count = len(self.meaning.channels)
        for letter in "CBS":
            if count > 1 and length_of(letter, self.axes, self.values.shape) == count:
                return self.axes.index(letter)
        return None

    def loaded(self) -> Self:
        return self.mapped(parts.whole, others=tuple(other.loaded() for other in self.others))

    def frame(self, index: int) -> Self:
        """One frame, with the meaning that is its own. Only that frame is read."""
        checks.whole_number("frame, counted from 0,", index, 0, self.frame_count - 1)
        positions = np.unravel_index(index, self.counts) if self.counts else ()
        place = dict(zip(frame_axes(self.axes), map(int, positions), strict=True))
        region = tuple(
            slice(place[axis], place[axis] + 1) if axis in place else slice(None)
            for axis in range(len(self.axes))
        )
        letters = {self.axes[axis]: position for axis, position in place.items()}
        channel_axis = self.channel_axis
        channel = None if channel_axis is None else place.get(channel_axis)
        return self.mapped(
            lambda values: values[region].squeeze(tuple(place)),
            axes="".join(letter for letter in self.axes if letter in WITHIN_A_FRAME),
            meaning=self.meaning.of_frame(index, channel).at(letters),
            others=(),
        )

    def upright(self) -> Self:
        """Turned as `meaning.orientation` says."""
        orientation = self.meaning.orientation
        if orientation == 1:
            return self
        mirrors_across, mirrors_down = orientation in (2, 3, 7, 8), orientation in (3, 4, 6, 7)
        grid = Regridding(
            factors=(-1 if mirrors_across else 1, -1 if mirrors_down else 1),
            starts=(self.width if mirrors_across else 0, self.height if mirrors_down else 0),
            transposes=orientation > 4,
        )
        plane = self.axes.index("Y"), self.axes.index("X")
        return self.mapped(
            lambda values: _turned(values, orientation, plane),
            meaning=replace(self.meaning.regridded(grid), orientation=1),
        )

    def with_alpha(self) -> tuple[Values, str]:
        """The values with any opacity as one more sample, and the letters of their axes."""
        values, opacity = self.values, self.opacity
        if opacity is None:
            return values, self.axes
        axes = self.axes if "S" in self.axes else self.axes + "S"
        axis = axes.index("S")

        def read(region: Region) -> Array:
            outer = (*region[:axis], slice(None), *region[axis + 1 :])[: len(self.axes)]
            join = np.concatenate if "S" in self.axes else np.stack
            samples: Array = join([values[outer], opacity[outer]], axis)
            return samples[(*(slice(None),) * axis, region[axis])]

        shape = (*values.shape[:axis], self.channels + 1, *values.shape[axis + 1 :])
        grain = (*parts.grain_of(values), 1)[: len(shape)]
        dtype = np.result_type(values.dtype, opacity.dtype)
        return parts.Computed(shape, dtype, read, grain), axes


def turned(values: Array, orientation: int) -> Array:
    """A view of one frame that is upright, for one of EXIF's eight orientations."""
    return parts.whole(_turned(values, orientation, (0, 1)))


def _turned(values: Values, orientation: int, plane: tuple[int, int]) -> Values:
    """`plane` is Y's axis and X's."""
    down, across = plane
    if orientation > 4:
        order = list(range(len(values.shape)))
        order[down], order[across] = across, down
        values = parts.transposed(values, order)
    if orientation in (3, 4, 7, 8):
        values = parts.flipped(values, down)
    if orientation in (2, 3, 6, 7):
        values = parts.flipped(values, across)
    return values
