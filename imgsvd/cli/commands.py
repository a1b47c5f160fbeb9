"""What each command does. Each returns the exit status."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path

from imgsvd import files
from imgsvd.cli import describing, launcher
from imgsvd.cli.printing import complain, say, say_json, say_report
from imgsvd.errors import ArgumentError, ReadError, WriteError
from imgsvd.export import batch
from imgsvd.export.pipeline import export
from imgsvd.export.plan import Task, find_inputs, plan
from imgsvd.export.target import Target


def compress(options: Namespace) -> int:
    target = Target.of(vars(options))
    tasks = _tasks(options, target)
    outcomes = []
    running = batch.run(tasks, target, overwrite=options.force, in_processes=True)
    with closing(running), _progress_bar(len(tasks)) as advance:
        for outcome in running:
            outcomes.append(outcome)
            with advance():
                if outcome.report:
                    say_report(outcome.task.source, outcome.report, options.json)
                else:
                    complain(outcome.error or "")
                    if options.json:
                        say_json({"source": outcome.task.source, "error": outcome.error})
    if len(tasks) > 1:
        print(batch.summary(outcomes), file=sys.stderr if options.json else sys.stdout)
    return int(any(outcome.report is None for outcome in outcomes))


def _tasks(options: Namespace, target: Target) -> list[Task]:
    paths, output = [Path(name) for name in options.inputs], Path(options.output)
    format = files.format_for(options.format) if options.format else None
    is_one_file = len(paths) == 1 and not os.path.isdir(paths[0])
    is_folder = options.output.endswith(("/", os.sep)) or os.path.isdir(output)
    is_image_name = output.suffix.lower() in (*files.READABLE_EXTENSIONS, *files.NPZ.extensions)
    if not is_folder and (is_image_name or (is_one_file and output.suffix and not format)):
        if not is_one_file:
            raise ArgumentError(f"Several images cannot all become {output}. Give -o a folder.")
        if format not in (None, files.format_for(output)):
            raise ArgumentError(f"--format {options.format} conflicts with the name {output}.")
        target.for_format(files.format_for(output))
        try:
            files.check_destination(output, overwrite=options.force, sources=paths)
        except WriteError as error:
            return [Task(paths[0], output, refusal=str(error))]
        return [Task(paths[0], output)]

    if format:
        target.for_format(format)
    elif target.is_empty:
        raise ArgumentError("Give a target: --rank, --energy, --psnr, --size or --quality.")
    if os.path.lexists(output) and not os.path.isdir(output):
        raise WriteError(f"{output}: It is a file, and -o needs a folder here.")
    tasks = plan(find_inputs(paths, output), output, format)
    if not tasks:
        raise ReadError(f"{', '.join(options.inputs)}: There are no files to compress.")
    return tasks


@contextmanager
def _progress_bar(total: int) -> Iterator[Callable[[], AbstractContextManager[object]]]:
    """Gives a context to print each file's lines in. Only a terminal gets a bar."""
    if total < 2 or not sys.stderr.isatty():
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
    if files.format_for(output) in (files.ISVD, files.NPZ):
        raise ArgumentError(f"{output} is not an ordinary format. Use .png, .jpg or .tif.")
    say_report(source, export(source, output, Target(uncut=True), overwrite=options.force), False)
    return 0


def info(options: Namespace) -> int:
    facts = describing.describe(Path(options.input))
    if options.json:
        say_json(facts)
    else:
        for line in describing.as_lines(facts):
            say(line)
    return 0


def install_launcher(options: Namespace) -> int:
    say(launcher.remove() if options.remove else launcher.install())
    return 0
