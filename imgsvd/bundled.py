"""The files that ship with the package."""

from pathlib import Path


def resource(name: str) -> Path:
    return Path(__file__).with_name("resources") / name
