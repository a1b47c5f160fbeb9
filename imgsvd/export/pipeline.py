"""From a source and a target to a measured file."""

import io
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from imgsvd.base.lazy import lazy
from imgsvd.base.progress import Progress, stage, unwatched
from imgsvd.base.saving import Destination, reported_as_write_error
from imgsvd.data.dataset import Dataset
from imgsvd.data.developing import develop
from imgsvd.data.metadata.record import Attachment
from imgsvd.data.picture import Picture
from imgsvd.data.policy import at_level
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.errors import ArgumentError
from imgsvd.export.goal import too_large
from imgsvd.export.plan import Plan, Route, make_plan
from imgsvd.export.report import Report
from imgsvd.export.reporting import report_of
from imgsvd.export.reuse import are_equal, holds
from imgsvd.export.routes import Encoded, Means, carry_out
from imgsvd.export.target import Order
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.library_logs import quiet_libraries
from imgsvd.formats.opening import Source, files_of, name_of, opened
from imgsvd.formats.record import Format
from imgsvd.measure.figures import Figures

_MOST_IN_MEMORY = 1 << 25
_SHARE_FOR_TAGS = 0.02


@dataclass(frozen=True, eq=False)
class Result:
    """A file that is ready to save."""

    report: Report
    encoded: Encoded
    reopened: Dataset | None
    header: bytes | None
    """Of a format whose named file is only a header."""
    modified: float | None
    """The source's time, if the file is to have it."""

    @property
    def data(self) -> bytes:
        return self.encoded.content.whole()

    @lazy
    def decoded(self) -> Picture:
        """What the file holds."""
        trial, reference = self.encoded.trial, self.encoded.reference
        meaning = reference.meaning
        # The file may have no room for these, and would then look different.
        is_plain = not (
            any(each.table for each in meaning.channels) or meaning.coloring.is_inverted
        )
        if trial and (is_plain or self.reopened is None):
            return trial.picture
        if self.reopened is None or (is_plain and self.report.max_error == 0):
            return develop(reference)
        return develop(self.reopened)


class Place:
    """Where a result goes. What can be refused is refused when it is made, before any work."""

    def __init__(self, path: Path, format: Format, source: Source, *, overwrite: bool) -> None:
        paths = [path]
        if format.sidecar:
            paths.append(path.with_suffix(format.sidecar.extension))
        sources = files_of(source)
        self._files = [Destination(each, overwrite=overwrite, sources=sources) for each in paths]

    @property
    def folder(self) -> Path:
        return self._files[0].folder

    def save(self, result: Result) -> None:
        contents = [result.encoded.content.stream()]
        if result.header is not None:
            contents.insert(0, io.BytesIO(result.header))
        Destination.save_all(list(zip(self._files, contents, strict=True)), result.modified)


def export(
    source: Source,
    destination: Path | IO[bytes],
    order: Order,
    *,
    overwrite: bool = False,
    progress: Progress = unwatched,
    known: Decomposition | None = None,
) -> Report:
    """Read, encode, measure and save. A file object gets nothing unless all of that succeeds."""
    place = None
    if isinstance(destination, Path):
        place = Place(destination, order.format, source, overwrite=overwrite)
    elif order.format.sidecar:
        raise ArgumentError(f"{order.format.name} is two files, and so needs a path.")
    with ExitStack() as cleanup:
        is_whole = order.target.frame is None
        dataset = cleanup.enter_context(opened(source, (order.format,) if is_whole else ()))

        def new_file() -> IO[bytes]:
            if dataset.nbytes <= _MOST_IN_MEMORY:
                return io.BytesIO()
            # It has no name, so however the process ends, nothing is left behind.
            with reported_as_write_error(destination if place else "The temporary file"):
                return cleanup.enter_context(
                    tempfile.TemporaryFile(dir=place.folder if place else None)
                )

        try:
            result = prepare(dataset, order, known, progress, new_file)
        except ArgumentError as error:
            if str(error).startswith("frame"):
                raise ArgumentError(f"{name_of(source)}: {error}") from None
            raise
        progress(1)
        if place:
            place.save(result)
        else:
            assert not isinstance(destination, os.PathLike)
            with reported_as_write_error("The file"):
                shutil.copyfileobj(result.encoded.content.stream(), destination)
                destination.flush()
    return replace(result.report, path=destination if isinstance(destination, Path) else None)


@quiet_libraries()
def prepare(
    dataset: Dataset,
    order: Order,
    known: Decomposition | None = None,
    progress: Progress = unwatched,
    new_file: Callable[[], IO[bytes]] = io.BytesIO,
) -> Result:
    """Encode and measure. `known` is used instead of a new decomposition if it suits the target."""
    plan, means = make_plan(_without_stale_parts(dataset), order), Means(known, new_file, progress)
    encoded = (
        _each_series(plan, means) if plan.route is Route.EACH_SERIES else carry_out(plan, means)
    )
    format = order.format
    header, reopened = _reopened(encoded, format)
    size = len(encoded.content) + len(header or b"")
    if plan.goal.size and size > plan.goal.size:
        raise too_large(format, size, plan.goal.size)
    origin = dataset.origin
    modified = origin.modified if origin and order.target.metadata == "all" else None
    report = report_of(plan, encoded, reopened, size)
    if order.target.method and not plan.order.target.method:
        unused = f"the method {order.target.method} was not used: it needs a rank, a psnr or a size"
        report = replace(report, notes=(*report.notes, unused))
    return Result(report, encoded, reopened, header, modified)


def _reopened(encoded: Encoded, format: Format) -> tuple[bytes | None, Dataset | None]:
    """The header of a format that is two files, and the result as its reader sees it."""
    if format.sidecar:
        header = format.sidecar.header(encoded.reference)
        return header, format.sidecar.open_pair(header, encoded.content)
    return None, format.open(encoded.content) if format.open else None


def _without_stale_parts(dataset: Dataset) -> Dataset:
    """A caller may have drawn on a picture, and what was read with it would still show the old."""
    if not (isinstance(dataset, Picture) and dataset.is_editable):
        return dataset
    picture = dataset.changed()
    if picture.stored and not are_equal(develop(picture.stored), picture):
        picture = picture.changed(stored=None)
    content = picture.origin and picture.origin.content
    if picture.metadata.gain_map and not (content and holds(content, picture)):
        names = (*picture.metadata.attachments, Attachment("gain map"))
        picture = picture.changed(
            metadata=replace(picture.metadata, gain_map=None, attachments=names)
        )
    return picture


def _each_series(plan: Plan, means: Means) -> Encoded:
    """Each is treated on its own, with its share of the size that those before it have left."""
    order, every = plan.order, plan.source.series
    target = replace(order.target, frame=None, frame_axis=None, size=None, is_lenient=True)
    can_lose = target.cuts_rank or order.format.encoders.stepped
    room, parts = (1 - _SHARE_FOR_TAGS) * (order.target.size or 0), []
    for index, series in enumerate(every):
        if order.target.size and can_lose:
            share = series.nbytes / sum(each.nbytes for each in every[index:])
            target = replace(target, size=max(int(share * room), 1))
        own = make_plan(series.changed(origin=None), Order(order.format, target))
        if target.size:  # Only the whole file has to fit.
            own = replace(own, must_meet_goal=False)
        progress = stage(means.progress, index / len(every), (index + 1) / len(every))
        parts.append(carry_out(own, Means(None, io.BytesIO, progress)))
        room -= len(parts[-1].content)
    written = (part.trial.picture if part.trial else part.reference for part in parts)
    named = at_level(plan.source, order.target.metadata).series
    first, *others = (
        each.changed(meaning=replace(each.meaning, name=series.meaning.name))
        for each, series in zip(written, named, strict=True)
    )
    decoded = first.changed(others=tuple(others))
    assert order.format.encoders.join is not None
    data = order.format.encoders.join([part.content.whole() for part in parts], decoded)
    figures = Figures.worst_of([part.figures for part in parts])
    return Encoded(ByteSource(data), decoded, figures, parts[0].trial, method=parts[0].method)
