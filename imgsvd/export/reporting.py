"""What an export has to tell, found by comparing the file that it made with its source."""

import math
from collections.abc import Iterator

from imgsvd.data.dataset import Dataset
from imgsvd.data.developing import NO_STACK
from imgsvd.data.inventory import left_out
from imgsvd.export.plan import Plan, Route
from imgsvd.export.report import Report
from imgsvd.export.reuse import KEPT
from imgsvd.export.routes import Encoded
from imgsvd.formats import palettes
from imgsvd.units import format_size

_MOST_COLORS_COUNTED = 10_000
_MISSING = {"mask", "no-data value"}


def report_of(plan: Plan, encoded: Encoded, result: Dataset | None, size: int) -> Report:
    """`result` is the file opened again, if its format can be, and `size` its bytes."""
    source, reference = plan.source, encoded.reference
    figures, trial = encoded.figures, encoded.trial
    lost = _lost(source, result)
    conversions = [one for series in reference.series for one in series.conversions]
    lost = [name for name in lost if not any(one.startswith(name) for one in conversions)]
    if figures.psnr == math.inf and result and not encoded.is_source:
        conversions += _rearranged(reference, result)
    is_faithful = not (conversions or source.loss or _MISSING.intersection(lost))
    notes = [KEPT] if encoded.is_source else []
    notes += [note for note in reference.notes if not note.endswith(NO_STACK)]
    notes += [*conversions, *_given_up(plan, encoded, result, lost)]
    source_bytes = source.origin.bytes if source.origin else None
    if source_bytes is not None and size > source_bytes:
        sizes = f"{format_size(size)} against {format_size(source_bytes)}"
        notes.append(f"the result is larger than its source: {sizes}")
    return Report(
        format=plan.order.format.name,
        bytes=size,
        psnr=figures.psnr,
        ssim=figures.ssim,
        rank=trial.rank if trial else None,
        method=encoded.method,
        color=trial.color if trial else encoded.method and "rgb",
        quality=trial.quality if trial else None,
        source_bytes=source_bytes,
        notes=tuple(dict.fromkeys(notes)),
        look=figures.look,
        width=reference.width,
        height=reference.height,
        frames=reference.frames_in_all_series,
        max_error=figures.max_error,
        exact=figures.psnr == math.inf and is_faithful,
        compression_ratio=trial.number_ratio if trial else None,
        energy=trial.energy if trial else None,
        hint=_hint(plan),
    )


def _lost(source: Dataset, result: Dataset | None) -> list[str]:
    names = left_out(source, result)
    if result is None:  # Factors have an array for what is missing.
        return [name for name in names if name not in _MISSING]
    if result.meaning.table:  # Its colours show the values as min-is-white did.
        names = [name for name in names if name != "min-is-white"]
    marker = source.meaning.no_data
    if marker is not None and math.isnan(marker):  # NaN is missing, whoever says so.
        return [name for name in names if name != "no-data value"]
    return names


def _rearranged(written: Dataset, result: Dataset) -> Iterator[str]:
    """Where the file has lost nothing, and yet another program would read other numbers."""
    if written.channels == 1 and result.channels == 3:
        yield "grey stored as RGB"
    elif written.channels == 1 and result.meaning.table and not written.meaning.table:
        if not written.meaning.coloring.is_inverted:
            yield "grey stored as a palette"
    elif written.frame_count != result.frame_count or len(written.counts) > 1:
        before, after = written.with_alpha()[0].shape, result.with_alpha()[0].shape
        if [n for n in before if n > 1] != [n for n in after if n > 1]:
            yield f"values of the shape {before} stored as {after}"


def _given_up(
    plan: Plan, encoded: Encoded, result: Dataset | None, lost: list[str]
) -> Iterator[str]:
    source, trial = plan.source, encoded.trial
    format, target = plan.order.format, plan.order.target
    if source.loss:
        yield f"its source is {source.loss}"
    if plan.was_turned and not encoded.is_source and encoded.figures.psnr == math.inf:
        yield "turned upright"
    if trial and trial.mode and not (trial.mode.is_lossless or format.has_quality):
        before = palettes.count_colors(trial.reference, _MOST_COLORS_COUNTED)
        after = palettes.count_colors(trial.picture, _MOST_COLORS_COUNTED)
        start = "reduced" if before is None else f"{before:,} colours reduced"
        if after is None:
            yield f"reduced to {palettes.MOST_COLORS} colours or fewer in each frame"
        elif after != before:
            yield f"{start} to {after:,}" + (" colours" if before is None else "")
    kept_position = result is not None and result.metadata.tags.has_location
    loses_position = source.metadata.tags.has_location and not kept_position
    if lost := [name for name in lost if not (name == "location" and loses_position)]:
        yield f"left out: {', '.join(lost)}"
    if "no-data value" in lost and result and format.capacity.any_numbers:
        yield f"missing values are stored as {source.meaning.no_data:.10g}"
    if loses_position:
        yield "location (GPS) removed"
    if trial and trial.mode and trial.mode.is_lossless and target.quality:
        yield f"written without loss, which is smaller than at quality {target.quality}"
    elif trial and trial.mode and trial.rank is None and (target.psnr or target.quality):
        lossy = "with fewer colours" if trial.quality is None else f"at quality {trial.quality}"
        setting = "without loss" if trial.mode.is_lossless else lossy
        yield f"no rank was cut: {format.name} does better by itself, {setting}"


def _hint(plan: Plan) -> str | None:
    format, is_measurement = plan.order.format, plan.reference.is_measurement
    if not plan.order.target.is_empty or plan.route not in (Route.AS_STORED, Route.LOSSLESS):
        return None
    start = f"With no target, {format.name} is written without loss."
    if format.encoders.within and is_measurement:
        return f"{start} --max-error would make it smaller."
    if is_measurement:
        return f"{start} As .isvd with --max-error it would be smaller."
    if format.is_for_looking or format.encoders.stepped:
        return f"{start} --look would make it smaller."
    return f"{start} As .avif, .webp or .jpg with --look it would be smaller."
