"""From a picture and a target to a measured file."""

import itertools
import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from imgsvd import files
from imgsvd.core import metrics
from imgsvd.core.decomposition import Decomposition
from imgsvd.export import quality
from imgsvd.export.npz import encode_factors
from imgsvd.export.ranks import Ranks
from imgsvd.export.report import Report
from imgsvd.export.search import Candidate, best_of, turn_knob
from imgsvd.export.target import DEFAULT_QUALITY, Target
from imgsvd.picture import Array, Picture
from imgsvd.progress import Progress, stage, unwatched
from imgsvd.units import format_size

_SAVING = threading.Lock()


@dataclass(frozen=True, eq=False)
class Result:
    """A file that is ready to save, with the picture in it and the one it was measured against."""

    data: bytes
    decoded: Picture
    reference: Picture
    report: Report


def export(
    source: files.Source,
    destination: Path,
    target: Target,
    *,
    overwrite: bool = False,
    progress: Progress = unwatched,
) -> Report:
    """Read, encode, measure and save. What can be refused early is refused before any work."""
    format = files.format_for(destination)
    target.for_format(format)
    named = [Path(source)] if isinstance(source, str | os.PathLike) else []
    files.check_destination(destination, overwrite=overwrite, sources=named)
    picture = files.read(source)
    result = prepare(picture, format, target, progress=progress)
    progress(1)
    save(picture, destination, result.data, overwrite=overwrite)
    return replace(result.report, path=destination)


def save(picture: Picture, destination: Path, data: bytes, *, overwrite: bool) -> None:
    """Save something made from `picture`, anywhere but over the file that it came from."""
    sources = [picture.origin.path] if picture.origin else []
    with _SAVING:
        files.save(destination, data, overwrite=overwrite, sources=sources)


def stop_saving() -> None:
    """Wait for a file that is being written, and let no other begin. For an abrupt exit."""
    _SAVING.acquire()


def prepare(
    picture: Picture,
    format: files.Format,
    target: Target,
    decomposition: Decomposition | None = None,
    progress: Progress = unwatched,
) -> Result:
    """Encode in memory. `decomposition` is used instead of a new one if it suits the target."""
    target = target.for_format(format)
    reference = files.conform(picture, format)
    best = _Encoder(picture, reference, format, target, decomposition, progress).best()
    progress(0.95)

    notes = [*picture.notes, *reference.notes]
    if format.has_quality and best.rank is None and not target.uncut:
        setting = "its lossless mode" if best.quality is None else f"quality {best.quality}"
        notes.append(f"no rank was cut: {format.name} does better by itself, at {setting}")
    elif best.rank is None and format is not files.ISVD and not target.uncut:
        notes.append(f"no rank was cut: the whole picture makes the best {format.name}")
    source_bytes = picture.origin.bytes if picture.origin else None
    if source_bytes is not None and len(best.data) > source_bytes:
        sizes = f"{format_size(len(best.data))} against {format_size(source_bytes)}"
        notes.append(f"the result is larger than its source: {sizes}")
    report = Report(
        format=format.name,
        bytes=len(best.data),
        psnr=best.psnr,
        ssim=metrics.ssim(reference, best.pixels()),
        rank=best.rank,
        method=best.method,
        color=best.color,
        quality=best.quality,
        source_bytes=source_bytes,
        notes=tuple(dict.fromkeys(notes)),
    )
    return Result(best.data, replace(reference, pixels=best.pixels()), reference, report)


@dataclass(eq=False)
class _Encoder:
    """Turns the knob that serves the format."""

    picture: Picture
    reference: Picture
    format: files.Format
    target: Target
    known: Decomposition | None
    progress: Progress

    def __post_init__(self) -> None:
        self.ranks = Ranks(self.picture, self.target, self.known, stage(self.progress, 0, 0.5))

    def best(self) -> Candidate:
        if self.format is files.ISVD:
            return self._isvd()
        if self.target.names_a_rank:
            candidates = [self._at_rank(self.ranks.named_by(self.target))]
        elif self.format.has_quality or self.target.uncut:
            candidates = [self._encoded(self.reference, self.progress)]
        elif self.target.psnr is not None:
            candidates = list(self._ranks_that_reach())
        else:
            candidates = list(self._ranks_that_fit())
        return best_of(candidates, self.target, self.format)

    def _isvd(self) -> Candidate:
        from imgsvd import codec

        target, progress = self.target, stage(self.progress, 0, 0.95)
        if target.names_a_rank:
            rank = self.ranks.named_by(target)
            decomposition, progress = self.ranks.up_to(rank), stage(progress, 0.5, 1)
            encoded = codec.encode_rank(decomposition, rank, size=target.size, progress=progress)
        else:
            encoded = codec.encode_target(
                self.picture,
                psnr=target.psnr,
                size=target.size,
                method=target.method,
                color=target.color,
                decomposition=self.known,
                progress=progress,
            )
        described = encoded.rank, encoded.method, encoded.color
        return Candidate(encoded.data, self.reference, encoded.pixels, *described)

    def _encoded(self, picture: Picture, progress: Progress) -> Candidate:
        target = self.target
        if not self.format.has_quality:
            return Candidate(files.encode(picture, self.format), self.reference, picture.pixels)
        if target.psnr is None and target.size is None:
            setting = target.quality or DEFAULT_QUALITY
            return quality.at_quality(picture, self.reference, self.format, setting)
        return quality.search(picture, self.reference, self.format, target, progress)

    def _pixels_at(self, rank: int) -> Array:
        return self.ranks.up_to(rank).reconstruct(rank, stage(self.progress, 0.5, 0.6))

    def _at_rank(self, rank: int) -> Candidate:
        cut = files.conform(self.picture, self.format, self._pixels_at(rank))
        if self.format is files.NPZ:
            data = encode_factors(self.ranks.up_to(rank), rank)
            candidate = Candidate(data, self.reference, cut.pixels)
        else:
            candidate = self._encoded(cut, stage(self.progress, 0.6, 0.95))
        candidate.rank, candidate.method = rank, self.ranks.method
        candidate.color = self.ranks.color
        return candidate

    def _ranks_that_reach(self) -> Iterator[Candidate]:
        def unencoded(rank: int) -> Candidate:
            cut = files.conform(self.picture, self.format, self._pixels_at(rank))
            return Candidate(b"", self.reference, cut.pixels)

        # Rounding and clipping move the real PSNR a little from the spectrum's.
        guess = self.ranks.named_by(self.target)
        yield self._at_rank(turn_knob(unencoded, self.target, self.ranks.full, guess)[0])
        if self.format is not files.NPZ:
            yield self._encoded(self.reference, self.progress)

    def _ranks_that_fit(self) -> Iterator[Candidate]:
        if self.format is not files.NPZ:
            uncut = self._encoded(self.reference, self.progress)
            yield uncut
            # An array's size does not depend on its rank.
            if uncut.meets(self.target) or self.format is files.NPY:
                return
        self.ranks.up_to(32)
        rank, candidate = turn_knob(self._at_rank, self.target, self.ranks.full, 8, 6)
        yield candidate
        # Size is not monotonic in the rank, so look a little way past the first that is too big.
        beyond = map(self._at_rank, range(rank + 2, min(rank + 4, self.ranks.full) + 1))
        assert self.target.size is not None
        near = 1.03 * self.target.size
        if len(candidate.data) * 1.03 > self.target.size:
            yield from itertools.takewhile(lambda each: len(each.data) < near, beyond)
