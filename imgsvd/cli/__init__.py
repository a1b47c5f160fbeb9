"""The command line. Nothing heavy is imported until a command needs it."""

import io
import os
import signal
import sys
from collections.abc import Sequence

from imgsvd.cli.parser import COMMANDS, build_parser
from imgsvd.errors import ArgumentError, ImgsvdError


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
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Clean up as for Ctrl-C.
    # Idle OpenBLAS threads would otherwise spin for a tenth of a second, on cores that we need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    try:
        from imgsvd.cli import commands

        return int(getattr(commands, options.command.replace("-", "_"))(options))
    except ImgsvdError as error:
        from imgsvd.cli.printing import complain

        complain(str(error))
        return 2 if isinstance(error, ArgumentError) else 1
    except KeyboardInterrupt:
        print("imgsvd: interrupted; no partial file was left.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader has gone, as after `| head`. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def _could_be_a_file(word: str) -> bool:
    """A mistyped command should not open a window."""
    return not word.isalpha() or os.path.exists(word)
