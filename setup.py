"""Copies the resources and the manual into the built package. All else is in pyproject.toml."""

from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithFolders(build_py):
    def run(self) -> None:
        super().run()
        for name in ("resources", "docs"):
            self.copy_tree(name, str(Path(self.build_lib, "imgsvd", name)))


setup(cmdclass={"build_py": BuildWithFolders})
