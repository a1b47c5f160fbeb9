"""A stack as one matrix with a row for each frame. `decomposition.stacks` solves it."""

from imgsvd.data.picture import Picture
from imgsvd.decomposition.layouts import Area


class Frames:
    samples, patch_side = "frames", 1

    def full_rank(self, picture: Picture) -> int:
        return min(len(picture.frames), picture.pixels.size)

    def sample(self, picture: Picture, index: int) -> tuple[str, Area]:
        return f"frame {index}", (0, 0, picture.width, picture.height)


LAYOUT = Frames()
