"""Starting the window, with advice where Qt would only abort."""

import ctypes
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from imgsvd.base.saving import leave
from imgsvd.bundled import resource

_NO_DISPLAY = (
    "imgsvd needs a display for its window. Start it on a desktop, or connect with `ssh -X`.\n"
    "The command line needs none: see `imgsvd --help`."
)


def _missing_library(cause: object) -> str:
    if sys.platform != "linux":
        return f"Qt cannot start: {cause}\nTry: pip install --force-reinstall PySide6-Essentials"
    packages = " ".join(resource("debian-packages.txt").read_text().split())
    return (
        f"Qt cannot start: {cause}\n"
        f"A system library is probably missing. On Debian and Ubuntu, run:\n"
        f"  sudo apt-get install {packages}"
    )


def _give_up(message: str) -> NoReturn:
    if sys.platform == "win32":  # There `imgsvd-gui` has no console.
        ctypes.windll.user32.MessageBoxW(None, message, "imgsvd", 0x10)
    if sys.stderr:
        print(message, file=sys.stderr, flush=True)
    os._exit(1)


def main(paths: Sequence[str] | None = None) -> NoReturn:
    has_display = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))
    if sys.platform == "linux" and not has_display:
        _give_up(_NO_DISPLAY)
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler

        from imgsvd.gui.application import Application
    except ImportError as error:
        _give_up(_missing_library(error))

    complaints: list[str] = []

    def on_message(kind: QtMsgType, context: object, message: str) -> None:
        complaints.append(message)
        if kind == QtMsgType.QtFatalMsg:
            refused = [each for each in complaints if "could not connect to display" in each]
            advice = f"Qt {refused[0]}. {_NO_DISPLAY}" if refused else None
            _give_up(advice or _missing_library(complaints[0]))

    qInstallMessageHandler(on_message)
    application = Application()
    qInstallMessageHandler(None)
    leave(application.run(sys.argv[1:] if paths is None else paths))
