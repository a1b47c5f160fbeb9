"""Axes, as a letter each.

Y and X span a frame, and S runs over a pixel's colours. Every other letter counts frames, the last
one fastest: T is time, Z depth, C a microscope's channels, B spectral bands, and Q anything else.
"""

from imgsvd.data.parts import Shape

WITHIN_A_FRAME = "YXS"
BY_FRAME_AXIS = ("QYX", "YQX", "YXB")
"""The letters of a plain array of three axes, by the axis that counts its frames."""


def frame_axes(axes: str) -> list[int]:
    return [index for index, letter in enumerate(axes) if letter not in WITHIN_A_FRAME]


def frames_first(axes: str) -> list[int]:
    """The order that puts the axes which count frames before Y, X and S."""
    return sorted(range(len(axes)), key=lambda index: WITHIN_A_FRAME.find(axes[index]))


def length_of(letter: str, axes: str, shape: Shape) -> int:
    """1 if there is no such axis."""
    return shape[axes.index(letter)] if letter in axes else 1


def are_valid(axes: str, shape: Shape) -> bool:
    has_one_frame = axes.count("Y") == axes.count("X") == 1 and axes.count("S") <= 1
    return has_one_frame and len(axes) == len(shape) and axes.isascii() and axes.isalpha()


def run_axis_of(axes: str, shape: Shape) -> int | None:
    """The longest axis that counts frames. A microscope's channels differ, so come last."""
    candidates = [axis for axis in frame_axes(axes) if shape[axis] > 1]
    return max(candidates, key=lambda axis: (axes[axis] != "C", shape[axis]), default=None)
