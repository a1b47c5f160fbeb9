"""The ways of decomposing a picture. It loads no numpy, so that `imgsvd --help` can list them."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Final

from imgsvd.base.lazy import lazy

if TYPE_CHECKING:
    from imgsvd.decomposition.layouts import Layout


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    hint: str
    layout_name: str
    """A module of `decomposition.layouts`."""
    is_centred: bool
    default_color: str = "rgb"
    spans_frames: bool = False

    @lazy
    def layout(self) -> "Layout":
        layout: Layout = import_module(f"imgsvd.decomposition.layouts.{self.layout_name}").LAYOUT
        return layout


SVD = Method("svd", "SVD", "each channel as one matrix", "rows", False)
PCA = Method("pca", "PCA", "its rows as samples, the mean row subtracted", "rows", True)
PATCH = Method("patch", "Patches", "its 8 × 8 patches as samples", "patches", True, "principal")
STACK = Method("stack", "Stack", "a row for each frame", "frames", False, spans_frames=True)
STACK_PCA = Method(
    "stack-pca",
    "Stack PCA",
    "its frames as samples, the mean frame subtracted",
    "frames",
    True,
    spans_frames=True,
)

METHODS = {method.name: method for method in (SVD, PCA, PATCH, STACK, STACK_PCA)}
COLORS = ("rgb", "principal")
COSINE = "cosine"
"""The .isvd coding on fixed cosine patches. It decomposes nothing, and so has no rank."""

NOISE: Final = "noise"
"""Stands for the smallest rank that keeps all that is above the noise."""
