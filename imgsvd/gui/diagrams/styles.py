"""What diagrams call and how they draw the parts of a decomposition, by what its rows are."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Style:
    layer: str = "Layer"
    term: str = "σ{0} u{0} v{0}′"
    """One component in the formula, for its subscript."""
    total: str = "A{subscript}"
    total_title: str = "Sum of {layers}"
    is_the_picture: bool = False
    """Whether the matrix is the picture itself, so that u and v lie along its sides."""
    has_a_frame_a_row: bool = False
    """Whether each row of the matrix is a whole frame, with all of its colours."""
    longest_side: float = 2.5
    """The most that a side of the matrix is drawn, in multiples of its rank."""


STYLES = {
    "rows": Style(is_the_picture=True),
    "patches": Style(),
    "frames": Style(
        layer="Map",
        term="w{0} map{0}",
        total="Frame {frame}",
        total_title="Frame {frame} from {layers}",
        has_a_frame_a_row=True,
        longest_side=2,
    ),
}
