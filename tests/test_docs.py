"""Every example in the manual runs, and every link in it leads somewhere.

An example that needs a library which the tests lack is fenced as `py`, and is only compiled.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return [shlex.split(line, comments=True) for line in lines if line.startswith("imgsvd ")]


@pytest.fixture
def run(photo, tmp_path, monkeypatch):
    (tmp_path / "photos").mkdir()
    for name in ("photo.jpg", "photos/a.jpg", "photos/b.png"):
        Image.fromarray(photo).save(tmp_path / name)
    cube = np.stack([photo[:48, :64, 1] * np.uint16(gain) for gain in range(1, 7)])
    tifffile.imwrite(tmp_path / "cube.tif", cube)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))

    def run(*arguments):
        options = {"cwd": tmp_path, "capture_output": True, "text": True, "timeout": 120}
        done = subprocess.run([sys.executable, *arguments], **options)
        assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr

    return run


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, run):
    run("-c", "\n".join(blocks(page, "python")))


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "py")], ids=lambda p: p.name)
def test_examples_for_other_libraries_compile(page):
    for block in blocks(page, "py"):
        compile(block, page.name, "exec")


def test_architecture_names_real_modules():
    text = (ROOT / "docs/architecture.md").read_text()
    modules = [path.as_posix() for path in ROOT.glob("imgsvd/**/*.py")]
    for name in re.findall(r"`([\w/]+\.py)`", text):
        assert (ROOT / name).exists() or any(each.endswith(f"/{name}") for each in modules), name


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda p: p.name)
def test_commands_run(page, run):
    for words in commands(page):
        run("-m", *words)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
