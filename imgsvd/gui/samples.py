"""The pictures and tables that ship with the window, each with something to teach."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from imgsvd.bundled import resource
from imgsvd.gui.state.state import View


@dataclass(frozen=True)
class Sample:
    lesson: str
    file: str
    credit: str = ""
    wishes: dict[str, Any] = field(default_factory=dict)
    """The fields of `Asked` that it opens with."""

    @property
    def path(self) -> Path:
        return resource(self.file)

    @property
    def thumbnail(self) -> Path:
        return resource(f"{self.path.stem}-icon.png")


_POINTS = View.COMPRESSED
SAMPLES = {
    "Coffee": Sample("a photograph", "coffee.png", "Rachel Michetti (CC0)"),
    "Astronaut": Sample("a portrait", "astronaut.png", "Eileen Collins, by NASA (public domain)"),
    "Cube": Sample(
        "200 bands",
        "cube.tif",
        "Indian Pines, by Baumgardner, Biehl and Landgrebe, Purdue University (CC BY 3.0)",
        {"frame": 30},  # The first bands are mostly noise.
    ),
    "Stripes": Sample("rank 1", "stripes.png"),
    "Tartan": Sample("rank 2", "tartan.png"),
    "Diagonal": Sample("full rank", "diagonal.png"),
    "Noise": Sample("nothing to gain", "noise.png"),
    "Ten points": Sample("PCA by hand", "points.csv", "", {"rank": 1, "view": _POINTS}),
    "5 × 9 matrix": Sample(
        "SVD by hand", "matrix.csv", "", {"rank": 3, "method": "svd", "view": View.FACTORS}
    ),
    "Iris": Sample(
        "150 flowers",
        "iris.csv",
        "Anderson’s irises, from Fisher (1936)",
        {"rank": 2, "view": _POINTS},
    ),
}
