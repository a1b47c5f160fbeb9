"""The command line. Nothing heavy is imported until a command needs it."""

import io
import os
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress

from imgsvd.base.saving import ending_signals, leave
from imgsvd.cli import printing
from imgsvd.cli.parser import COMMANDS, build_parser
from imgsvd.errors import ArgumentError, ImgsvdError, explained


def main(arguments: Sequence[str] | None = None) -> int:
    """Return the exit status: 0 done, 1 an input failed, 2 wrong usage."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    parser = build_parser()
    if not words or not (words[0] in COMMANDS or words[0].startswith("-")):
        if any(word.startswith("-") for word in words) and _could_be_a_file(words[0]):
            parser.error(
                "options need a command, as in: imgsvd compress photo.jpg --rank 50 -o a.png"
            )
        if not all(map(_could_be_a_file, words)):
            parser.error(f"{words[0]!r} is neither a file nor one of {', '.join(COMMANDS)}")
        from imgsvd.gui.launch import main as open_window

        open_window(words)
    options = parser.parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name may not fit the console.
    # Idle OpenBLAS threads would otherwise spin for a tenth of a second, on cores that we need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    for number in ending_signals():
        signal.signal(number, _interrupt)
    # Only the main thread hears signals, and only between calls, so it does nothing but wait.
    statuses: list[int] = []
    worker = threading.Thread(target=lambda: statuses.append(_run(options)))
    worker.start()
    while worker.is_alive():
        worker.join(0.1)
    return max(statuses[0] if statuses else 1, printing.has_lost_output)


def _run(options: Namespace) -> int:
    try:
        from imgsvd.cli import commands

        return int(getattr(commands, options.command.replace("-", "_"))(options))
    except (ImgsvdError, MemoryError) as error:
        printing.complain(explained(error))
        return 2 if isinstance(error, ArgumentError) else 1


def _interrupt(number: int, _: object) -> None:
    for each in ending_signals():
        signal.signal(each, signal.SIG_IGN)
    with suppress(OSError):  # Not through `print`, which the worker may be blocked in.
        os.write(2, b"imgsvd: interrupted; no partial file was left.\n")
    leave(128 + number)


def _could_be_a_file(word: str) -> bool:
    """A mistyped command should not open a window."""
    return not word.isalpha() or os.path.exists(word)
