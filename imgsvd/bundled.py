"""The files that ship with the package: the checkout's resources/ and docs/."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def resource(name: str) -> Path:
    return _folder("resources") / name


def manual_folder() -> Path:
    return _folder("docs")


def _folder(name: str) -> Path:
    """A wheel holds a copy inside the package. A checkout has the folder beside the package."""
    copy = _PACKAGE / name
    return copy if copy.is_dir() else _PACKAGE.parent / name
