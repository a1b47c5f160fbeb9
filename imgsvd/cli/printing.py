"""Lines for people, and for programs."""

import json
import math
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from imgsvd.units import format_change, format_look, format_share, format_size

if TYPE_CHECKING:
    from imgsvd.export.report import Report

# Control characters in a file's name must not reach the terminal as commands.
_ESCAPES = {code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0))}
has_lost_output = False


def say(text: str, *, to_errors: bool = False) -> None:
    """A closed or full output loses the line, but not the work."""
    global has_lost_output
    stream = sys.stderr if to_errors else sys.stdout
    try:
        if stream is not None:
            print(text.translate(_ESCAPES), file=stream, flush=True)
    except OSError as error:
        # Python would try again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # A reader that has gone, as after `| head`, has seen all that it wanted.
        if not (to_errors or isinstance(error, BrokenPipeError)):
            has_lost_output = True
            complain(f"the report cannot be printed ({error.strerror}).")


def complain(text: str) -> None:
    say(f"imgsvd: {text}", to_errors=True)


def say_json(fields: Mapping[str, object], *, to_errors: bool = False) -> None:
    """JSON has no infinity, so the PSNR of an exact picture is null."""
    finite = {name: None if value == math.inf else value for name, value in fields.items()}
    say(json.dumps(finite, default=str), to_errors=to_errors)


def say_report(source: Path, report: "Report", as_json: bool, *, to_errors: bool = False) -> None:
    if as_json:
        fields = {"source": source, **asdict(report), "look_word": report.look_word}
        say_json(fields, to_errors=to_errors)
        return
    facts = [format_size(report.bytes)]
    if report.source_bytes:
        facts[0] += f" ({format_change(report.source_bytes, report.bytes)})"
    if report.rank is not None:
        facts.append(f"rank {report.rank}")
    if report.compression_ratio and report.energy is not None:
        facts.append(f"compression ratio {report.compression_ratio:,.1f} : 1")
        facts.append(f"energy {format_share(report.energy)}")
    if report.look is not None:
        facts.append(f"looks {format_look(report.look)}")
    facts += [report.fidelity, f"SSIM {report.ssim:.3f}"]
    if report.look is None and report.max_error:
        facts.append(f"largest error {report.max_error:.4g}")
    if report.frames > 1:
        facts.append(f"{report.frames:,} frames")
    say(f"{source} -> {report.path}: {', '.join(facts)}", to_errors=to_errors)
    for note in report.notes:
        say(f"  {note}", to_errors=to_errors)


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[[], AbstractContextManager[object]]]:
    """Gives a context to print each file's lines in. Only a terminal gets a bar."""
    if total < 2 or not (sys.stderr and sys.stderr.isatty()):
        yield nullcontext
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # Its thread would make it unsafe to fork the workers.
    with tqdm(total=total, unit="file", leave=False) as bar:

        def advance() -> AbstractContextManager[object]:
            bar.update()
            context: AbstractContextManager[object] = tqdm.external_write_mode()
            return context

        yield advance
