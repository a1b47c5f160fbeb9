"""The ways in which a channel becomes a matrix, and a matrix a picture again."""

from typing import TYPE_CHECKING, Protocol

from imgsvd.base.arrays import Array
from imgsvd.base.progress import Progress
from imgsvd.data.picture import Picture
from imgsvd.decomposition.factors import Factors

if TYPE_CHECKING:
    from imgsvd.data.viewport import Viewport

Area = tuple[int, int, int, int]
"""Left, top, width and height, in pixels."""


class ResizedFactors(Protocol):
    """A channel's factors at the size of a view. Their product has `shape`."""

    shape: tuple[int, int]
    mean: Array

    def sides(self, components: slice) -> tuple[Array, Array]: ...

    def as_image(self, product: Array) -> Array: ...


class Layout(Protocol):
    samples: str
    """What the matrix's rows are, in the plural."""
    patch_side: int
    """1 if the picture is not cut into patches. Patches cost the same to solve at any rank."""

    def full_rank(self, picture: Picture) -> int: ...

    def sample(self, picture: Picture, index: int) -> tuple[str, Area]:
        """What a row of the matrix is called, and where it lies in the picture."""


class PlaneLayout(Layout, Protocol):
    """One that makes a matrix of each channel of a frame."""

    def working_numbers(self, picture: Picture, count: int) -> int: ...

    def solve(
        self, picture: Picture, axes: Array, count: int, centre: bool, rough: bool, tell: Progress
    ) -> list[Factors]: ...

    def product(
        self, picture: Picture, channel: Factors, count: int, area: tuple[slice, slice], out: Array
    ) -> None: ...

    def resized(self, picture: Picture, channel: Factors, view: "Viewport") -> ResizedFactors: ...

    def places(self, picture: Picture, rows: Array, columns: Array) -> tuple[Array, Array]:
        """The pixels that these rows and columns of the matrix hold, as indices."""
