"""Ships the manual inside the package, where F1 finds it. All else is in pyproject.toml."""

from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithManual(build_py):
    def run(self) -> None:
        super().run()
        self.copy_tree("docs", str(Path(self.build_lib, "imgsvd", "manual")))


setup(cmdclass={"build_py": BuildWithManual})
