"""Print every table: `python -m benchmarks IMAGES [SECTION...]`. Linux only, for peak memory."""

import compileall
import subprocess
import sys
from pathlib import Path

import imgsvd

SECTIONS = (
    "solvers",
    "library",
    "window",
    "command_line",
    "targets",
    "huge",
    "compression",
    "look",
    "stacks",
    "stack_svd",
    "movie",
)

if __name__ == "__main__":
    if len(sys.argv) < 2 or not (Path(sys.argv[1]) / "kodak").is_dir():
        sys.exit("Give the folder of images that docs/figures.md describes: make bench IMAGES=...")
    # As pip does for the peers, whatever PYTHONDONTWRITEBYTECODE says.
    compileall.compile_dir(Path(imgsvd.__file__).parent, quiet=1)
    # A process each, so that no section inherits another's threads or memory.
    for section in sys.argv[2:] or SECTIONS:
        subprocess.run([sys.executable, "-m", f"benchmarks.{section}", sys.argv[1]], check=True)
