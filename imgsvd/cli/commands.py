"""What each command does. Each returns the exit status."""

from argparse import Namespace
from pathlib import Path

from imgsvd.cli import describing, desktop_entry
from imgsvd.cli.compressing import PIPE, compress
from imgsvd.cli.printing import say, say_json, say_report
from imgsvd.errors import ArgumentError
from imgsvd.export.pipeline import export
from imgsvd.export.target import Target
from imgsvd.formats import format_for

__all__ = ["compress", "decode", "info", "install_launcher"]


def decode(options: Namespace) -> int:
    source, output = Path(options.input), Path(options.output)
    if options.output == PIPE:
        raise ArgumentError("decode writes to files. For a pipe, use compress with --format.")
    format = format_for(output)
    if format.encoders.stepped or format.encoders.factors:
        raise ArgumentError(f"{output} is not an ordinary format. Use .png, .jpg or .tif.")
    target = Target(uncut=True, frame=options.frame, frame_axis=options.frame_axis)
    order = target.for_format(format)
    say_report(source, export(source, output, order, overwrite=options.force), False)
    return 0


def info(options: Namespace) -> int:
    facts = describing.describe(Path(options.input), options.frame, options.frame_axis)
    if options.json:
        say_json(facts)
    else:
        for line in describing.as_lines(facts):
            say(line)
    return 0


def install_launcher(options: Namespace) -> int:
    say(desktop_entry.remove() if options.remove else desktop_entry.install())
    return 0
