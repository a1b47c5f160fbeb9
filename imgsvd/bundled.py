"""The files that ship with the package."""

from importlib.resources import files
from pathlib import Path


def resource(name: str) -> Path:
    return Path(str(files("imgsvd.resources").joinpath(name)))
