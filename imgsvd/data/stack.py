"""Several frames of one size, and how their source had arranged them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_FRAMES, MAX_VALUES = 100_000, 2_000_000_000
_USUAL_DURATION = 100


@dataclass(frozen=True)
class Arrangement:
    """An array's axes as letters. Y and X span a frame, and S is its colours.

    Every other letter counts frames: T time, Z depth, C channel, B a pixel's bands, Q anything.
    """

    axes: str
    counts: tuple[int, ...]
    """The lengths of the axes that count frames."""
    durations: tuple[int, ...] | None = None
    """Of an animation's frames, in milliseconds."""
    plays: int = 0
    """How often an animation is played. 0 is for ever."""

    @property
    def timing(self) -> tuple[int, ...]:
        return self.durations or (_USUAL_DURATION,) * int(np.prod(self.counts))

    def to_array(self, frames: NDArray[Any]) -> tuple[NDArray[Any], str]:
        """View (N, H, W[, samples]) as the source had it. Also gives the view's axes."""
        axes = (
            self.axes.replace("S", "")
            if frames.ndim == 3
            else self.axes + "S" * ("S" not in self.axes)
        )
        return frames.reshape(*self.counts, *frames.shape[1:]).transpose(
            np.argsort(_frames_first(axes))
        ), axes


def split(array: NDArray[Any], axes: str) -> tuple[NDArray[Any], Arrangement]:
    """An array with these axes as (N, H, W[, samples])."""
    moved, inner = array.transpose(_frames_first(axes)), 2 + ("S" in axes)
    return moved.reshape(-1, *moved.shape[-inner:]), Arrangement(axes, moved.shape[:-inner])


def _frames_first(axes: str) -> list[int]:
    return sorted(range(len(axes)), key=lambda index: "YXS".find(axes[index]))


@dataclass(frozen=True, eq=False)
class Stack:
    frames: NDArray[Any]
    alphas: NDArray[Any] | None
    arrangement: Arrangement


AXES = ("QYX", "YQX", "YXB")
"""Of an array of three axes, by the axis that counts its frames."""
AXIS_NOTE = "frames taken along axis"
