"""The pictures and tables that ship with the window, each with something to teach."""

import csv
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from imgsvd.bundled import resource
from imgsvd.data.dataset import Kind
from imgsvd.data.picture import Picture
from imgsvd.gui.state.state import Labels, View

_GROUP_COLUMN = "species"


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

    def table(self) -> tuple[Picture, Labels]:
        """Of a CSV file, whose first line names the columns or is blank."""
        heads, *rows = csv.reader(self.path.read_text().splitlines())
        groups = [row.pop() for row in rows] if heads[-1] == _GROUP_COLUMN else []
        names = tuple(dict.fromkeys(groups))
        columns = tuple(head.replace("_", " ") for head in heads[: len(rows[0])] if head)
        labels = Labels(columns, tuple(map(names.index, groups)), names, self.credit)
        return Picture(np.array(rows, float)).changed(kind=Kind.TABLE), labels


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
