"""The files that ship with the package."""

from pathlib import Path


def resource(name: str) -> Path:
    return Path(__file__).with_name("resources") / name


def manual_folder() -> Path:
    """A wheel holds a copy of a checkout's docs/."""
    copy = Path(__file__).with_name("manual")
    return copy if copy.is_dir() else Path(__file__).parent.with_name("docs")
