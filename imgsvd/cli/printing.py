"""Lines for people, and for programs."""

import json
import math
import sys
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from imgsvd.units import format_change, format_look, format_psnr, format_size

if TYPE_CHECKING:
    from imgsvd.export.report import Report

# Control characters in a file's name must not reach the terminal as commands.
_ESCAPES = {code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0))}


def say(text: str) -> None:
    print(text.translate(_ESCAPES), flush=True)


def complain(text: str) -> None:
    print(f"imgsvd: {text}".translate(_ESCAPES), file=sys.stderr, flush=True)


def say_json(fields: Mapping[str, object]) -> None:
    """JSON has no infinity, so the PSNR of an exact picture is null."""
    finite = {name: None if value == math.inf else value for name, value in fields.items()}
    print(json.dumps(finite, default=str), flush=True)


def say_report(source: Path, report: "Report", as_json: bool) -> None:
    if as_json:
        say_json({"source": source, **asdict(report), "look_word": report.look_word})
        return
    facts = [format_size(report.bytes)]
    if report.source_bytes:
        facts[0] += f" ({format_change(report.source_bytes, report.bytes)})"
    if report.look is not None:
        facts.append(f"looks {format_look(report.look)}")
    facts += [format_psnr(report.psnr), f"SSIM {report.ssim:.3f}"]
    if report.rank is not None:
        facts.append(f"rank {report.rank}")
    say(f"{source} -> {report.path}: {', '.join(facts)}")
    for note in report.notes:
        say(f"  {note}")
