"""The menu entry, icon and file type on a Linux desktop, for the current user."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from imgsvd.base.saving import Destination
from imgsvd.bundled import resource
from imgsvd.errors import ArgumentError, WriteError

_PLACES = {
    "imgsvd.desktop": "applications/imgsvd.desktop",
    "icon.svg": "icons/hicolor/scalable/apps/imgsvd.svg",
    "mime.xml": "mime/packages/imgsvd.xml",
}


def install() -> str:
    home = _data_home()
    for name, place in _PLACES.items():
        text = resource(name).read_text().replace("@PYTHON@", _quoted(sys.executable))
        try:
            (home / place).parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise WriteError(f"{error.filename}: It cannot be made ({error.strerror}).") from None
        Destination(home / place, overwrite=True).save(os.fsencode(text))
    _refresh(home)
    return f"Installed the menu entry, icon and .isvd file type in {home}."


def remove() -> str:
    home = _data_home()
    for place in _PLACES.values():
        try:
            (home / place).unlink(missing_ok=True)
        except OSError as error:
            raise WriteError(
                f"{error.filename}: It cannot be removed ({error.strerror})."
            ) from None
    _refresh(home)
    return f"Removed the menu entry, icon and .isvd file type from {home}."


def _data_home() -> Path:
    if sys.platform != "linux":
        raise ArgumentError("install-launcher is for Linux. Make a shortcut to imgsvd-gui instead.")
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")


def _quoted(argument: str) -> str:
    """A desktop entry's command is unescaped twice: as a string, and then as arguments."""
    escaped = re.sub(r'(["`$\\])', r"\\\1", argument)
    return '"' + escaped.replace("\\", "\\\\").replace("%", "%%").replace("\n", "\\n") + '"'


def _refresh(home: Path) -> None:
    """A desktop without these tools has no such caches to refresh."""
    caches = {"update-mime-database": "mime", "update-desktop-database": "applications"}
    for tool, folder in caches.items():
        with suppress(FileNotFoundError):
            subprocess.run([tool, home / folder], capture_output=True, check=False)
