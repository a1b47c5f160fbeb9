"""What each command does. Each returns the exit status."""

import glob
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from imgsvd.cli import describing, desktop_entry
from imgsvd.cli.printing import complain, say, say_json, say_report
from imgsvd.errors import ArgumentError, ImgsvdError, ReadError, WriteError
from imgsvd.export import batch
from imgsvd.export.batch_names import Task, find_inputs, name_results
from imgsvd.export.budget import check_total
from imgsvd.export.pipeline import export
from imgsvd.export.target import Target
from imgsvd.formats import NPZ, Format, format_for, readable_extensions


def compress(options: Namespace) -> int:
    target, total = Target.of(vars(options)), options.total
    if total is not None:
        check_total(target)
    paths, output = _expanded(options.inputs), Path(options.output)
    format = format_for(options.format) if options.format else None
    # For one file a total is its size. For many, that stands in until the total is shared out.
    sized = replace(target, size=total or target.size)
    if _names_a_file(options.output, paths, format):
        outcome = _compress_one(Task(paths[0], output), sized, options.force)
        _say_outcome(outcome, options.json)
        _say_hint([outcome], options.json)
        return int(outcome.report is None)
    tasks, outcomes = _tasks(paths, output, format, sized), []
    running = batch.run(tasks, target, overwrite=options.force, total=total, in_processes=True)
    with closing(running), _progress_bar(len(tasks)) as advance:
        for outcome in running:
            outcomes.append(outcome)
            with advance():
                _say_outcome(outcome, options.json)
    if len(tasks) > 1:
        say(batch.summary(outcomes), to_errors=options.json)
    _say_hint(outcomes, options.json)
    return int(any(outcome.report is None for outcome in outcomes))


def _expanded(names: list[str]) -> list[Path]:
    """Windows's shells leave `*.png` to the program."""
    if sys.platform != "win32":
        return [Path(name) for name in names]
    # Brackets are common in names, and mean nothing to those shells.
    matches = (sorted(glob.glob(name.replace("[", "[[]"))) or [name] for name in names)
    return [Path(name) for found in matches for name in found]


def _compress_one(task: Task, target: Target, overwrite: bool) -> batch.Outcome:
    order = target.for_format(format_for(task.destination))
    try:
        return batch.Outcome(
            task, export(task.source, task.destination, order, overwrite=overwrite)
        )
    except ImgsvdError as error:
        return batch.failure(task, error)


def _say_outcome(outcome: batch.Outcome, as_json: bool) -> None:
    if outcome.report:
        say_report(outcome.task.source, outcome.report, as_json)
        return
    complain(outcome.error or "")
    if as_json:
        say_json({"source": outcome.task.source, "error": outcome.error})


def _say_hint(outcomes: list[batch.Outcome], as_json: bool) -> None:
    """Once, however many files it holds for."""
    hints = [each.report.hint for each in outcomes if each.report and each.report.hint]
    if hints and not as_json:
        say(hints[0])


def _names_a_file(name: str, paths: list[Path], format: Format | None) -> bool:
    """Whether -o is a file, not a folder."""
    output, is_one_file = Path(name), len(paths) == 1 and not os.path.isdir(paths[0])
    if name.endswith(("/", os.sep)) or os.path.isdir(output):
        return False
    is_image_name = output.suffix.lower() in (*readable_extensions(), *NPZ.extensions)
    if not (is_image_name or (is_one_file and output.suffix and not format)):
        return False
    if not is_one_file:
        raise ArgumentError(f"Several images cannot all become {output}. Give -o a folder.")
    if format and format is not format_for(output):
        raise ArgumentError(
            f"--format {format.extensions[0][1:]} conflicts with the name {output}."
        )
    return True


def _tasks(paths: list[Path], output: Path, format: Format | None, target: Target) -> list[Task]:
    if format:
        target.for_format(format)
    elif target.is_empty and target.cuts_rank:
        raise ArgumentError(
            "--method and --color need a target: --rank, --energy, --psnr or --size."
        )
    if os.path.lexists(output) and not os.path.isdir(output):
        raise WriteError(f"{output}: It is a file, and -o needs a folder here.")
    tasks = name_results(find_inputs(paths, output), output, format)
    if not tasks:
        raise ReadError(f"{', '.join(map(str, paths))}: There are no files to compress.")
    return tasks


@contextmanager
def _progress_bar(total: int) -> Iterator[Callable[[], AbstractContextManager[object]]]:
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


def decode(options: Namespace) -> int:
    source, output = Path(options.input), Path(options.output)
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
