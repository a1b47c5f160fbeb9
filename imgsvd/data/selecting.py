"""Which axis counts the frames, and which frame is wanted."""

import re
from dataclasses import replace

import numpy as np

from imgsvd.base import checks
from imgsvd.base.arrays import Array
from imgsvd.data.axes import BY_FRAME_AXIS, WITHIN_A_FRAME
from imgsvd.data.dataset import Dataset, Kind
from imgsvd.data.developing import develop, needs_developing
from imgsvd.data.inventory import left_out
from imgsvd.data.metadata.record import Attachment
from imgsvd.data.parts import Computed, Region, Values, shape_of
from imgsvd.errors import ArgumentError

GUESSED_AXIS = "frames taken along axis"
"""How the note begins that tells of a guess."""


def select(dataset: Dataset, frame: int | None, frame_axis: int | None) -> Dataset:
    """`frame` and `frame_axis` are those of `imgsvd.read`."""
    if frame_axis is not None:
        dataset = with_frame_axis(dataset, frame_axis)
    return dataset if frame is None else frame_of_file(dataset, frame)


def frame_of_file(dataset: Dataset, index: int) -> Dataset:
    """One frame, counted through all the series."""
    series, index = series_with(dataset, index)
    return series.frame(index) if series.counts else series


def series_with(dataset: Dataset, frame: int) -> tuple[Dataset, int]:
    """The series that has this frame of the file, and the frame's number within it."""
    count = dataset.frames_in_all_series
    checks.whole_number("frame, counted from 0,", frame, 0, count - 1)
    origin = dataset.origin
    if origin and count > 1:
        origin = replace(origin, content=None)
    for series in dataset.series:
        if frame < series.frame_count:
            break
        frame -= series.frame_count
    return series.changed(origin=origin), frame


def with_frame_axis(dataset: Dataset, frame_axis: int) -> Dataset:
    """The same array of three axes, with its frames along this one."""
    if needs_developing(dataset) and (dataset.channels > 1 or dataset.meaning.table):
        dataset = develop(dataset)
    samples, axes = dataset.with_alpha()
    count = len(axes)
    axis = checks.whole_number("frame_axis", frame_axis, -count, count - 1) % count
    notes = tuple(note for note in dataset.notes if not note.startswith(GUESSED_AXIS))
    if axes[axis] not in WITHIN_A_FRAME and len(dataset.counts) == 1:
        return dataset.changed(notes=notes)
    if count != 3:
        raise ArgumentError(
            f"frame_axis is for an array of three axes, and this has the shape {samples.shape}."
        )
    letters = BY_FRAME_AXIS[axis]
    if axes[axis] == "S":
        letters = axes.replace("S", "B")
    elif own := set(axes) & set("ZTC"):
        letters = re.sub("[QB]", own.pop(), letters)
    old = dataset.meaning
    renamed = dict(zip(axes, letters, strict=True))
    scales = {renamed[letter]: scale for letter, scale in old.scales.items() if letter in renamed}
    meaning = replace(old, scales=scales, labels=(), durations=()).with_coloring(icc=None)
    mask = dataset.mask
    if axes[axis] != "S":  # The frames now lie in another plane.
        shared = old.channels if len(old.channels) == 1 else ()
        meaning = replace(meaning, channels=shared, georeference=None, dpi=None, orientation=1)
    # What no longer holds is remembered by name, so that a report can tell of it.
    before = dataset.changed(meaning=replace(old, scales=scales))
    lost = map(Attachment, left_out(before, dataset.changed(meaning=meaning)))
    metadata = replace(dataset.metadata, attachments=(*dataset.metadata.attachments, *lost))
    if mask is not None and mask.shape != samples.shape:
        mask = _for_every_sample(mask, samples, axes.index("S"))
    has_bands = "B" in letters
    by_type = Kind.by_type(samples.dtype, is_grey=True, has_profile=False)
    return Dataset(
        samples,
        letters,
        kind=Kind.MEASUREMENT if has_bands or dataset.is_measurement else by_type,
        mask=mask,
        meaning=meaning,
        metadata=metadata,
        origin=dataset.origin and replace(dataset.origin, content=None),
        notes=notes,
        conversions=dataset.conversions,
        loss=dataset.loss,
    )


def _for_every_sample(mask: Values, samples: Values, axis: int) -> Values:
    def read(region: Region) -> Array:
        outer = (*region[:axis], slice(None), *region[axis + 1 :])[: len(mask.shape)]
        return np.broadcast_to(np.atleast_3d(mask[outer]), shape_of(region))

    return Computed(samples.shape, mask.dtype, read)
