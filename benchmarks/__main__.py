"""Print every table: `python -m benchmarks IMAGES [SECTION...]`. Linux only, for peak memory."""

import subprocess
import sys
from pathlib import Path

SECTIONS = ("library", "window", "command_line", "huge", "compression", "look", "stacks")

if __name__ == "__main__":
    if len(sys.argv) < 2 or not (Path(sys.argv[1]) / "kodak").is_dir():
        sys.exit("Give the folder of images that docs/figures.md describes: make bench IMAGES=...")
    # A process each, so that no section inherits another's threads or memory.
    for section in sys.argv[2:] or SECTIONS:
        subprocess.run([sys.executable, "-m", f"benchmarks.{section}", sys.argv[1]], check=True)
