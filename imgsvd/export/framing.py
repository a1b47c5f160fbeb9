"""Which frames an export writes, and at which dimensions."""

from imgsvd.data.dataset import Dataset
from imgsvd.data.developing import are_alike, develop, joined
from imgsvd.data.labels import are_labels
from imgsvd.data.picture import Picture
from imgsvd.data.resizing import box_of, filling, fitted
from imgsvd.data.selecting import frame_of_file
from imgsvd.errors import ArgumentError
from imgsvd.export.target import Order, Target
from imgsvd.formats import WRITABLE, named
from imgsvd.formats.record import Format


def with_frames_it_holds(dataset: Dataset, format: Format) -> Dataset:
    count = dataset.frames_in_all_series
    holds_them = format.encoders.join if dataset.others else format.capacity.frames
    if count == 1 or holds_them:
        return dataset
    own_format = dataset.origin and named(dataset.origin.format)
    if format.capacity.frames:
        pictures = list(map(develop, dataset.series))
        if all(are_alike(pictures[0], other) for other in pictures):
            return joined(pictures).converted(f"{len(pictures)} series made one stack")
    if own_format and own_format.has_primary:
        primary = frame_of_file(dataset, 0)
        return primary.changed(
            notes=(*primary.notes, f"only the primary one of its {count} pictures")
        )
    reason = "they differ in size or kind" if dataset.others else f"{format.name} holds only one"
    able = (f for f in WRITABLE if (f.encoders.join if dataset.others else f.capacity.frames))
    raise ArgumentError(
        f"It has {count:,} frames, and {reason}. Name one, from 0, with frame (--frame), "
        f"or choose {', '.join(each.extensions[0] for each in able)}."
    )


def with_labels_resized(dataset: Dataset, order: Order) -> Dataset:
    """Before their colour table is applied, so that they stay the same classes."""
    stored = dataset.stored if isinstance(dataset, Picture) and dataset.stored else dataset
    if has_its_dimensions(dataset, order.target) or not (
        order.wants_every_value and are_labels(stored)
    ):
        return dataset
    resized = in_its_box(Picture.of(stored.loaded().upright()), order.target)
    return resized.undeveloped()


def in_its_box(picture: Picture, target: Target) -> Picture:
    if target.resize is None:
        return picture
    if target.crop:
        return filling(picture, target.resize, target.crop_position)
    return fitted(picture, target.resize)


def has_its_dimensions(dataset: Dataset, target: Target) -> bool:
    """Whether it has the dimensions that are asked for."""
    if target.resize is None:
        return True
    width, height = box_of(target.resize)
    if dataset.meaning.orientation > 4:
        width, height = height, width
    if target.crop:
        return (dataset.width, dataset.height) == (width, height)
    return dataset.width <= width and dataset.height <= height
