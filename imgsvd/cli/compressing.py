"""The command `compress`: to one file, to a pipe, or into a folder."""

import glob
import os
import sys
from argparse import Namespace
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import IO, TextIO

from imgsvd.cli.printing import complain, progress_bar, say, say_json, say_report
from imgsvd.errors import ArgumentError, ImgsvdError, ReadError, TargetError, WriteError
from imgsvd.export import batch, versions
from imgsvd.export.batch_names import Task, Version, find_inputs, is_an_image, name_versions
from imgsvd.export.budget import check_total
from imgsvd.export.pipeline import export
from imgsvd.export.target import Target
from imgsvd.formats import NPZ, Format, format_for, readable_extensions

PIPE = "-"


def compress(options: Namespace) -> int:
    formats = list(dict.fromkeys(map(format_for, options.format)))
    wanted = versions.versions_of(options.width, options.rank, formats)
    target = Target.of(vars(options) | {"rank": next(iter(options.rank), None)})
    if options.total is not None:
        check_total(target)
        if len(wanted) > 1 or options.width:
            raise ArgumentError("--total goes with no --width, and one --format and --rank.")
    if options.width and (options.resize or options.crop):
        raise ArgumentError("--width conflicts with --resize and --crop. Give only one of them.")
    paths = _expanded(options.inputs)
    if PIPE in (options.output, *options.inputs) or _names_a_file(options.output, paths, formats):
        return _to_one_file(paths, wanted, target, options)
    return _into_a_folder(paths, wanted, target, options)


def _expanded(names: list[str]) -> list[Path]:
    """Windows's shells leave `*.png` to the program."""
    if sys.platform != "win32":
        return [Path(name) for name in names]
    # Brackets are common in names, and mean nothing to those shells.
    matches = (sorted(glob.glob(name.replace("[", "[[]"))) or [name] for name in names)
    return [Path(name) for found in matches for name in found]


def _names_a_file(name: str, paths: list[Path], formats: list[Format]) -> bool:
    """Whether -o is a file, not a folder."""
    output, is_one_file = Path(name), len(paths) == 1 and not os.path.isdir(paths[0])
    if name.endswith(("/", os.sep)) or os.path.isdir(output):
        return False
    is_image_name = output.suffix.lower() in (*readable_extensions(), *NPZ.extensions)
    return is_image_name or bool(is_one_file and output.suffix and not formats)


def _to_one_file(
    paths: list[Path], wanted: list[Version], target: Target, options: Namespace
) -> int:
    is_piped_in, is_piped_out = options.inputs == [PIPE], options.output == PIPE
    if len(paths) > 1 or os.path.isdir(paths[0]) or len(wanted) > 1:
        raise ArgumentError(
            f"Several results cannot all become {options.output}. Give files, and -o a folder."
        )
    if options.update and (is_piped_in or is_piped_out):
        raise ArgumentError("--update compares the times of files, and a pipe has none.")
    task = Task(paths[0], Path(options.output))
    sized = replace(target, size=options.total or target.size)
    order = wanted[0].applied_to(sized).for_format(_format_of(options.output, wanted[0].format))
    if options.update and task.current_result():
        say(f"{task.destination} is up to date.", to_errors=options.json)
        return 0
    source = _binary(sys.stdin, "input") if is_piped_in else task.source
    destination = _binary(sys.stdout, "output") if is_piped_out else task.destination
    try:
        report = export(source, destination, order, overwrite=options.force or options.update)
        outcome = batch.Outcome(task, replace(report, path=task.destination))
    except ImgsvdError as error:
        outcome = batch.failure(task, error)
    _say_outcome(outcome, options.json, to_errors=is_piped_out)
    _say_hint([outcome], options.json, to_errors=is_piped_out)
    return int(outcome.report is None)


def _format_of(output: str, named: Format | None) -> Format:
    if output == PIPE:
        if named is None:
            raise ArgumentError("-o - needs --format, such as --format webp.")
        return named
    if named and named is not format_for(output):
        raise ArgumentError(f"--format {named.extensions[0][1:]} conflicts with the name {output}.")
    return format_for(output)


def _binary(stream: TextIO | None, name: str) -> IO[bytes]:
    if stream is None or stream.isatty():
        raise ArgumentError(f"- stands for a pipe or a file as standard {name}, not a terminal.")
    return stream.buffer


def _into_a_folder(
    paths: list[Path], wanted: list[Version], target: Target, options: Namespace
) -> int:
    # A total stands in for each file's size until it is shared out.
    _check(wanted, replace(target, size=options.total or target.size), Path(options.output))
    found = find_inputs(paths, Path(options.output))
    inputs = [each for each in found if each.path in paths or is_an_image(each.path)]
    if not inputs:
        raise ReadError(f"{', '.join(map(str, paths))}: There are no images to compress.")
    every = name_versions(inputs, Path(options.output), wanted)
    current = {task: options.update and task.current_result() for task in every}
    tasks, outcomes = [task for task in every if not current[task]], []
    kept_bytes = sum(path.stat().st_size for path in current.values() if path)
    running = _running(tasks, wanted, target, kept_bytes, options)
    with closing(running), progress_bar(len(tasks)) as advance:
        for outcome in running:
            outcomes.append(outcome)
            with advance():
                _say_outcome(outcome, options.json)
    others = {"up to date": len(every) - len(tasks), "passed over": len(found) - len(inputs)}
    if len(tasks) > 1 or any(others.values()):
        counts = "".join(f" {count:,} {what}." for what, count in others.items() if count)
        say(batch.summary(outcomes) + counts, to_errors=options.json)
    _say_hint(outcomes, options.json)
    return int(any(outcome.report is None for outcome in outcomes))


def _check(wanted: list[Version], target: Target, folder: Path) -> None:
    for version in wanted:
        if version.format:
            version.applied_to(target).for_format(version.format)
        elif target.is_empty and target.cuts_rank:
            raise ArgumentError(
                "--method and --color need a target: --rank, --energy, --psnr or --size."
            )
    if os.path.lexists(folder) and not os.path.isdir(folder):
        raise WriteError(f"{folder}: It is a file, and -o needs a folder here.")


def _running(
    tasks: list[Task], wanted: list[Version], target: Target, kept_bytes: int, options: Namespace
) -> Generator[batch.Outcome, None, None]:
    overwrite = options.force or options.update
    if len(wanted) > 1:
        return versions.run(tasks, target, overwrite)
    total = options.total - kept_bytes if options.total and tasks else None
    if total is not None and total <= 0:
        raise TargetError("The results that are up to date fill --total. Use --force instead.")
    target = wanted[0].applied_to(target)
    return batch.run(tasks, target, overwrite=overwrite, total=total, in_processes=True)


def _say_outcome(outcome: batch.Outcome, as_json: bool, to_errors: bool = False) -> None:
    if outcome.report:
        say_report(outcome.task.source, outcome.report, as_json, to_errors=to_errors)
        return
    complain(outcome.error or "")
    if as_json:
        say_json({"source": outcome.task.source, "error": outcome.error}, to_errors=to_errors)


def _say_hint(outcomes: list[batch.Outcome], as_json: bool, to_errors: bool = False) -> None:
    """Once, however many files it holds for."""
    hints = [each.report.hint for each in outcomes if each.report and each.report.hint]
    if hints and not as_json:
        say(hints[0], to_errors=to_errors)
