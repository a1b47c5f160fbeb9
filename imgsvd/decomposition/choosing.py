"""The decomposition that a method makes of a picture."""

from imgsvd.base import checks
from imgsvd.base.progress import Progress, unwatched
from imgsvd.data.picture import Picture
from imgsvd.decomposition.methods import METHODS
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.decomposition.stacks import decompose_stack
from imgsvd.decomposition.stills import decompose_each_frame, decompose_picture


def decompose_any(
    picture: Picture,
    method: str,
    color: str | None = None,
    max_rank: int | None = None,
    progress: Progress = unwatched,
    *,
    every_frame: bool = False,
) -> Decomposition:
    """A method of single pictures takes the first frame, or `every_frame` alike."""
    checks.one_of("method", method, METHODS)
    if METHODS[method].spans_frames:
        return decompose_stack(picture, method, color, max_rank, progress)
    if not (every_frame and picture.is_stack):
        return decompose_picture(picture, method, color, max_rank, progress)
    return decompose_each_frame(picture, method, color, max_rank, progress)
