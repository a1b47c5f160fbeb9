"""Writing under each format how large its file would be."""

from contextlib import suppress
from dataclasses import replace

from PySide6.QtCore import QObject

from imgsvd.base.progress import OpenEnded
from imgsvd.data.picture import Picture
from imgsvd.errors import ImgsvdError
from imgsvd.export import pipeline, sampler
from imgsvd.export.framing import in_its_box
from imgsvd.export.size_estimates import estimated_size
from imgsvd.export.target import Target
from imgsvd.formats import PNG, Format
from imgsvd.gui.dialogs.format_chooser import FormatChooser
from imgsvd.gui.state.jobs import Job, Lane
from imgsvd.units import format_size


class FormatSizes(QObject):
    def __init__(self, parent: QObject, formats: FormatChooser) -> None:
        super().__init__(parent)
        self.lane, self._labels = Lane(self), formats.sizes
        self._wish, self._is_png_lossless = Target(), True

    def ask_for(self, target: Target, look: float | None, is_png_lossless: bool) -> None:
        """Clear the sizes, unless only the format has changed. With no `look` there are none."""
        wish = replace(target, look=look, uncut=False) if look else Target()
        if not look or (wish, is_png_lossless) != (self._wish, self._is_png_lossless):
            for size in self._labels.values():
                size.setText(" ")
        self._wish, self._is_png_lossless = wish, is_png_lossless

    def show_exact(self, format: Format, size: int) -> None:
        if format in self._labels:
            self._labels[format].setText(format_size(size))

    def estimate_others(self, picture: Picture) -> None:
        wish, is_png_lossless, show = self._wish, self._is_png_lossless, self._show_estimate
        formats = [format for format, size in self._labels.items() if not size.text().strip()]
        if not (look := wish.look):
            return

        def work(job: Job) -> None:
            smaller = in_its_box(picture, wish)
            for format in formats:
                progress = OpenEnded(job.progress)
                with suppress(ImgsvdError):  # A format that cannot hold the picture has no size.
                    if format is PNG and is_png_lossless:
                        size = _lossless_size(smaller, format, progress)
                    else:
                        size = estimated_size(smaller, format, look, progress)
                    job.post(show, (format, size))

        self.lane.start(work, lambda _: None)

    def _show_estimate(self, found: tuple[Format, float]) -> None:
        format, size = found
        self._labels[format].setText(f"≈{format_size(size)}")


def _lossless_size(picture: Picture, format: Format, progress: OpenEnded) -> float:
    part = sampler.sample_of(picture)
    result = pipeline.prepare(part, Target(uncut=True).for_format(format), None, progress)
    return result.report.bytes * picture.nbytes / part.nbytes
