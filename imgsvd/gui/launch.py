"""Starting the window, with advice where Qt would only abort."""

import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from imgsvd.bundled import resource

_NO_DISPLAY = (
    "imgsvd needs a display for its window. Start it on a desktop, or connect with `ssh -X`.\n"
    "The command line needs none: see `imgsvd --help`."
)


def _missing_library(cause: object) -> str:
    packages = " ".join(resource("debian-packages.txt").read_text().split())
    return (
        f"Qt cannot start: {cause}\n"
        f"A system library is probably missing. On Debian and Ubuntu, run:\n"
        f"  sudo apt-get install {packages}"
    )


def main(paths: Sequence[str] | None = None) -> NoReturn:
    has_display = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))
    if sys.platform == "linux" and not has_display:
        sys.exit(_NO_DISPLAY)
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler

        from imgsvd.gui.application import Application
    except ImportError as error:
        sys.exit(_missing_library(error))

    complaints: list[str] = []

    def on_message(kind: QtMsgType, context: object, message: str) -> None:
        complaints.append(message)
        if kind == QtMsgType.QtFatalMsg:
            refused = [each for each in complaints if "could not connect to display" in each]
            advice = f"Qt {refused[0]}. {_NO_DISPLAY}" if refused else None
            print(advice or _missing_library(complaints[0]), file=sys.stderr, flush=True)
            os._exit(1)

    qInstallMessageHandler(on_message)
    application = Application()
    qInstallMessageHandler(None)
    status = application.run(sys.argv[1:] if paths is None else paths)
    # Exports are finished and settings saved by now. A worker may still be inside LAPACK,
    # which cannot be interrupted, and an ordinary exit would wait for it.
    os._exit(status)
