"""A file's size at some look, without making the whole file."""

from imgsvd.base.progress import OpenEnded
from imgsvd.data.picture import Picture
from imgsvd.export import sampler
from imgsvd.export.conversion import conform, stays_a_measurement
from imgsvd.export.goal import LOOK, Goal
from imgsvd.export.pipeline import prepare
from imgsvd.export.pixel_formats import ModeSearch
from imgsvd.export.source_data import SourceData
from imgsvd.export.target import Target
from imgsvd.formats.record import Format, Holds


def estimated_size(picture: Picture, format: Format, look: float, progress: OpenEnded) -> float:
    """Where a look has no say, as for a measurement, the size of the format's default."""
    reference = conform(picture, format)
    is_measurement = stays_a_measurement(picture, format)
    if format.default_look and not is_measurement:
        size = ModeSearch(reference, reference, format, progress).estimate(
            Goal(LOOK, look, patience=0.5)
        )[0]
    else:
        # A lossless file cannot be made to fit, so its size has to be known exactly.
        part = picture if format.holds is Holds.PIXELS else sampler.sample_of(picture)
        order = Target(look=None if is_measurement else look).for_format(format)
        size = prepare(part, order, None, progress).report.bytes * (
            picture.pixels.size / part.pixels.size
        )
    own = SourceData(picture, format).within(size)
    return (len(own.data) if own else size) + 1
