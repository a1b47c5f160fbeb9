"""Which files a batch reads, and a name of its own for each result."""

import itertools
import os
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from imgsvd.data.dataset import Dataset
from imgsvd.data.developing import develop
from imgsvd.data.transparency import is_opaque
from imgsvd.export.target import Rank, Target
from imgsvd.formats import JPEG, PNG, TABLE, TIFF, Format, format_for, readable_extensions
from imgsvd.formats.envi import header_beside
from imgsvd.formats.opening import files_of, identify

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}


@dataclass(frozen=True)
class Version:
    """One of the results that each input is to have."""

    width: int | None = None
    rank: Rank | None = None
    format: Format | None = None

    def applied_to(self, target: Target) -> Target:
        box = (self.width, sys.maxsize) if self.width else target.resize
        return replace(target, resize=box, rank=self.rank or target.rank)

    def named(self, name: Path) -> Path:
        width = f"-{self.width}w" if self.width else ""
        rank = f"-rank{self.rank}" if self.rank else ""
        return name.with_name(f"{name.stem}{width}{rank}{name.suffix}")


@dataclass(frozen=True)
class Input:
    path: Path
    name: Path
    """Where its result goes within the output folder."""
    version: Version = Version()


@dataclass(frozen=True)
class Task:
    source: Path
    destination: Path
    if_alpha: Path | None = None
    """Takes the destination's place if the picture turns out to have alpha or frames."""
    if_measurement: Path | None = None
    """Takes it if the data turns out to be for its numbers."""
    refusal: str | None = None
    if_too_large: Path | None = None
    """A JPEG that takes its place if an opaque picture would have to shrink to fit."""
    size: int | None = None
    """Its share of a total."""
    version: Version = Version()

    def current_result(self) -> Path | None:
        """The result of an earlier run, unless the source has changed since."""
        results = (self.destination, self.if_alpha, self.if_measurement, self.if_too_large)
        with suppress(OSError, ValueError):
            sources = files_of(self.source)
            changed = max(path.stat().st_mtime for path in sources)
            for path in filter(None, results):
                is_a_result = path.is_file() and not any(map(path.samefile, sources))
                # A result that was given its source's time has lost its last digits.
                if is_a_result and path.stat().st_mtime > changed - 1e-5:
                    return path
        return None

    def destinations(self, dataset: Dataset) -> tuple[Path, Path | None]:
        """Where this picture goes, and where if it is too large for that."""
        table = dataset.meaning.table
        has_alpha = dataset.opacity is not None or not (table is None or table.is_opaque)
        destination = self.destination
        if self.if_measurement and dataset.is_measurement:
            destination = self.if_measurement
        elif self.if_alpha and (has_alpha or dataset.is_stack):
            destination = self.if_alpha
        is_one_picture = dataset.frames_in_all_series == 1 and not dataset.is_measurement
        may_be_jpeg = self.if_too_large and is_one_picture
        if may_be_jpeg and has_alpha:
            may_be_jpeg = is_opaque(develop(dataset))
        return destination, self.if_too_large if may_be_jpeg else None


def find_inputs(paths: Sequence[Path], output: Path | None = None) -> list[Input]:
    """The files named, and all that are not hidden in the folders named, each once."""
    found: dict[str, Input] = {}
    for path in paths:
        for each in _walk(path, output) if os.path.isdir(path) else [Input(path, Path(path.name))]:
            # ENVI's two files are one input, which is named by its header.
            if header := header_beside(each.path):
                each = Input(header, each.name.with_name(header.name))
            found.setdefault(os.path.abspath(each.path), each)
    return list(found.values())


def is_an_image(path: Path) -> bool:
    """By its content or its name, so that a damaged image is a failure and is not passed over."""
    is_named_so = path.suffix.lower() in set(readable_extensions()) - set(TABLE.extensions)
    return is_named_so or identify(path) is not None or not os.access(path, os.R_OK)


def _walk(folder: Path, output: Path | None) -> Iterator[Input]:
    def visible(names: list[str]) -> list[str]:
        return sorted(n for n in names if not n.startswith(".") and n.lower() not in _CLUTTER)

    skipped = output and _identity(output)
    unreadable: list[OSError] = []
    for root, folders, names in os.walk(folder, onerror=unreadable.append):
        folders[:] = [
            name
            for name in visible(folders)
            if not skipped or _identity(Path(root, name)) != skipped
        ]
        for path in (Path(root, name) for name in visible(names)):
            yield Input(path, path.relative_to(folder))
    # Listed as inputs, so that each is reported as a failure instead of being missed.
    yield from (Input(Path(each.filename), Path(Path(each.filename).name)) for each in unreadable)


def name_results(inputs: Sequence[Input], output: Path, format: Format | None) -> list[Task]:
    """One result of each input."""
    return name_versions(inputs, output, [Version(format=format)])


def name_versions(inputs: Sequence[Input], output: Path, versions: list[Version]) -> list[Task]:
    """Name each input's results, so that none replaces an input or another result.

    With no format a file keeps its own. If that cannot be written it becomes JPEG or PNG,
    or TIFF if it is a measurement.
    """
    inputs = [Input(each.path, one.named(each.name), one) for each in inputs for one in versions]
    extensions = {each: _extensions(each.path, each.version.format) for each in inputs}
    sources = {_identity(each.path) for each in inputs} - {None}
    # An input that has the name of another's result is left from an earlier run, and is skipped.
    results = {
        _identity(output / each.name.parent / f"{stem}{ending}")
        for each in inputs
        for stem in itertools.islice(_stems(each.name), 2)
        for ending in (*extensions[each], *([] if each.version.format else JPEG.extensions[:1]))
        if f"{stem}{ending}" != each.path.name and extensions[each]
    }
    earlier = results & sources
    inputs = [each for each in inputs if _identity(each.path) not in earlier]
    taken: set[str] = set()
    tasks: dict[Input, Task] = {}

    def claim(each: Input, endings: list[str]) -> list[Path]:
        for stem in _stems(each.name):
            paths = [output / each.name.parent / f"{stem}{ending}" for ending in endings]
            if taken.isdisjoint(map(_as_any_disk_sees_it, paths)):
                break
        taken.update(map(_as_any_disk_sees_it, paths))
        return paths

    # A file that keeps its extension has the first claim on its name.
    for each in sorted(inputs, key=lambda each: extensions[each] != [each.name.suffix]):
        if not extensions[each]:
            tasks[each] = Task(each.path, output / each.name.with_name(f"{each.name.name}.png"))
            continue
        paths = claim(each, extensions[each])
        clash = next((path for path in paths if _identity(path) in sources), None)
        refusal = (
            f"{each.path}: {clash} is an input, which is never replaced. Choose another folder."
        )
        destination, if_alpha, if_measurement = paths if paths[1:] else (paths[0], None, None)
        tasks[each] = Task(
            each.path, destination, if_alpha, if_measurement, refusal if clash else None
        )
    for each, task in tasks.items():
        if (
            not each.version.format
            and len(extensions[each]) == 1
            and format_for(task.destination) in (PNG, TIFF)
        ):
            [spare] = claim(each, [JPEG.extensions[0]])
            tasks[each] = replace(task, if_too_large=None if _identity(spare) in sources else spare)
    # A task goes to another process, and its destination names the format.
    return [replace(tasks[each], version=replace(each.version, format=None)) for each in inputs]


def _extensions(path: Path, format: Format | None) -> list[str]:
    """The extensions that the result may get. A file that is no image claims none."""
    own = identify(path)
    if own is None:
        return []
    format = format or (own if own.is_writable else None)
    if format is None:
        return [each.extensions[0] for each in (JPEG, PNG, TIFF)]
    return [path.suffix if path.suffix.lower() in format.extensions else format.extensions[0]]


def _stems(name: Path) -> Iterator[str]:
    yield name.stem
    marked = f"{name.stem}-{name.suffix[1:].lower()}".rstrip("-")
    yield marked
    yield from (f"{marked}-{number}" for number in itertools.count(2))


def _as_any_disk_sees_it(path: Path) -> str:
    """Windows and macOS take names that differ in case or accent coding for one file."""
    return unicodedata.normalize("NFC", str(path)).casefold()


def _identity(path: Path) -> object:
    """What is equal for any two paths to one file, or None if there is no such file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    # Some network drives give every file the number 0.
    return (
        (status.st_dev, status.st_ino)
        if status.st_ino
        else os.path.normcase(os.path.realpath(path))
    )
